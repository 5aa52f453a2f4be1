"""Finds the few lines of a source that kill the compiler, by trying it on less and less of it."""

import re
import threading
from collections import deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

from device_tables import GensimError, Target
from gensim.system.progress import StatusLine

from .building import try_once
from .crash_patterns import JUMP_TOO_LONG, matches
from .errors import BuildError, symptoms_in
from .process import Attempt
from .quoting import quote
from .source import Source, SourceLine, lines_of
from .statements import Statement, statements_of, without, without_directives
from .text_search import DOUBLE_LITERAL, without_comments

SECONDS = 45
"""For each crash. The search then gives what it has."""
_MAX_LINES = 16
_LOOP_OR_BRANCH = r"\b(?:for|while|do|if|else|switch)\b"


class Location(NamedTuple):
    """The lines that a crash needs."""

    heading: str
    lines: list[SourceLine]

    def excerpt_for(self, error: BuildError) -> list[str]:
        """Returns the error's excerpt, with these lines ahead of those that a text search found."""
        others = [line for each in error.suspects for line in each.quoted(self.lines)]
        return [*error.log_excerpt, *quote(self.heading, self.lines, _MAX_LINES), *others]


class _Search:
    """Tries texts in place of a source. Once the time is up, a try raises GensimError."""

    def __init__(self, source: Source, target: Target, error: BuildError) -> None:
        self._source, self._target, self._error = source, target, error
        self.text, self.time_is_up = without_comments(source.text), threading.Event()
        self.status, self._tries = StatusLine(), 0

    def _tried(self, text: str) -> Attempt:
        self._tries += 1
        self.status.show(f"locating the crash, for at most {SECONDS} s: try {self._tries}")
        return try_once(self._source._replace(text=text), self._target, self.time_is_up)

    def dies_alike(self, text: str) -> bool:
        """Whether a text kills the compiler with the source's signal and words."""
        ended, error = self._tried(text), self._error
        return ended.signal == error.signal and symptoms_in(ended.log) == symptoms_in(error.log)

    def shrink(self) -> None:
        """Leaves out of `text` all that the crash does not need, the largest parts first."""
        before = None
        while self.text != before:  # A declaration can go only after its uses.
            before, blocks = self.text, deque([statements_of(self.text)])
            while blocks:
                blocks += [each.inner for each in self._needed(blocks.popleft()) if each.inner]

    def _needed(self, statements: Sequence[Statement]) -> list[Statement]:
        if not statements:
            return []
        if self.dies_alike(smaller := without(self.text, statements)):
            self.text = smaller
            return []
        if not (half := len(statements) // 2):
            return list(statements)
        return self._needed(statements[half:]) + self._needed(statements[:half])

    def _dies_of_literals(self, rows: Collection[int]) -> bool:
        """Whether it still dies when the literals of every other row have their f."""
        lines = enumerate(self.text.split("\n"))
        kept = (line if row in rows else DOUBLE_LITERAL.sub(r"\g<0>f", line) for row, line in lines)
        return self._tried("\n".join(kept)).signal is not None

    def deadly_literals(self) -> list[int]:
        """Gives the rows whose literals kill it by themselves; none if something else does."""

        def among(rows: list[int]) -> list[int]:
            if not rows or not self._dies_of_literals(rows):
                return []
            half = len(rows) // 2
            return among(rows[:half]) + among(rows[half:]) if half else rows

        rows = [n for n, line in enumerate(self.text.split("\n")) if DOUBLE_LITERAL.search(line)]
        return [] if self._dies_of_literals(()) else among(rows)


def locate(source: Source, target: Target, error: BuildError) -> Location | None:
    """Locates a crash in the source's own text. What it includes is located at its use."""
    search, lines, limit = _Search(source, target, error), lines_of(source, ()), ""
    whole, timer = search.text, threading.Timer(SECONDS, search.time_is_up.set)
    timer.start()
    try:
        if not search.dies_alike(whole):  # The driver died, after the compiler had finished.
            return None
        has_literals = any(each.suspect == "double-literal" for each in error.suspects)
        if has_literals and (rows := search.deadly_literals()):
            return Location("The literals that kill it:", [lines[row] for row in rows])
        search.shrink()
    except GensimError:
        if search.text == whole:
            return None
        limit = f", as far as {SECONDS} s could tell"
    finally:
        timer.cancel()
        search.status.show("")

    def left_with(pattern: str) -> list[SourceLine]:
        left = zip(lines, without_directives(search.text).split("\n"), strict=True)
        return [line for line, code in left if re.search(pattern, code)]

    if matches(JUMP_TOO_LONG, error.log) and (jumps := left_with(_LOOP_OR_BRANCH)):
        return Location(f"The loops and branches that it needs{limit}:", jumps)
    needed = left_with(r"\w")
    return Location(f"The lines that it needs{limit}:", needed) if needed else None
