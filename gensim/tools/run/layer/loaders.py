"""Finds an OpenCL loader that takes layers: the one that programs would get, or else another."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from device_tables import GensimError
from gensim.tools.run.settings import NO_DEVICE

_PROBE = [sys.executable, "-I", "-S", str(Path(__file__).with_name("probe.py"))]
_NAME = "libOpenCL.so.1"
_LACKS = {
    "no-loader": "found no OpenCL loader: install one, such as Debian's ocl-icd-libopencl1",
    "no-platform": NO_DEVICE,
}


class Loader(NamedTuple):
    """What a program needs so that its calls go through the layer."""

    variables: dict[str, str]
    lack: str = ""
    """What the system lacks. It matters only if the program brings no loader of its own."""


def find_loader(library: Path, program: str) -> Loader:
    """Tries the layer, and raises if programs would get past it.

    Another loader is put in front by a link in the layer's folder.
    """
    if (finding := _tried(library, {})) != "no-layers":
        return Loader({}, _LACKS.get(finding, ""))
    (folder := library.parent / "loader").mkdir()
    searched = filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])
    variables = {"LD_LIBRARY_PATH": ":".join(searched)}
    for loader in dict.fromkeys(map(Path.resolve, _other_loaders(program))):
        (folder / _NAME).unlink(missing_ok=True)
        (folder / _NAME).symlink_to(loader)
        if _tried(library, variables) == "fine":
            return Loader(variables)
    raise GensimError(
        "the OpenCL loader is too old for layers, so a program's calls would not be seen. Install "
        "ocl-icd 2.3 or later, or run `pip install pyopencl`, which brings one that gensim finds"
    )


def _tried(library: Path, variables: dict[str, str]) -> str:
    probe = subprocess.run(
        [*_PROBE, str(library)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        errors="replace",
        start_new_session=True,
    )
    finding, _, detail = probe.stdout.rpartition("gensim-probe ")[2].strip().partition(" ")
    if finding not in ("fine", "no-layers", *_LACKS):
        cause = detail or f"the trial ended with status {probe.returncode}"
        raise GensimError(f"the OpenCL layer could not be loaded: {cause}")
    return finding


def _other_loaders(program: str) -> Iterator[Path]:
    """Finds those of the library path, of the system, and of gensim's and the program's venvs."""
    for folder in filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")):
        yield from Path(folder).glob(_NAME)
    if ldconfig := shutil.which("ldconfig", path="/sbin:/usr/sbin:/usr/bin"):
        listing = os.fsdecode(subprocess.run([ldconfig, "-p"], capture_output=True).stdout)
        yield from map(Path, re.findall(rf"{re.escape(_NAME)} .* => (.*)", listing))
    beside_program = Path(shutil.which(program) or program).absolute().parent.parent
    active = (os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    for prefix in map(Path, filter(None, [sys.prefix, beside_program, *active])):
        yield from prefix.glob(f"lib/{_NAME}")
        yield from prefix.glob("lib/python*/site-packages/pyopencl/.libs/libOpenCL*")
