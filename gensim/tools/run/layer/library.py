"""Compiles the OpenCL layer on first use, and caches the library."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from device_tables import GensimError
from gensim.system.folders import cache_folder, mark_used, save_in_cache

from .header import c_header

FOLDER = Path(__file__).with_name("c")
# A loader may unload its layers at exit while other threads still call them, hence nodelete.
_FLAGS = (
    "-shared",
    "-fPIC",
    "-O2",
    "-pthread",
    "-fno-strict-aliasing",
    "-fvisibility=hidden",
    "-Wl,-z,nodelete",
)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def install_layer(folder: Path) -> Path:
    """Puts the layer's library into a folder and returns its path, compiling it unless cached."""
    if sys.platform != "linux":
        raise GensimError(f"`gensim run` needs Linux, not {sys.platform}")
    sources = (
        b"".join(path.read_bytes() for path in sorted(FOLDER.glob("*.[ch]"))) + c_header().encode()
    )
    stem, library = f"{_digest(sources)}-{os.uname().machine}", folder / "layer.so"
    with suppress(OSError):
        # A cached file's name ends with the digest of its content, so damaged files are skipped.
        for cached in cache_folder("layer").glob(f"{stem}-*.so"):
            if cached.stem.endswith(_digest(cached.read_bytes())):
                mark_used(cached)
                library.symlink_to(cached)
                return library
    compile_layer(library)
    with suppress(OSError, GensimError):
        cached = cache_folder("layer") / f"{stem}-{_digest(library.read_bytes())}.so"
        save_in_cache(cached, library.read_bytes())
        library.unlink()  # The temporary folder may not allow code to be executed.
        library.symlink_to(cached)
    return library


def compile_layer(library: Path, extra_flags: Sequence[str] = ()) -> None:
    """Compiles the layer to the path `library`, or raises a GensimError that names the cause."""
    compiler = shlex.split(
        os.environ.get("CC") or next(filter(shutil.which, ("cc", "gcc", "clang")), "cc")
    )
    if not shutil.which(compiler[0]):
        raise GensimError(
            "`gensim run` needs a C compiler on first use. Install one, such as Debian's gcc"
        )
    library.with_name("protocol.h").write_text(c_header())
    sources = map(str, sorted(FOLDER.glob("*.c")))
    command = [
        *compiler,
        *_FLAGS,
        *extra_flags,
        f"-I{library.parent}",
        *sources,
        "-o",
        str(library),
        "-ldl",
    ]
    result = subprocess.run(
        command, capture_output=True, text=True, errors="replace", start_new_session=True
    )
    if not result.returncode:
        return
    first_error = next(
        (line for line in result.stderr.splitlines() if "error" in line), result.stderr.strip()
    )
    if re.search(r"CL/\w+\.h.*(?:No such file|not found)|no include path", first_error):
        raise GensimError(
            "`gensim run` needs the OpenCL 3.0 headers on first use. Install a package such as "
            "Debian's opencl-c-headers"
        )
    raise GensimError(
        f"{compiler[0]} cannot compile gensim's OpenCL layer against the installed headers: "
        f"{first_error}"
    )
