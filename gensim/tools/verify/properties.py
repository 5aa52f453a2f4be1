"""The properties that `verify` checks, and the launches that it tries for each work-group size.

The driver is simulated separately for every case and launch. Only the counting of executed
work-items is shared, between cases whose batches have identical dwords and payloads.
"""

from collections.abc import Hashable, Sequence
from math import prod
from typing import NamedTuple

from gensim.advice.reasons import causes_of_wrong_result
from gensim.batch import MAX_THREADS
from gensim.batch.shapes import Size, trimmed
from gensim.driver import kernel_work_group_size
from gensim.launch import Launch
from gensim.simulation import Case, Coverage, Simulation, simulate


class Property(NamedTuple):
    """A property that `verify` checks, with the messages for when it holds and when it fails."""

    holds: str
    fails: str
    required: bool = False
    """Whether a violation always fails the proof, instead of normally being only a caution."""


PROPERTIES = {
    "admits": Property(
        "at least one local size is accepted",
        "no local size is accepted, so nothing is proved",
        True,
    ),
    "covers": Property(
        "with a local size that divides the global size, each work-item runs once",
        "a local size that divides the global size does not run each work-item once",
        True,
    ),
    "edges": Property(
        "a local size that does not divide the global size is either refused or runs each "
        "work-item once",
        "a local size that does not divide the global size is accepted, but does not run each "
        "work-item once",
        True,
    ),
    "no-hazard": Property(
        "no accepted local size has a hazard (an undefined result)",
        "an accepted local size has a hazard (an undefined result)",
    ),
    "limit-accepted": Property(
        "a work-group of the kernel's advertised maximum size is accepted",
        "a work-group of the kernel's advertised maximum size is not accepted",
    ),
    "device-max-safe": Property(
        "a work-group of the device's advertised maximum size runs",
        "a work-group of the device's advertised maximum size does not run",
    ),
}

Failures = dict[tuple[str, str], Launch]
"""The first launch that showed each failure, keyed by (property name, symptom)."""


class SizeResult(NamedTuple):
    """The result of trying one work-group size in one case (a kernel on a target)."""

    shapes: int
    launches: int
    failures: Failures
    refusal: Launch | None
    """A rejected launch, if the driver rejected every sampled shape of this size."""


def sizes_to_try(case: Case) -> range:
    """Returns the work-group sizes to try, from 1 to one more than the highest limit.

    Going past the limits tests where the driver really stops accepting sizes. A kernel with a
    required work-group size is tried only at that size.
    """
    if required := case.kernel.required_local:
        return range(prod(required), prod(required) + 1)
    limits = (
        kernel_work_group_size(*case),
        case.target.row.max_work_group_size,
        MAX_THREADS * case.kernel.simd,
    )
    return range(1, max(limits) + 2)


def shapes_of(items: int) -> list[Size]:
    """Returns every local size with `items` work-items, widest first, without trailing 1s."""
    divisors = [n for n in range(items, 0, -1) if items % n == 0]
    return [
        trimmed((x, y, items // (x * y)))
        for x in divisors
        for y in divisors
        if items % (x * y) == 0
    ]


def sample_of(shapes: list[Size]) -> list[Size]:
    """Returns the 1D shape, the most nearly square 2D shape and the most nearly cubic 3D shape."""
    by_rank = [[shape for shape in shapes if len(shape) == rank] for rank in (1, 2, 3)]
    return [min(same_rank, key=max) for same_rank in by_rank if same_rank]


def dividing_launch(shape: Size) -> Launch:
    """Returns a launch of this local size with 2, 3 and 4 work-groups in x, y and z.

    These counts make the walker wrap around, and expose any mix-up between two axes.
    """
    return Launch([groups * n for groups, n in enumerate(shape, start=2)], shape)


def remainder_launches(shape: Size) -> list[Launch]:
    """Returns launches with the smallest remainder (1) and the largest (local size minus 1)."""
    dividing_size = dividing_launch(shape).global_size
    remainders = dict.fromkeys([tuple(min(1, n - 1) for n in shape), tuple(n - 1 for n in shape)])
    return [
        Launch(list(map(sum, zip(dividing_size, extra, strict=True))), shape)
        for extra in remainders
        if any(extra)
    ]


def symptom_of(run: Simulation, name: str) -> str:
    """Returns a short description of how a launch violates the property called `name`."""
    if name == "no-hazard":
        return f"hazard {' and '.join(hazard.code for hazard in run.hazards)}"
    if stop := run.outcome.stop:
        return "the assertion thread_n <= 64 fails" if stop.check == "assertion" else run.verdict
    causes = {
        "thread-count": "threads are lost",
        "misplaced-edge": "the remainder starts at work-group 0",
        "wrapped-edge": "the remainder runs earlier work-groups again",
        "group-count": "work-groups are lost",
    }
    return (
        " and ".join(causes[cause] for cause in causes_of_wrong_result(run))
        or "wrong results with an unknown cause"
    )


def try_size(cases: Sequence[tuple[Case, bool]], items: int) -> list[SizeResult | None]:
    """Tries work-groups of `items` work-items in each case, and returns one result per case.

    Each case is paired with a flag that says whether to try every shape or only a sample. The
    result is None for a case whose `sizes_to_try` does not include this size.
    """
    coverage_cache: dict[Hashable, Coverage] = {}
    every_shape = shapes_of(items)
    sample = sample_of(every_shape)
    launches = {shape: (dividing_launch(shape), remainder_launches(shape)) for shape in every_shape}

    def try_case(case: Case, try_every_shape: bool) -> SizeResult:
        required = case.kernel.required_local
        sampled_shapes = [trimmed(required)] if required else sample
        sample_runs = {
            shape: simulate(*case, launches[shape][0], coverage_cache) for shape in sampled_shapes
        }
        failures = (
            {} if required else _advertised_limit_failures(case, sample_runs[sampled_shapes[0]])
        )
        if all(
            run.outcome.stop and run.outcome.stop.check != "assertion"
            for run in sample_runs.values()
        ):
            return SizeResult(
                0, len(sampled_shapes), failures, sample_runs[sampled_shapes[0]].launch
            )
        shapes, launch_count = (
            every_shape if try_every_shape and not required else sampled_shapes,
            0,
        )
        for shape in shapes:
            dividing, non_dividing = launches[shape]
            run = sample_runs.get(shape) or simulate(*case, dividing, coverage_cache)
            if run.verdict != "runs":
                failures.setdefault(("covers", symptom_of(run, "covers")), dividing)
            if run.hazards:
                failures.setdefault(("no-hazard", symptom_of(run, "no-hazard")), dividing)
            for launch in non_dividing:
                if (run := simulate(*case, launch, coverage_cache)).verdict not in (
                    "runs",
                    "refused",
                ):
                    failures.setdefault(("edges", symptom_of(run, "edges")), launch)
            launch_count += 1 + len(non_dividing)
        return SizeResult(len(shapes), launch_count, failures, None)

    return [
        try_case(case, try_every_shape) if items in sizes_to_try(case) else None
        for case, try_every_shape in cases
    ]


def _advertised_limit_failures(case: Case, run: Simulation) -> Failures:
    """Returns failures if the launch's size is an advertised maximum but does not work."""
    items = prod(run.local)
    broken = {
        "limit-accepted": items == run.kernel_wg_size and run.status != 0,
        "device-max-safe": items == case.target.row.max_work_group_size and run.verdict != "runs",
    }
    return {(name, symptom_of(run, name)): run.launch for name, fails in broken.items() if fails}
