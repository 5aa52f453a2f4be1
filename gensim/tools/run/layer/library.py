"""Compiles the layer on first use."""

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
from gensim.system.folders import cache_folder, keep_in_cache, mark_used

from .header import c_header

FOLDER = Path(__file__).with_name("c")
# A loader may unload its layers at exit, while other threads still call them.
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


def layer_in(folder: Path) -> Path:
    """Puts the layer into a folder, from the cache or by compiling it, and gives its path."""
    if sys.platform != "linux":
        raise GensimError(f"`gensim run` needs Linux, not {sys.platform}")
    sources = (
        b"".join(path.read_bytes() for path in sorted(FOLDER.glob("*.[ch]"))) + c_header().encode()
    )
    stem, library = f"{_digest(sources)}-{os.uname().machine}", folder / "layer.so"
    with suppress(OSError):
        # A file's name ends with the digest of its content, so a damaged one is passed over.
        for kept in cache_folder("layer").glob(f"{stem}-*.so"):
            if kept.stem.endswith(_digest(kept.read_bytes())):
                mark_used(kept)
                library.symlink_to(kept)
                return library
    compile_layer(library)
    with suppress(OSError, GensimError):
        kept = cache_folder("layer") / f"{stem}-{_digest(library.read_bytes())}.so"
        keep_in_cache(kept, library.read_bytes())
        library.unlink()  # Code may not be allowed to run from among the temporary files.
        library.symlink_to(kept)
    return library


def compile_layer(library: Path, more_flags: Sequence[str] = ()) -> None:
    """Compiles the layer into that file, or raises an error that says what is missing."""
    compiler = shlex.split(
        os.environ.get("CC") or next(filter(shutil.which, ("cc", "gcc", "clang")), "cc")
    )
    if not shutil.which(compiler[0]):
        raise GensimError(
            "`gensim run` needs a C compiler, once: install one, such as Debian's gcc"
        )
    library.with_name("protocol.h").write_text(c_header())
    sources = map(str, sorted(FOLDER.glob("*.c")))
    command = [
        *compiler,
        *_FLAGS,
        *more_flags,
        f"-I{library.parent}",
        *sources,
        "-o",
        str(library),
        "-ldl",
    ]
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", start_new_session=True
    )
    if not done.returncode:
        return
    first_error = next(
        (line for line in done.stderr.splitlines() if "error" in line), done.stderr.strip()
    )
    if re.search(r"CL/\w+\.h.*(?:No such file|not found)|no include path", first_error):
        raise GensimError(
            "`gensim run` needs the OpenCL 3.0 headers, once: install them, such as Debian's "
            "opencl-c-headers"
        )
    raise GensimError(
        f"{compiler[0]} cannot compile gensim's OpenCL layer against the headers here: "
        f"{first_error}"
    )
