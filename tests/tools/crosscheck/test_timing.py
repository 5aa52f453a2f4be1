import pytest

from gensim.tools.crosscheck.speed import speed_rows
from gensim.tools.crosscheck.timing import time_sizes


class IdlingGpu:
    """Its clock climbs to three times the idle one over its first second of work."""

    def __init__(self, overhead=1e-4):
        self.busy, self.overhead, self.sizes = 0.0, overhead, []

    def __call__(self, items, local, loops):
        self.sizes.append(local)
        seconds = items / local * -(-local // 16) * loops * 1e-7 / (1 + 2 * min(self.busy, 1))
        self.busy += seconds
        return seconds, seconds + self.overhead


def test_speed_is_lane_use_once_the_clock_has_risen():
    gpu = IdlingGpu()
    timing = time_sizes(gpu, 64)
    rows = speed_rows(timing)
    assert timing.settled
    assert [row.speed for row in rows] == pytest.approx([row.lane_use for row in rows], rel=0.02)
    assert not any(row.too_short for row in rows)
    assert gpu.sizes[-2 * len(rows) :] == 2 * [row.local_size for row in rows]


def test_a_short_kernel_parts_the_timers():
    assert speed_rows(time_sizes(IdlingGpu(overhead=0.008), 64))[-1].too_short


def test_times_that_never_settle_are_told():
    times = (0.011 * 1.02**n for n in range(1000))
    assert not time_sizes(lambda *_: (next(times),) * 2, 16).settled
