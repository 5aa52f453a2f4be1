"""Ranks local sizes by their occupancy on the GPU where each size does worst."""

import heapq
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from math import prod
from typing import Any, NamedTuple

from attrs import evolve, frozen

from device_tables import Topology
from device_tables.errors import whole_number
from device_tables.names.revisions import DEBIAN
from device_tables.selection import Devices, Drivers, select_targets
from gensim.advice.preferences import Preferences, preferences_of
from gensim.advice.workarounds import largest_safe_group_size
from gensim.batch import slm_bytes_of
from gensim.batch.shapes import Size, dividing_shapes, rounded_up, shapes, triple
from gensim.driver import choose_local_size, thread_n
from gensim.driver.gpgpu import intel_gpgpu_states_setup
from gensim.hardware import residency
from gensim.launch import MAX_GLOBAL, Kernel, KernelSpec, Launch, SizeLike, as_size
from gensim.output.wording import format_size
from gensim.simulation import Case, CaseSet, Simulation
from gensim.tools.check.kernel_properties import KernelProperties, SourceLike

TIE = Fraction(2, 100)
"""The margin within which scores tie. So small a difference does not predict which is faster."""


class Use(NamedTuple):
    """The occupancy of a launch in one case. Padding work-items count as idle lanes."""

    lane_use: Fraction
    thread_use: Fraction
    case: Case

    @property
    def rank(self) -> tuple[Fraction, Fraction]:
        """A sort key that puts the lowest occupancy first: the score, then the lane use."""
        return self.lane_use * self.thread_use, self.lane_use

    def to_dict(self) -> dict[str, Any]:
        """Returns the lane use and thread use as a dictionary for JSON."""
        return {"lane_use": float(self.lane_use), "thread_use": float(self.thread_use)}


class Candidate(NamedTuple):
    """A local size with its (possibly padded) global size and its worst occupancy on any GPU."""

    global_size: Size
    local_size: Size
    worst: Use
    worst_by_simd: dict[int, Use]
    tier: int = 0
    """The rank: 1 for all sizes tied for the best score, 2 for the next, and 0 if unranked."""

    def __repr__(self) -> str:
        return f"<local {format_size(self.local_size)}, global {format_size(self.global_size)}>"

    def __str__(self) -> str:
        return (
            f"Local {format_size(self.local_size)} with global {format_size(self.global_size)} "
            f"scores {float(self.score):.0%} at worst."
        )

    @property
    def score(self) -> Fraction:
        """Lane use times thread use, on the GPU and at the SIMD width where that is lowest."""
        return self.worst.rank[0]

    @property
    def group_size(self) -> int:
        """The number of work-items in one work-group."""
        return prod(self.local_size)

    def to_dict(self) -> dict[str, Any]:
        """Returns this candidate as a dictionary for JSON."""
        target, kernel = self.worst.case
        return {
            "global": list(self.global_size),
            "local": list(self.local_size),
            **self.worst.to_dict(),
            "tier": self.tier or None,
            "worst_on": target.to_dict() | {"simd": kernel.simd},
            "by_simd": {str(simd): use.to_dict() for simd, use in self.worst_by_simd.items()},
        }


@frozen(repr=False)
class Suggestions:
    """The result of `suggest`: the best local sizes, and the size that Beignet would choose.

    Each size is a `Candidate`, which has a `local_size`, a `global_size` and a `score`.

    Attributes:
        global_size: The requested global size, before any padding.
        driver_choice: The local size that Beignet chooses if the application passes none.
        driver_choice_run: The worst result, on any GPU, of launching with no local size.
        candidates: The recommended local sizes, best first; empty if no size runs without a
            hazard on every GPU.
        best_by_group_size: The least padded shape for each number of work-items per work-group.
        cases: Every combination of target (GPU and driver) and kernel that was checked.
        tied_for_best: The number of sizes that tie for the best score, including any that are
            not in `candidates`.
    """

    global_size: Size
    driver_choice: Candidate
    driver_choice_run: Simulation
    candidates: list[Candidate]
    best_by_group_size: dict[int, Candidate]
    cases: list[Case]
    tied_for_best: int

    def __repr__(self) -> str:
        return f"<{len(self.candidates)} local sizes for global {format_size(self.global_size)}>"

    def __str__(self) -> str:
        return "\n".join(map(str, self.candidates)) or "No local size runs on every GPU."

    def taste(self, candidate: Candidate) -> Preferences:
        """Rates a candidate by the preferences that break ties between similar scores.

        Args:
            candidate: The local size to rate, such as an item of `candidates`.

        Returns:
            A named tuple of ratings. The candidate with the greater tuple is preferred.
        """
        return _preferences(candidate, self.cases)

    def to_dict(self) -> dict[str, Any]:
        """Returns the JSON output of `gensim suggest` as a dictionary."""
        return {
            "drivers": list(dict.fromkeys(case.target.driver for case in self.cases)),
            "devices": list(dict.fromkeys(str(case.target.device) for case in self.cases)),
            "driver_choice": self.driver_choice.to_dict()
            | {"verdict": self.driver_choice_run.verdict},
            "tied_for_best": self.tied_for_best,
            "candidates": [candidate.to_dict() for candidate in self.candidates],
        }


def suggest(
    global_size: SizeLike,
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = DEBIAN,
    offset: SizeLike | None = None,
    pad: bool = False,
    count: int = 10,
    source: SourceLike | None = None,
    options: str = "",
    name: str | None = None,
    local_args: Sequence[int] | None = None,
) -> Suggestions:
    """Recommends local sizes that run without a hazard on every selected GPU.

    Sizes are ranked by lane use times thread use, on the GPU where that score is lowest. The score
    ignores memory access, so time the first few sizes. If it is unknown whether the kernel uses
    shared local memory (SLM), each size must run both with and without SLM, and is scored without.

    Args:
        global_size: The global size, as an integer or a sequence of one to three integers.
        devices: One or more GPUs or families, such as "HD 4600", "hsw" or "all".
        kernel: The known kernel properties. Pass a `KernelSpec` unless you know the SIMD width,
            because `Kernel` defaults to SIMD16.
        driver: One or more revisions of Beignet, or forks from `load_tables`. The default is
            Debian's build.
        offset: The global offset, or None for no offset.
        pad: Whether to include local sizes for which the global size must be rounded up. The
            kernel then needs a bounds check.
        count: The maximum number of sizes to return.
        source: OpenCL C text, or the `Path` of a file. Beignet's compiler builds it to determine
            the kernel properties.
        options: The build options for `source`, such as "-DTILE=16".
        name: The kernel to use, if `source` defines more than one.
        local_args: The size in bytes of each `__local` argument.

    Returns:
        A `Suggestions` with the best sizes and the size that Beignet would choose.

    Raises:
        InputError: If an argument is invalid, a GPU or driver is unknown, or the kernel cannot be
            identified in `source`.
        BuildError: If the kernel does not build correctly for a selected GPU.
        GensimError: If `source` is given and Beignet's compiler is not available.

    Examples:
        >>> best = suggest((1366, 768), "HD 4600", pad=True).candidates[0]
        >>> best.local_size, best.global_size
        ((16, 16), (1376, 768))
    """
    count = whole_number("count", count, 1, 100_000)
    launch = Launch(as_size("global size", global_size, MAX_GLOBAL, minimum=1), None, offset)
    extent = launch.global_size
    targets = select_targets(devices, driver, per_product=True)
    cases = KernelProperties.of(targets, kernel, source, options, local_args).cases_for(name)
    case_set = CaseSet(cases)
    # If it is unknown whether the kernel uses SLM, score only the variant without SLM.
    targets_without_slm = {case.target for case in cases if not case.kernel.uses_slm}
    scorer = _Scorer(
        extent,
        [
            case
            for case in cases
            if not (case.kernel.uses_slm and case.target in targets_without_slm)
        ],
    )

    # For a given work-group size, less padding never scores worse, so the shapes of each size can
    # be sorted by padding without scoring them.
    by_items = defaultdict(list)
    for shape in _shapes_to_try(
        launch, largest_safe_group_size(cases), cases[0].kernel.required_local, pad
    ):
        by_items[prod(shape)].append(shape)
    for same_size in by_items.values():
        same_size.sort(key=lambda shape: prod(rounded_up(extent, shape)))
    best_by_items = {items: scorer.candidate(by_items[items][0]) for items in sorted(by_items)}
    by_score = heapq.merge(
        *(map(scorer.candidate, same_size) for same_size in by_items.values()),
        key=lambda candidate: candidate.score,
        reverse=True,
    )

    candidates: list[Candidate] = []
    tied_for_best = 0
    for tied in _tiers(by_score):
        _break_ties(tied, cases)
        valid = (
            c
            for c in tied
            if case_set.runs_correctly(Launch(c.global_size, c.local_size, launch.offset))
        )
        tier = candidates[-1].tier + 1 if candidates else 1
        candidates += [
            candidate._replace(tier=tier) for candidate in islice(valid, count - len(candidates))
        ]
        tied_for_best = len(tied) if tier == 1 and candidates else tied_for_best
        if len(candidates) == count:
            break

    worst_run = min(
        (run for run, _ in case_set.simulate(launch)), key=lambda run: run.fate.worst_first_key
    )
    choice = scorer.candidate(choose_local_size(extent))
    return Suggestions(
        global_size=extent,
        driver_choice=choice,
        driver_choice_run=worst_run,
        candidates=candidates,
        best_by_group_size=best_by_items,
        cases=cases,
        tied_for_best=tied_for_best,
    )


def _preferences(candidate: Candidate, cases: list[Case]) -> Preferences:
    return preferences_of(candidate.local_size, cases[0].kernel.slm_bytes)


def _break_ties(tied: list[Candidate], cases: list[Case]) -> None:
    """Sorts candidates by preference, but after those with an equal score and less padding."""
    totals = defaultdict(set)
    for candidate in tied:
        totals[candidate.score].add(prod(candidate.global_size))
    ranked = {score: sorted(of_score) for score, of_score in totals.items()}
    tied.sort(key=lambda candidate: _preferences(candidate, cases), reverse=True)
    tied.sort(key=lambda c: bisect_left(ranked[c.score], prod(c.global_size)))


def _tiers(by_score: Iterator[Candidate]) -> Iterator[list[Candidate]]:
    """Splits candidates, sorted by descending score, into tiers of tied scores."""
    tied: list[Candidate] = []
    for candidate in by_score:
        if tied and candidate.score < tied[0].score - TIE:
            yield tied
            tied = []
        tied.append(candidate)
    yield tied


def _shapes_to_try(
    launch: Launch, max_items: int, required: Size | None, pad: bool
) -> Iterator[Size]:
    extent = launch.global_size
    global_limits = [2**32 - start for start in launch.origin[: len(extent)]]
    any_extent = [range(1, max_items + 1)] * len(extent)
    for shape in shapes(any_extent, max_items) if pad else dividing_shapes(extent, max_items):
        overflows = any(
            n >= limit for n, limit in zip(rounded_up(extent, shape), global_limits, strict=True)
        )
        if required in (None, triple(shape)) and not overflows:
            yield shape


class _Scorer:
    """Computes lane use and thread use for launches that have no remainder work-groups.

    Cases with the same SIMD width, topology, barrier use and SLM size have equal occupancy, so only
    one of them is scored.
    """

    def __init__(self, extent: Size, cases: list[Case]) -> None:
        self.extent = extent
        self.distinct_cases: dict[int, dict[tuple[Topology, bool, int], Case]] = defaultdict(dict)
        for case in cases:
            target, kernel = case
            # A kernel that needs more SLM than the GPU has never runs. Clamp its SLM size so that
            # the driver's choice can still be scored.
            fitting = evolve(kernel, slm_bytes=min(kernel.slm_bytes, target.row.local_mem_bytes))
            state = intel_gpgpu_states_setup(target, fitting, thread_n=1)
            slm_bytes = slm_bytes_of(state.slm_code, target.gpu.generation)
            self.distinct_cases[kernel.simd].setdefault(
                (target.topology, state.barrier, slm_bytes), case
            )
        self.cache: dict[tuple[int, int, int], Use] = {}

    def candidate(self, shape: Size) -> Candidate:
        padded = rounded_up(self.extent, shape)
        items = prod(shape)
        by_simd = {
            simd: self._worst(simd, prod(padded) // items, thread_n(items, simd))
            for simd in self.distinct_cases
        }
        return Candidate(padded, shape, min(by_simd.values(), key=lambda use: use.rank), by_simd)

    def _worst(self, simd: int, groups: int, threads: int) -> Use:
        if (key := (simd, groups, threads)) not in self.cache:
            occupancies = [
                (
                    residency(topology, groups, threads, barrier, slm_bytes).threads,
                    topology.threads,
                    case,
                )
                for (topology, barrier, slm_bytes), case in self.distinct_cases[simd].items()
            ]
            resident, total, case = min(occupancies, key=lambda entry: entry[0] / entry[1])
            lane_use = Fraction(prod(self.extent), groups * threads * simd)
            self.cache[key] = Use(lane_use, Fraction(resident, total), case)
        return self.cache[key]
