"""Quotes lines of a source file in the report of a failed build."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from gensim.output.wording import counted, number_to_show

from .source import SourceLine

MAX_QUOTED_LINES = 8
Suspect = Literal["double-literal", "double", "fp16-guard", "half"]
_DESCRIPTIONS: dict[Suspect, str] = {
    "double-literal": "a double literal",
    "double": "the type double",
    "fp16-guard": "a test of cl_khr_fp16",
    "half": "the type half",
}


class SuspectLines(NamedTuple):
    """The lines in which a text search found a likely cause of a compiler crash."""

    suspect: Suspect
    lines: Sequence[SourceLine]

    def quoted(self, already_quoted: Sequence[SourceLine] = ()) -> list[str]:
        """Returns a heading and the lines, or nothing if they have all been quoted already."""
        new_lines = [line for line in self.lines if line not in already_quoted]
        subject = "Lines" if len(new_lines) == len(self.lines) else "Other lines"
        return (
            quote(f"{subject} with {_DESCRIPTIONS[self.suspect]}:", new_lines) if new_lines else []
        )


def quote(heading: str, lines: Sequence[SourceLine], limit: int = MAX_QUOTED_LINES) -> list[str]:
    """Returns the heading, followed by at most `limit` lines with their file names and numbers."""
    count = number_to_show(len(lines), limit)
    quoted = [f"  {line.file}:{line.number}: {truncate_line(line.text)}" for line in lines[:count]]
    if lines[count:]:
        quoted.append(f"  (and {counted(len(lines) - count, 'more line')})")
    return [heading, *quoted]


def truncate_line(text: str) -> str:
    """Truncates a line of source to a length that can be quoted."""
    return text.strip() if len(text.strip()) <= 160 else f"{text.strip()[:157]}..."
