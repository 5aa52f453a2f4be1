"""Starts gensim's own modules in other processes."""

import sys
from pathlib import Path


def child_command(module: str, *arguments: str) -> list[str]:
    """Calls the module's `main` in a new Python that imports nothing from the current folder."""
    root = str(Path(__file__).parents[2])
    code = f"import sys; sys.path[0] = {root!r}; import {module}; {module}.main(*sys.argv[1:])"
    return [sys.executable, "-c", code, *arguments]
