"""Finds an OpenCL loader that supports layers, preferring the system's default loader."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from device_tables import GensimError
from gensim.tools.run.settings import NO_DEVICE_MESSAGE

_PROBE = [sys.executable, "-I", "-S", str(Path(__file__).with_name("probe.py"))]
_LOADER_NAME = "libOpenCL.so.1"
_MISSING_MESSAGES = {
    "no-loader": "no OpenCL loader was found. Install one, such as Debian's ocl-icd-libopencl1",
    "no-platform": NO_DEVICE_MESSAGE,
}


class Loader(NamedTuple):
    """The environment variables that make a program use an OpenCL loader with layer support."""

    variables: dict[str, str]
    missing_message: str = ""
    """The error message if the system has no OpenCL loader or platform, or else empty.

    The message applies only if the program does not bring its own loader.
    """


def find_loader(library: Path, program: str) -> Loader:
    """Returns a loader that loads the layer, or raises if programs would bypass the layer.

    If the default loader is too old, a link to another loader is created in the layer's folder and
    put first on LD_LIBRARY_PATH.
    """
    if (result := _run_probe(library, {})) != "no-layers":
        return Loader({}, _MISSING_MESSAGES.get(result, ""))
    (folder := library.parent / "loader").mkdir()
    search_path = filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])
    variables = {"LD_LIBRARY_PATH": ":".join(search_path)}
    for loader in dict.fromkeys(map(Path.resolve, _other_loaders(program))):
        (folder / _LOADER_NAME).unlink(missing_ok=True)
        (folder / _LOADER_NAME).symlink_to(loader)
        if _run_probe(library, variables) == "ok":
            return Loader(variables)
    raise GensimError(
        "the OpenCL loader is too old for layers, so gensim cannot intercept the program's calls. "
        "Install ocl-icd 2.3 or later, or run `pip install pyopencl`, which includes a loader "
        "that gensim can use"
    )


def _run_probe(library: Path, variables: dict[str, str]) -> str:
    probe = subprocess.run(
        [*_PROBE, str(library)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        errors="replace",
        start_new_session=True,
    )
    result, _, detail = probe.stdout.rpartition("gensim-probe ")[2].strip().partition(" ")
    if result not in ("ok", "no-layers", *_MISSING_MESSAGES):
        cause = detail or f"the test process exited with status {probe.returncode}"
        raise GensimError(f"the OpenCL layer could not be loaded: {cause}")
    return result


def _other_loaders(program: str) -> Iterator[Path]:
    """Yields the loaders on LD_LIBRARY_PATH, in the system and in virtual environments.

    The environments are gensim's, the program's, and any active venv or conda environment.
    """
    for folder in filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")):
        yield from Path(folder).glob(_LOADER_NAME)
    if ldconfig := shutil.which("ldconfig", path="/sbin:/usr/sbin:/usr/bin"):
        listing = os.fsdecode(subprocess.run([ldconfig, "-p"], capture_output=True).stdout)
        yield from map(Path, re.findall(rf"{re.escape(_LOADER_NAME)} .* => (.*)", listing))
    program_prefix = Path(shutil.which(program) or program).absolute().parent.parent
    active_prefixes = (os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    for prefix in map(Path, filter(None, [sys.prefix, program_prefix, *active_prefixes])):
        yield from prefix.glob(f"lib/{_LOADER_NAME}")
        yield from prefix.glob("lib/python*/site-packages/pyopencl/.libs/libOpenCL*")
