"""Finds the source lines that crash the compiler, by compiling ever smaller parts of the source."""

import re
import threading
from collections import deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

from device_tables import GensimError, Target
from gensim.system.progress import StatusLine

from .building import compile_uncached
from .crash_patterns import JUMP_TOO_LONG, matches
from .errors import BuildError, symptoms_in
from .process import Attempt
from .quoting import quote
from .source import Source, SourceLine, source_lines
from .statements import Statement, blank_statements, split_statements, without_directives
from .text_search import DOUBLE_LITERAL, without_comments

SECONDS = 45
"""The time limit for locating one crash. After that, the search returns its best result so far."""
_MAX_LINES = 16
_LOOP_OR_BRANCH = r"\b(?:for|while|do|if|else|switch)\b"


class Location(NamedTuple):
    """The source lines needed to reproduce a compiler crash, and a heading for them."""

    heading: str
    lines: list[SourceLine]

    def excerpt_for(self, error: BuildError) -> list[str]:
        """Returns the error's log excerpt, then these lines, then any other suspect lines."""
        other_lines = [line for suspect in error.suspects for line in suspect.quoted(self.lines)]
        return [*error.log_excerpt, *quote(self.heading, self.lines, _MAX_LINES), *other_lines]


class _CrashReducer:
    """Reduces a source that crashes the compiler, by compiling modified copies of it.

    Once the time limit has passed, the next compile raises GensimError.
    """

    def __init__(self, source: Source, target: Target, error: BuildError) -> None:
        self._source, self._target, self._error = source, target, error
        self.text, self.time_is_up = without_comments(source.text), threading.Event()
        self.status, self._attempts = StatusLine(), 0

    def _compile(self, text: str) -> Attempt:
        self._attempts += 1
        self.status.show(f"locating the crash (at most {SECONDS} s): attempt {self._attempts}")
        return compile_uncached(self._source._replace(text=text), self._target, self.time_is_up)

    def reproduces_crash(self, text: str) -> bool:
        """Returns whether a text crashes the compiler with the original signal and messages."""
        result, error = self._compile(text), self._error
        return result.signal == error.signal and symptoms_in(result.log) == symptoms_in(error.log)

    def shrink(self) -> None:
        """Removes from `text` every statement that the crash does not need, largest parts first."""
        before = None
        while self.text != before:  # A declaration can be removed only after its uses.
            before, blocks = self.text, deque([split_statements(self.text)])
            while blocks:
                blocks += [
                    statement.inner
                    for statement in self._remove_unneeded(blocks.popleft())
                    if statement.inner
                ]

    def _remove_unneeded(self, statements: Sequence[Statement]) -> list[Statement]:
        """Removes unneeded statements from `text` by bisection, and returns the others."""
        if not statements:
            return []
        if self.reproduces_crash(smaller := blank_statements(self.text, statements)):
            self.text = smaller
            return []
        if not (half := len(statements) // 2):
            return list(statements)
        return self._remove_unneeded(statements[half:]) + self._remove_unneeded(statements[:half])

    def _crashes_with_literals(self, indices: Collection[int]) -> bool:
        """Returns whether the compiler crashes if only these lines keep their double literals."""
        lines = enumerate(self.text.split("\n"))
        kept = (
            line if index in indices else DOUBLE_LITERAL.sub(r"\g<0>f", line)
            for index, line in lines
        )
        return self._compile("\n".join(kept)).signal is not None

    def crashing_literal_lines(self) -> list[int]:
        """Returns the indices of the lines whose double literals alone crash the compiler.

        The list is empty if the compiler still crashes without any double literal.
        """

        def bisect(indices: list[int]) -> list[int]:
            if not indices or not self._crashes_with_literals(indices):
                return []
            half = len(indices) // 2
            return bisect(indices[:half]) + bisect(indices[half:]) if half else indices

        indices = [n for n, line in enumerate(self.text.split("\n")) if DOUBLE_LITERAL.search(line)]
        return [] if self._crashes_with_literals(()) else bisect(indices)


def locate(source: Source, target: Target, error: BuildError) -> Location | None:
    """Returns the source lines needed to reproduce a compiler crash, or None if none are found.

    Included files are not searched. A crash in included code is located at the line that uses it.
    """
    reducer, lines, timeout_note = (
        _CrashReducer(source, target, error),
        source_lines(source, ()),
        "",
    )
    original_text, timer = reducer.text, threading.Timer(SECONDS, reducer.time_is_up.set)
    timer.start()
    try:
        if not reducer.reproduces_crash(original_text):
            return None  # The crash was in the driver, after the compiler had finished.
        has_literals = any(suspect.suspect == "double-literal" for suspect in error.suspects)
        if has_literals and (indices := reducer.crashing_literal_lines()):
            return Location(
                "Literals that crash the compiler:", [lines[index] for index in indices]
            )
        reducer.shrink()
    except GensimError:
        if reducer.text == original_text:
            return None
        timeout_note = f" (search stopped after {SECONDS} s)"
    finally:
        timer.cancel()
        reducer.status.show("")

    def remaining_lines_with(pattern: str) -> list[SourceLine]:
        remaining = zip(lines, without_directives(reducer.text).split("\n"), strict=True)
        return [line for line, code in remaining if re.search(pattern, code)]

    if matches(JUMP_TOO_LONG, error.log) and (jumps := remaining_lines_with(_LOOP_OR_BRANCH)):
        return Location(f"Loops and branches needed to reproduce the crash{timeout_note}:", jumps)
    needed = remaining_lines_with(r"\w")
    return (
        Location(f"Lines needed to reproduce the crash{timeout_note}:", needed) if needed else None
    )
