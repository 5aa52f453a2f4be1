"""Times a kernel over local sizes, on a GPU whose clock rises only under load."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from statistics import median

from .observations import SizeTiming, Timing

Measure = Callable[[int, int, int], tuple[float, float]]
"""Launches (items, local size, loops), and gives the event's and the host's seconds."""

ITEMS = 2**16
MADS_PER_LOOP = 16
ROUNDS = 5
_LOCAL_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 17, 24, 32, 48, 64, 128, 256)
# Local size 1 takes some 16 times this, still far below Linux's GPU hang check.
_SHORTEST_SECONDS = 0.01
_MAX_LOOPS = 2**16
_WINDOW = 10
_SETTLED_WITHIN = 0.03
_LEAST_WARM_UP_SECONDS = 0.5
_MAX_WARM_UP_SECONDS = 5


def time_sizes(
    measure: Measure, kernel_limit: int, keeping_warm: AbstractContextManager[object] | None = None
) -> Timing:
    """Times each local size.

    `keeping_warm` fills the gaps between the warm-up's launches, and ends before anything is timed.
    """
    sizes = [size for size in _LOCAL_SIZES if size <= kernel_limit]

    def filler(loops: int) -> float:
        return measure(ITEMS, max(size for size in sizes if 64 % size == 0), loops)[1]

    loops = _enough_loops(filler, 1)
    with keeping_warm or nullcontext():
        launches, settled = _warm_up(lambda: filler(loops))
    loops = _enough_loops(filler, loops)

    # Sizes take turns, so that a drifting clock touches all alike. Round one may compile, and is
    # dropped.
    rounds = [
        [measure(ITEMS - ITEMS % size, size, loops) for size in sizes] for _ in range(1 + ROUNDS)
    ][1:]
    timings = [
        SizeTiming(
            size, ITEMS - ITEMS % size, median(e for e, _ in samples), median(h for _, h in samples)
        )
        for size, samples in zip(sizes, zip(*rounds, strict=True), strict=True)
    ]
    return Timing(loops * MADS_PER_LOOP, ROUNDS, launches, settled, tuple(timings))


def _enough_loops(filler: Callable[[int], float], loops: int) -> int:
    while loops < _MAX_LOOPS and min(filler(loops), filler(loops)) < _SHORTEST_SECONDS:
        loops *= 2
    return loops


def _warm_up(filler: Callable[[], float]) -> tuple[int, bool]:
    """Launches until two windows of times agree. It gives the count, and whether they did."""
    times: list[float] = []
    while sum(times) < _MAX_WARM_UP_SECONDS:
        times.append(filler())
        if len(times) >= 2 * _WINDOW and sum(times) >= _LEAST_WARM_UP_SECONDS:
            earlier, latest = median(times[-2 * _WINDOW : -_WINDOW]), median(times[-_WINDOW:])
            if abs(earlier - latest) <= _SETTLED_WITHIN * latest:
                return len(times), True
    return len(times), False
