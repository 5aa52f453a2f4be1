"""Separates the certain races from those that a callback may prevent.

gensim cannot see an application's own locks, so it cannot tell whether a program waits for its
callbacks. It runs the detector under both assumptions.
"""

from collections import deque
from collections.abc import Callable

from device_tables import Target

from .detector import Conflict, Detector
from .trace import CallbackSet, Enqueued, MemoryAccess, Record, Synchronised

_REPLAYED_RECORDS = 1000
"""The second detector starts at the first callback. It takes older commands to be complete."""
_LOST_ORDER = ("overtaken", "reordered")


class RaceFinder:
    """Finds the races in the trace of one process."""

    def __init__(self, target: Target, function_of: Callable[[int], str]) -> None:
        self._target, self._function_of = target, function_of
        self.without_callbacks = Detector(target, function_of)
        """Assumes that the program never waits for a callback."""
        self._with_callbacks: Detector | None = None
        self._recent: deque[tuple[Record, int]] = deque(maxlen=_REPLAYED_RECORDS)
        self._before_callbacks: set[Conflict] = set()
        self._has_flushed = False
        self._threads: set[int] = set()
        """The first two threads that enqueued a command outside a callback."""

    def read(self, record: Record, position: int) -> None:
        """Takes in the next record."""
        if not self._with_callbacks and isinstance(record, CallbackSet):
            self._before_callbacks = set(self.without_callbacks.conflicts)
            self._with_callbacks = Detector(self._target, self._function_of, True)
            while self._recent:
                self._with_callbacks.read(*self._recent.popleft())
        if isinstance(record, Synchronised) and self._function_of(record.site) == "clFlush":
            self._has_flushed = True
        if isinstance(record, Enqueued) and not record.callback and len(self._threads) < 2:
            self._threads.add(record.thread)
        self.without_callbacks.read(record, position)
        if self._with_callbacks:
            self._with_callbacks.read(record, position)
        else:
            self._recent.append((record, position))

    @property
    def races(self) -> dict[Conflict, MemoryAccess | None]:
        """The conflicts that no wait for a callback can prevent."""
        if not self._with_callbacks:
            return self.without_callbacks.conflicts
        certain = {
            conflict: access
            for conflict, access in self.without_callbacks.conflicts.items()
            if self._is_certain(conflict)
        }
        return certain | self._with_callbacks.conflicts

    @property
    def undecided(self) -> list[Conflict]:
        """The conflicts that are races unless the program waits for a callback."""
        races = self.races
        return [each for each in self.without_callbacks.conflicts if each not in races]

    def _is_certain(self, conflict: Conflict) -> bool:
        if conflict in self._before_callbacks or conflict.hazard == "deadlock":
            return True
        # OpenCL need not start a command until its queue is flushed. A program that never calls
        # clFlush, such as OpenCV, therefore cannot be pacing its commands with callbacks. But
        # a second thread may be running the callbacks themselves, as it does in pyopencl.
        return conflict.check in _LOST_ORDER and not self._has_flushed and len(self._threads) < 2
