"""Holds predicted lane use against measured speed."""

from typing import NamedTuple

from device_tables import InputError
from gensim.driver import group_lane_use

from .observations import Timing

TIMED_SIMD = 16
TIMER_TOLERANCE = 0.1
SPEED_TOLERANCE = 0.15


class SpeedRow(NamedTuple):
    """One local size's measured speed, beside its predicted lane use."""

    local_size: int
    lane_use: float
    speed: float
    """Work-items a second by the event's time, as a share of the best size's."""
    event_seconds: float
    host_seconds: float
    too_short: bool
    """The two timers disagree: the kernel is short beside the cost of launching it."""


def speed_rows(timing: Timing) -> list[SpeedRow]:
    """Turns a timing into a row for each local size."""
    if any(min(size.local_size, size.items, size.host_seconds) <= 0 for size in timing.sizes):
        raise InputError("timing must have sizes and host times above zero, not zero or less")
    # A driver whose profiling is broken reports no time at all; the host's then has to serve.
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
