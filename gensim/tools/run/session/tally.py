"""Counts each launch and failure, for each place in the program that caused it."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import TypeVar

from attrs import evolve

from device_tables import InputError
from gensim.readers.record import MAX_DISTINCT_LAUNCHES, LaunchRecord
from gensim.tools.run.findings import FailedBuild, RefusedCall
from gensim.tools.run.layer.answers import Answer
from gensim.tools.run.layer.calls import LocateFinding

from .locations import Locations

Occurrence = LaunchRecord | FailedBuild | RefusedCall
Kind = TypeVar("Kind", LaunchRecord, FailedBuild, RefusedCall)


class Tally:
    """Numbers and counts each distinct launch and failure.

    The layer uses the same numbers to count the repeats that it answers from its cache.
    """

    def __init__(self, locations: Locations) -> None:
        self._locations = locations
        self._numbers: dict[Occurrence | tuple[int, int], int] = {}
        """The number of each occurrence, and of each (occurrence number, location) pair."""
        self._counts: Counter[int] = Counter()
        self._lock = threading.Lock()

    def count(self, key: Occurrence | tuple[int, int]) -> int:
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
        """Counts a finding against the place in the program that made the call."""
        return Answer(counter=self.count((call.finding, call.location)))

    def counts_by_site(
        self, kind: type[Kind], repeats: Mapping[int, int]
    ) -> Iterator[tuple[Kind, int]]:
        """Yields each launch, failed build or refused call with its count, once per call site.

        `kind` selects which of the three to yield.
        """
        with self._lock:
            numbers, counts = dict(self._numbers), self._counts + Counter(repeats)
        places: dict[int, dict[int, int]] = defaultdict(dict)
        for key, number in numbers.items():
            if isinstance(key, tuple):
                places[key[0]][key[1]] = counts[number]
        for key, number in numbers.items():
            if isinstance(key, kind):
                for place, count in places[number].items():
                    yield evolve(key, site=self._locations.describe(place, key.site)), count
                if (rest := counts[number] - sum(places[number].values())) > 0:
                    yield key, rest
