"""Beignet's checks of commands on buffers and shared virtual memory (SVM).

They come from src/cl_api_mem.c, cl_mem.c and cl_enqueue.c. In general, rules named `clEnqueue...`
run before the wait list is checked, and rules named `cl_...` run afterwards.
"""

from typing import Annotated, NamedTuple

from device_tables.opencl import Memory

from .memory import NO_MEMORY, NULL, MemoryObject, Pointer
from .refusal import Refusal, Refusals

Triple = tuple[int, int, int]
OptionalTriple = Annotated[Triple, "may be NULL_TRIPLE"]
NULL_TRIPLE = (2**64 - 1,) * 3
"""Represents an origin or region that is NULL or absent. It is beyond every bound."""
MAP_READ, MAP_WRITES = 1, 6
"""The value of CL_MAP_READ, and the mask of CL_MAP_WRITE and CL_MAP_WRITE_INVALIDATE_REGION."""


class Transfer(NamedTuple):
    """The arguments of a memory command, such as a read, copy, fill or map.

    Each command uses only some of the fields. An unmap carries the offset, size and origin of the
    corresponding map.
    """

    memory: MemoryObject = NO_MEMORY
    source: MemoryObject = NO_MEMORY
    destination: MemoryObject = NO_MEMORY
    memories: tuple[MemoryObject, ...] = ()
    pointer: Pointer = NULL
    """The host pointer, the fill pattern, or the destination in shared virtual memory."""
    source_pointer: Pointer = NULL
    blocking: bool = False
    flags: int = 0
    """The cl_map_flags of a map command."""
    size: int = 0
    pattern_size: int = 0
    offset: int = 0
    source_offset: int = 0
    origin: OptionalTriple = NULL_TRIPLE
    source_origin: OptionalTriple = NULL_TRIPLE
    host_origin: OptionalTriple = NULL_TRIPLE
    region: OptionalTriple = NULL_TRIPLE
    row_pitch: int = 0
    """The call's first row pitch. Rectangle commands have a second, in `other_row_pitch`."""
    slice_pitch: int = 0
    other_row_pitch: int = 0
    other_slice_pitch: int = 0
    takes_row_pitch: bool = False
    """Whether clEnqueueMapImage was given a pointer through which to return the row pitch."""
    takes_slice_pitch: bool = False

    @property
    def is_empty(self) -> bool:
        """Whether a side of the region is 0 or, for a command without a region, the size is 0."""
        if self.region == NULL_TRIPLE:
            return self.size == 0
        kinds = {memory.image.kind for memory in (self.memory, self.source, self.destination)}
        return 0 in (self.region[:2] if "IMAGE1D_ARRAY" in kinds else self.region)


def check_kinds(kind: str, *memories: MemoryObject) -> Refusals:
    """Checks that all of `memories` are live memory objects of the given kind."""
    if any(memory.kind != kind for memory in memories):
        yield Refusal("no-memory")


def check_bounds(buffer: MemoryObject, end: int) -> Refusals:
    """Checks that the buffer is at least `end` bytes long."""
    if end > buffer.size:
        yield Refusal("beyond-buffer", end, buffer.size)


def check_host_access(memory: MemoryObject, map_flags: int) -> Refusals:
    """Checks that the object's CL_MEM_HOST_ flags allow the access that `map_flags` requests."""
    forbidding = (Memory.HOST_WRITE_ONLY if map_flags & MAP_READ else 0) | (
        Memory.HOST_READ_ONLY if map_flags & MAP_WRITES else 0
    )
    if forbidding and memory.flags & (forbidding | Memory.HOST_NO_ACCESS):
        yield Refusal("host-access")


def check_not_reallocated(*memories: MemoryObject) -> Refusals:
    """Detects a sub-buffer or image that was created before Beignet moved its parent's memory."""
    if any(memory.reallocations != memory.whole.reallocations for memory in memories):
        yield Refusal("moved-memory")


def intel_gpgpu_bind_buf(*memories: MemoryObject) -> Refusals:
    """Checks the memory objects that a kernel uses. Beignet also copies and fills with kernels."""
    yield from (Refusal("ragged-size", memory.size) for memory in memories if memory.size % 4)
    yield from check_not_reallocated(*memories)


def cl_mem_map_auto(command: Transfer) -> Refusals:
    """Checks a memory object that the CPU accesses for a read, write or map."""
    memory, allocation_flags = command.memory, Memory.ALLOC_HOST_PTR | Memory.COPY_HOST_PTR
    if (
        memory.parent
        and memory.is_userptr
        and memory.flags & allocation_flags == Memory.ALLOC_HOST_PTR
    ):
        yield Refusal("allocated-sub-buffer")
    if memory.is_userptr and memory.whole.reallocations:
        yield Refusal("parted-from-host")
    yield from check_not_reallocated(memory)


def clEnqueueMapBuffer(command: Transfer, access: int = 0) -> Refusals:
    """Checks the range and host access of a buffer map.

    Reads and writes also call this function, with `access` set to the direction of the transfer.
    Unlike a map, they must have a host pointer.
    """
    yield from check_kinds("buffer", command.memory)
    if command.is_empty:
        yield Refusal("empty-transfer")
    if access and not command.pointer.is_given:
        yield Refusal("no-pointer")
    yield from check_bounds(command.memory, command.offset + command.size)
    yield from check_host_access(command.memory, access or command.flags)


def clEnqueueReadBuffer(command: Transfer) -> Refusals:
    """Checks a buffer read's range and host pointer, and that the host may read the buffer."""
    return clEnqueueMapBuffer(command, MAP_READ)


def clEnqueueWriteBuffer(command: Transfer) -> Refusals:
    """Checks a buffer write's range and host pointer, and that the host may write the buffer."""
    return clEnqueueMapBuffer(command, MAP_WRITES)


def pitches_of(command: Transfer) -> list[tuple[int, int]]:
    """Returns both (row pitch, slice pitch) pairs of a command, with defaults in place of 0."""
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
    if any(
        row < width or plane < row * height or plane % row for row, plane in pitches_of(command)
    ):
        yield Refusal("pitch")
    for (buffer, (x, y, z)), (row, plane) in zip(sides, pitches_of(command), strict=False):
        yield from check_bounds(
            buffer, (z + depth - 1) * plane + (y + height - 1) * row + x + width
        )


def clEnqueueReadBufferRect(command: Transfer, access: int = MAP_READ) -> Refusals:
    """Checks a rectangular read's host access, host pointer, pitches and bounds."""
    yield from check_kinds("buffer", command.memory)
    yield from check_host_access(command.memory, access)
    if not command.pointer.is_given:
        yield Refusal("no-pointer")
    yield from _check_rectangle(command, (command.memory, command.origin))


def clEnqueueWriteBufferRect(command: Transfer) -> Refusals:
    """Checks a rectangular write in the same way as a read, but requires host write access."""
    return clEnqueueReadBufferRect(command, MAP_WRITES)


def clEnqueueCopyBuffer(command: Transfer) -> Refusals:
    """Checks a copy's source and destination ranges, and applies Beignet's faulty overlap test."""
    source, destination = command.source, command.destination
    yield from check_kinds("buffer", source, destination)
    yield from check_bounds(source, command.source_offset + command.size)
    yield from check_bounds(destination, command.offset + command.size)
    # Beignet detects an overlap only at equal offsets, and never compares sub-buffers' parents.
    start = command.source_offset + source.origin
    if start == command.offset + destination.origin and (command.size or not start):
        if source is destination:
            yield Refusal("overlap")
        if source.parent and destination.parent:
            yield Refusal("overlap" if source.parent is destination.parent else "alike-sub-buffers")


def boxes_overlap(origin: Triple, other_origin: Triple, region: Triple) -> bool:
    """Returns whether two boxes of size `region`, at the two given origins, overlap."""
    return all(abs(a - b) < side for a, b, side in zip(origin, other_origin, region, strict=True))


def check_copy_overlap(command: Transfer) -> bool:
    """Returns whether Beignet considers a rectangular copy within one buffer to overlap.

    If one rectangle wraps around into the other's rows or slices, Beignet compares their whole byte
    ranges.
    """
    (row, plane), _ = pitches_of(command)
    source, destination, region = command.source_origin, command.origin, command.region
    periods = (row, plane // row) if region[2] > 1 else (row,)
    wraps = any(
        abs(source[n] - destination[n]) + region[n] > period for n, period in enumerate(periods)
    )
    source_start, destination_start, span = (
        x + y * row + z * plane for x, y, z in (source, destination, region)
    )
    return boxes_overlap(source, destination, region) or (
        wraps and abs(source_start - destination_start) < span
    )


def clEnqueueCopyBufferRect(command: Transfer) -> Refusals:
    """Checks both rectangles of a copy, and that they do not overlap if they share a buffer."""
    yield from check_kinds("buffer", command.source, command.destination)
    yield from _check_rectangle(
        command, (command.source, command.source_origin), (command.destination, command.origin)
    )
    if command.source is command.destination:
        if len(set(pitches_of(command))) > 1:
            yield Refusal("pitch")
        if not command.is_empty and check_copy_overlap(command):
            yield Refusal("overlap")


def cl_mem_copy(command: Transfer) -> Refusals:
    """Checks the buffers of a copy or a fill, which Beignet performs with a built-in kernel."""
    if not command.is_empty:
        yield from intel_gpgpu_bind_buf(command.source, command.destination, command.memory)


def cl_mem_copy_buffer_rect(command: Transfer) -> Refusals:
    """Checks both buffers, and detects a rectangle of whole rows, which crashes Beignet."""
    width, height, _ = command.region
    yield from cl_mem_copy(command)
    if set(pitches_of(command)) == {(width, width * height)}:
        yield Refusal("whole-rows")


def _check_pattern(size: int, *multiples: int) -> Refusals:
    """Checks that a fill pattern's size is a power of two up to 128 that divides `multiples`."""
    if size.bit_count() != 1 or size > 128 or any(multiple % size for multiple in multiples):
        yield Refusal("pattern")


def clEnqueueFillBuffer(command: Transfer) -> Refusals:
    """Checks that a fill is within the buffer and has a valid pattern."""
    yield from check_kinds("buffer", command.memory)
    yield from check_bounds(command.memory, command.offset + command.size)
    if not command.pointer.is_given:
        yield Refusal("no-pointer")
    yield from _check_pattern(command.pattern_size, command.offset, command.size)


def _pitches_agree_at(memory: MemoryObject, origin: Triple) -> bool:
    """Returns whether the host's pitches and Beignet's put an image origin at the same offset."""
    image, layout = memory.image, memory.layout
    _, y, z = (0, 0, origin[1]) if image.kind == "IMAGE1D_ARRAY" else origin
    row = image.row_pitch or image.width * layout.pixel
    plane = image.slice_pitch or row * layout.extent[1]
    return y * layout.row_pitch + z * layout.slice_pitch == y * row + z * plane


def cl_enqueue_unmap_mem_object(command: Transfer) -> Refusals:
    """Detects Beignet's bugs in writing a mapped CL_MEM_USE_HOST_PTR region back on unmap."""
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
    """Checks the arguments of a native kernel, which is a C function that runs on the host."""
    if command.size and not command.memories:
        yield Refusal("native-arguments")
    yield from check_kinds("buffer", *command.memories)
    if any(memory.origin for memory in command.memories):
        yield Refusal("native-sub-buffer")
    for memory in command.memories:
        yield from cl_mem_map_auto(Transfer(memory))


def clEnqueueSVMMemcpy(command: Transfer) -> Refusals:
    """Checks that an SVM copy has both pointers and a size, and that its ranges do not overlap."""
    destination, source = command.pointer, command.source_pointer
    if not destination.is_given or not source.is_given:
        yield Refusal("no-pointer")
    if command.is_empty:
        yield Refusal("empty-transfer")
    if (
        destination.svm is source.svm is not NO_MEMORY
        and abs(destination.svm_offset - source.svm_offset) < command.size
    ):
        yield Refusal("overlap")


def clEnqueueSVMMemFill(command: Transfer) -> Refusals:
    """Checks that an SVM fill has a pointer, a size and a valid pattern."""
    if not command.pointer.is_given:
        yield Refusal("no-pointer")
    if command.is_empty:
        yield Refusal("empty-transfer")
    yield from _check_pattern(command.pattern_size, command.size, command.pointer.svm_offset)


def cl_enqueue_svm_mem_copy(command: Transfer) -> Refusals:
    """Detects a pointer into the middle of an SVM allocation, whose offset Beignet ignores."""
    if offset := command.pointer.svm_offset or command.source_pointer.svm_offset:
        yield Refusal("svm-offset", offset)


def clEnqueueSVMMap(command: Transfer) -> Refusals:
    """Checks that the mapped range is not empty and is within shared virtual memory."""
    if command.pointer.svm is NO_MEMORY:
        yield Refusal("not-svm")
    if command.is_empty:
        yield Refusal("empty-transfer")
    yield from check_bounds(command.pointer.svm, command.size)


def clEnqueueSVMUnmap(command: Transfer) -> Refusals:
    """Checks that the pointer points into shared virtual memory."""
    if command.pointer.svm is NO_MEMORY:
        yield Refusal("not-svm")


def unmap_event_fails(command: Transfer) -> bool:
    """Returns whether the event of a clEnqueueSVMUnmap fails because the mapping is not found.

    Beignet records a mapping at the start of the allocation, so a pointer with an offset misses it.
    """
    return bool(command.pointer.svm_offset)
