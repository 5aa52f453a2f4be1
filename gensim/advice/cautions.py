"""Finds cautions: advice about an accepted launch that does not affect the verdict."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from device_tables.labels import labels
from gensim.batch.shapes import divides
from gensim.driver import group_lane_use, thread_n
from gensim.output.wording import format_size
from gensim.simulation import Simulation

_GOOD_LANE_USE = 0.9
"""The fraction of lanes in use at which the driver's choice of local size needs no caution."""


class Caution(NamedTuple):
    """Advice about a launch that affects neither the verdict nor the exit status."""

    code: str
    reason: str

    @property
    def is_about_an_assumption(self) -> bool:
        """Whether the caution says that the verdict depends on an assumption about the kernel."""
        return self.code in (
            "simd8",
            "unsized-local-arguments",
            "reserved-local-memory",
            "other-compiler",
        )


def cautions_of(run: Simulation) -> Iterator[Caution]:
    """Yields the cautions for a launch. A launch that is refused or crashes has none."""
    launch, outcome = run.launch, run.outcome
    if outcome.stop:
        return
    extent, items, simd = launch.global_size, prod(outcome.local), run.kernel.simd
    if launch.local_size is None and items % 8 and group_lane_use(items, simd) < _GOOD_LANE_USE:
        reason = (
            f"No local size is given, so Beignet picks "
            f"{format_size(outcome.local[: len(extent)])}, which "
            f"uses {items} of a work-group's {thread_n(items, simd) * simd} lanes at SIMD{simd}."
        )
        if "poor-local-size" in outcome.warnings:
            reason += ' Beignet warns "unable to find good values for local_work_size[i]".'
        advice = f"{labels().to_suggest_padded} offers better sizes."
        yield Caution("poor-local-size", f"{reason} {advice}")
    if "curbe-clamped" in outcome.warnings:
        yield Caution(
            "curbe-clamped",
            'Beignet warns "curbe size exceed limitation", because the ids and arguments of 64 '
            "threads would not fit in the GPU's payload buffer (CURBE). This is harmless unless "
            "the hazard stale-payload is also reported.",
        )
    if run.work_items.exact and not divides(outcome.local, extent):
        yield Caution(
            "does-not-divide",
            "The local size does not divide the global size. OpenCL 1.2 forbids that, and 2.0 "
            "allows it only with -cl-std=CL2.0, so other drivers and Beignet before 1.3.0 return "
            "CL_INVALID_WORK_GROUP_SIZE (-54).",
        )
