"""How much of the GPU a launch keeps busy. These are counts, and predict no time."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from device_tables import Topology
from gensim.batch import slm_bytes_of

from .execution import Execution

SUBSLICE_SLM_BYTES = 64 * 1024


class Residency(NamedTuple):
    """What is on the GPU at once."""

    groups: int
    threads: int
    waves: int
    limited_by: tuple[str, ...]


class Occupancy(NamedTuple):
    """The shares of its threads' lanes, and of the GPU's threads, that a launch uses."""

    lane_use: Fraction
    thread_use: Fraction
    resident_groups: int
    waves: int
    limited_by: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Gives it as JSON has it."""
        uses = {"lane_use": float(self.lane_use), "thread_use": float(self.thread_use)}
        return self._asdict() | uses | {"limited_by": list(self.limited_by)}


def residency(
    topology: Topology, groups: int, group_threads: int, barrier: bool, slm_bytes: int
) -> Residency:
    """Counts what the GPU holds at once for a walker of `groups` groups.

    `slm_bytes` is the size that the descriptor's code stands for.
    """
    launched = groups * group_threads
    if not barrier:
        # Threads come and go singly, so groups and subslices set no limit.
        limits = {"threads": topology.threads, "launch-size": launched}
        threads = min(limits.values())
        return Residency(
            max(1, threads // group_threads), threads, -(-launched // threads), _least(limits)
        )

    per_subslice = {
        # A group that cannot fit is a hazard; it is counted as filling its subslice.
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
    return Residency(resident, threads, -(-groups // resident), _least(limits))


def _least(limits: dict[str, int]) -> tuple[str, ...]:
    least = min(limits.values())
    return tuple([name for name, limit in limits.items() if limit == least])


def occupancy_of(
    executions: Sequence[Execution], topology: Topology, generation: float
) -> Occupancy | None:
    """Works out a launch's occupancy, or gives None if it starts no group.

    Lanes and waves are summed over the batches. The rest is that of the batch with the most
    work-items.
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
    _, main = max(batches, key=lambda batch: batch[0])
    return Occupancy(
        lane_use=Fraction(sum(items for items, _ in batches), lanes),
        thread_use=Fraction(main.threads, topology.threads),
        resident_groups=main.groups,
        waves=sum(resident.waves for _, resident in batches),
        limited_by=main.limited_by,
    )
