"""Finds launches that work, close to one that does not. Each is simulated before it is offered."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

from attrs import evolve

from device_tables import Target
from gensim.batch.shapes import Size, divides, dividing_shapes, rounded_up, trimmed, triple
from gensim.driver import choose_local_size, group_lane_use, kernel_work_group_size
from gensim.driver.local_memory import reserved_slm_bytes
from gensim.launch import MAX_GLOBAL, KernelSpec, Launch
from gensim.output.wording import joined, percent, show
from gensim.simulation import Case, CaseSet, Simulation, simulate

from .preferences import preferences_of
from .reasons import rule_behind, what_happens

FAIR_LANE_USE = 0.75
_OF_EVERY_SIZE = "too-many-vfe-threads"


class Remedy(NamedTuple):
    """What to do about a launch that fails: other launches, and the advice in words."""

    launches: list[Launch]
    """Those that work with the kernel's memory as it is."""
    advice: str
    advised: list[Launch]
    """All that the advice names."""


def _is_clean(run: Simulation, despite: str) -> bool:
    return run.verdict == "runs" and all(hazard.code == despite for hazard in run.hazards)


def largest_clean_group(cases: Sequence[Case], despite: str = "") -> int:
    """Finds the largest group, within the advertised limits, that runs cleanly in every case.

    `despite` is the code of a hazard that is not to count.
    """
    ceiling = min(kernel_work_group_size(*case) for case in cases)
    for case in cases:
        ceiling = _largest_clean_group(case, ceiling, despite)
    return ceiling


@lru_cache(maxsize=4096)
def _largest_clean_group(case: Case, limit: int, despite: str) -> int:
    target, kernel = case.target, evolve(case.kernel, required_local=None)

    def fails(items: int) -> bool:
        return not _is_clean(simulate(target, kernel, Launch(items, items)), despite)

    # Whatever goes wrong with a group also goes wrong with every larger one.
    return bisect_left(range(1, limit), True, key=fails) if fails(limit) else limit


def why_nothing_is_safe(targets: Iterable[Target]) -> list[str]:
    """Gives a sentence for each target on which not even one work-item runs with no hazard."""
    sentences = []
    for target in targets:
        runs = (simulate(target, kernel, Launch(1, 1)) for kernel in KernelSpec().variants())
        if run := next((run for run in runs if not run.clean), None):
            reason = " ".join(hazard.reason for hazard in run.hazards) or what_happens(run)
            sentences.append(f"No size is safe under {target}. {reason}")
    return sentences


def full_reason(run: Simulation) -> str:
    """Says what happens to a launch and why, and what would work if it fails."""
    if run.clean:
        return joined(what_happens(run), rule_behind(run))
    if run.verdict == "runs":
        cause = " ".join(hazard.reason for hazard in run.hazards)
    else:
        cause = rule_behind(run)
    advice = remedy_for((Case(run.target, run.kernel),), run.launch).advice
    return joined(what_happens(run), cause, advice)


def remedy_for(cases: tuple[Case, ...], launch: Launch) -> Remedy:
    """Finds what would work in all the cases, with a sentence for every cause.

    The driver stops at the first cause, so mending that alone would only show the next.
    """
    if 0 in launch.global_size:
        return Remedy([], "Skip the launch when its global size is zero.", [])
    mended, ceiling, memory_advice = _with_memory_that_fits(cases)
    unsafe = [target for target, _ in cases if target.row.threads > target.topology.threads]
    lasting = ""
    if unsafe and not ceiling:
        ceiling = largest_clean_group(mended.cases, _OF_EVERY_SIZE)
        lasting = (
            f"No local size avoids the hazard {_OF_EVERY_SIZE} of {unsafe[0]}, whose table has "
            "more threads than the GPU."
        )
    if not ceiling:
        return Remedy([], "No local size works for this kernel.", [])

    def works(other: Launch) -> bool:
        if not lasting:
            return mended.runs_cleanly(other)
        return all(_is_clean(simulate(*case, other), _OF_EVERY_SIZE) for case in mended.cases)

    required = cases[0].kernel.required_local
    local = launch.local_size or choose_local_size(launch.global_size)
    if (memory_advice or lasting) and required in (None, triple(local)) and works(launch):
        return Remedy([], joined(memory_advice, lasting), [])

    working = list(filter(works, _alternatives(mended.cases, launch, required, ceiling)))
    widest = max(case.kernel.simd for case in cases)

    def option(other: Launch) -> str:
        shape = other.local_size or ()
        lane_use = group_lane_use(prod(shape), widest)
        words = f"local size {show(shape)}"
        if required not in (None, triple(shape)):
            words += " (change reqd_work_group_size to match)"
        if lane_use < FAIR_LANE_USE:
            words += f" (which uses only {percent(lane_use)} of its lanes)"
        if other.global_size != launch.global_size:
            words += (
                f" with the global size rounded up to {show(other.global_size)} and a bounds check"
            )
        return words

    if working:
        size_advice = (
            f"{'Also use' if memory_advice else 'Use'} {', or '.join(map(option, working))}."
        )
    else:
        size_advice = (
            "Split the launch, so that global size plus offset stays below 2^32 in each dimension."
        )
    advice = joined(memory_advice, size_advice, lasting)
    return Remedy([] if memory_advice or lasting else working, advice, working)


@lru_cache(maxsize=256)
def _with_memory_that_fits(cases: tuple[Case, ...]) -> tuple[CaseSet, int, str]:
    """Takes from the cases any required size, and any memory beyond what there is.

    It gives those cases, their largest clean group, and advice on the memory that was cut.
    """
    too_little_scratch = [
        t.row.scratch_bytes for t, kernel in cases if kernel.scratch_bytes > t.row.scratch_bytes
    ]
    too_little_slm = [
        t.row.local_mem_bytes for t, kernel in cases if kernel.slm_bytes > t.row.local_mem_bytes
    ]
    reserves = max(reserved_slm_bytes(target) for target, _ in cases)
    reserved = (
        f", counting the {reserves} that Beignet puts before any __local variable"
        if reserves
        else ""
    )
    advice = []
    if too_little_scratch:
        advice.append(
            f"Simplify the kernel until it spills at most {min(too_little_scratch):,} bytes a "
            "thread."
        )
    if too_little_slm:
        advice.append(f"Use at most {min(too_little_slm):,} bytes of local memory{reserved}.")
    mended = [
        Case(
            target,
            evolve(
                kernel,
                required_local=None,
                scratch_bytes=min(kernel.scratch_bytes, target.row.scratch_bytes),
                slm_bytes=min(kernel.slm_bytes, target.row.local_mem_bytes),
            ),
        )
        for target, kernel in cases
    ]
    return CaseSet(mended), largest_clean_group(mended), " ".join(advice)


def _alternatives(
    cases: Sequence[Case], launch: Launch, required: Size | None, ceiling: int
) -> Iterator[Launch]:
    """Proposes a local size that divides, and the user's own with the global size rounded up."""
    extent = launch.global_size
    wanted = tuple(n or 1 for n in launch.local_size or choose_local_size(extent))
    if required and len(trimmed(required)) <= len(extent):
        wanted = required[: len(extent)]
    fitted = _shrunk_to_fit(wanted, ceiling)
    widest, slm_bytes = max(k.simd for _, k in cases), max(k.slm_bytes for _, k in cases)

    def merit(shape: Size) -> tuple[object, ...]:
        keeps_axes = sum((n > 1) == (old > 1) for n, old in zip(shape, wanted, strict=True))
        taste = preferences_of(shape, slm_bytes)
        fair = min(group_lane_use(prod(shape), widest), FAIR_LANE_USE)
        return fair, *taste[:3], keeps_axes, taste.powers_of_two, shape == fitted, *taste[4:]

    if triple(fitted) != required:
        yield Launch(extent, max(dividing_shapes(extent, ceiling), key=merit), launch.offset)
    padded = rounded_up(extent, fitted)
    if (triple(fitted) == required or not divides(fitted, extent)) and max(padded) <= MAX_GLOBAL:
        yield Launch(padded, fitted, launch.offset)


def _shrunk_to_fit(shape: Size, ceiling: int) -> Size:
    if prod(shape) <= ceiling:
        return shape
    longest = max(range(len(shape)), key=lambda n: (shape[n], n))
    power_of_two_below = 1 << (shape[longest] - 1).bit_length() - 1
    return _shrunk_to_fit((*shape[:longest], power_of_two_below, *shape[longest + 1 :]), ceiling)
