"""Streams the launches of a file, whichever format it has."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from attrs import define, field

from device_tables import InputError
from device_tables.errors import NotJudged, point_out
from gensim.system.saving import StrPath

from .columns import one_dimension_error
from .files import open_text
from .intercept import is_log_line, read_log
from .json_launches import read_json_document, read_json_lines
from .lines import Lines, is_fence, numbered_lines
from .record import Entry, LaunchRecord
from .tables import SIZE_CELL, header_of, read_table

MAX_LINES_SEARCHED = 100_000
MAX_TEXT_SEARCHED = 10_000_000
_LINES_AHEAD = 200

_JSON_KEY = re.compile(r'"(?:global\w{0,10}|gensim_trace|gensim_baseline)"\s*:', re.IGNORECASE)
_SPANS_LINES = re.compile(r"\s*(?:\[\s*(?:\{|$)|\{\s*$)")
_OTHER_TEXTS = {
    r"\b_{0,2}kernel\b[^;{]{0,200}\bvoid\b": (
        "This is OpenCL C source. Give it to `gensim kernels`, or to --source"
    ),
    r"(?i)beignet|intel gen ocl|clEnqueueNDRangeKernel": (
        "This looks like a report, which `gensim explain` reads"
    ),
    r"\APK\x03\x04": "This is a spreadsheet or an archive. Save the launches as CSV",
    r"\A\s*\[\s*\]\s*\Z": "This JSON array is empty",
}


def read_launches(path: StrPath) -> Iterator[LaunchRecord]:
    """Reads CSV, a Markdown table, JSON or an Intercept Layer log, gzipped or not; `-` is standard
    input.
    """
    for entry in read_entries(path):
        if isinstance(entry, LaunchRecord):
            yield entry
        elif entry.is_failure:
            point_out(
                f"{path} also tells of failures that are no launch's. The command `gensim check` "
                "reports them.",
                NotJudged,
            )


def read_entries(path: StrPath) -> Iterator[Entry]:
    """The launches, and the other parts of a saved run."""
    with open_text(path) as file:
        search, empty = _Search(numbered_lines(file)), True
        # A Markdown page can have several tables and blocks of code, so the search goes on after
        # each.
        while (records := search.next_part()) is not None:
            for record in records:
                empty = False
                yield record
        if empty:
            raise (
                InputError("must have at least one launch, not none")
                if search.found
                else search.failure()
            )
        if search.stray_lines:
            point_out(
                f"Line {search.stray_lines[0]} is outside the table and was skipped, but looks "
                "like a launch.",
                NotJudged,
            )


@define
class _Search:
    """The first line that belongs to a format decides.

    Titles and a program's chatter may come before it.
    """

    lines: Lines
    found: bool = False
    skipped: list[tuple[int, str]] = field(factory=list)
    stray_lines: list[int] = field(factory=list)

    def next_part(self) -> Iterator[Entry] | None:
        self.skipped, length = [], 0
        for number, line in self.lines:
            if (records := self._part_at(number, line)) is not None:
                self.found = True
                return records
            if SIZE_CELL.search(line) and not self.stray_lines:
                self.stray_lines.append(number)
            self.skipped.append((number, line))
            length += len(line)
            if len(self.skipped) > MAX_LINES_SEARCHED or length > MAX_TEXT_SEARCHED:
                raise InputError(
                    f"launches must begin within {MAX_LINES_SEARCHED:,} lines and 10 MB, but "
                    f"there is none up to line {number}"
                )
        return None

    def _part_at(self, number: int, line: str) -> Iterator[Entry] | None:
        if is_log_line(line):
            self.stray_lines.clear()
            return read_log(chain([(number, line)], self.lines))
        if "global" not in line.lower() and '"gensim_' not in line:
            return None
        header = None if _JSON_KEY.search(line) else header_of(line)
        if header and not {"global", "local"} <= set(header.keys):
            return None

        ahead = list(islice(self.lines, _LINES_AHEAD))
        self.lines = chain(ahead, self.lines)
        if any(is_log_line(later) for _, later in ahead):
            point_out(
                f"Line {number} was skipped as the program's own output, because a call log "
                "follows it."
            )
            self.stray_lines.clear()
            return read_log(self.lines)
        if header:
            return read_table(header, number, self.lines)
        # JSON has no title, so all since the start of its block belongs to it.
        start = max(
            (n + 1 for n, (_, text) in enumerate(self.skipped) if is_fence(text)), default=0
        )
        block = [
            (n, text)
            for n, text in self.skipped[start:]
            if text.strip() and not text.startswith("#")
        ]
        block.append((number, line))
        self.stray_lines.clear()
        reader = read_json_document if _SPANS_LINES.match(block[0][1]) else read_json_lines
        return reader(chain(block, self.lines))

    def failure(self) -> InputError:
        """Why there is no launch, as nearly as the start of the file tells."""
        opening = self.skipped[:1000]
        text = "".join(line[:1000] for _, line in opening)
        for pattern, cause in _OTHER_TEXTS.items():
            if re.search(pattern, text):
                return InputError(f"found no launch. {cause}")
        closest = ""
        for number, line in opening:
            header = header_of(line)
            if error := one_dimension_error(header.cells):
                return InputError(f"line {number}: {error}")
            if header.keys and not closest:
                closest = f" (line {number} has only {', '.join(header.keys)})"
            if {"global", "local"} <= set(line.lower().split()[:9]):
                closest = (
                    f" (line {number} parts them by spaces, not by commas, semicolons, tabs or |)"
                )
        return InputError(
            "found no launch: it must be a table with the columns kernel, global and "
            f"local{closest}, JSON with those keys, or an Intercept Layer call log"
        )
