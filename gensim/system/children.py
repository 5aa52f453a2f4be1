"""Starts gensim's own modules in other processes, and checks for what those need."""

import sys
from importlib.util import find_spec
from pathlib import Path

from device_tables import GensimError


def require_pyopencl() -> None:
    if find_spec("pyopencl") is None:
        raise GensimError("this needs pyopencl: run pip install pyopencl, or pip install '.[opencl]' in the checkout")


def child_command(module: str, *arguments: str) -> list[str]:
    """Calls the module's `main` in a new Python that imports nothing from the current folder."""
    root = str(Path(__file__).parents[2])
    code = f"import sys; sys.path[0] = {root!r}; import {module}; {module}.main(*sys.argv[1:])"
    return [sys.executable, "-c", code, *arguments]
