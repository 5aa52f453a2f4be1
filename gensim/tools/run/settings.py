"""What the user has chosen for a run, besides its targets."""

from typing import NamedTuple

from gensim.launch import KernelSpec

NO_DEVICE = "found no OpenCL device to compute on: install one, such as Debian's pocl-opencl-icd"


class Settings(NamedTuple):
    """The arguments of `run` that a session needs."""

    flags: KernelSpec = KernelSpec()
    platform: str | None = None
    """Part of the name of the host's platform that computes."""
    keep_going: bool = False
    """A build that would kill the compiler only fails."""
    stdout_to_stderr: bool = False
    hidden: tuple[str, ...] = ()
    """The extensions and image formats that the program is not shown."""
