"""Builds the environment of the user's program, apart from the variables that load the layer.

Programs cache OpenCL binaries, and sometimes results, under the GPU's name. Neither may pass
between a simulated run and real use, or between two simulated GPUs, so each run gets a new,
empty cache.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_config_path

from gensim.system.folders import plain_temporary_folder, user_cache

# These variables select a platform by name or index. They are removed, because under gensim the
# program sees a single platform with Beignet's name.
_PLATFORM_CHOICES = ("PYOPENCL_CTX", "PYOPENCL_TEST")

# When set, each variable moves a library's cache of OpenCL binaries out of XDG_CACHE_HOME.
_LIBRARY_CACHES = (
    "OPENCV_OPENCL_CACHE_DIR",
    "CLFFT_CACHE_PATH",
    "VIENNACL_CACHE_PATH",
    "AF_JIT_KERNEL_CACHE_DIRECTORY",
)

# These caches do not depend on the simulated GPU, so the tools keep using them during a run. Each
# entry maps a tool's variable to its default folder within the user's cache.
_SHARED_CACHES = {
    "POETRY_CACHE_DIR": "pypoetry",
    "UV_CACHE_DIR": "uv",
    "PIP_CACHE_DIR": "pip",
    "PDM_CACHE_DIR": "pdm",
    "HATCH_CACHE_DIR": "hatch",
    "PIPENV_CACHE_DIR": "pipenv",
    "NEO_CACHE_DIR": "neo_compiler_cache",
    "AMD_COMGR_CACHE_DIR": "comgr",
}


@contextmanager
def program_environment() -> Iterator[dict[str, str]]:
    """Yields the environment for one run on one GPU, and then deletes that run's cache."""
    defaults = {
        # Otherwise PoCL recompiles a kernel for every local size, including remainders.
        "POCL_WORK_GROUP_SPECIALIZATION": "0",
        # Otherwise pyopencl appends a random line to each source that it has not cached.
        "PYOPENCL_NO_CACHE": "1",
        **_shared_caches(),
    }
    inherited = {name: value for name, value in os.environ.items() if name not in _PLATFORM_CHOICES}
    with plain_temporary_folder() as cache:
        private = {name: cache + os.sep for name in _LIBRARY_CACHES if name in inherited}
        yield defaults | inherited | private | {"XDG_CACHE_HOME": cache}


def _shared_caches() -> dict[str, str]:
    """Returns the variables that point package managers and backends at their real caches."""
    root = user_cache()
    existing = {
        variable: str(root / folder)
        for variable, folder in _SHARED_CACHES.items()
        if os.path.isdir(root / folder)
    }
    if _poetry_cache_is_configured():
        existing.pop("POETRY_CACHE_DIR", None)
    # A backend may never run outside gensim, so its variable is set even if the folder does not
    # exist yet. Mesa appends its folder's name itself.
    backends = {"POCL_CACHE_DIR": str(root / "pocl/kcache"), "MESA_SHADER_CACHE_DIR": str(root)}
    return existing | backends


def _poetry_cache_is_configured() -> bool:
    """Returns whether one of Poetry's configuration files moves its cache.

    POETRY_CACHE_DIR would override that setting, and so hide Poetry's virtual environments, which
    are stored in the cache.
    """
    files = [Path(os.environ.get("POETRY_CONFIG_DIR", user_config_path("pypoetry")), "config.toml")]
    with suppress(OSError):  # The current folder may have been deleted.
        files += [folder / "poetry.toml" for folder in (Path.cwd(), *Path.cwd().parents)]
    return any(
        os.access(file, os.R_OK) and re.search(rb"(?m)^[ \t\"']*cache-dir\b", file.read_bytes())
        for file in files
    )
