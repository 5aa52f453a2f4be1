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
from gensim.driver import LAST_RELEASE, Target, choose_local_size, select_targets, thread_n
from gensim.driver.emit import state_for
from gensim.driver.target import Devices, Drivers
from gensim.hardware import residency
from gensim.launch import Kernel, KernelSpec, Launch, as_spec
from gensim.simulation import VERDICTS, Case, Dispatch, cases_of
from gensim.simulation.remedy import largest_clean_group, runs_cleanly
from gensim.sizes import MAX_GLOBAL, Size, SizeLike, as_size, dividing_shapes, rounded_up, shapes, triple
from gensim.words import slm_bytes_of


class Use(NamedTuple):
    """Padding counts as lanes that are not used."""

    lane_use: Fraction
    thread_use: Fraction
    case: Case

    @property
    def rank(self) -> tuple[Fraction, Fraction]:
        return self.lane_use * self.thread_use, self.lane_use

    def to_dict(self) -> dict[str, Any]:
        return {"lane_use": float(self.lane_use), "thread_use": float(self.thread_use)}


class Candidate(NamedTuple):
    global_size: Size
    local_size: Size
    worst: Use
    worst_by_simd: dict[int, Use]

    @property
    def group_size(self) -> int:
        return prod(self.local_size)

    def to_dict(self) -> dict[str, Any]:
        target, kernel = self.worst.case
        return {
            "global": list(self.global_size),
            "local": list(self.local_size),
            **self.worst.to_dict(),
            "worst_on": target.to_dict() | {"simd": kernel.simd},
            "by_simd": {str(simd): use.to_dict() for simd, use in self.worst_by_simd.items()},
        }


@frozen
class Suggestions:
    global_size: Size
    driver_choice: Candidate
    driver_choice_run: Dispatch
    """The launch with no local size, where it fares worst."""
    candidates: list[Candidate]
    best_by_group_size: dict[int, Candidate]
    cases: list[Case]

    def to_dict(self) -> dict[str, Any]:
        return {
            "drivers": list(dict.fromkeys(case.target.driver for case in self.cases)),
            "devices": list(dict.fromkeys(str(case.target.device) for case in self.cases)),
            "driver_choice": self.driver_choice.to_dict() | {"verdict": self.driver_choice_run.verdict},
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
) -> Suggestions:
    """The best `count` local sizes that run with no hazard everywhere, beside the driver's own choice.

    Unless `kernel` says, they run with and without SLM, and the figures are for a kernel without.
    """
    targets = select_targets(devices, driver, real_parts=True)
    return rank_sizes(global_size, targets, as_spec(kernel), offset, pad, count)


def rank_sizes(
    global_size: SizeLike,
    targets: Sequence[Target],
    spec: KernelSpec,
    offset: SizeLike | None,
    pad: bool,
    count: int,
) -> Suggestions:
    count = whole_number("count", count, 1, 100_000)
    launch = Launch(as_size("global size", global_size, MAX_GLOBAL, least=1), None, offset)
    extent = launch.global_size
    cases = cases_of(targets, spec.variants())
    fewest_slm = min(case.kernel.uses_slm for case in cases)
    scorer = _Scorer(extent, [case for case in cases if case.kernel.uses_slm == fewest_slm])

    # Among shapes of one group size, less padding is never worse, so each size's shapes are ranked cheaply.
    by_items = defaultdict(list)
    for shape in _shapes_to_try(launch, largest_clean_group(cases), spec, pad):
        by_items[prod(shape)].append(shape)
    for same_size in by_items.values():
        same_size.sort(key=lambda shape: (-prod(rounded_up(extent, shape)), shape), reverse=True)
    best_by_items = {items: scorer.candidate(by_items[items][0]) for items in sorted(by_items)}
    ranked = heapq.merge(
        *(map(scorer.candidate, same_size) for same_size in by_items.values()),
        key=lambda candidate: (candidate.worst.rank, candidate.local_size),
        reverse=True,
    )
    clean = (c for c in ranked if runs_cleanly(cases, Launch(c.global_size, c.local_size, launch.offset)))

    runs = (Dispatch.of(*case, launch) for case in cases)
    worst_run = min(runs, key=lambda run: (VERDICTS.index(run.verdict), run.clean))
    choice = scorer.candidate(choose_local_size(extent))
    return Suggestions(extent, choice, worst_run, list(islice(clean, count)), best_by_items, cases)


def _shapes_to_try(launch: Launch, most_items: int, spec: KernelSpec, pad: bool) -> Iterator[Size]:
    extent = launch.global_size
    room = [2**32 - start for start in launch.origin[: len(extent)]]
    any_extent = [range(1, most_items + 1)] * len(extent)
    for shape in shapes(any_extent, most_items) if pad else dividing_shapes(extent, most_items):
        overflows = any(n >= most for n, most in zip(rounded_up(extent, shape), room, strict=True))
        if spec.required_local in (None, triple(shape)) and not overflows:
            yield shape


class _Scorer:
    """Lane and thread use of a uniform launch, on one case of each kind."""

    def __init__(self, extent: Size, cases: list[Case]) -> None:
        self.extent = extent
        self.kinds: dict[int, dict[tuple[Topology, bool, int], Case]] = defaultdict(dict)
        for case in cases:
            target, kernel = case
            # A kernel that asks for more than there is never runs, but the driver's choice is still rated.
            fitting = evolve(kernel, slm_bytes=min(kernel.slm_bytes, target.row.local_mem_bytes))
            state = state_for(target, fitting, threads=1)
            slm_bytes = slm_bytes_of(state.slm_code, target.gpu.generation)
            self.kinds[kernel.simd].setdefault((target.topology, state.barrier, slm_bytes), case)
        self.known: dict[tuple[int, int, int], Use] = {}

    def candidate(self, shape: Size) -> Candidate:
        padded = rounded_up(self.extent, shape)
        items = prod(shape)
        by_simd = {
            simd: self._worst(simd, prod(padded) // items, thread_n(items, simd)) for simd in self.kinds
        }
        return Candidate(padded, shape, min(by_simd.values(), key=lambda use: use.rank), by_simd)

    def _worst(self, simd: int, groups: int, threads: int) -> Use:
        if (key := (simd, groups, threads)) not in self.known:
            busy = [
                (residency(topology, groups, threads, barrier, slm_bytes).threads, topology.threads, case)
                for (topology, barrier, slm_bytes), case in self.kinds[simd].items()
            ]
            resident, total, case = min(busy, key=lambda entry: entry[0] / entry[1])
            lane_use = Fraction(prod(self.extent), groups * threads * simd)
            self.known[key] = Use(lane_use, Fraction(resident, total), case)
        return self.known[key]
