"""A command's answer, before it is given a format."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Table(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]

    @classmethod
    def of_columns(cls, columns: Mapping[str, Sequence[object]]) -> "Table":
        """Columns with nothing in them are left out."""
        shown = {name: cells for name, cells in columns.items() if any(cells)}
        return cls(list(shown), list(zip(*shown.values(), strict=True)))


class Code(NamedTuple):
    """Lines to show as they are: a command, a drawing, a log."""

    lines: Sequence[str]


class Outline(NamedTuple):
    heading: str
    points: Sequence[str | Table | Code]


Block = str | Table | Code | Outline


class Report(NamedTuple):
    data: Any
    """For JSON. Where it is costly, a function that gives it."""
    blocks: Sequence[Block]
    """For people."""
    status: int = 0
    notes: Sequence[str] = ()
    """Shown in every format: after the blocks, or on stderr."""
    records: Any = None
    """For CSV, where `data` does not serve. It too may be a function."""
    asides: Sequence[str] = ()
    """What the blocks tell people and the data leaves out. With JSON or CSV it goes to stderr."""
    last_columns: Sequence[str] = ()
    """For CSV, those that a later release added, which must not move the others."""

    def with_notes(self, *notes: str) -> "Report":
        return self._replace(notes=list(dict.fromkeys([*self.notes, *notes])))


def marked(finding: Outline, is_excused: bool) -> Outline:
    return finding._replace(heading=f"{finding.heading} (excused by --allow)") if is_excused else finding
