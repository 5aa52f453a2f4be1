"""The checks of commands on buffers and SVM (src/cl_api_mem.c, cl_mem.c and cl_enqueue.c).

A `clEnqueue` rule comes before the wait list is looked at, and a `cl_` rule after it.
"""

from typing import Annotated, NamedTuple

from device_tables.opencl import Memory

from .memory import NO_MEMORY, NULL, MemoryObject, Pointer
from .refusal import Refusal, Refusals

Triple = tuple[int, int, int]
OptionalTriple = Annotated[Triple, "may be NULL_TRIPLE"]
NULL_TRIPLE = (2**64 - 1,) * 3
"""Stands for an origin or a region that is not given. It lies beyond every bound."""
MAP_READ, MAP_WRITES = 1, 6
"""CL_MAP_READ, and either of the two flags that ask to write."""


class Transfer(NamedTuple):
    """A command's arguments. Each command has only some of them.

    An unmap has the offset, the size and the origin of its map.
    """

    memory: MemoryObject = NO_MEMORY
    source: MemoryObject = NO_MEMORY
    destination: MemoryObject = NO_MEMORY
    memories: tuple[MemoryObject, ...] = ()
    pointer: Pointer = NULL
    """The host's memory, the pattern of a fill, or the destination in SVM."""
    source_pointer: Pointer = NULL
    blocking: bool = False
    flags: int = 0
    """Of a map."""
    size: int = 0
    pattern_size: int = 0
    offset: int = 0
    source_offset: int = 0
    origin: OptionalTriple = NULL_TRIPLE
    source_origin: OptionalTriple = NULL_TRIPLE
    region: OptionalTriple = NULL_TRIPLE
    row_pitch: int = 0
    """With `slice_pitch`, the first pair of pitches that the call takes."""
    slice_pitch: int = 0
    other_row_pitch: int = 0
    other_slice_pitch: int = 0
    takes_row_pitch: bool = False
    """A map of an image is given a place to return it in."""
    takes_slice_pitch: bool = False

    @property
    def is_empty(self) -> bool:
        """Whether a side of its region is 0, or its size if it has no region."""
        if self.region == NULL_TRIPLE:
            return self.size == 0
        kinds = {memory.image.kind for memory in (self.memory, self.source, self.destination)}
        return 0 in (self.region[:2] if "IMAGE1D_ARRAY" in kinds else self.region)


def check_kinds(kind: str, *memories: MemoryObject) -> Refusals:
    """Checks that each is a live memory object of that kind."""
    if any(memory.kind != kind for memory in memories):
        yield Refusal("no-memory")


def check_bounds(buffer: MemoryObject, end: int) -> Refusals:
    """Checks that a buffer has `end` bytes."""
    if end > buffer.size:
        yield Refusal("beyond-buffer", end, buffer.size)


def check_host_access(memory: MemoryObject, map_flags: int) -> Refusals:
    """Checks that the memory's flags let the host read or write, as the map's ask."""
    forbidding = (Memory.HOST_WRITE_ONLY if map_flags & MAP_READ else 0) | (
        Memory.HOST_READ_ONLY if map_flags & MAP_WRITES else 0
    )
    if forbidding and memory.flags & (forbidding | Memory.HOST_NO_ACCESS):
        yield Refusal("host-access")


def check_history(*memories: MemoryObject) -> Refusals:
    """Finds memory that was left behind when cl_mem_replace_buffer moved its buffer."""
    if any(memory.moves != memory.whole.moves for memory in memories):
        yield Refusal("moved-memory")


def intel_gpgpu_bind_buf(*memories: MemoryObject) -> Refusals:
    """Checks the memory of a kernel. Copies and fills are kernels too."""
    yield from (Refusal("ragged-size", memory.size) for memory in memories if memory.size % 4)
    yield from check_history(*memories)


def cl_mem_map_auto(command: Transfer) -> Refusals:
    """Checks the buffer of a command that the CPU carries out."""
    memory, source = command.memory, Memory.ALLOC_HOST_PTR | Memory.COPY_HOST_PTR
    if memory.parent and memory.is_userptr and memory.flags & source == Memory.ALLOC_HOST_PTR:
        yield Refusal("allocated-sub-buffer")
    if memory.is_userptr and memory.whole.moves:
        yield Refusal("parted-from-host")
    yield from check_history(memory)


def clEnqueueMapBuffer(command: Transfer, access: int = 0) -> Refusals:
    """Checks a map's range and access. With `access` it checks a read or a write."""
    yield from check_kinds("buffer", command.memory)
    if command.is_empty:
        yield Refusal("empty-transfer")
    if access and not command.pointer.is_given:
        yield Refusal("no-pointer")
    yield from check_bounds(command.memory, command.offset + command.size)
    yield from check_host_access(command.memory, access or command.flags)


def clEnqueueReadBuffer(command: Transfer) -> Refusals:
    """Checks the range, the pointer, and that the host may read."""
    return clEnqueueMapBuffer(command, MAP_READ)


def clEnqueueWriteBuffer(command: Transfer) -> Refusals:
    """Checks the range, the pointer, and that the host may write."""
    return clEnqueueMapBuffer(command, MAP_WRITES)


def _pitches(command: Transfer) -> list[tuple[int, int]]:
    """Gives the row pitch and the slice pitch of each side, with the zeros filled in."""
    given = (
        (command.row_pitch, command.slice_pitch),
        (command.other_row_pitch, command.other_slice_pitch),
    )
    rows = [(row or command.region[0], slice_pitch) for row, slice_pitch in given]
    return [(row, slice_pitch or row * command.region[1]) for row, slice_pitch in rows]


def _check_rectangle(command: Transfer, *sides: tuple[MemoryObject, Triple]) -> Refusals:
    width, height, depth = command.region
    if command.is_empty:
        yield Refusal("empty-transfer")
        return
    if any(row < width or plane < row * height or plane % row for row, plane in _pitches(command)):
        yield Refusal("pitch")
    for (buffer, (x, y, z)), (row, plane) in zip(sides, _pitches(command), strict=False):
        yield from check_bounds(
            buffer, (z + depth - 1) * plane + (y + height - 1) * row + x + width
        )


def clEnqueueReadBufferRect(command: Transfer, access: int = MAP_READ) -> Refusals:
    """Checks the host's access, the pointer, the pitches and the rectangle."""
    yield from check_kinds("buffer", command.memory)
    yield from check_host_access(command.memory, access)
    if not command.pointer.is_given:
        yield Refusal("no-pointer")
    yield from _check_rectangle(command, (command.memory, command.origin))


def clEnqueueWriteBufferRect(command: Transfer) -> Refusals:
    """Makes the checks of a read, for writing."""
    return clEnqueueReadBufferRect(command, MAP_WRITES)


def clEnqueueCopyBuffer(command: Transfer) -> Refusals:
    """Checks both ranges, and looks for an overlap in Beignet's faulty way."""
    source, destination = command.source, command.destination
    yield from check_kinds("buffer", source, destination)
    yield from check_bounds(source, command.source_offset + command.size)
    yield from check_bounds(destination, command.offset + command.size)
    # Its test of an overlap holds only for equal offsets, and never compares the parents.
    start = command.source_offset + source.origin
    if start == command.offset + destination.origin and (command.size or not start):
        if source is destination:
            yield Refusal("overlap")
        if source.parent and destination.parent:
            yield Refusal("overlap" if source.parent is destination.parent else "alike-sub-buffers")


def boxes_overlap(one: Triple, other: Triple, region: Triple) -> bool:
    """Whether a region at one origin shares a point with the same region at another."""
    return all(abs(a - b) < side for a, b, side in zip(one, other, region, strict=True))


def check_copy_overlap(command: Transfer) -> bool:
    """Whether a copy within a buffer overlaps, as Beignet counts it.

    A rectangle that wraps into the other's rows or slices is compared by its whole span.
    """
    (row, plane), _ = _pitches(command)
    one, other, region = command.source_origin, command.origin, command.region
    periods = (row, plane // row) if region[2] > 1 else (row,)
    wraps = any(abs(one[n] - other[n]) + region[n] > period for n, period in enumerate(periods))
    start, other_start, span = (x + y * row + z * plane for x, y, z in (one, other, region))
    return boxes_overlap(one, other, region) or (wraps and abs(start - other_start) < span)


def clEnqueueCopyBufferRect(command: Transfer) -> Refusals:
    """Checks both rectangles, and within one buffer that they do not overlap."""
    yield from check_kinds("buffer", command.source, command.destination)
    yield from _check_rectangle(
        command, (command.source, command.source_origin), (command.destination, command.origin)
    )
    if command.source is command.destination:
        if len(set(_pitches(command))) > 1:
            yield Refusal("pitch")
        if not command.is_empty and check_copy_overlap(command):
            yield Refusal("overlap")


def cl_mem_copy(command: Transfer) -> Refusals:
    """Checks the buffers of a copy or a fill, which Beignet makes with a kernel."""
    if not command.is_empty:
        yield from intel_gpgpu_bind_buf(command.source, command.destination, command.memory)


def cl_mem_copy_buffer_rect(command: Transfer) -> Refusals:
    """Checks both buffers, and finds the rectangle that crashes Beignet."""
    width, height, _ = command.region
    yield from cl_mem_copy(command)
    if set(_pitches(command)) == {(width, width * height)}:
        yield Refusal("whole-rows")


def _check_pattern(size: int, *multiples: int) -> Refusals:
    if size.bit_count() != 1 or size > 128 or any(each % size for each in multiples):
        yield Refusal("pattern")


def clEnqueueFillBuffer(command: Transfer) -> Refusals:
    """Checks the range and the pattern."""
    yield from check_kinds("buffer", command.memory)
    yield from check_bounds(command.memory, command.offset + command.size)
    if not command.pointer.is_given:
        yield Refusal("no-pointer")
    yield from _check_pattern(command.pattern_size, command.offset, command.size)


def _pitches_agree_at(memory: MemoryObject, origin: Triple) -> bool:
    """Whether an origin in an image lies at the same offset by the host's pitches and Beignet's."""
    image, layout = memory.image, memory.layout
    _, y, z = (0, 0, origin[1]) if image.kind == "IMAGE1D_ARRAY" else origin
    row = image.row_pitch or image.width * layout.pixel
    plane = image.slice_pitch or row * layout.extent[1]
    return y * layout.row_pitch + z * layout.slice_pitch == y * row + z * plane


def cl_enqueue_unmap_mem_object(command: Transfer) -> Refusals:
    """Checks how a mapped part is written back from the program's own memory."""
    memory = command.memory
    if memory is NO_MEMORY:
        yield Refusal("no-memory")
    if not memory.uses_host_pointer:
        return
    if command.origin != NULL_TRIPLE and not _pitches_agree_at(memory, command.origin):
        yield Refusal("image-unmap")
    if command.size and memory.origin + command.offset + command.size > memory.size:
        yield Refusal("sub-buffer-unmap")


def cl_enqueue_native_kernel(command: Transfer) -> Refusals:
    """Checks the arguments of a function that the host is to run."""
    if command.size and not command.memories:
        yield Refusal("native-arguments")
    yield from check_kinds("buffer", *command.memories)
    if any(memory.origin for memory in command.memories):
        yield Refusal("native-sub-buffer")
    for memory in command.memories:
        yield from cl_mem_map_auto(Transfer(memory))


def clEnqueueSVMMemcpy(command: Transfer) -> Refusals:
    """Checks the pointers and the size, and that the two ranges do not overlap."""
    one, other = command.pointer, command.source_pointer
    if not one.is_given or not other.is_given:
        yield Refusal("no-pointer")
    if command.is_empty:
        yield Refusal("empty-transfer")
    if (
        one.svm is other.svm is not NO_MEMORY
        and abs(one.svm_offset - other.svm_offset) < command.size
    ):
        yield Refusal("overlap")


def clEnqueueSVMMemFill(command: Transfer) -> Refusals:
    """Checks the pointer, the size and the pattern."""
    if not command.pointer.is_given:
        yield Refusal("no-pointer")
    if command.is_empty:
        yield Refusal("empty-transfer")
    yield from _check_pattern(command.pattern_size, command.size, command.pointer.svm_offset)


def cl_enqueue_svm_mem_copy(command: Transfer) -> Refusals:
    """Finds a pointer into the middle of SVM, whose offset Beignet drops."""
    if offset := command.pointer.svm_offset or command.source_pointer.svm_offset:
        yield Refusal("svm-offset", offset)


def clEnqueueSVMMap(command: Transfer) -> Refusals:
    """Checks that the range is within shared virtual memory."""
    if command.pointer.svm is NO_MEMORY:
        yield Refusal("not-svm")
    if command.is_empty:
        yield Refusal("empty-transfer")
    yield from check_bounds(command.pointer.svm, command.size)


def clEnqueueSVMUnmap(command: Transfer) -> Refusals:
    """Checks that the pointer is into shared virtual memory."""
    if command.pointer.svm is NO_MEMORY:
        yield Refusal("not-svm")


def unmap_event_fails(command: Transfer) -> bool:
    """Whether clEnqueueSVMUnmap misses its mapping, which is kept at the allocation's start."""
    return bool(command.pointer.svm_offset)
