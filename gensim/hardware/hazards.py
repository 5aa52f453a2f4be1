"""Launches whose result Intel's manuals do not define."""

from collections.abc import Iterator
from typing import NamedTuple

from device_tables import Topology
from gensim.batch import MAX_THREADS, REGISTER_BYTES, Payload, State
from gensim.output.wording import INFERRED, counted, listed

from .execution import Execution
from .walk import Walk


class Hazard(NamedTuple):
    """Something that Beignet accepts, and whose result on the GPU is not defined."""

    code: str
    reason: str


def walker_hazards(walk: Walk, payload: Payload | None = None) -> Iterator[Hazard]:
    """Finds the hazards that the words alone show. The payload can only add their cause."""
    walker = walk.walker
    if not walk.group_boxes and not walker.indirect_parameters:
        yield Hazard(
            "empty-walker",
            f"{_why_no_groups(payload)}. What the GPU does with such a command is unknown; it is "
            "counted as running nothing.",
        )
    most = MAX_THREADS // 2 if walker.simd == 32 else MAX_THREADS
    if walker.threads > most:
        yield Hazard(
            "too-many-threads",
            f"A group has {walker.threads} threads, but at SIMD{walker.simd} the manuals allow "
            f"{most}.",
        )


def _why_no_groups(payload: Payload | None) -> str:
    axes = (
        list(zip("xyz", payload.global_size, payload.enqueued_local, strict=True))
        if payload
        else []
    )
    if empty := [axis for axis, extent, _ in axes if extent == 0]:
        return (
            f"The global size is zero in {listed(empty)}, so the driver sends a command with no "
            "groups"
        )
    if short := [axis for axis, extent, local in axes if local > extent]:
        return (
            f"The local size is larger than the global size in {listed(short)}, so the driver "
            "sends a command with no groups; the remainder still runs"
        )
    return "A command has no groups, because in one dimension it ends where it starts, or sooner"


def state_hazards(state: State, threads: int, topology: Topology) -> Iterator[Hazard]:
    """Finds the hazards of a group that starts `threads` threads."""
    loaded = state.curbe_load_bytes // REGISTER_BYTES
    payloads = min(loaded, state.vfe_curbe_registers) // state.curbe_read_registers
    if threads > payloads:
        held = "loaded" if loaded <= state.vfe_curbe_registers else "allocated"
        yield Hazard(
            "stale-payload",
            f"Each thread needs a payload with its ids and arguments, but the driver has "
            f"{counted(payloads, 'payload')} {held} for {threads} threads. "
            f"The later threads run with undefined values ({INFERRED}).",
        )
    if state.barrier and threads > topology.subslice_threads:
        yield Hazard(
            "group-exceeds-subslice",
            f"A group with SLM or a barrier must fit in one subslice, but it has {threads} "
            f"threads and the subslice holds {topology.subslice_threads}. The manuals do not say "
            "what happens then, and it may hang the GPU.",
        )
    if state.vfe_max_threads > topology.threads:
        yield Hazard(
            "too-many-vfe-threads",
            f"The driver lets the GPU start {state.vfe_max_threads} threads, but it has only "
            f"{topology.threads}. What it does then is unknown; the threads are counted as "
            "running.",
        )


def batch_hazards(execution: Execution, topology: Topology) -> Iterator[Hazard]:
    """Finds every hazard of a batch on a GPU that is built so."""
    _, state, payload = execution.batch
    yield from walker_hazards(execution.walk, payload)
    if execution.walk.group_boxes:
        yield from state_hazards(state, len(execution.walk.masks), topology)
    reach = max(map(sum, zip(payload.global_size, payload.offset, strict=True)))
    if reach >= 2**32:
        yield Hazard(
            "id-overflow",
            f"The global size plus the offset reaches {reach:,}, but the kernel gets both in 32 "
            "bits. The ids are counted as if they did not wrap around.",
        )
