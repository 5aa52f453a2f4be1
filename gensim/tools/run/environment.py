"""The environment that a user's program runs in, apart from what leads it to the layer."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from gensim.system.folders import plain_temporary_folder, users_cache

from .program_cache import program_cache

# These choose a platform by its name or its place, and the program now sees one under another name.
_PLATFORM_CHOICES = ("PYOPENCL_CTX", "PYOPENCL_TEST")
# Each names a cache of binaries outside XDG_CACHE_HOME, if it is set.
_OTHER_CACHES = (
    "OPENCV_OPENCL_CACHE_DIR",
    "CLFFT_CACHE_PATH",
    "VIENNACL_CACHE_PATH",
    "AF_JIT_KERNEL_CACHE_DIRECTORY",
)


@contextmanager
def program_environment() -> Iterator[dict[str, str]]:
    """Gives the variables, with caches in which the run's binaries meet no real ones."""
    defaults = {
        # PoCL would compile a kernel again for each local size, and each edge has its own.
        "POCL_WORK_GROUP_SPECIALIZATION": "0",
        # PoCL's own cache goes by the real device, and saves most of a second run's time.
        "POCL_CACHE_DIR": str(users_cache() / "pocl/kcache"),
        # pyopencl would add a random line to each source that it has not cached.
        "PYOPENCL_NO_CACHE": "1",
    }
    inherited = {name: value for name, value in os.environ.items() if name not in _PLATFORM_CHOICES}
    with program_cache() as cache, plain_temporary_folder() as folder:
        moved = {name: folder + os.sep for name in _OTHER_CACHES if name in inherited}
        yield defaults | inherited | moved | {"XDG_CACHE_HOME": str(cache)}
