import shlex
import sys
from array import array
from pathlib import Path

import pytest

PLAIN = "kernel void mark(global uint *marks) { atomic_inc(marks + get_global_id(0)); }"

PROGRAMS = Path(__file__).with_name("programs")


def python(name, *arguments):
    """The command that runs one of the Python programs."""
    return [sys.executable, PROGRAMS / name, *arguments]


@pytest.fixture
def marks(c_program, compiler, write, tmp_path):
    """The command that launches a source once."""
    program = c_program(PROGRAMS / "marks.c")

    def command(extent, local, offset=None, source=PLAIN, repeats=1):
        sizes = [*extent, *(local or [-1] * len(extent)), *(offset or [0] * len(extent))]
        return [
            "--",
            program,
            write(source, "mark.cl"),
            tmp_path / "out",
            repeats,
            len(extent),
            *sizes,
        ]

    command.counts = lambda items: array("I", (tmp_path / "out").read_bytes())[:items].tolist()
    return command


@pytest.fixture
def shell(marks):
    """A launch of `marks` as a line for the shell."""
    return lambda *sizes, **how: shlex.join(map(str, marks(*sizes, **how)[1:]))


@pytest.fixture
def no_compiler(marks, monkeypatch):
    monkeypatch.setenv("GENSIM_COMPILER", "none")
