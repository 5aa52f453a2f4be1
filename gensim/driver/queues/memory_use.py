"""Which bytes each command reads and writes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gensim.driver.calls.memory import NO_MEMORY, MemoryObject, Pointer
from gensim.driver.calls.transfers import MAP_WRITES, NULL_TRIPLE, Transfer, Triple, pitches_of
from gensim.launch import Argument

from .trace import MemoryAccess


class ArgumentUse(NamedTuple):
    """How a launch uses a kernel argument. The defaults assume the worst of an unknown one."""

    may_be_memory: bool = True
    is_pointer: bool = False
    is_used: bool = True
    writes: bool = True
    is_copied: bool = False
    """Whether cl_upload_constant_buffer copies the buffer when the launch is enqueued."""


def use_of(argument: Argument, is_opencl_2: bool) -> ArgumentUse:
    """Returns how a launch uses an argument, according to Beignet's compiler."""
    is_pointer = argument.kind in ("global", "constant")
    return ArgumentUse(
        may_be_memory=is_pointer or argument.kind == "image",
        is_pointer=is_pointer,
        is_used=argument.used or argument.kind == "image",
        writes=not argument.is_read_only,
        is_copied=argument.kind == "constant" and not is_opencl_2,
    )


def whole_object(memory: MemoryObject, writes: bool = False) -> MemoryAccess:
    """Returns an access to all of a memory object."""
    start = memory.start - memory.whole.start
    size = memory.layout.size if memory.kind == "image" else memory.size
    return MemoryAccess(memory.token, memory.whole.token, start, start + size, writes)


def accesses_of(function: str, command: Transfer) -> Iterator[MemoryAccess]:
    """Yields what a command other than a launch reads and writes.

    A range of host memory is relative to the call's pointer. An access to an image covers the whole
    image, and one to a rectangle covers everything from its first byte to its last.
    """
    memory, is_rectangle = command.memory, function.endswith("Rect")
    first_pitches, second_pitches = pitches_of(command) if is_rectangle else [(0, 0)] * 2

    def span(offset: int, origin: Triple, pitches: tuple[int, int]) -> tuple[int, int]:
        if not is_rectangle:
            return offset, offset + _size_of(command)
        (row, plane), (x, y, z), (width, height, depth) = pitches, origin, command.region
        start = x + y * row + z * plane
        return start, start + width + (height - 1) * row + (depth - 1) * plane

    def within(part: MemoryObject, writes: bool, start: int, end: int) -> Iterator[MemoryAccess]:
        access = whole_object(part, writes)
        if part.kind == "buffer":
            yield access._replace(start=access.start + start, end=access.start + end)
        elif part is not NO_MEMORY:
            yield access

    def at(pointer: Pointer, writes: bool, start: int, end: int) -> Iterator[MemoryAccess]:
        if pointer.is_given:
            token, offset = pointer.svm.token, pointer.svm_offset
            yield MemoryAccess(token, token, offset + start, offset + end, writes)

    if "Unmap" in function and (memory.is_userptr or not memory.uses_host_pointer):
        # The program has written to the memory directly, so there is nothing left to copy.
        yield from [whole_object(memory)._replace(start=0, end=0)] * (memory is not NO_MEMORY)
        return
    writes = bool(re.search("Write|Fill|Unmap", function) or command.flags & MAP_WRITES)
    yield from within(memory, writes, *span(command.offset, command.origin, first_pitches))
    # A copy between an image and a buffer has only one offset.
    source_offset = command.offset if "ToImage" in function else command.source_offset
    source = span(source_offset, command.source_origin, first_pitches)
    yield from within(command.source, False, *source)
    destination = span(command.offset, command.origin, second_pitches)
    yield from within(command.destination, True, *destination)
    yield from (whole_object(each, writes=True) for each in command.memories)
    if function not in ("clEnqueueFillBuffer", "clEnqueueFillImage"):  # These copy their pattern.
        host = span(0, command.host_origin, second_pitches)
        yield from at(
            command.pointer, writes if "Map" in function else "Write" not in function, *host
        )
    yield from at(command.source_pointer, False, 0, command.size)


def _size_of(command: Transfer) -> int:
    """Returns the number of bytes that a command moves to or from a buffer or host memory."""
    if command.region == NULL_TRIPLE:
        return command.size
    pixel = max(each.layout.pixel for each in (command.memory, command.source, command.destination))
    width, height, depth = command.region
    row = command.row_pitch or width * pixel
    return width * pixel + (height - 1) * row + (depth - 1) * (command.slice_pitch or row * height)
