"""Finds working alternatives to a launch that fails. Each alternative is simulated first."""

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
from gensim.output.wording import format_size, joined, percent
from gensim.simulation import Case, CaseSet, Simulation, simulate

from .preferences import preferences_of
from .reasons import describe_result, explain_cause

ACCEPTABLE_LANE_USE = 0.75
"""The minimum fraction of SIMD lanes that a local size must use to count as acceptable."""
_UNAVOIDABLE_HAZARD = "too-many-vfe-threads"
"""A hazard that comes from the driver's table entry, so that no local size avoids it."""


class Workaround(NamedTuple):
    """A workaround for a launch that fails: alternative launches, and advice for the user."""

    launches: list[Launch]
    """The alternatives that work with no hazard and without reducing the kernel's memory use."""
    advice: str
    advised: list[Launch]
    """Every launch that the advice mentions, even if the kernel must be changed first."""


def _runs_correctly(run: Simulation, ignored_hazard: str) -> bool:
    """Returns whether a launch runs correctly with no hazard other than `ignored_hazard`."""
    return run.verdict == "runs" and all(hazard.code == ignored_hazard for hazard in run.hazards)


def largest_safe_group_size(cases: Sequence[Case], ignored_hazard: str = "") -> int:
    """Returns the largest work-group size that runs correctly and without hazards in every case.

    The size is within each case's CL_KERNEL_WORK_GROUP_SIZE, and is 0 if no size works. A hazard
    whose code is `ignored_hazard` is not counted.
    """
    max_items = min(kernel_work_group_size(*case) for case in cases)
    for case in cases:
        max_items = _largest_safe_size_for_case(case, max_items, ignored_hazard)
    return max_items


@lru_cache(maxsize=4096)
def _largest_safe_size_for_case(case: Case, limit: int, ignored_hazard: str) -> int:
    target, kernel = case.target, evolve(case.kernel, required_local=None)

    def fails(items: int) -> bool:
        return not _runs_correctly(simulate(target, kernel, Launch(items, items)), ignored_hazard)

    # If one size fails, every larger size fails too, so a binary search finds the limit.
    return bisect_left(range(1, limit), True, key=fails) if fails(limit) else limit


def explain_unsafe_targets(targets: Iterable[Target]) -> list[str]:
    """Returns a message for each target on which even one work-item fails or has a hazard."""
    sentences = []
    for target in targets:
        runs = (simulate(target, kernel, Launch(1, 1)) for kernel in KernelSpec().variants())
        if run := next((run for run in runs if not run.clean), None):
            reason = " ".join(hazard.reason for hazard in run.hazards) or describe_result(run)
            sentences.append(f"No size is safe under {target}. {reason}")
    return sentences


def explain_launch(run: Simulation) -> str:
    """Describes a launch's result and its cause, and suggests a workaround if the launch fails."""
    if run.clean:
        return joined(describe_result(run), explain_cause(run))
    if run.verdict == "runs":
        cause = " ".join(hazard.reason for hazard in run.hazards)
    else:
        cause = explain_cause(run)
    advice = find_workaround((Case(run.target, run.kernel),), run.launch).advice
    return joined(describe_result(run), cause, advice)


def find_workaround(cases: tuple[Case, ...], launch: Launch) -> Workaround:
    """Finds a workaround that succeeds in all the cases, with advice for every cause of failure.

    The driver stops at the first failed check, so fixing only that cause could reveal another.
    """
    if 0 in launch.global_size:
        return Workaround([], "Skip the launch when its global size is zero.", [])
    fixed_cases, max_items, memory_advice = _fit_kernels_to_gpus(cases)
    unsafe_targets = [target for target, _ in cases if target.row.threads > target.topology.threads]
    hazard_note = ""
    if unsafe_targets and not max_items:
        max_items = largest_safe_group_size(fixed_cases.cases, _UNAVOIDABLE_HAZARD)
        hazard_note = (
            f"Every local size has the hazard {_UNAVOIDABLE_HAZARD} under {unsafe_targets[0]}, "
            "because Beignet's device table lists more threads than the GPU has."
        )
    if not max_items:
        return Workaround([], "No local size works for this kernel.", [])

    def works(candidate: Launch) -> bool:
        if not hazard_note:
            return fixed_cases.runs_correctly(candidate)
        return all(
            _runs_correctly(simulate(*case, candidate), _UNAVOIDABLE_HAZARD)
            for case in fixed_cases.cases
        )

    required = cases[0].kernel.required_local
    local = launch.local_size or choose_local_size(launch.global_size)
    if (memory_advice or hazard_note) and required in (None, triple(local)) and works(launch):
        return Workaround([], joined(memory_advice, hazard_note), [])

    working = list(filter(works, _alternatives(fixed_cases.cases, launch, required, max_items)))
    max_simd = max(case.kernel.simd for case in cases)

    def describe_option(candidate: Launch) -> str:
        shape = candidate.local_size or ()
        lane_use = group_lane_use(prod(shape), max_simd)
        text = f"local size {format_size(shape)}"
        if required not in (None, triple(shape)):
            text += " (change reqd_work_group_size to match)"
        if lane_use < ACCEPTABLE_LANE_USE:
            text += f" (which uses only {percent(lane_use)} of its lanes)"
        if candidate.global_size != launch.global_size:
            text += (
                f" with the global size rounded up to {format_size(candidate.global_size)} and a "
                "bounds check in the kernel"
            )
        return text

    if working:
        options = ", or ".join(map(describe_option, working))
        size_advice = f"{'Also use' if memory_advice else 'Use'} {options}."
    else:
        size_advice = (
            "Split the launch, so that global size plus offset stays below 2^32 in each dimension."
        )
    advice = joined(memory_advice, size_advice, hazard_note)
    return Workaround([] if memory_advice or hazard_note else working, advice, working)


@lru_cache(maxsize=256)
def _fit_kernels_to_gpus(cases: tuple[Case, ...]) -> tuple[CaseSet, int, str]:
    """Drops each kernel's reqd_work_group_size, and cuts its memory use to the GPU's limits.

    Returns the adjusted cases, their largest safe work-group size, and advice on reducing memory
    use.
    """
    exceeded_scratch_limits = [
        target.row.scratch_bytes
        for target, kernel in cases
        if kernel.scratch_bytes > target.row.scratch_bytes
    ]
    exceeded_slm_limits = [
        target.row.local_mem_bytes
        for target, kernel in cases
        if kernel.slm_bytes > target.row.local_mem_bytes
    ]
    reserved_bytes = max(reserved_slm_bytes(target) for target, _ in cases)
    reserved_note = (
        f", including the {reserved_bytes} bytes that Beignet reserves before __local variables"
        if reserved_bytes
        else ""
    )
    advice = []
    if exceeded_scratch_limits:
        advice.append(
            f"Simplify the kernel until it spills at most {min(exceeded_scratch_limits):,} bytes "
            "per thread."
        )
    if exceeded_slm_limits:
        advice.append(
            f"Use at most {min(exceeded_slm_limits):,} bytes of local memory{reserved_note}."
        )
    fixed_cases = [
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
    return CaseSet(fixed_cases), largest_safe_group_size(fixed_cases), " ".join(advice)


def _alternatives(
    cases: Sequence[Case], launch: Launch, required: Size | None, max_items: int
) -> Iterator[Launch]:
    """Yields up to two launches to try instead, with at most `max_items` per work-group.

    The first keeps the global size and uses the best local size that divides it. The second keeps
    the requested local size, shrunk if necessary, and rounds the global size up.
    """
    extent = launch.global_size
    wanted = tuple(n or 1 for n in launch.local_size or choose_local_size(extent))
    if required and len(trimmed(required)) <= len(extent):
        wanted = required[: len(extent)]
    fitted = _shrunk_to_fit(wanted, max_items)
    max_simd, slm_bytes = (
        max(kernel.simd for _, kernel in cases),
        max(kernel.slm_bytes for _, kernel in cases),
    )

    def sort_key(shape: Size) -> tuple[object, ...]:
        keeps_axes = sum((n > 1) == (old > 1) for n, old in zip(shape, wanted, strict=True))
        preferences = preferences_of(shape, slm_bytes)
        capped_lane_use = min(group_lane_use(prod(shape), max_simd), ACCEPTABLE_LANE_USE)
        return (
            capped_lane_use,
            *preferences[:3],
            keeps_axes,
            preferences.powers_of_two,
            shape == fitted,
            *preferences[4:],
        )

    if triple(fitted) != required:
        yield Launch(extent, max(dividing_shapes(extent, max_items), key=sort_key), launch.offset)
    padded = rounded_up(extent, fitted)
    if (triple(fitted) == required or not divides(fitted, extent)) and max(padded) <= MAX_GLOBAL:
        yield Launch(padded, fitted, launch.offset)


def _shrunk_to_fit(shape: Size, max_items: int) -> Size:
    """Cuts the longest side to the next lower power of two until the local size fits the limit."""
    if prod(shape) <= max_items:
        return shape
    longest = max(range(len(shape)), key=lambda n: (shape[n], n))
    power_of_two_below = 1 << (shape[longest] - 1).bit_length() - 1
    return _shrunk_to_fit((*shape[:longest], power_of_two_below, *shape[longest + 1 :]), max_items)
