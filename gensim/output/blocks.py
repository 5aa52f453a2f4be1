"""A command's answer, before it is given a format."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from .wording import shows_all


class Table(NamedTuple):
    """Rows of cells under headers."""

    headers: Sequence[str]
    rows: Sequence[Sequence[object]]

    @classmethod
    def of_columns(cls, columns: Mapping[str, Sequence[object]]) -> "Table":
        """Makes a table from columns by their headers, and leaves out the empty ones."""
        shown = {name: cells for name, cells in columns.items() if any(cells)}
        return cls(list(shown), list(zip(*shown.values(), strict=True)))


class Code(NamedTuple):
    """Lines to show as they are: a command, a drawing, a log."""

    lines: Sequence[str]


class Command(Code):
    """A command for the user to run next. The web page gives it a copy button."""


class Outline(NamedTuple):
    """A heading, with points below it."""

    heading: str
    points: Sequence[str | Table | Code]


Block = str | Table | Code | Outline


class Report(NamedTuple):
    """A command's answer, for every format."""

    data: Any
    """For JSON. Where it is costly, a function that gives it."""
    blocks: Sequence[Block]
    """For people."""
    columns: Sequence[str]
    """The keys that CSV has, in their order, where a record has them.

    A new one is added at the end.
    """
    status: int = 0
    notes: Sequence[str] = ()
    """Shown in every format: after the blocks, or on stderr."""
    records: Any = None
    """For CSV, where `data` does not serve."""
    asides: Sequence[str] = ()
    """What the blocks tell people and the data leaves out. With JSON or CSV it goes to stderr."""

    def with_notes(self, *notes: str) -> "Report":
        """Gives the report with these notes too, each once."""
        return self._replace(notes=list(dict.fromkeys([*self.notes, *notes])))


def csv_columns(names: str, first_record: Collection[str] | None = None) -> list[str]:
    """Declares a report's columns.

    Those that its first record lacks, such as `eus`, follow the others.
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
