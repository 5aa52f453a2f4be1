"""What is worth knowing of a launch that Beignet accepts, though it does not change the verdict."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from device_tables.front_end import labels
from gensim.batch.shapes import divides
from gensim.driver import group_lane_use, thread_n
from gensim.output.wording import show
from gensim.simulation import Simulation

_NEARLY_ALL = 0.9


class Caution(NamedTuple):
    """Something to know of a launch that does not change its verdict."""

    code: str
    reason: str

    @property
    def rests_on_a_guess(self) -> bool:
        """Whether the verdict rests on a guess about the kernel, which may be wrong."""
        return self.code in (
            "simd8",
            "unsized-local-arguments",
            "reserved-local-memory",
            "other-compiler",
        )


def cautions_of(run: Simulation) -> Iterator[Caution]:
    """Finds the cautions for a launch. One that the driver stops has none."""
    launch, outcome = run.launch, run.outcome
    if outcome.stop:
        return
    extent, items, simd = launch.global_size, prod(outcome.local), run.kernel.simd
    if launch.local_size is None and items % 8 and group_lane_use(items, simd) < _NEARLY_ALL:
        reason = (
            f"With no local size Beignet picks {show(outcome.local[: len(extent)])}, which uses "
            f"{items} of a group's {thread_n(items, simd) * simd} lanes at SIMD{simd}."
        )
        if "poor-local-size" in outcome.warnings:
            reason += ' It warns "unable to find good values for local_work_size[i]".'
        advice = f"{labels().to_suggest_padded} offers better sizes."
        yield Caution("poor-local-size", f"{reason} {advice}")
    if "curbe-clamped" in outcome.warnings:
        yield Caution(
            "curbe-clamped",
            'Beignet warns "curbe size exceed limitation", because the payloads of 64 threads '
            "would not fit. "
            "That does harm only where the hazard stale-payload is reported.",
        )
    if run.work_items.exact and not divides(outcome.local, extent):
        yield Caution(
            "does-not-divide",
            "The local size does not divide the global size. OpenCL 1.2 forbids that, and 2.0 "
            "allows it only with -cl-std=CL2.0, so other drivers and Beignet before 1.3.0 return "
            "-54.",
        )
