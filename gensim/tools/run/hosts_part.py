"""The one list of what is left to the host.

Every other entry point and query is answered as Beignet answers it.
"""

from typing import NamedTuple


class Forwarded(NamedTuple):
    """A function that the host carries out, once the session has seen its arguments."""

    arguments: str
    """Their names, each of which has its kind in `ARGUMENT_KINDS`."""
    makes: str = ""
    """What it returns, if that is no status."""


# The letters are those by which forwarding.c knows how to read an argument.
ARGUMENT_KINDS = {
    name: letter
    for letter, names in {
        "q": "queue",
        "m": "memory source destination",
        "t": "origin source_origin region",
        "p": "pointer source_pointer",
        "b": "blocking",
        "u": "count addressing filter_mode",
        "g": "takes_row_pitch takes_slice_pitch",  # Only whether they are given.
        "a": "mapping",  # The address of one.
        "l": "memories",
        "v": "properties",
        "n": "flags offset size source_offset pattern_size row_pitch slice_pitch "
        "other_row_pitch other_slice_pitch",
        "w": "events",  # The count, the wait list and the new event.
        "s": "status",
        "-": "-",
    }.items()
    for name in names.split()
}

# Their errors are answers that a program may expect, such as that a handle is NULL.
SILENT_FUNCTIONS = """clRetainDevice clReleaseDevice clRetainContext clReleaseContext
clRetainCommandQueue clRetainMemObject clReleaseMemObject clRetainSampler clReleaseSampler
clRetainEvent clReleaseEvent clUnloadCompiler
clUnloadPlatformCompiler""".split()

_TRANSFER = "queue memory blocking offset size pointer events"
_PITCHES = "row_pitch slice_pitch other_row_pitch other_slice_pitch"
_RECTANGLE = f"queue memory blocking origin - region {_PITCHES} pointer events"
_IMAGE_TRANSFER = "queue memory blocking origin region row_pitch slice_pitch pointer events"
_COPY = "queue source destination source_origin origin region"

FORWARDED_FUNCTIONS = {
    "clCreateSampler": Forwarded("- - addressing filter_mode status", "sampler"),
    "clCreateSamplerWithProperties": Forwarded("- properties status", "sampler"),
    "clCreatePipe": Forwarded("- - - - - status", "pipe"),
    "clSetEventCallback": Forwarded("- - - -"),
    "clSetMemObjectDestructorCallback": Forwarded("- - -"),
    "clSetKernelExecInfo": Forwarded("- - - -"),
    "clEnqueueReadBuffer": Forwarded(_TRANSFER),
    "clEnqueueWriteBuffer": Forwarded(_TRANSFER),
    "clEnqueueCopyBuffer": Forwarded("queue source destination source_offset offset size events"),
    "clEnqueueFillBuffer": Forwarded("queue memory pointer pattern_size offset size events"),
    "clEnqueueMapBuffer": Forwarded(
        "queue memory blocking flags offset size events status", "mapping"
    ),
    "clEnqueueReadBufferRect": Forwarded(_RECTANGLE),
    "clEnqueueWriteBufferRect": Forwarded(_RECTANGLE),
    "clEnqueueCopyBufferRect": Forwarded(f"{_COPY} {_PITCHES} events"),
    "clEnqueueReadImage": Forwarded(_IMAGE_TRANSFER),
    "clEnqueueWriteImage": Forwarded(_IMAGE_TRANSFER),
    "clEnqueueCopyImage": Forwarded(f"{_COPY} events"),
    "clEnqueueFillImage": Forwarded("queue memory pointer origin region events"),
    "clEnqueueCopyImageToBuffer": Forwarded("queue source destination origin region offset events"),
    "clEnqueueCopyBufferToImage": Forwarded("queue source destination offset origin region events"),
    "clEnqueueMapImage": Forwarded(
        "queue memory blocking flags origin region takes_row_pitch takes_slice_pitch events status",
        "mapping",
    ),
    "clEnqueueUnmapMemObject": Forwarded("queue memory mapping events"),
    "clEnqueueMigrateMemObjects": Forwarded("queue - - - events"),
    "clEnqueueNativeKernel": Forwarded("queue - - size count memories - events"),
    "clEnqueueMarkerWithWaitList": Forwarded("queue events"),
    "clEnqueueBarrierWithWaitList": Forwarded("queue events"),
    "clEnqueueSVMFree": Forwarded("queue - - - - events"),
    "clEnqueueSVMMemcpy": Forwarded("queue blocking pointer source_pointer size events"),
    "clEnqueueSVMMemFill": Forwarded("queue pointer - pattern_size size events"),
    "clEnqueueSVMMap": Forwarded("queue blocking flags pointer size events"),
    "clEnqueueSVMUnmap": Forwarded("queue pointer events"),
}

# Beignet checks these as any driver does, so the host's refusal stands for Beignet's.
CHECKED_BY_HOST = """clCreateProgramWithSource clCreateKernelsInProgram clSetEventCallback
clSetMemObjectDestructorCallback clSetUserEventStatus clWaitForEvents clEnqueueMigrateMemObjects
clEnqueueUnmapMemObject clEnqueueSVMFree clEnqueueMarker""".split()

# Beignet has these, but no host can stand in for it. They fail, and the run is incomplete.
UNTESTABLE_FUNCTIONS = {
    "clCreateProgramWithBuiltInKernels": Forwarded("- - - - status", "program"),
    "clGetKernelSubGroupInfoKHR": Forwarded("- - - - - - - -"),
}

# By the start of their names. They tell of the host's own objects, or of its own compiler's work.
QUERIES = tuple(
    """CL_CONTEXT_ CL_QUEUE_ CL_MEM_ CL_IMAGE_ CL_PIPE_ CL_SAMPLER_ CL_PROGRAM_ CL_EVENT_
    CL_PROFILING_ CL_KERNEL_ARG_ CL_KERNEL_FUNCTION_NAME CL_KERNEL_NUM_ARGS
    CL_KERNEL_REFERENCE_COUNT CL_KERNEL_CONTEXT CL_KERNEL_PROGRAM CL_KERNEL_ATTRIBUTES
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE CL_KERNEL_PRIVATE_MEM_SIZE CL_DEVICE_PLATFORM
    CL_KERNEL_GLOBAL_WORK_SIZE """.split()
)

# clGetExtensionFunctionAddress finds these in the loader, whatever the driver.
LOADERS_FUNCTIONS = (
    "clGetICDLoaderInfoOCLICD clIcdGetPlatformIDsKHR clGetKernelSubGroupInfoKHR "
    "clGetGLContextInfoKHR clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT "
    "clCreateEventFromGLsyncKHR clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR "
    "clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR"
).split()
