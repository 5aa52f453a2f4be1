"""Compiles layer.c on first use, and finds out why a program did not load it."""

import ctypes
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from device_tables import GensimError
from gensim.compiler.cache import cache_folder

SOURCE = Path(__file__).with_suffix(".c")
NO_DEVICE = "found no OpenCL device to compute on: install one, such as Debian's pocl-opencl-icd"


def compiled_layer() -> Path:
    if sys.platform != "linux":
        raise GensimError(f"`gensim run` needs Linux, not {sys.platform}; `gensim trace` works for pyopencl programs")
    digest = hashlib.sha256(SOURCE.read_bytes()).hexdigest()[:16]
    library = cache_folder("layer") / f"{digest}-{platform.machine()}.so"
    if library.is_file():
        return library
    compiler = shlex.split(os.environ.get("CC") or next(filter(shutil.which, ("cc", "gcc", "clang")), "cc"))
    if not shutil.which(compiler[0]):
        raise GensimError("`gensim run` needs a C compiler, once: install one, such as Debian's gcc")
    try:
        library.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryDirectory(dir=library.parent) as folder:
            draft = Path(folder, "layer.so")
            # A loader may unload its layers at exit, while other threads still call them.
            flags = ["-shared", "-fPIC", "-O2", "-pthread", "-fno-strict-aliasing", "-Wl,-z,nodelete"]
            done = subprocess.run(
                [*compiler, *flags, SOURCE, "-o", draft], capture_output=True, text=True, errors="replace"
            )
            if not done.returncode:
                return draft.replace(library)
    except OSError as error:
        raise GensimError(f"cannot compile the OpenCL layer into {library.parent}: {error.strerror}") from None
    first_error = next((line for line in done.stderr.splitlines() if "error" in line), done.stderr.strip())
    if "cl_icd" in first_error or "CL/" in first_error:
        raise GensimError(
            "`gensim run` needs the OpenCL 3.0 headers, once: install them, such as Debian's opencl-c-headers"
        )
    raise GensimError(
        f"cannot compile the OpenCL layer ({first_error}); it needs gcc or clang, and the C library's headers"
    )


def main() -> None:
    """In a child, with the layer asked for: prints the number of platforms, or nothing if there is no loader."""
    count = ctypes.c_uint(0)
    ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(count))
    print(count.value)
