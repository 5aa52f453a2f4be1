"""Detects the format of a file, and streams the launches in it."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from attrs import define, field

from device_tables import InputError
from device_tables.errors import NotCheckedWarning, warn_about_input
from gensim.system.saving import StrPath

from .columns import one_dimension_error
from .files import open_text
from .intercept import is_log_line, read_log
from .json_launches import read_json_document, read_json_lines
from .lines import Lines, is_code_fence, numbered_lines
from .record import Entry, LaunchRecord
from .tables import SIZE_CELL, parse_header, read_table

MAX_LINES_SEARCHED = 100_000
MAX_TEXT_SEARCHED = 10_000_000
_LOOKAHEAD_LINES = 200

_JSON_KEY = re.compile(r'"(?:global\w{0,10}|gensim_trace|gensim_baseline)"\s*:', re.IGNORECASE)
_MULTILINE_JSON_START = re.compile(r"\s*(?:\[\s*(?:\{|$)|\{\s*$)")
_WRONG_FILE_HINTS = {
    r"\b_{0,2}kernel\b[^;{]{0,200}\bvoid\b": (
        "This is OpenCL C source. Pass it to `gensim kernels`, or to --source"
    ),
    r"(?i)beignet|intel gen ocl|clEnqueueNDRangeKernel": (
        "This looks like a bug report or an error log. Pass it to `gensim explain`"
    ),
    r"\APK\x03\x04": "This is a spreadsheet or an archive. Save the launches as CSV",
    r"\A\s*\[\s*\]\s*\Z": "This JSON array is empty",
}


def read_launches(path: StrPath) -> Iterator[LaunchRecord]:
    """Reads the kernel launches in a file, lazily, in a form that `check` accepts.

    The format is detected from the content: CSV, a Markdown table, JSON, JSON Lines, a run saved by
    `gensim run`, or a call log of Intel's OpenCL Intercept Layer. A table needs the columns
    `global` and `local`. Input that is skipped or ambiguous causes a Python warning.

    Args:
        path: The file, which may be gzipped, or "-" for standard input.

    Returns:
        An iterator of `LaunchRecord`. Each record has the kernel's `name`, the `launch`, the known
        `kernel` properties, and the `count` of times that the launch occurred.

    Raises:
        InputError: During iteration, if the file cannot be read, is malformed, or contains no
            launches.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "launches.csv")
        ...     _ = path.write_text("kernel,global,local\\nblur,1920x1080,16x8\\n")
        ...     [(record.name, record.launch.local_size) for record in read_launches(path)]
        [('blur', (16, 8))]
    """
    for entry in read_entries(path):
        if isinstance(entry, LaunchRecord):
            yield entry
        elif entry.is_failure:
            warn_about_input(
                f"{path} also records failures other than launches. Run the command "
                "`gensim check` on the file to see them.",
                NotCheckedWarning,
            )


def read_entries(path: StrPath) -> Iterator[Entry]:
    """Yields the launches in a file and, for a saved run or a baseline, its other entries."""
    with open_text(path) as file:
        scanner, empty = _FormatScanner(numbered_lines(file)), True
        # A Markdown file can have several tables and code blocks, so keep searching after each.
        while (records := scanner.next_section()) is not None:
            for record in records:
                empty = False
                yield record
        if empty:
            raise (
                InputError("the file contains no launches")
                if scanner.found_section
                else scanner.no_launches_error()
            )
        if scanner.stray_lines:
            warn_about_input(
                f"Line {scanner.stray_lines[0]} looks like a launch, but was skipped because it "
                "is outside the table.",
                NotCheckedWarning,
            )


@define
class _FormatScanner:
    """Scans a file for the next table, JSON block or call log, and chooses a reader for it.

    The first line that matches a format decides. Earlier lines, such as titles or a program's own
    output, are skipped.
    """

    lines: Lines
    found_section: bool = False
    skipped: list[tuple[int, str]] = field(factory=list)
    stray_lines: list[int] = field(factory=list)

    def next_section(self) -> Iterator[Entry] | None:
        self.skipped, length = [], 0
        for number, line in self.lines:
            if (records := self._section_at(number, line)) is not None:
                self.found_section = True
                return records
            if SIZE_CELL.search(line) and not self.stray_lines:
                self.stray_lines.append(number)
            self.skipped.append((number, line))
            length += len(line)
            if len(self.skipped) > MAX_LINES_SEARCHED or length > MAX_TEXT_SEARCHED:
                raise InputError(
                    f"found no launches up to line {number}; they must begin within "
                    f"{MAX_LINES_SEARCHED:,} lines and 10 MB"
                )
        return None

    def _section_at(self, number: int, line: str) -> Iterator[Entry] | None:
        if is_log_line(line):
            self.stray_lines.clear()
            return read_log(chain([(number, line)], self.lines))
        if "global" not in line.lower() and '"gensim_' not in line:
            return None
        header = None if _JSON_KEY.search(line) else parse_header(line)
        if header and not {"global", "local"} <= set(header.keys):
            return None

        ahead = list(islice(self.lines, _LOOKAHEAD_LINES))
        self.lines = chain(ahead, self.lines)
        if any(is_log_line(later) for _, later in ahead):
            warn_about_input(
                f"Line {number} was skipped as the program's own output, because a call log "
                "follows it."
            )
            self.stray_lines.clear()
            return read_log(self.lines)
        if header:
            return read_table(header, number, self.lines)
        # The JSON may have begun on a skipped line, so reread from the start of the code block or
        # file.
        start = max(
            (n + 1 for n, (_, text) in enumerate(self.skipped) if is_code_fence(text)), default=0
        )
        block = [
            (n, text)
            for n, text in self.skipped[start:]
            if text.strip() and not text.startswith("#")
        ]
        block.append((number, line))
        self.stray_lines.clear()
        reader = read_json_document if _MULTILINE_JSON_START.match(block[0][1]) else read_json_lines
        return reader(chain(block, self.lines))

    def no_launches_error(self) -> InputError:
        """Returns the error for a file with no launches, guessing the cause from its start."""
        first_lines = self.skipped[:1000]
        text = "".join(line[:1000] for _, line in first_lines)
        for pattern, cause in _WRONG_FILE_HINTS.items():
            if re.search(pattern, text):
                return InputError(f"found no launches. {cause}")
        hint = ""
        for number, line in first_lines:
            header = parse_header(line)
            if error := one_dimension_error(header.cells):
                return InputError(f"line {number}: {error}")
            if header.keys and not hint:
                hint = f" (line {number} has only {', '.join(header.keys)})"
            if {"global", "local"} <= set(line.lower().split()[:9]):
                hint = (
                    f" (line {number} separates them with spaces; use commas, semicolons, tabs "
                    "or |)"
                )
        return InputError(
            "found no launches: the file must be a table with the columns global and "
            f"local{hint}, JSON with those keys, or an Intercept Layer call log"
        )
