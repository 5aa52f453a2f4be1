"""The parts of a command's report, independent of the output format."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from .wording import shows_all


class Table(NamedTuple):
    """A table with column headers and rows of cells."""

    headers: Sequence[str]
    rows: Sequence[Sequence[object]]

    @classmethod
    def from_columns(cls, columns: Mapping[str, Sequence[object]]) -> "Table":
        """Returns a table made from a mapping of header to cells, omitting empty columns."""
        shown = {name: cells for name, cells in columns.items() if any(cells)}
        return cls(list(shown), list(zip(*shown.values(), strict=True)))


class Code(NamedTuple):
    """Lines to show verbatim, such as a command, a text diagram or a log."""

    lines: Sequence[str]


class Command(Code):
    """A command for the user to run next. The web page gives it a copy button."""


class Outline(NamedTuple):
    """A heading with a list of points below it."""

    heading: str
    points: Sequence[str | Table | Code]


Block = str | Table | Code | Outline


class Report(NamedTuple):
    """A command's result, with the content needed for every output format."""

    data: Any
    """The value to print as JSON, or a function that returns it if it is expensive to compute."""
    blocks: Sequence[Block]
    """The content of the table and Markdown formats."""
    columns: Sequence[str]
    """The CSV columns, in order. A column is omitted if no record has that key.

    Add new columns at the end.
    """
    status: int = 0
    """The command's exit status."""
    notes: Sequence[str] = ()
    """Notes to print after the blocks, or on stderr when the format is JSON or CSV."""
    records: Any = None
    """The records to print as CSV, or None to use `data`."""
    stderr_notes: Sequence[str] = ()
    """Information that is in `blocks` but not in `data`. With JSON or CSV it goes to stderr."""

    def with_notes(self, *notes: str) -> "Report":
        """Returns a copy of the report with these notes added and duplicates removed."""
        return self._replace(notes=list(dict.fromkeys([*self.notes, *notes])))


def csv_columns(names: str, first_record: Collection[str] | None = None) -> list[str]:
    """Returns a report's CSV columns, given their names separated by spaces.

    Columns that `first_record` lacks, such as `eus`, are moved to the end.
    """
    return sorted(
        names.split(), key=lambda name: first_record is not None and name not in first_record
    )


def log_blocks(excerpt: Sequence[str], log: str = "") -> list[str | Code]:
    """Returns the blocks for an excerpt of a build log. With --all, the whole log follows."""
    blocks: list[str | Code] = [Code(excerpt)] if excerpt else []
    if shows_all() and not set(log.splitlines()) <= set(excerpt):
        blocks += ["The complete compiler output:", Code(log.splitlines())]
    return blocks
