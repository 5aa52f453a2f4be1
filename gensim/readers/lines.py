"""Reads a file as numbered lines, so that errors can include a line number."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from device_tables import InputError

from .files import without_stray_nuls

MAX_LINE = 1_000_000

Lines = Iterator[tuple[int, str]]


def numbered_lines(file: TextIO) -> Lines:
    """Yields each line with its number, from 1. Raises InputError for a line over 1 MB."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), start=1):
        if len(line) > MAX_LINE:
            raise InputError(f"line {number}: the line is longer than the limit of 1 MB")
        yield number, without_stray_nuls(line)


@contextmanager
def at_line(number: int) -> Iterator[None]:
    """Prefixes the line number to any InputError raised inside the `with` block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"line {number}: {error}") from None


def is_code_fence(line: str) -> bool:
    """Returns whether the line opens or closes a Markdown code block."""
    return line.lstrip().startswith(("```", "~~~"))
