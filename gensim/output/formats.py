"""Prints a report in one of its four formats.

Whatever comes from users' files stays text in each.
"""

import csv
import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from tabulate import tabulate

from .blocks import Block, Code, Outline, Report, Table
from .wording import show

FORMATS = ("table", "markdown", "csv", "json")
WIDTH = 100

_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|:(?=//)|^[-+]|(?<=^\d)[.)](?= )"
)
NUMERIC = re.compile(r"-|[\d,.]+%?")


def warn(message: str, commands: Sequence[str] = ()) -> None:
    """Prints a message on stderr, with any commands on lines of their own."""
    if sys.stderr:
        print(
            f"gensim: {printable(message)}", *map(printable, commands), sep="\n  ", file=sys.stderr
        )


def emit(report: Report, format_name: str) -> None:
    """Prints a report on stdout. With JSON or CSV, its notes go to stderr."""
    if format_name in ("table", "markdown"):
        render = _as_text if format_name == "table" else _as_markdown
        print("\n\n".join(map(render, [*report.blocks, *report.notes])))
    else:
        data = report.data if format_name == "json" or report.records is None else report.records
        data = data() if callable(data) else data
        if format_name == "json":
            print(json.dumps(data, indent=2))
        else:
            _write_csv([data] if isinstance(data, dict) else data, report.columns)
        for note in [*report.asides, *report.notes]:
            warn(note)
    sys.stdout.flush()


def printable(text: object) -> str:
    """Gives a value as text in which control characters are escaped. None is a dash."""
    text = "-" if text is None else str(text)
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    )


def _tabulated(headers: Sequence[str], rows: list[list[str]], style: str) -> str:
    numeric = [
        all(NUMERIC.fullmatch(cell) for cell in column if cell)
        for column in zip(*rows, strict=True)
    ]
    align = ["right" if is_number and n else "left" for n, is_number in enumerate(numeric)]
    return tabulate(rows, list(headers), style, disable_numparse=True, colalign=align)


def _fitted(table: Table, width: int) -> str:
    """Wraps the cells of its widest column, and then of the next, until it fits."""
    cells = [list(map(printable, row)) for row in table.rows]
    room = [max(map(len, column)) for column in zip(*cells, strict=True)]
    text = _tabulated(table.headers, cells, "simple")
    if (excess := max(map(len, text.splitlines())) - width) <= 0 or not room:
        return text
    for _ in range(excess):
        room[room.index(max(room))] -= 1
    wrapped = [
        [
            textwrap.fill(cell, max(most, 12), break_on_hyphens=False)
            for cell, most in zip(row, room, strict=True)
        ]
        for row in cells
    ]
    return _tabulated(table.headers, wrapped, "simple")


def _wrapped(text: str, indent: str = "") -> str:
    if not sys.stdout.isatty():
        return indent + printable(text)
    width = min(shutil.get_terminal_size().columns, WIDTH)
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=indent,
        subsequent_indent=2 * indent,
        break_on_hyphens=False,
    )


def _as_text(block: Block, indent: str = "") -> str:
    if isinstance(block, Table):
        return textwrap.indent(_fitted(block, WIDTH - 2 * len(indent)), 2 * indent)
    if isinstance(block, Code):
        return "\n".join(f"{indent}  {printable(line.expandtabs())}" for line in block.lines)
    if isinstance(block, Outline):
        return "\n".join(
            [_wrapped(block.heading), *(_as_text(point, "  ") for point in block.points)]
        )
    return _wrapped(block, indent)


def _as_markdown(block: Block) -> str:
    def escaped(text: object) -> str:
        return "-" if text is None else _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text))

    if isinstance(block, Table):
        headers = [header.replace("\n", " ") for header in block.headers]
        return _tabulated(headers, [list(map(escaped, row)) for row in block.rows], "pipe")
    if isinstance(block, Code):
        fence = "`" * max(
            [3, *(len(run) + 1 for line in block.lines for run in re.findall("`+", line))]
        )
        return "\n".join([fence, *map(printable, block.lines), fence])
    if isinstance(block, Outline):
        points = [
            f"- {escaped(p)}" if isinstance(p, str) else f"\n{_as_markdown(p)}\n"
            for p in block.points
        ]
        return "\n".join([f"**{escaped(block.heading)}**", "", *points])
    return escaped(block)


def _write_csv(records: Sequence[dict[str, Any]], columns: Sequence[str]) -> None:
    rows = [dict(_cells(record)) for record in records]
    # A nested value has a column for each of its keys, as in kernel.simd.
    present = dict.fromkeys(name for row in rows for name in row)
    header = [
        name
        for column in dict.fromkeys(columns)
        for name in present
        if name.partition(".")[0] == column
    ]
    writer = csv.DictWriter(sys.stdout, header, extrasaction="ignore", lineterminator="\n")
    if rows:
        writer.writeheader()
        writer.writerows(rows)


def _cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
            continue
        if isinstance(value, list):
            # They are no dimensions.
            value = list(map(str, value)) if key == "local_args" else value
            kinds = set(map(type, value))
            value = (
                "; ".join(value)
                if kinds <= {str}
                else show(value)
                if kinds == {int}
                else json.dumps(value)
            )
        if isinstance(value, str):
            # A spreadsheet would run it.
            is_formula = value.lstrip().startswith(("=", "+", "-", "@"))
            value = printable(f"'{value}" if is_formula else value)
        yield prefix + key, value
