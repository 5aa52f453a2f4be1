"""When a command runs, and what goes wrong until it has (src/cl_event.c and cl_command_queue*.c).

Beignet carries a command out in its call, or hands it to the GPU there, unless it has to wait.
Then it is queued. Up to 1.2.1 only a user event makes it wait. From 1.3.0 any event that has not
ended does, and where the order is kept, so does any earlier command.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from device_tables import Target
from device_tables.opencl import Memory
from gensim.launch import Argument

from .memory import NO_MEMORY, MemoryObject, Pointer
from .refusal import Refusal, Refusals
from .transfers import MAP_WRITES, NULL_TRIPLE, Transfer

LONGEST_CHAIN = 10_000
"""The events that a run lets a revision keep alive. Each has pages of the GPU's memory."""

ClashKind = Literal[
    "overtakes",  # It uses the memory of a queued command, and may run before that.
    "outruns",  # It shows the end of a command that came after a queued transfer.
    "copies-early",  # It copies memory that a queued command writes.
    "changes-pattern",  # The pattern of a queued fill was changed before this saw the fill end.
    "frees-under-cpu",  # It frees the memory of a queued transfer.
    "frees-under-gpu",  # It frees the memory of a kernel, a copy or a fill.
    "flushes-in-callback",  # It flushes the queue whose command has called back.
    "waits-in-callback",  # It waits until that queue, or a command of it, has ended.
]
"""How a call meets a command that has not ended."""


class QueueBehaviour(NamedTuple):
    """How Beignet runs the commands of one queue."""

    is_in_order: bool
    """The program has asked for that."""
    keeps_order: bool
    has_thread: bool
    longest_chain: int
    """Of events that each keep the one before alive; 0 if they do not."""


def queue_behaviour_of(target: Target, is_in_order: bool) -> QueueBehaviour:
    """Tells how a new queue will run."""
    return QueueBehaviour(
        is_in_order=is_in_order,
        keeps_order=is_in_order and "overtaken" not in target.capabilities.checks,
        has_thread=target.rules.queues_have_threads,
        longest_chain=0 if target.rules.frees_awaited_events else LONGEST_CHAIN,
    )


def runs_on_cpu(function: str) -> bool:
    """Whether cl_enqueue_handle carries a command out itself. Copies and fills are kernels."""
    return not re.search("Copy|Fill(?:Buffer|Image)|NDRange", function)


def uses_host_memory(function: str) -> bool:
    """Whether the program has to wait for a command before it touches memory of its own."""
    return bool(re.search("Read|Write|Map|Memcpy", function))


def skips_queue(function: str) -> bool:
    """Whether it is a command that the mend of in-order queues, ab45f14f, left out."""
    return function == "clEnqueueNativeKernel"


def waits_for_all(function: str, has_wait_list: bool, has_event: bool) -> bool:
    """Whether a command waits for every earlier one of its queue. A marker needs an event."""
    return not has_wait_list and (is_barrier(function) or ("Marker" in function and has_event))


def is_barrier(function: str) -> bool:
    """Whether every later command of the queue waits for this one."""
    return "Barrier" in function


def waits_for_user_events(target: Target, function: str) -> bool:
    """Whether the call returns only once the queue's commands have all that they wait for."""
    return function == "clEnqueueWaitForEvents" or target.rules.queues_have_threads


class ArgumentUse(NamedTuple):
    """What a launch does with an argument. The defaults are for one that is unknown."""

    may_be_memory: bool = True
    is_pointer: bool = False
    is_used: bool = True
    writes: bool = True
    is_copied: bool = False
    """cl_upload_constant_buffer copies it when the launch is enqueued."""


def use_of(argument: Argument, is_opencl_2: bool) -> ArgumentUse:
    """Tells what a launch does with an argument, by its declaration."""
    is_pointer = argument.kind in ("global", "constant")
    return ArgumentUse(
        may_be_memory=is_pointer or argument.kind == "image",
        is_pointer=is_pointer,
        is_used=argument.used or argument.kind == "image",
        writes=argument.kind != "constant" and not argument.is_read_only,
        is_copied=argument.kind == "constant" and not is_opencl_2,
    )


class Bytes(NamedTuple):
    """Some bytes of a memory object's whole. With NO_MEMORY, those from the host's pointer on."""

    memory: MemoryObject
    start: int
    end: int
    are_written: bool = False


def all_bytes_of(memory: MemoryObject) -> Bytes:
    """Gives the bytes that a memory object has of its whole."""
    start = memory.start - memory.whole.start
    return Bytes(memory, start, start + memory.size)


def bytes_used(function: str, command: Transfer) -> Iterator[Bytes]:
    """Gives what a command reads and writes. For a region, that is its whole buffer or image."""

    def within(memory: MemoryObject, offset: int, are_written: bool) -> Iterator[Bytes]:
        _, start, end, _ = all_bytes_of(memory)
        if command.size and command.region == NULL_TRIPLE:
            start, end = start + offset, start + offset + command.size
        if memory is not NO_MEMORY:
            yield Bytes(memory, start, end, are_written)

    def at(pointer: Pointer, are_written: bool) -> Iterator[Bytes]:
        if pointer.is_given:
            start = pointer.svm_offset
            yield Bytes(pointer.svm, start, start + command.size, are_written)

    memory = command.memory
    if "Unmap" in function and (memory.is_userptr or not memory.uses_host_pointer):
        # The program has written to the memory itself, so nothing is left to move.
        yield from (each._replace(end=each.start) for each in within(memory, 0, False))
        return
    writes = bool(re.search("Write|Fill|Unmap", function) or command.flags & MAP_WRITES)
    yield from within(memory, command.offset, writes)
    yield from within(command.source, command.source_offset, False)
    yield from within(command.destination, command.offset, True)
    yield from (all_bytes_of(each)._replace(are_written=True) for each in command.memories)
    if function not in ("clEnqueueFillBuffer", "clEnqueueFillImage"):  # These copy their pattern.
        yield from at(command.pointer, "Write" not in function)
    yield from at(command.source_pointer, False)


def cl_mem_delete(memory: MemoryObject, has_destructor: bool) -> Refusals:
    """Checks memory that is freed while the GPU may use it, which keeps only its own alive."""
    if memory.is_userptr and memory.flags & Memory.ALLOC_HOST_PTR:
        yield Refusal("freed-host-pages")
    if memory.is_userptr and has_destructor:
        yield Refusal("early-destructor")


def cl_command_queue_wait_flush(keeps_order: bool, has_unsubmitted: bool) -> Refusals:
    """Checks a flush on the queue's own thread. One that keeps the order is always waited for."""
    if keeps_order or has_unsubmitted:
        yield Refusal("flush-in-callback")


def check_clash(
    kind: ClashKind,
    memory: MemoryObject,
    *,
    has_destructor: bool,
    keeps_order: bool,
    has_unsubmitted: bool,
) -> Refusals:
    """Returns the checks that a conflict fails. The layer's `Conflict` describes the arguments."""
    match kind:
        case "overtakes":
            yield Refusal("native-overtakes" if keeps_order else "overtaken")
        case "outruns":
            yield Refusal("transfer-outrun")
        case "copies-early":
            yield Refusal("stale-constant")
        case "changes-pattern":
            yield Refusal("late-pattern")
        case "frees-under-cpu":
            yield Refusal("freed-while-queued")
        case "frees-under-gpu":
            yield from cl_mem_delete(memory, has_destructor)
        case "flushes-in-callback":
            yield from cl_command_queue_wait_flush(keeps_order, has_unsubmitted)
        case "waits-in-callback":
            yield Refusal("wait-in-callback")
