"""Prints a report as a plain-text table, Markdown, CSV or JSON.

Text from users' files is escaped, so that it cannot act as a terminal control code, as markup or as
a spreadsheet formula.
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
from .wording import format_size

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
        for note in [*report.stderr_notes, *report.notes]:
            warn(note)
    sys.stdout.flush()


def printable(text: object) -> str:
    """Returns a value as text with control characters escaped. None becomes a dash."""
    text = "-" if text is None else str(text)
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    )


def _format_table(headers: Sequence[str], rows: list[list[str]], style: str) -> str:
    numeric = [
        all(NUMERIC.fullmatch(cell) for cell in column if cell)
        for column in zip(*rows, strict=True)
    ]
    align = ["right" if is_number and n else "left" for n, is_number in enumerate(numeric)]
    return tabulate(rows, list(headers), style, disable_numparse=True, colalign=align)


def _fit_table(table: Table, width: int) -> str:
    """Formats a table as text, wrapping the cells of the widest columns to fit `width`."""
    cells = [list(map(printable, row)) for row in table.rows]
    column_widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    text = _format_table(table.headers, cells, "simple")
    if (excess := max(map(len, text.splitlines())) - width) <= 0 or not column_widths:
        return text
    for _ in range(excess):
        column_widths[column_widths.index(max(column_widths))] -= 1
    wrapped = [
        [
            textwrap.fill(cell, max(column_width, 12), break_on_hyphens=False)
            for cell, column_width in zip(row, column_widths, strict=True)
        ]
        for row in cells
    ]
    return _format_table(table.headers, wrapped, "simple")


def _wrap(text: str, indent: str = "") -> str:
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
        return textwrap.indent(_fit_table(block, WIDTH - 2 * len(indent)), 2 * indent)
    if isinstance(block, Code):
        return "\n".join(f"{indent}  {printable(line.expandtabs())}" for line in block.lines)
    if isinstance(block, Outline):
        return "\n".join([_wrap(block.heading), *(_as_text(point, "  ") for point in block.points)])
    return _wrap(block, indent)


def _as_markdown(block: Block) -> str:
    def escape(text: object) -> str:
        return "-" if text is None else _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text))

    if isinstance(block, Table):
        headers = [header.replace("\n", " ") for header in block.headers]
        return _format_table(headers, [list(map(escape, row)) for row in block.rows], "pipe")
    if isinstance(block, Code):
        fence = "`" * max(
            [3, *(len(run) + 1 for line in block.lines for run in re.findall("`+", line))]
        )
        return "\n".join([fence, *map(printable, block.lines), fence])
    if isinstance(block, Outline):
        points = [
            f"- {escape(point)}" if isinstance(point, str) else f"\n{_as_markdown(point)}\n"
            for point in block.points
        ]
        return "\n".join([f"**{escape(block.heading)}**", "", *points])
    return escape(block)


def _write_csv(records: Sequence[dict[str, Any]], columns: Sequence[str]) -> None:
    rows = [dict(_csv_cells(record)) for record in records]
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


def _csv_cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _csv_cells(value, f"{prefix}{key}.")
            continue
        if isinstance(value, list):
            # These are separate byte counts, so do not format them as a size such as 16x16.
            value = list(map(str, value)) if key == "local_args" else value
            kinds = set(map(type, value))
            value = (
                "; ".join(value)
                if kinds <= {str}
                else format_size(value)
                if kinds == {int}
                else json.dumps(value)
            )
        if isinstance(value, str):
            # Prefix a quote to text that a spreadsheet would evaluate as a formula.
            is_formula = value.lstrip().startswith(("=", "+", "-", "@"))
            value = printable(f"'{value}" if is_formula else value)
        yield prefix + key, value
