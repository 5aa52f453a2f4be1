"""Fixtures and helpers that the tests of `gensim run` share."""

import shlex
import sys
from array import array
from pathlib import Path

import pytest

PLAIN = "kernel void mark(global uint *marks) { atomic_inc(marks + get_global_id(0)); }"

PROGRAMS = Path(__file__).with_name("programs")


def python(name, *arguments):
    """Returns the command that runs the named Python script from the programs folder."""
    return [sys.executable, PROGRAMS / name, *arguments]


@pytest.fixture
def marks(c_program, compiler, write, tmp_path):
    """Returns a function that builds the command line for marks.c, starting with "--".

    marks.c launches a kernel named `mark`. The default kernel counts how often each work-item
    runs. After the run, `marks.counts(n)` returns the first n values of the kernel's buffer.
    """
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
    """Returns a function like `marks` that formats the command as a string for `sh -c`."""
    return lambda *sizes, **options: shlex.join(map(str, marks(*sizes, **options)[1:]))


@pytest.fixture
def no_compiler(marks, monkeypatch):
    """Makes gensim behave as if Beignet's compiler were not installed."""
    monkeypatch.setenv("GENSIM_COMPILER", "none")
