"""Launches whose result the manuals do not define. [D] is documented, [I] inferred and [U] unknown."""

from collections.abc import Iterator
from typing import NamedTuple

from device_tables import Topology
from gensim.sizes import counted
from gensim.words import MAX_THREADS, REGISTER_BYTES

from .execution import Execution
from .walk import Walk


class Hazard(NamedTuple):
    code: str
    reason: str


def walker_hazards(walk: Walk) -> Iterator[Hazard]:
    """Those that the words alone show."""
    walker = walk.walker
    if not walk.group_boxes and not walker.indirect_parameters:
        yield Hazard(
            "empty-walker",
            "A walker has a dimension that is not above its start. It is counted as running no group; what "
            "the GPU does is unknown [U], and the indirect form hangs Gen7, 7.5 and 8 [D].",
        )
    most = MAX_THREADS // 2 if walker.simd == 32 else MAX_THREADS
    if walker.threads > most:
        yield Hazard(
            "too-many-threads",
            f"A group has {walker.threads} threads, and at SIMD{walker.simd} the walker takes {most} [D].",
        )


def batch_hazards(execution: Execution, topology: Topology) -> Iterator[Hazard]:
    yield from walker_hazards(execution.walk)
    _, state, payload = execution.batch
    threads = len(execution.walk.masks) if execution.walk.group_boxes else 0

    loaded = state.curbe_load_bytes // REGISTER_BYTES
    payloads = min(loaded, state.vfe_curbe_registers) // state.curbe_read_registers
    if threads > payloads:
        held = "loaded" if loaded <= state.vfe_curbe_registers else "allocated"
        yield Hazard(
            "stale-payload",
            f"{counted(payloads, 'payload')} {held} for {threads} threads. The later threads are counted as "
            "running, but their ids and arguments are undefined [I].",
        )
    if state.barrier and threads > topology.subslice_threads:
        yield Hazard(
            "group-exceeds-subslice",
            f"A group with SLM or a barrier must be resident in one subslice [D], but it has {threads} "
            f"threads and the subslice {topology.subslice_threads}.",
        )
    reach = max(map(sum, zip(payload.global_size, payload.offset, strict=True)))
    if reach >= 2**32:
        yield Hazard(
            "id-overflow",
            f"Global size plus offset reaches {reach:,}, and the payload holds both in 32 bits. Ids are "
            "counted as if they did not wrap.",
        )
