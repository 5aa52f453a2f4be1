"""Counts how often each launch and failure occurs, and finds the lines of a Python program that it
comes from.
"""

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
from gensim.tools.run.layer.calls import Locate

Occurrence = LaunchRecord | FailedBuild | RefusedCall
Kind = TypeVar("Kind", LaunchRecord, FailedBuild, RefusedCall)

_INSTALLED = re.compile(r"/(?:site|dist)-packages/|/lib(?:64)?/python3[.\d]*t?/")
_BINDING = re.compile(
    r"/pyopencl/|/pytools/|^<(?!string>|stdin>)"
)  # pyopencl generates code under such names.


def users_line(frames: Sequence[str]) -> str:
    """Chooses the innermost frame that is the user's own; in an installed program, the one that
    called pyopencl.
    """
    callers = [frame for frame in frames if not _BINDING.search(frame)] or frames
    line = next((frame for frame in callers if not _INSTALLED.search(frame)), callers[0])
    return os.path.relpath(line) if Path(line).is_relative_to(os.getcwd()) else line


class Tally:
    """Numbers all that occurs. The layer counts its repeats under those numbers."""

    def __init__(self) -> None:
        self._numbers: dict[Occurrence | tuple[int, str], int] = {}
        """A pair is an occurrence's number with one of its lines."""
        self._counts: Counter[int] = Counter()
        self._lock = threading.Lock()

    def count(self, key: Occurrence | tuple[int, str]) -> int:
        """Counts one more of it, and gives its number."""
        with self._lock:
            if key not in self._numbers and len(self._numbers) == MAX_DISTINCT_LAUNCHES:
                raise InputError(
                    f"the program must make at most {MAX_DISTINCT_LAUNCHES:,} distinct launches, "
                    "not more"
                )
            number = self._numbers.setdefault(key, len(self._numbers) + 1)
            self._counts[number] += 1
            return number

    def locate(self, call: Locate) -> Answer:
        """Counts a finding under the user's own line among the frames."""
        return Answer(counter=self.count((call.finding, users_line(call.frames))))

    def counted(self, kind: type[Kind], repeats: Mapping[int, int]) -> Iterator[tuple[Kind, int]]:
        """Gives each occurrence of a kind once for each of its sites, with how often it came from
        there.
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
