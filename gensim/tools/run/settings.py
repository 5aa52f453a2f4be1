"""The options of a run, apart from the GPUs and drivers to simulate."""

from typing import NamedTuple

from gensim.launch import KernelSpec

NO_DEVICE_MESSAGE = (
    "no OpenCL device was found to run the kernels. Install an OpenCL driver, such as Debian's "
    "pocl-opencl-icd"
)


class Settings(NamedTuple):
    """The arguments of `run` that a session needs."""

    flags: KernelSpec = KernelSpec()
    """The kernel properties that the user specified, with flags such as --simd."""
    platform: str | None = None
    """Part of the name of the OpenCL platform to use as the backend."""
    keep_going: bool = False
    """Whether a build that crashes Beignet's compiler returns an error instead of crashing."""
    stdout_to_stderr: bool = False
    hidden: tuple[str, ...] = ()
    """The extensions and image formats to hide from the program."""
