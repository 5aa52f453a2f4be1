"""Tests how `gensim crosscheck --time` warms up the GPU and measures each local size."""

import pytest

from gensim.tools.crosscheck.speed import speed_rows
from gensim.tools.crosscheck.timing import time_sizes


class IdlingGpu:
    """A fake GPU whose clock speed triples during its first second of work."""

    def __init__(self, overhead=1e-4):
        self.busy, self.overhead, self.sizes = 0.0, overhead, []

    def __call__(self, items, local, loops):
        self.sizes.append(local)
        seconds = items / local * -(-local // 16) * loops * 1e-7 / (1 + 2 * min(self.busy, 1))
        self.busy += seconds
        return seconds, seconds + self.overhead


def test_relative_speed_matches_simd_lane_use_after_the_warm_up():
    gpu = IdlingGpu()
    timing = time_sizes(gpu, 64)
    rows = speed_rows(timing)
    assert timing.settled
    assert [row.speed for row in rows] == pytest.approx([row.lane_use for row in rows], rel=0.02)
    assert not any(row.too_short for row in rows)
    assert gpu.sizes[-2 * len(rows) :] == 2 * [row.local_size for row in rows]


def test_a_kernel_is_marked_too_short_if_launch_overhead_makes_the_timers_differ():
    assert speed_rows(time_sizes(IdlingGpu(overhead=0.008), 64))[-1].too_short


def test_times_that_keep_rising_are_reported_as_unstable():
    times = (0.011 * 1.02**n for n in range(1000))
    assert not time_sizes(lambda *_: (next(times),) * 2, 16).settled
