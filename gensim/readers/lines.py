"""A file as numbered lines, so that an error can name its line."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from device_tables import InputError

from .files import without_stray_nuls

MAX_LINE = 1_000_000

Lines = Iterator[tuple[int, str]]


def numbered_lines(file: TextIO) -> Lines:
    """Gives each line with its number, from 1. One of over 1 MB is an InputError."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), start=1):
        if len(line) > MAX_LINE:
            raise InputError(f"line {number}: a line must be at most 1 MB, not longer")
        yield number, without_stray_nuls(line)


@contextmanager
def at_line(number: int) -> Iterator[None]:
    """Starts each InputError of the block with the line's number."""
    try:
        yield
    except InputError as error:
        raise InputError(f"line {number}: {error}") from None


def is_fence(line: str) -> bool:
    """Whether it opens or closes a block of code in Markdown."""
    return line.lstrip().startswith(("```", "~~~"))
