"""Detects hazards: launches that Beignet accepts but whose result Intel's manuals do not define."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from device_tables import Topology
from gensim.batch import MAX_THREADS, REGISTER_BYTES, Payload, State
from gensim.output.wording import INFERRED, counted, listed

from .execution import Execution
from .walk import Walk

HazardCode = Literal[
    "empty-walker",
    "too-many-threads",
    "stale-payload",
    "group-exceeds-subslice",
    "too-many-vfe-threads",
    "id-overflow",
]


class Hazard(NamedTuple):
    """A condition that Beignet accepts but whose result on the GPU is undefined."""

    code: HazardCode
    reason: str


def walker_hazards(walk: Walk, payload: Payload | None = None) -> Iterator[Hazard]:
    """Yields the hazards in the walker command itself. `payload` only helps to explain them."""
    walker = walk.walker
    if not walk.group_boxes and not walker.indirect_parameters:
        yield Hazard(
            "empty-walker",
            f"{_why_no_groups(payload)}. What the GPU does with such a command is unknown; "
            "gensim assumes that it runs nothing.",
        )
    max_threads = MAX_THREADS // 2 if walker.simd == 32 else MAX_THREADS
    if walker.threads > max_threads:
        yield Hazard(
            "too-many-threads",
            f"A work-group has {walker.threads} threads, but at SIMD{walker.simd} Intel's manuals "
            f"allow at most {max_threads}.",
        )


def _why_no_groups(payload: Payload | None) -> str:
    """Explains why a walker starts no work-groups, using the payload's sizes if they are known."""
    axes = (
        list(zip("xyz", payload.global_size, payload.enqueued_local, strict=True))
        if payload
        else []
    )
    if empty := [axis for axis, extent, _ in axes if extent == 0]:
        return (
            f"The global size is zero in {listed(empty)}, so the driver sends a command with no "
            "work-groups"
        )
    if short := [axis for axis, extent, local in axes if local > extent]:
        return (
            f"The local size is larger than the global size in {listed(short)}, so the "
            "work-items run in smaller remainder work-groups. The driver also sends its usual "
            "command for the full work-groups, although there are none"
        )
    return "The command has no work-groups, because one dimension has no work-group ids"


def state_hazards(state: State, threads: int, topology: Topology) -> Iterator[Hazard]:
    """Yields the hazards of running a work-group of `threads` threads with this GPU state."""
    loaded = state.curbe_load_bytes // REGISTER_BYTES
    payloads = min(loaded, state.vfe_curbe_registers) // state.curbe_read_registers
    if threads > payloads:
        provided = "loaded" if loaded <= state.vfe_curbe_registers else "allocated"
        yield Hazard(
            "stale-payload",
            f"Each thread needs a payload with its ids and arguments, but the driver has "
            f"only {counted(payloads, 'payload')} {provided} for {threads} threads. "
            f"The remaining threads run with undefined values ({INFERRED}).",
        )
    if state.barrier and threads > topology.subslice_threads:
        yield Hazard(
            "group-exceeds-subslice",
            "A work-group with SLM or a barrier must fit in one subslice, but this work-group "
            f"needs {threads} threads and a subslice has {topology.subslice_threads}. The effect "
            "is undocumented, and the GPU may hang.",
        )
    if state.vfe_max_threads > topology.threads:
        yield Hazard(
            "too-many-vfe-threads",
            f"The driver lets the GPU start {state.vfe_max_threads} threads, but the GPU has only "
            f"{topology.threads}. The effect is unknown; gensim assumes that all the threads run.",
        )


def batch_hazards(execution: Execution, topology: Topology) -> Iterator[Hazard]:
    """Yields every hazard of an executed batch on a GPU with the given topology."""
    _, state, payload = execution.batch
    yield from walker_hazards(execution.walk, payload)
    if execution.walk.group_boxes:
        yield from state_hazards(state, len(execution.walk.masks), topology)
    reach = max(map(sum, zip(payload.global_size, payload.offset, strict=True)))
    if reach >= 2**32:
        yield Hazard(
            "id-overflow",
            f"The global size plus the offset reaches {reach:,}, but the kernel receives both "
            "as 32-bit values, so its global ids may wrap around. gensim's counts of work-items "
            "assume that they do not.",
        )
