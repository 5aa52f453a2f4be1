"""A command's answer, and its four formats. Whatever comes from users' files stays text in each."""

import csv
import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from tabulate import tabulate

from gensim.sizes import show

FORMATS = ("table", "markdown", "csv", "json")

_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|:(?=//)|^[-+]|(?<=^\d)[.)](?= )"
)
_NUMERIC = re.compile(r"-|[\d,.]+%?")


class Table(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]


class Code(NamedTuple):
    """Lines to show as they are: a command, a drawing."""

    lines: Sequence[str]


class Outline(NamedTuple):
    heading: str
    points: Sequence[str]


Block = str | Table | Code | Outline


class Report(NamedTuple):
    data: Any
    """For JSON."""
    blocks: Sequence[Block]
    """For people."""
    status: int = 0
    notes: Sequence[str] = ()
    """Shown in every format: after the blocks, or on stderr."""
    records: Sequence[dict[str, Any]] | None = None
    """For CSV, where `data` does not serve."""


def percent(share: Fraction | float) -> str:
    """Rounded down, so that only all of it is 100."""
    return f"{int(share * 1000) / 10:.1f}%"


def warn(message: str) -> None:
    print(f"gensim: {_printable(message)}", file=sys.stderr)


def emit(report: Report, format_name: str) -> None:
    if format_name in ("table", "markdown"):
        render = _as_text if format_name == "table" else _as_markdown
        print("\n\n".join(map(render, [*report.blocks, *report.notes])))
    else:
        if format_name == "json":
            print(json.dumps(report.data, indent=2))
        else:
            records = report.data if report.records is None else report.records
            _write_csv([records] if isinstance(records, dict) else records)
        for note in report.notes:
            warn(note)
    sys.stdout.flush()


def _printable(text: object) -> str:
    text = "-" if text is None else str(text)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _tabulated(headers: Sequence[str], rows: list[list[str]], style: str) -> str:
    numeric = [all(_NUMERIC.fullmatch(cell) for cell in column if cell) for column in zip(*rows, strict=True)]
    align = ["right" if is_number and n else "left" for n, is_number in enumerate(numeric)]
    return tabulate(rows, list(headers), style, disable_numparse=True, colalign=align)


def _wrapped(text: str, indent: str = "") -> str:
    if not sys.stdout.isatty():
        return indent + _printable(text)
    width = min(shutil.get_terminal_size().columns, 110)
    return textwrap.fill(
        _printable(text), width, initial_indent=indent, subsequent_indent=2 * indent, break_on_hyphens=False
    )


def _as_text(block: Block) -> str:
    if isinstance(block, Table):
        return _tabulated(block.headers, [list(map(_printable, row)) for row in block.rows], "simple")
    if isinstance(block, Code):
        return "\n".join(f"  {_printable(line)}" for line in block.lines)
    if isinstance(block, Outline):
        return "\n".join([_wrapped(block.heading), *(_wrapped(point, "  ") for point in block.points)])
    return _wrapped(block)


def _as_markdown(block: Block) -> str:
    def escaped(text: object) -> str:
        return "-" if text is None else _MARKDOWN_SYNTAX.sub(r"\\\g<0>", _printable(text))

    if isinstance(block, Table):
        headers = [header.replace("\n", " ") for header in block.headers]
        return _tabulated(headers, [list(map(escaped, row)) for row in block.rows], "pipe")
    if isinstance(block, Code):
        return "\n".join(["```", *map(_printable, block.lines), "```"])
    if isinstance(block, Outline):
        return "\n".join(
            [f"**{escaped(block.heading)}**", "", *(f"- {escaped(point)}" for point in block.points)]
        )
    return escaped(block)


def _write_csv(records: Sequence[dict[str, Any]]) -> None:
    rows = [dict(_cells(record)) for record in records]
    writer = csv.DictWriter(
        sys.stdout, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n"
    )
    if rows:
        writer.writeheader()
        writer.writerows(rows)


def _cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
            continue
        if isinstance(value, list):
            kinds = set(map(type, value))
            value = (
                "; ".join(value) if kinds <= {str} else show(value) if kinds == {int} else json.dumps(value)
            )
        if isinstance(value, str):
            # A spreadsheet would run these as formulas.
            value = "'" * value.lstrip().startswith(("=", "+", "-", "@")) + _printable(value)
        yield prefix + key, value
