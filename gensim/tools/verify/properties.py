"""The launches that `verify` tries for one group size, and the properties that it holds them to.

Every case runs its own driver for every launch. Only the count of a batch's work-items is shared,
between cases that emitted the very same words and payload.
"""

from collections.abc import Hashable, Sequence
from math import prod
from typing import NamedTuple

from gensim.advice.reasons import causes_of_loss
from gensim.batch import MAX_THREADS
from gensim.batch.shapes import Size, trimmed
from gensim.driver import kernel_work_group_size
from gensim.launch import Launch
from gensim.simulation import Case, Coverage, Simulation, simulate


class Property(NamedTuple):
    """Something that `verify` tries to prove, in words for when it holds and when it fails."""

    holds: str
    fails: str
    required: bool = False
    """The others are cautions."""


PROPERTIES = {
    "admits": Property(
        "some local size is accepted", "no local size is accepted, so nothing is proved", True
    ),
    "covers": Property(
        "with a local size that divides the global size, each work-item runs once",
        "a local size that divides the global size does not run each work-item once",
        True,
    ),
    "edges": Property(
        "a local size that does not divide is refused, or each work-item runs once",
        "a local size that does not divide is accepted, and does not run each work-item once",
        True,
    ),
    "no-hazard": Property(
        "no accepted local size has a hazard", "an accepted local size has a hazard"
    ),
    "limit-accepted": Property(
        "a group of the kernel's advertised maximum is accepted",
        "a group of the kernel's advertised maximum is not accepted",
    ),
    "device-max-safe": Property(
        "a group of the device's advertised maximum runs",
        "a group of the device's advertised maximum does not run",
    ),
}

Failures = dict[tuple[str, str], Launch]
"""By property and symptom, the first launch that showed it."""


class Tried(NamedTuple):
    """One case, at one group size."""

    shapes: int
    launches: int
    failures: Failures
    refusal: Launch | None
    """Set if the driver admits no shape of this size."""


def sizes_to_try(case: Case) -> range:
    """Gives the group sizes up to one past every limit, so that the driver says where to stop."""
    if required := case.kernel.required_local:
        return range(prod(required), prod(required) + 1)
    limits = (
        kernel_work_group_size(*case),
        case.target.row.max_work_group_size,
        MAX_THREADS * case.kernel.simd,
    )
    return range(1, max(limits) + 2)


def shapes_of(items: int) -> list[Size]:
    """Gives every shape of that many work-items, widest first, and in no more dimensions than each
    needs.
    """
    divisors = [n for n in range(items, 0, -1) if items % n == 0]
    return [
        trimmed((x, y, items // (x * y)))
        for x in divisors
        for y in divisors
        if items % (x * y) == 0
    ]


def sample_of(shapes: list[Size]) -> list[Size]:
    """The one-dimensional shape, and the roundest of two and of three dimensions."""
    by_rank = [[shape for shape in shapes if len(shape) == rank] for rank in (1, 2, 3)]
    return [min(same_rank, key=max) for same_rank in by_rank if same_rank]


def dividing_launch(shape: Size) -> Launch:
    """Makes a launch of two, three and four groups in x, y and z, so that the walker wraps and no
    two axes can be mixed up.
    """
    return Launch([groups * n for groups, n in enumerate(shape, start=2)], shape)


def ragged_launches(shape: Size) -> list[Launch]:
    """Makes the launches with the narrowest edge, of one work-item, and with the widest."""
    whole = dividing_launch(shape).global_size
    remainders = dict.fromkeys([tuple(min(1, n - 1) for n in shape), tuple(n - 1 for n in shape)])
    return [
        Launch(list(map(sum, zip(whole, extra, strict=True))), shape)
        for extra in remainders
        if any(extra)
    ]


def symptom_of(run: Simulation, name: str) -> str:
    """Says in a few words how a launch breaks the property of that name."""
    if name == "no-hazard":
        return f"the hazard {' and '.join(hazard.code for hazard in run.hazards)}"
    if stop := run.outcome.stop:
        return "the assertion thread_n <= 64 fails" if stop.check == "assertion" else run.verdict
    causes = {
        "thread-count": "threads are lost",
        "misplaced-edge": "the remainder starts at group 0",
        "group-count": "groups are lost",
    }
    return (
        " and ".join(causes[cause] for cause in causes_of_loss(run)) or "wrong for an unknown cause"
    )


def try_size(cases: Sequence[tuple[Case, bool]], items: int) -> list[Tried | None]:
    """Tries one group size in each case.

    Each case comes with whether to try every shape. The result is None where this size is not the
    case's.
    """
    counted: dict[Hashable, Coverage] = {}
    every_shape = shapes_of(items)
    sample = sample_of(every_shape)
    launches = {shape: (dividing_launch(shape), ragged_launches(shape)) for shape in every_shape}

    def try_case(case: Case, is_full: bool) -> Tried:
        required = case.kernel.required_local
        few = [trimmed(required)] if required else sample
        first = {shape: simulate(*case, launches[shape][0], counted) for shape in few}
        failures = {} if required else _advertised_limits(case, first[few[0]])
        if all(
            run.outcome.stop and run.outcome.stop.check != "assertion" for run in first.values()
        ):
            return Tried(0, len(few), failures, first[few[0]].launch)
        shapes, tried = every_shape if is_full and not required else few, 0
        for shape in shapes:
            whole, ragged = launches[shape]
            run = first.get(shape) or simulate(*case, whole, counted)
            if run.verdict != "runs":
                failures.setdefault(("covers", symptom_of(run, "covers")), whole)
            if run.hazards:
                failures.setdefault(("no-hazard", symptom_of(run, "no-hazard")), whole)
            for launch in ragged:
                if (run := simulate(*case, launch, counted)).verdict not in ("runs", "refused"):
                    failures.setdefault(("edges", symptom_of(run, "edges")), launch)
            tried += 1 + len(ragged)
        return Tried(len(shapes), tried, failures, None)

    return [
        try_case(case, is_full) if items in sizes_to_try(case) else None for case, is_full in cases
    ]


def _advertised_limits(case: Case, run: Simulation) -> Failures:
    items = prod(run.local)
    broken = {
        "limit-accepted": items == run.kernel_wg_size and run.status != 0,
        "device-max-safe": items == case.target.row.max_work_group_size and run.verdict != "runs",
    }
    return {(name, symptom_of(run, name)): run.launch for name, fails in broken.items() if fails}
