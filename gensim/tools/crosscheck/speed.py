"""Compares the predicted use of SIMD lanes with the measured speed at each local size."""

from typing import NamedTuple

from device_tables import InputError
from gensim.driver import group_lane_use

from .observations import Timing

TIMED_SIMD = 16
TIMER_TOLERANCE = 0.1
SPEED_TOLERANCE = 0.15


class SpeedRow(NamedTuple):
    """The measured speed and the predicted SIMD lane use at one local size."""

    local_size: int
    lane_use: float
    speed: float
    """Work-items per second, from event profiling, as a fraction of the fastest size's rate."""
    event_seconds: float
    host_seconds: float
    too_short: bool
    """Whether launch overhead is so large a share that the event time and host time disagree."""


def speed_rows(timing: Timing) -> list[SpeedRow]:
    """Returns the relative speed and predicted lane use of each local size that was timed."""
    if any(min(size.local_size, size.items, size.host_seconds) <= 0 for size in timing.sizes):
        raise InputError("every local size, item count and host time in timing must be positive")
    # A driver whose profiling is broken reports no event time, so fall back to the host's time.
    rates = [
        size.items / (size.event_seconds if size.event_seconds > 0 else size.host_seconds)
        for size in timing.sizes
    ]
    return [
        SpeedRow(
            local_size=size.local_size,
            lane_use=group_lane_use(size.local_size, TIMED_SIMD),
            speed=rate / max(rates),
            event_seconds=size.event_seconds,
            host_seconds=size.host_seconds,
            too_short=abs(size.host_seconds - size.event_seconds)
            > TIMER_TOLERANCE * size.host_seconds,
        )
        for size, rate in zip(timing.sizes, rates, strict=True)
    ]
