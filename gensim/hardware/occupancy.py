"""Computes occupancy: how much of the GPU a launch keeps busy.

A launch can waste the GPU by leaving SIMD lanes without a work-item, or by leaving hardware threads
idle. The results are counts and fractions, and do not predict running time.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from device_tables import Topology
from gensim.batch import slm_bytes_of

from .execution import Execution

SUBSLICE_SLM_BYTES = 64 * 1024


class Residency(NamedTuple):
    """The numbers of work-groups and threads that are on the GPU at the same time."""

    groups: int
    threads: int
    waves: int
    """The number of times that the GPU must be filled to run all the work-groups."""
    limited_by: tuple[str, ...]
    """The tightest limits, out of "threads", "barriers", "slm" and "launch-size"."""


class Occupancy(NamedTuple):
    """Measures of how fully a launch uses the GPU."""

    lane_use: Fraction
    """The fraction of the started threads' SIMD lanes that run a work-item."""
    thread_use: Fraction
    """The fraction of the GPU's hardware threads that the launch occupies at the same time."""
    resident_groups: int
    waves: int
    limited_by: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Returns the occupancy as a dictionary for JSON."""
        uses = {"lane_use": float(self.lane_use), "thread_use": float(self.thread_use)}
        return self._asdict() | uses | {"limited_by": list(self.limited_by)}


def residency(
    topology: Topology, groups: int, group_threads: int, barrier: bool, slm_bytes: int
) -> Residency:
    """Computes how many of a walker's `groups` work-groups fit on the GPU at the same time.

    A work-group that uses a barrier or shared local memory (SLM) must stay within one subslice,
    which has limited threads, barriers and SLM. `slm_bytes` is the size that is allocated to each
    work-group, after rounding up to a size that the interface descriptor can encode.
    """
    launched = groups * group_threads
    if not barrier:
        # Without a barrier each thread is scheduled on its own, so subslices impose no limit.
        limits = {"threads": topology.threads, "launch-size": launched}
        threads = min(limits.values())
        return Residency(
            max(1, threads // group_threads),
            threads,
            -(-launched // threads),
            _tightest_limits(limits),
        )

    per_subslice = {
        # A work-group that does not fit is a hazard. Count it as filling one subslice.
        "threads": max(1, topology.subslice_threads // group_threads),
        "barriers": topology.barriers_per_subslice,
    }
    if slm_bytes:
        per_subslice["slm"] = SUBSLICE_SLM_BYTES // slm_bytes
    limits = {name: count * topology.subslices for name, count in per_subslice.items()} | {
        "launch-size": groups
    }
    resident = min(limits.values())
    threads = resident * min(group_threads, topology.subslice_threads)
    return Residency(resident, threads, -(-groups // resident), _tightest_limits(limits))


def _tightest_limits(limits: dict[str, int]) -> tuple[str, ...]:
    """Returns the name of every limit that has the smallest value."""
    minimum = min(limits.values())
    return tuple([name for name, limit in limits.items() if limit == minimum])


def occupancy_of(
    executions: Sequence[Execution], topology: Topology, generation: float
) -> Occupancy | None:
    """Computes a launch's occupancy, or returns None if the launch starts no work-groups.

    Lanes and waves are summed over all batches. The other values come from the batch that has the
    most work-items.
    """
    lanes = 0
    batches: list[tuple[int, Residency]] = []
    for execution in executions:
        walk, state = execution.walk, execution.batch.state
        if groups := walk.group_count:
            lanes += groups * len(walk.masks) * walk.walker.simd
            slm_bytes = slm_bytes_of(state.slm_code, generation)
            resident = residency(topology, groups, len(walk.masks), state.barrier, slm_bytes)
            batches.append((groups * execution.live_lanes, resident))
    if not batches:
        return None
    _, largest_batch = max(batches, key=lambda batch: batch[0])
    return Occupancy(
        lane_use=Fraction(sum(items for items, _ in batches), lanes),
        thread_use=Fraction(largest_batch.threads, topology.threads),
        resident_groups=largest_batch.groups,
        waves=sum(resident.waves for _, resident in batches),
        limited_by=largest_batch.limited_by,
    )
