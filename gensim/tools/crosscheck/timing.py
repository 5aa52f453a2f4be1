"""Times a kernel at several local sizes, after a warm-up that raises the GPU's clock speed."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from statistics import median

from .observations import SizeTiming, Timing

Measure = Callable[[int, int, int], tuple[float, float]]
"""A function that launches (work-items, local size, loops) and returns (event, host) seconds."""

ITEMS = 2**16
MADS_PER_LOOP = 16
ROUNDS = 5
_LOCAL_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 17, 24, 32, 48, 64, 128, 256)
# Local size 1 takes about 16 times as long, which is still far below Linux's GPU hang timeout.
_MIN_LAUNCH_SECONDS = 0.01
_MAX_LOOPS = 2**16
_WINDOW_LAUNCHES = 10
_STABILITY_TOLERANCE = 0.03
_MIN_WARM_UP_SECONDS = 0.5
_MAX_WARM_UP_SECONDS = 5


def time_sizes(
    measure: Measure, kernel_limit: int, keeping_warm: AbstractContextManager[object] | None = None
) -> Timing:
    """Warms up the GPU, and then times the kernel at each local size up to `kernel_limit`.

    `keeping_warm` is a context manager that keeps the GPU busy between the warm-up launches. It
    exits before the timed launches start.
    """
    sizes = [size for size in _LOCAL_SIZES if size <= kernel_limit]

    def time_launch(loops: int) -> float:
        return measure(ITEMS, max(size for size in sizes if 64 % size == 0), loops)[1]

    loops = _calibrate_loops(time_launch, 1)
    with keeping_warm or nullcontext():
        launches, is_stable = _warm_up(lambda: time_launch(loops))
    loops = _calibrate_loops(time_launch, loops)

    # Interleave the sizes, so that clock drift affects them equally. The first round may include
    # compilation time, so it is discarded.
    rounds = [
        [measure(ITEMS - ITEMS % size, size, loops) for size in sizes] for _ in range(1 + ROUNDS)
    ][1:]
    timings = [
        SizeTiming(
            size,
            ITEMS - ITEMS % size,
            median(event for event, _ in samples),
            median(host for _, host in samples),
        )
        for size, samples in zip(sizes, zip(*rounds, strict=True), strict=True)
    ]
    return Timing(loops * MADS_PER_LOOP, ROUNDS, launches, is_stable, tuple(timings))


def _calibrate_loops(time_launch: Callable[[int], float], loops: int) -> int:
    """Doubles `loops` until a launch lasts long enough to be timed, and returns the result."""
    while loops < _MAX_LOOPS and min(time_launch(loops), time_launch(loops)) < _MIN_LAUNCH_SECONDS:
        loops *= 2
    return loops


def _warm_up(time_launch: Callable[[], float]) -> tuple[int, bool]:
    """Repeats a launch until its median time is stable over two consecutive windows.

    Returns the number of launches, and whether the time became stable within the time limit.
    """
    times: list[float] = []
    while sum(times) < _MAX_WARM_UP_SECONDS:
        times.append(time_launch())
        if len(times) >= 2 * _WINDOW_LAUNCHES and sum(times) >= _MIN_WARM_UP_SECONDS:
            earlier, latest = (
                median(times[-2 * _WINDOW_LAUNCHES : -_WINDOW_LAUNCHES]),
                median(times[-_WINDOW_LAUNCHES:]),
            )
            if abs(earlier - latest) <= _STABILITY_TOLERANCE * latest:
                return len(times), True
    return len(times), False
