"""Counts each launch and failure, and finds the lines of a Python program that caused it."""

import os
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from attrs import evolve

from device_tables import InputError
from gensim.readers.record import MAX_DISTINCT_LAUNCHES, LaunchRecord
from gensim.tools.run.findings import FailedBuild, RefusedCall
from gensim.tools.run.layer.answers import Answer
from gensim.tools.run.layer.calls import LocateFinding

Occurrence = LaunchRecord | FailedBuild | RefusedCall
Kind = TypeVar("Kind", LaunchRecord, FailedBuild, RefusedCall)

_INSTALLED_FRAME = re.compile(r"/(?:site|dist)-packages/|/lib(?:64)?/python3[.\d]*t?/")
# Matches pyopencl's stack frames. The code that it generates has file names in angle brackets.
_PYOPENCL_FRAME = re.compile(r"/pyopencl/|/pytools/|^<(?!string>|stdin>)")


def user_source_line(frames: Sequence[str]) -> str:
    """Returns the innermost stack frame that is in the user's code, as FILE:LINE.

    If all the code is in installed packages, returns the frame that called pyopencl.
    """
    callers = [frame for frame in frames if not _PYOPENCL_FRAME.search(frame)] or frames
    line = next((frame for frame in callers if not _INSTALLED_FRAME.search(frame)), callers[0])
    return os.path.relpath(line) if Path(line).is_relative_to(os.getcwd()) else line


class Tally:
    """Numbers and counts each distinct launch and failure.

    The layer uses the same numbers to count the repeats that it answers from its cache.
    """

    def __init__(self) -> None:
        self._numbers: dict[Occurrence | tuple[int, str], int] = {}
        """The number of each occurrence, and of each (occurrence number, source line) pair."""
        self._counts: Counter[int] = Counter()
        self._lock = threading.Lock()

    def count(self, key: Occurrence | tuple[int, str]) -> int:
        """Increments the count of `key`, and returns the number that identifies the key."""
        with self._lock:
            if key not in self._numbers and len(self._numbers) == MAX_DISTINCT_LAUNCHES:
                raise InputError(
                    f"the program exceeded the limit of {MAX_DISTINCT_LAUNCHES:,} distinct launches"
                )
            number = self._numbers.setdefault(key, len(self._numbers) + 1)
            self._counts[number] += 1
            return number

    def locate(self, call: LocateFinding) -> Answer:
        """Counts a finding against the line of the user's code that made the call."""
        return Answer(counter=self.count((call.finding, user_source_line(call.frames))))

    def counts_by_site(
        self, kind: type[Kind], repeats: Mapping[int, int]
    ) -> Iterator[tuple[Kind, int]]:
        """Yields each launch, failed build or refused call with its count, once per call site.

        `kind` selects which of the three to yield.
        """
        with self._lock:
            numbers, counts = dict(self._numbers), self._counts + Counter(repeats)
        lines: dict[int, dict[str, int]] = defaultdict(dict)
        for key, number in numbers.items():
            if isinstance(key, tuple):
                lines[key[0]][key[1]] = counts[number]
        for key, number in numbers.items():
            if isinstance(key, kind):
                for line, count in lines[number].items():
                    yield evolve(key, site=f"{line} in {key.site}" if key.site else line), count
                if (rest := counts[number] - sum(lines[number].values())) > 0:
                    yield key, rest
