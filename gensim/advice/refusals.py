"""Why Beignet refuses a call, in words: the values, the limit and the remedy."""

from gensim.driver.opencl import named_status
from gensim.driver.refusal import Refusal
from gensim.output.wording import listed

# By the name of the check: what is wrong, and what would work.
_WORDS = {
    "no-function": (
        "The revision lacks this function",
        "Call it only if the platform's OpenCL version has it.",
    ),
    "no-kernel": ("It is given no kernel", "Test the status of clCreateKernel."),
    "no-kernels": (
        "The program has no kernel that Beignet's compiler built",
        "Test the status of the build.",
    ),
    "kernel-name": (
        "Beignet's compiler did not produce the kernel {given}",
        "Look for an #if around it, and create it only on devices that have what it needs.",
    ),
    "argument-index": (
        "It sets argument {given}, but the kernel has only {limit}, counted from 0",
        "Leave it out.",
    ),
    "argument-size": (
        "Argument {given[0]} takes {limit} bytes, but is given {given[1]:,}",
        "Make the two types agree: a double or a size_t has 8 bytes, and a 3-vector as many as a "
        "4-vector. Beignet leaves out the padding at the end of a struct, so fill that with "
        "members.",
    ),
    "empty-local-argument": (
        "The __local argument {given} is given no bytes",
        "Give it at least one.",
    ),
    "local-argument-value": (
        "The __local argument {given} is given a value",
        "Pass only its size, and NULL.",
    ),
    "no-argument-value": (
        "Argument {given} is given NULL for its value",
        "Pass the address of the value.",
    ),
    "argument-object": (
        "Argument {given} takes a {limit} argument, but is given something else",
        "Pass one of that kind.",
    ),
    "null-object": (
        "Argument {given} is given a NULL {limit}",
        "Pass a small real one, even if it is not used.",
    ),
    "stray-pointer": (
        "Argument {given} is given a pointer that is not into memory from clSVMAlloc",
        "Allocate it with clSVMAlloc, or pass NULL through clSetKernelArg.",
    ),
    "unset-argument": (
        "Argument {given} has not been set",
        "Set every argument, and test each status.",
    ),
    "dimensions": ("The launch has {given} dimensions", "Give it 1, 2 or 3."),
    "no-global-size": ("The launch has no global size", "Pass one."),
    "malformed-wait-list": (
        "Its wait list has a NULL event, or does not agree with its count",
        "Pass 0 and NULL for none.",
    ),
    "has-own-event-wait-list": (
        "Its event is to be written into its own wait list",
        "Use another variable for it.",
    ),
    "failed-event": ("An event in its wait list has failed", "Mend the command that failed."),
    "empty-buffer": ("It asks for no bytes", "Ask for at least one, or skip the call."),
    "buffer-size": (
        "It asks for {given:,} bytes, which is over the limit {limit:,}",
        "Split the data over several buffers. A machine with little memory has a lower "
        "CL_DEVICE_MAX_MEM_ALLOC_SIZE.",
    ),
    "memory-flags": (
        "The flags {given:#x} are unknown, or contradict each other or the parent buffer's",
        "Give at most one flag of each kind.",
    ),
    "host-pointer": (
        "The flags {given:#x} do not agree with host_ptr",
        "Pass a pointer exactly when CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR is set.",
    ),
    "beyond-buffer": (
        "It needs {given:,} bytes of a buffer that has {limit:,}",
        "Enlarge the buffer.",
    ),
    "sub-buffer-origin": (
        "The origin {given:,} is no multiple of {limit}",
        "Round it to CL_DEVICE_MEM_BASE_ADDR_ALIGN, which is in bits.",
    ),
    "empty-transfer": (
        "Its size or a side of its region is 0",
        "Skip such a call, and give 1 for an unused side.",
    ),
    "svm-alignment": ("The alignment {given} is no power of two", "Pass 0 for the default."),
    "fine-grained-svm": (
        "It asks for fine-grained memory, and only coarse-grained exists",
        "Leave the flag out, and map the memory.",
    ),
    "no-format": (
        "{given} is no image format that it knows",
        "Choose one from clGetSupportedImageFormats.",
    ),
    "image-format": ("The format {given} is not supported", "Use one of {limit}."),
    "image-description": (
        "The image has an unknown type, mipmap levels, samples, or a buffer that does not fit "
        "its type or flags",
        "Fill the rest of cl_image_desc with zeros.",
    ),
    "image-size": (
        "The image's {given[0]} is {given[1]:,}, which is outside 1 to {limit:,}",
        "Split the image into tiles, or use a buffer.",
    ),
    "no-slices": ("The image's {given} is 0", "Give at least 1."),
    "image-buffer-size": (
        "The image's whole buffer counts, and it holds {given:,} pixels, which is over the limit "
        "{limit:,}",
        "Make the image over a smaller buffer.",
    ),
    "image-pitch": (
        "The row pitch {given[0]:,} or the slice pitch {given[1]:,} does not fit rows of "
        "{limit:,} bytes",
        "Pass 0 for both unless there is a host pointer.",
    ),
    "context-property": ("The context property {given:#x} is unknown to it", "Leave it out."),
    "sub-devices": ("The GPU cannot be divided", "Use the whole device."),
    "out-of-order-queue": (
        "It asks for an out-of-order queue",
        "Leave that flag out, or from 1.3.0 use clCreateCommandQueueWithProperties.",
    ),
    "queue-properties": (
        "The properties {given:#x} are no combination that it knows",
        "Use only those that the device lists.",
    ),
    "queue-property-names": (
        "The list of properties, {given}, has an unknown or repeated name",
        "Give only CL_QUEUE_PROPERTIES and CL_QUEUE_SIZE.",
    ),
    "queue-size": (
        "The size {given:,} is over {limit:,}, or is for a queue that is not on the device",
        "Leave CL_QUEUE_SIZE out.",
    ),
}


def explain_refusal(function: str, refusal: Refusal) -> str:
    limit = (
        listed(refusal.limit, len(refusal.limit))
        if isinstance(refusal.limit, tuple)
        else refusal.limit
    )
    fault, remedy = (
        words.format(given=refusal.given, limit=limit) for words in _WORDS[refusal.check]
    )
    if refusal.status is None:
        return f"{fault}, so the program crashes inside the call. {remedy}"
    return (
        f"{fault}, so Beignet returns "
        f"{'NULL' if function == 'clSVMAlloc' else named_status(refusal.status)}. {remedy}"
    )
