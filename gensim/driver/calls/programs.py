"""Beignet's checks of program objects that do not involve the compiler, from src/cl_program.c."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from device_tables.opencl import Status

from .refusal import Refusal, Refusals

MAX_SAMPLERS = 16
"""The maximum number of samplers in a kernel, which cl_kernel_setup asserts after each build."""

# SPIR, a compiled object or library, a Gen executable of any format version, and a CM program.
_BINARY_HEADER = re.compile(rb"[\x01\x02]?BC\xc0\xde|.GENC|CISA", re.DOTALL)


def cl_program_create_from_binary(binary: bytes) -> int:
    """Returns the error code for a binary whose header Beignet does not recognise, or else 0."""
    if len(binary) < 4:
        return Status.INVALID_VALUE
    return 0 if _BINARY_HEADER.match(binary) else Status.INVALID_BINARY


def cl_program_compile(references: int, header_names: Sequence[str]) -> Refusals:
    """Checks the program's reference count and header names before a compile or a build.

    clBuildProgram takes no headers, so it passes an empty `header_names`.
    """
    if references > 1:
        yield Refusal("retained-program")
    created_folders = {PurePosixPath(".")}
    # Beignet writes each header to a file, and creates at most one folder level per header.
    for name in header_names:
        folder = PurePosixPath(name.lstrip("/")).parent
        if folder.parent not in created_folders:
            yield Refusal("deep-header", name)
        created_folders.add(folder)


def cl_program_link(are_compiled: Sequence[bool]) -> Refusals:
    """Checks that either all or none of clLinkProgram's inputs are compiled objects."""
    if any(are_compiled) and not all(are_compiled):
        yield Refusal("link-inputs")


def cl_program_create_from_source(loses_strings: bool) -> Refusals:
    """Detects source that Beignet truncates because a string's length includes its NUL.

    Beignet joins the strings with the NUL in place, so the later strings are lost.
    """
    if loses_strings:
        yield Refusal("source-cut-at-nul")


def check_temporary_headers(ignores_children: bool) -> Refusals:
    """Detects the abort in clCompileProgram when the process ignores SIGCHLD.

    cl_program_compile removes its temporary headers with system("rm"), and asserts on the exit
    status, which is unavailable while SIGCHLD is ignored.
    """
    if ignores_children:
        yield Refusal("ignored-sigchld")


def check_binary(is_unchanged_since_first_query: bool) -> Refusals:
    """Detects a stale program binary. Beignet keeps returning the binary from the first query."""
    if not is_unchanged_since_first_query:
        yield Refusal("stale-binary")
