"""Ranks local sizes by how much of the worst chosen target they keep busy."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from math import prod
from typing import Any, NamedTuple

from attrs import evolve, frozen

from device_tables import Topology
from device_tables.errors import whole_number
from device_tables.names.revisions import LAST_RELEASE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.advice.preferences import Preferences, preferences_of
from gensim.advice.remedy import largest_clean_group
from gensim.batch import slm_bytes_of
from gensim.batch.shapes import Size, dividing_shapes, rounded_up, shapes, triple
from gensim.driver import choose_local_size, thread_n
from gensim.driver.gpgpu import intel_gpgpu_states_setup
from gensim.hardware import residency
from gensim.launch import MAX_GLOBAL, Kernel, KernelSpec, Launch, SizeLike, as_size
from gensim.output.wording import show
from gensim.simulation import Case, CaseSet, Simulation
from gensim.tools.check.kernel_properties import KernelProperties, SourceLike

TIE = Fraction(2, 100)
"""Scores this close to the best of their tier say nothing of which is faster."""


class Use(NamedTuple):
    """How much of a GPU a launch keeps busy. Padding counts as lanes that are not used."""

    lane_use: Fraction
    thread_use: Fraction
    case: Case

    @property
    def rank(self) -> tuple[Fraction, Fraction]:
        """A key that sorts the least busy first: the score, and then the lane use."""
        return self.lane_use * self.thread_use, self.lane_use

    def to_dict(self) -> dict[str, Any]:
        """Gives its two shares as JSON has them."""
        return {"lane_use": float(self.lane_use), "thread_use": float(self.thread_use)}


class Candidate(NamedTuple):
    """A local size with its global size, and how busy it keeps the GPU that it suits least."""

    global_size: Size
    local_size: Size
    worst: Use
    worst_by_simd: dict[int, Use]
    tier: int = 0
    """1 for all that tie for the best score, 2 for the next, and so on."""

    def __repr__(self) -> str:
        return f"<local {show(self.local_size)}, global {show(self.global_size)}>"

    def __str__(self) -> str:
        return (
            f"Local {show(self.local_size)} with global {show(self.global_size)} scores "
            f"{float(self.score):.0%} at worst."
        )

    @property
    def score(self) -> Fraction:
        """Lane use times thread use, where that is lowest."""
        return self.worst.rank[0]

    @property
    def group_size(self) -> int:
        """The work-items of one group."""
        return prod(self.local_size)

    def to_dict(self) -> dict[str, Any]:
        """Gives it as JSON has it."""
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
    """The best local sizes for one global size, beside the one that the driver would pick."""

    global_size: Size
    driver_choice: Candidate
    driver_choice_run: Simulation
    """The launch with no local size, where it fares worst."""
    candidates: list[Candidate]
    best_by_group_size: dict[int, Candidate]
    cases: list[Case]
    tied_for_best: int
    """How many sizes are in the first tier, listed or not."""

    def __repr__(self) -> str:
        return f"<{len(self.candidates)} local sizes for global {show(self.global_size)}>"

    def __str__(self) -> str:
        return "\n".join(map(str, self.candidates)) or "No local size runs on every GPU."

    def taste(self, candidate: Candidate) -> Preferences:
        """Rates a candidate by the preferences that break ties."""
        return _taste(candidate, self.cases)

    def to_dict(self) -> dict[str, Any]:
        """Gives the JSON of `gensim suggest`."""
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
    driver: Drivers = LAST_RELEASE,
    offset: SizeLike | None = None,
    pad: bool = False,
    count: int = 10,
    source: SourceLike | None = None,
    options: str = "",
    name: str | None = None,
    local_args: Sequence[int] | None = None,
) -> Suggestions:
    """The best `count` local sizes that run with no hazard everywhere, beside the driver's own
    choice.

    Unless `kernel` or `source` says, they run with and without SLM, and the figures are for a
    kernel without.
    """
    count = whole_number("count", count, 1, 100_000)
    launch = Launch(as_size("global size", global_size, MAX_GLOBAL, least=1), None, offset)
    extent = launch.global_size
    targets = select_targets(devices, driver, real_parts=True)
    cases = KernelProperties.of(targets, kernel, source, options, local_args).cases_for(name)
    case_set = CaseSet(cases)
    # Where it is not known whether the kernel has SLM, each target's figures are those without.
    plain = {case.target for case in cases if not case.kernel.uses_slm}
    scorer = _Scorer(
        extent, [case for case in cases if not (case.kernel.uses_slm and case.target in plain)]
    )

    # Among shapes of one group size, less padding is never worse, so each size's shapes are ranked
    # cheaply.
    by_items = defaultdict(list)
    for shape in _shapes_to_try(
        launch, largest_clean_group(cases), cases[0].kernel.required_local, pad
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
        tied.sort(key=lambda candidate: _taste(candidate, cases), reverse=True)
        clean = (
            c
            for c in tied
            if case_set.runs_cleanly(Launch(c.global_size, c.local_size, launch.offset))
        )
        tier = candidates[-1].tier + 1 if candidates else 1
        candidates += [
            candidate._replace(tier=tier) for candidate in islice(clean, count - len(candidates))
        ]
        tied_for_best = len(tied) if tier == 1 and candidates else tied_for_best
        if len(candidates) == count:
            break

    worst_run = min((run for run, _ in case_set.simulate(launch)), key=lambda run: run.fate.badness)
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


def _taste(candidate: Candidate, cases: list[Case]) -> Preferences:
    return preferences_of(candidate.local_size, cases[0].kernel.slm_bytes)


def _tiers(by_score: Iterator[Candidate]) -> Iterator[list[Candidate]]:
    tied: list[Candidate] = []
    for candidate in by_score:
        if tied and candidate.score < tied[0].score - TIE:
            yield tied
            tied = []
        tied.append(candidate)
    yield tied


def _shapes_to_try(
    launch: Launch, most_items: int, required: Size | None, pad: bool
) -> Iterator[Size]:
    extent = launch.global_size
    room = [2**32 - start for start in launch.origin[: len(extent)]]
    any_extent = [range(1, most_items + 1)] * len(extent)
    for shape in shapes(any_extent, most_items) if pad else dividing_shapes(extent, most_items):
        overflows = any(n >= most for n, most in zip(rounded_up(extent, shape), room, strict=True))
        if required in (None, triple(shape)) and not overflows:
            yield shape


class _Scorer:
    """Works out the lane and thread use of a uniform launch, on one case of each kind."""

    def __init__(self, extent: Size, cases: list[Case]) -> None:
        self.extent = extent
        self.kinds: dict[int, dict[tuple[Topology, bool, int], Case]] = defaultdict(dict)
        for case in cases:
            target, kernel = case
            # A kernel that asks for more than there is never runs, but the driver's choice is still
            # rated.
            fitting = evolve(kernel, slm_bytes=min(kernel.slm_bytes, target.row.local_mem_bytes))
            state = intel_gpgpu_states_setup(target, fitting, thread_n=1)
            slm_bytes = slm_bytes_of(state.slm_code, target.gpu.generation)
            self.kinds[kernel.simd].setdefault((target.topology, state.barrier, slm_bytes), case)
        self.known: dict[tuple[int, int, int], Use] = {}

    def candidate(self, shape: Size) -> Candidate:
        padded = rounded_up(self.extent, shape)
        items = prod(shape)
        by_simd = {
            simd: self._worst(simd, prod(padded) // items, thread_n(items, simd))
            for simd in self.kinds
        }
        return Candidate(padded, shape, min(by_simd.values(), key=lambda use: use.rank), by_simd)

    def _worst(self, simd: int, groups: int, threads: int) -> Use:
        if (key := (simd, groups, threads)) not in self.known:
            busy = [
                (
                    residency(topology, groups, threads, barrier, slm_bytes).threads,
                    topology.threads,
                    case,
                )
                for (topology, barrier, slm_bytes), case in self.kinds[simd].items()
            ]
            resident, total, case = min(busy, key=lambda entry: entry[0] / entry[1])
            lane_use = Fraction(prod(self.extent), groups * threads * simd)
            self.known[key] = Use(lane_use, Fraction(resident, total), case)
        return self.known[key]
