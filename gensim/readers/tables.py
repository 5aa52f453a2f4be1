"""Launches in CSV, or in a Markdown table."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, compress
from typing import NamedTuple

from device_tables import InputError
from device_tables.errors import must_be, point_out

from .columns import key_for, keys_of, record_from
from .lines import Lines, at_line, is_fence
from .record import LaunchRecord, check_distinct

SIZE_CELL = re.compile(r"""[,;\t|][ `*"(\[{]{0,4}\d[\dxX×, ]{0,50}[ `*")\]}]{0,4}(?:[,;\t|]|$)""")
_MARKDOWN_RULE = re.compile(r"[\s|:+=-]*")

_Row = tuple[int, list[str]]
"""The number of its first line, and its cells."""


class Header(NamedTuple):
    """A table's first line, as cells."""

    delimiter: str
    cells: list[str]

    @property
    def keys(self) -> list[str]:
        """The keys of those columns that gensim knows."""
        return [key for cell in self.cells if (key := key_for(cell))]


def _unquoted(line: str) -> str:
    """Gives a line without the marks of a quotation in a mail or in Markdown."""
    return re.sub(r"^(?:> ?)+", "", line)


def header_of(line: str) -> Header:
    """The line as a header, under the delimiter that finds the most of our columns in it."""
    sample = _unquoted(line)[: csv.field_size_limit()].replace("\0", "")
    headers = [
        Header(mark, next(csv.reader([sample], delimiter=mark, skipinitialspace=True), []))
        for mark in ",;\t|"
    ]
    return max(headers, key=lambda header: len(header.keys))


def read_table(header: Header, header_line: int, lines: Lines) -> Iterator[LaunchRecord]:
    """Reads up to the table's end: that of the file, of its code fence, or of its Markdown bars."""
    with at_line(header_line):
        keys = keys_of(header.cells, "column")
    is_markdown = header.delimiter == "|"
    numbers: list[int] = []  # Those of the lines of the entry that is being read.
    has_outer_bars = is_markdown and not header.cells[0].strip()

    def texts() -> Iterator[str]:
        for number, quoted in lines:
            line = _unquoted(quoted)
            starts_entry = not numbers  # Otherwise it continues a quoted cell.
            if starts_entry and (
                is_fence(line) or (has_outer_bars and line.strip() and "|" not in line)
            ):
                return
            if starts_entry and line.lstrip().startswith("#"):
                if SIZE_CELL.search(line):
                    point_out(f"Line {number} starts with #, and was skipped as a comment.")
            elif not (is_markdown and _MARKDOWN_RULE.fullmatch(line)):
                numbers.append(number)
                yield line

    escape = "\\" if is_markdown else None
    entries = csv.reader(
        texts(), delimiter=header.delimiter, skipinitialspace=True, strict=True, escapechar=escape
    )

    def rows() -> Iterator[_Row]:
        try:
            for cells in entries:
                if is_markdown:
                    cells = [cell.strip().strip("*`") for cell in cells]
                if any(map(str.strip, cells)) and list(map(key_for, cells)) != keys:
                    yield numbers[0], cells
                numbers.clear()
        except csv.Error as error:
            message = f"line {numbers[0]}: not valid CSV ({error}); check its quotes"
            raise InputError(message) from None

    for number, cells in _counted_ahead(rows(), keys):
        with at_line(number):
            record = _record(header, keys, cells)
        yield record


def _counted_ahead(rows: Iterator[_Row], keys: list[str | None]) -> Iterator[_Row]:
    """Reads ahead while most rows are new, so that too many are refused before any is parsed."""
    ahead, distinct = [], set()
    is_counted = [key not in (None, "count") for key in keys]
    for row in rows:
        ahead.append(row)
        distinct.add(tuple(compress(row[1], is_counted)))
        check_distinct(len(distinct))
        if len(ahead) > 2 * len(distinct):
            break
    return chain(ahead, rows)


def _record(header: Header, keys: list[str | None], cells: list[str]) -> LaunchRecord:
    if any(map(str.strip, cells[len(keys) :])):
        hint = "; write a size as 16x16, or quote it"
        raise must_be("a line", f"at most {len(keys)} cells like the header", len(cells), hint)
    for column, (heading, cell) in enumerate(zip(header.cells, cells, strict=False), start=1):
        if cell.strip() and not heading.strip():
            point_out(f"Column {column} has values under a blank header, and was ignored.")
    return record_from({key: cell for key, cell in zip(keys, cells, strict=False) if key})
