"""Beignet's messages and status codes: how to find each in a text, and what it means.

`gensim explain` and the table in docs/messages.md both come from here.
"""

from typing import Literal, NamedTuple


class Message(NamedTuple):
    code: str
    shown: str
    """As the manual lists it."""
    pattern: str
    sizing: Literal["yes", "perhaps", "no"]
    """Whether the sizes of a launch can be the cause."""
    meaning: str
    next_step: str
    """FLAGS stands for the flags that select the machine."""

    @property
    def status(self) -> int | None:
        """The status code that it is, if it is one."""
        return int(self.code) if self.code.lstrip("-").isdigit() else None


def _status(number: int, name: str) -> str:
    """Its name, or its number after a word such as "error", in brackets, or alone on a line."""
    lead = r"(?:(?:err|status|code|fail|return|result|enqueue)[^\n\d-]{0,40}|\(|^)"
    if number == 5:  # Linux's own input/output error is -5 too, so the line must be about OpenCL or say no more.
        lead = r"(?:(?:\bcl(?-i:[A-Z_])|opencl|\bocl|beignet|enqueue)[^\n]{0,160}?|^(?:(?:error|status|code)\W{0,3})*)"
    return rf"{name}|{lead}(?<![\w.])(?<!error status is )[-\u2212]{number}(?![\w-]|\.\d)"


_CHECK = "gensim check FLAGS --global SIZE --local SIZE"
_RUN = "gensim run FLAGS -- PROGRAM"
_LSPCI = "lspci -nn | gensim explain"

MESSAGES = (
    Message(
        "oversize",
        "`Work group size exceed Kernel's work group size` (`Kerne's` in 1.0.0)",
        r"Work group size exceed Kernel?\W{0,6}s",
        "yes",
        "The group is over the kernel's limit, which can be below the device's. The call returns 1, which is not an "
        "OpenCL error code, so a test for a negative status misses it.",
        _CHECK,
    ),
    Message(
        "1",
        "Status 1 from `clEnqueueNDRangeKernel`",
        r"enqueue_?nd_?range[^\n]{0,80}?(?:return\w*|error|status|code|failed)[ :=(]{1,4}1(?![\w.,]\d|\w)"
        r"|\(1\) during call: clEnqueueNDRange",
        "yes",
        "From 1.0.0, the group is over the kernel's limit. Programs often call this an unknown error.",
        _CHECK,
    ),
    Message(
        "exit",
        "`error occured.`, and the program ends",
        r"\berror occured\.",
        "yes",
        "From 0.9.2 to 4a60269c, a group over the kernel's limit ends the program.",
        _CHECK,
    ),
    Message(
        "-55",
        "-55, `CL_INVALID_WORK_ITEM_SIZE`",
        _status(55, "INVALID_WORK_ITEM_SIZE"),
        "yes",
        "Up to 0.9.1, the group is over the kernel's limit.",
        _CHECK,
    ),
    Message(
        "-54",
        "-54, `CL_INVALID_WORK_GROUP_SIZE`",
        _status(54, "INVALID_WORK_GROUP_SIZE"),
        "yes",
        "The local size is not the kernel's reqd_work_group_size, or, up to 1.2.1, it has a zero or does not divide "
        "the global size.",
        f"{_CHECK} --source FILE.cl",
    ),
    Message(
        "poor-local-size",
        "`unable to find good values for local_work_size[i]`",
        r"unable to find good values for local_work_size",
        "yes",
        "A launch has no local size, and the one that Beignet picks is no multiple of 8. It runs, with idle lanes.",
        _RUN,
    ),
    Message(
        "local-memory",
        "`Out of shared local memory`",
        r"Out of shared local memory",
        "perhaps",
        "The kernel takes over 64 KiB of __local memory, and the call returns -5. A smaller group often takes less.",
        "gensim kernels FILE.cl FLAGS",
    ),
    Message(
        "scratch",
        "`Out of scratch memory`",
        r"Out of scratch memory",
        "no",
        "The kernel spills more registers than the GPU has room for, and the call returns -5.",
        "gensim kernels FILE.cl FLAGS",
    ),
    Message(
        "half-slice",
        "`Work group CAN NOT large than 512`",
        r"Work group CAN NOT large than",
        "yes",
        "Beignet 0.9 returns -5 for over 512 work-items if the kernel is SIMD8 and has SLM or a barrier.",
        _CHECK,
    ),
    Message(
        "-5",
        "-5, `CL_OUT_OF_RESOURCES`",
        _status(5, "OUT_OF_RESOURCES"),
        "perhaps",
        "From a launch, it means too much __local memory or too much spilling. From a later call, it means that the "
        "GPU failed to run something.",
        _RUN,
    ),
    Message(
        "curbe-clamped",
        "`warning, curbe size exceed limitation.`",
        r"curbe size exceed limitation",
        "perhaps",
        "The kernel's arguments are so large that the payloads of 64 threads do not fit. It does harm only if a "
        "group needs more than do fit.",
        f"{_CHECK} --source FILE.cl",
    ),
    Message(
        "assertion",
        "Assertion `thread_n <= 64` failed",
        r"thread_n <= 64",
        "yes",
        "Commit 4a60269c, or a fork, advertises a group of more than the walker's 64 threads.",
        "gensim verify FLAGS",
    ),
    Message(
        "sigfpe",
        "`Floating point exception`, SIGFPE",
        r"Floating point exception|SIGFPE",
        "perhaps",
        "From 1.3.0, Beignet divides by a zero in the local size. The program's own arithmetic can do the same.",
        _RUN,
    ),
    Message(
        "exec-failed",
        "`drm_intel_gem_bo_context_exec() failed`",
        r"drm_intel_gem_bo_context_exec\(\)\W{0,3}failed",
        "perhaps",
        "Linux refused a batch that Beignet had accepted, and the words after it give Linux's reason. An input/output "
        "error follows a GPU hang, which sizes can bring about (inferred). Other reasons concern memory or the "
        "Linux version, and not sizes.",
        "dmesg | gensim explain",
    ),
    Message(
        "event-failed",
        "`Exec event ... error status is -5`",
        r"Exec event .{0,80}?error status is",
        "perhaps",
        "A command failed after it was enqueued, so its sizes had passed Beignet's checks. The line before it "
        "usually has the cause, such as a batch that Linux refused.",
        "dmesg | gensim explain",
    ),
    Message(
        "hang",
        "`GPU HANG` or `Hangcheck timer elapsed` in `dmesg`",
        r"GPU HANG|Hangcheck timer elapsed",
        "perhaps",
        "Linux resets the GPU when a kernel has run for about six seconds. Idle lanes can make a kernel that slow, "
        "and a launch with a hazard may hang it. Split long work into shorter launches.",
        "gensim run --strict FLAGS -- PROGRAM",
    ),
    Message(
        "compiler-died",
        "`ASSERTION FAILED`, then a trace or breakpoint trap",
        r"(?-i:ASSERTION FAILED)",
        "no",
        "Beignet's compiler died in clBuildProgram. Before Broadwell, the types double and half do that.",
        "gensim kernels FILE.cl FLAGS",
    ),
    Message(
        "unknown-device",
        "`cl_get_gt_device(): error, unknown device`",
        r"error, unknown device",
        "no",
        "This Beignet does not know the GPU's PCI id, which follows in hexadecimal, so it lists no device.",
        _LSPCI,
    ),
    Message(
        "no-supported-gpu",
        "`no supported GPU found`",
        r"no supported GPU found",
        "no",
        "Debian's build found no GPU that it knows. That is harmless if another OpenCL driver serves the GPU.",
        _LSPCI,
    ),
    Message(
        "self-test",
        "`Beignet: self-test failed`, `disabling non-working device`",
        r"self-test fail|disabling non-working device",
        "no",
        "Beignet's own trial of __local memory failed, so it hides the device. Haswell needs Linux 4.2 or later. "
        "OCL_IGNORE_SELF_TEST=1 brings the device back, but __local memory may then be wrong in silence.",
        "uname -r",
    ),
    Message(
        "no-access",
        "`Device open failed, aborting...`, `dri2 connection failed`",
        r"Device open failed, aborting|dri2 connection failed",
        "no",
        "Beignet could not reach the GPU through X or through its device file. The second message alone is "
        "harmless if the device is still listed.",
        "ls -l /dev/dri",
    ),
)
