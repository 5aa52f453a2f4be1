"""Reads launches from CSV or from a Markdown table."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, compress
from typing import NamedTuple

from device_tables import InputError
from device_tables.errors import must_be, warn_about_input

from .columns import record_from_values, standard_key, standard_keys
from .lines import Lines, at_line, is_code_fence
from .record import LaunchRecord, check_distinct_limit

SIZE_CELL = re.compile(r"""[,;\t|][ `*"(\[{]{0,4}\d[\dxX×, ]{0,50}[ `*")\]}]{0,4}(?:[,;\t|]|$)""")
_MARKDOWN_RULE = re.compile(r"[\s|:+=-]*")

_Row = tuple[int, list[str]]
"""A table row: the number of the line on which it starts, and its cells."""


class Header(NamedTuple):
    """A table's header line, split into cells."""

    delimiter: str
    cells: list[str]

    @property
    def keys(self) -> list[str]:
        """The standard keys of the columns that gensim recognises."""
        return [key for cell in self.cells if (key := standard_key(cell))]


def _strip_quote_markers(line: str) -> str:
    """Removes the leading ">" quote markers of an email or of Markdown from a line."""
    return re.sub(r"^(?:> ?)+", "", line)


def parse_header(line: str) -> Header:
    """Parses a line as a header, using the delimiter that yields the most recognised columns."""
    sample = _strip_quote_markers(line)[: csv.field_size_limit()].replace("\0", "")
    headers = [
        Header(
            delimiter, next(csv.reader([sample], delimiter=delimiter, skipinitialspace=True), [])
        )
        for delimiter in ",;\t|"
    ]
    return max(headers, key=lambda header: len(header.keys))


def read_table(header: Header, header_line: int, lines: Lines) -> Iterator[LaunchRecord]:
    """Yields the launches in a table.

    The table ends at the end of the file or of its code block. A Markdown table whose rows start
    with | also ends at the first non-blank line that has no |.
    """
    with at_line(header_line):
        keys = standard_keys(header.cells, "column")
    is_markdown = header.delimiter == "|"
    line_numbers: list[int] = []  # The line numbers of the row that is being read.
    has_outer_bars = is_markdown and not header.cells[0].strip()

    def table_lines() -> Iterator[str]:
        for number, quoted in lines:
            line = _strip_quote_markers(quoted)
            starts_row = not line_numbers  # Otherwise the line continues a quoted cell.
            if starts_row and (
                is_code_fence(line) or (has_outer_bars and line.strip() and "|" not in line)
            ):
                return
            if starts_row and line.lstrip().startswith("#"):
                if SIZE_CELL.search(line):
                    warn_about_input(
                        f"Line {number} starts with #, so it was skipped as a comment."
                    )
            elif not (is_markdown and _MARKDOWN_RULE.fullmatch(line)):
                line_numbers.append(number)
                yield line

    escape = "\\" if is_markdown else None
    reader = csv.reader(
        table_lines(),
        delimiter=header.delimiter,
        skipinitialspace=True,
        strict=True,
        escapechar=escape,
    )

    def rows() -> Iterator[_Row]:
        try:
            for cells in reader:
                if is_markdown:
                    cells = [cell.strip().strip("*`") for cell in cells]
                if any(map(str.strip, cells)) and list(map(standard_key, cells)) != keys:
                    yield line_numbers[0], cells
                line_numbers.clear()
        except csv.Error as error:
            message = f"line {line_numbers[0]}: not valid CSV ({error}); check its quotes"
            raise InputError(message) from None

    for number, cells in _check_size_early(rows(), keys):
        with at_line(number):
            record = _make_record(header, keys, cells)
        yield record


def _check_size_early(rows: Iterator[_Row], keys: list[str | None]) -> Iterator[_Row]:
    """Reads ahead while most rows are distinct, to reject an oversized table before parsing it."""
    ahead, distinct = [], set()
    is_counted = [key not in (None, "count") for key in keys]
    for row in rows:
        ahead.append(row)
        distinct.add(tuple(compress(row[1], is_counted)))
        check_distinct_limit(len(distinct))
        if len(ahead) > 2 * len(distinct):
            break
    return chain(ahead, rows)


def _make_record(header: Header, keys: list[str | None], cells: list[str]) -> LaunchRecord:
    if any(map(str.strip, cells[len(keys) :])):
        hint = "; write a size as 16x16, or quote it"
        raise must_be(
            "the number of cells", f"at most {len(keys)}, as in the header", len(cells), hint
        )
    for column, (heading, cell) in enumerate(zip(header.cells, cells, strict=False), start=1):
        if cell.strip() and not heading.strip():
            warn_about_input(f"Column {column} has values but no header, so it was ignored.")
    return record_from_values({key: cell for key, cell in zip(keys, cells, strict=False) if key})
