"""Streams the launches of a file, whichever of the three formats it has."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import TextIO

from device_tables import InputError
from device_tables.errors import doubt

from .files import StrPath, open_text, plain
from .intercept import is_log_line, read_log
from .lists import header_of, read_csv, read_json_lines
from .record import LaunchRecord

MAX_LINE = 1_000_000

_JSON_ARRAY = re.compile(r"\s*\[\s*(\{|$)")
_JSON_KEY = re.compile(r'"global\w{0,10}"\s*:', re.IGNORECASE)
_SIZE_CELL = re.compile(r"[,;\t] ?\d[\dx]{0,50}[,;\t]")


def read_launches(path: StrPath) -> Iterator[LaunchRecord]:
    """From CSV, JSON Lines or an Intercept Layer log, gzipped or not; `-` is standard input."""
    with open_text(path) as file:
        empty = True
        for record in _records(_numbered_lines(file)):
            empty = False
            yield record
        if empty:
            raise InputError("must have at least one launch, not none")


def _numbered_lines(file: TextIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), start=1):
        if len(line) > MAX_LINE:
            raise InputError(f"line {number}: a line must be at most 1 MB, not longer")
        yield number, plain(line)


def _records(lines: Iterator[tuple[int, str]]) -> Iterator[LaunchRecord]:
    """The first line that belongs to a format decides. Titles and a program's chatter may come before it."""
    opening: list[tuple[int, str]] = []
    closest, stray_row = "", None
    for number, line in lines:
        rest = chain([(number, line)], lines)
        if not opening and _JSON_ARRAY.match(line):
            raise InputError(
                "must be JSON Lines, one object a line, not a JSON array; `jq -c '.[]'` converts it"
            )
        if _JSON_KEY.search(line):
            # JSON Lines has no title, so what came before is a bad line.
            return read_json_lines(chain(opening, rest))
        if is_log_line(line):
            return read_log(rest)
        header = header_of(line)
        if {"global", "local"} <= set(header.keys):
            if stray_row:
                doubt(f"Line {stray_row} is above the header and was skipped, but looks like a launch.")
            return read_csv(rest, header)
        if not closest and (found := [key for key in header.keys if key]):
            closest = f" (line {number} has only {', '.join(found)})"
        if not stray_row and _SIZE_CELL.search(line):
            stray_row = number
        if not opening and line.strip():
            opening.append((number, line))
    raise InputError(
        f"found no launch: it must be CSV with the columns kernel, global and local{closest}, "
        "JSON Lines with those keys, or an Intercept Layer call log"
    )
