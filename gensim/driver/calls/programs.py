"""The checks of src/cl_program.c that come before the compiler is called."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from .refusal import Refusal, Refusals

MAX_SAMPLERS = 16
"""Of one kernel. cl_kernel_setup asserts it, at the end of each build."""


def cl_program_compile(references: int, header_names: Sequence[str]) -> Refusals:
    """Checks clCompileProgram, and clBuildProgram, which has no headers."""
    if references > 1:
        yield Refusal("retained-program")
    made = {PurePosixPath(".")}
    for name in header_names:  # It writes each to a file, and makes one folder for each at most.
        folder = PurePosixPath(name.lstrip("/")).parent
        if folder.parent not in made:
            yield Refusal("deep-header", name)
        made.add(folder)


def cl_program_link(are_compiled: Sequence[bool]) -> Refusals:
    """Checks that either all of a link's inputs are compiled objects, or none is."""
    if any(are_compiled) and not all(are_compiled):
        yield Refusal("link-inputs")


def cl_program_create_from_source(loses_strings: bool) -> Refusals:
    """Checks the strings, which Beignet joins with any NUL that their lengths take in."""
    if loses_strings:
        yield Refusal("source-cut-at-nul")


def check_temporary_headers(ignores_children: bool) -> Refusals:
    """Checks the end of cl_program_compile, which removes its headers by system("rm")."""
    if ignores_children:
        yield Refusal("ignored-sigchld")


def check_binary(is_as_first_asked: bool) -> Refusals:
    """Checks a query for a program's binary, which Beignet makes only once."""
    if not is_as_first_asked:
        yield Refusal("stale-binary")
