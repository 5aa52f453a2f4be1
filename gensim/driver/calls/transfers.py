"""The checks of commands on buffers and SVM (src/cl_api_mem.c, cl_mem.c and cl_enqueue.c).

A `clEnqueue` rule comes before the wait list is looked at, and a `cl_` rule after it.
"""

from attrs import frozen

from device_tables.opencl import Memory

from .memory import NO_MEMORY, MemoryObject, Pointer
from .refusal import Refusal, Refusals

Triple = tuple[int, int, int]
NULL_TRIPLE = (2**64 - 1,) * 3
MAP_READ, MAP_WRITES = 1, 6
_NULL = Pointer()


@frozen
class Transfer:
    """A command's arguments. Each command has only some of them."""

    memory: MemoryObject = NO_MEMORY
    source: MemoryObject = NO_MEMORY
    destination: MemoryObject = NO_MEMORY
    memories: tuple[MemoryObject, ...] = ()
    pointer: Pointer = _NULL
    source_pointer: Pointer = _NULL
    blocking: int = 0
    flags: int = 0
    count: int = 0
    size: int = 1
    pattern_size: int = 0
    offset: int = 0
    source_offset: int = 0
    origin: Triple = (0, 0, 0)
    source_origin: Triple = (0, 0, 0)
    region: Triple = (1, 1, 1)
    row_pitch: int = 0
    slice_pitch: int = 0
    other_row_pitch: int = 0
    other_slice_pitch: int = 0
    takes_row_pitch: int = 0
    takes_slice_pitch: int = 0
    mapping: int = 0
    """For an unmap, what `mapping_of` gave for the map."""

    @property
    def is_empty(self) -> bool:
        kinds = {memory.image.kind for memory in (self.memory, self.source, self.destination)}
        return self.size == 0 or 0 in (self.region[:2] if "IMAGE1D_ARRAY" in kinds else self.region)


def check_kinds(kind: str, *memories: MemoryObject) -> Refusals:
    if any(memory.kind != kind for memory in memories):
        yield Refusal("no-memory")


def check_bounds(buffer: MemoryObject, end: int) -> Refusals:
    if end > buffer.size:
        yield Refusal("beyond-buffer", end, buffer.size)


def check_host_access(memory: MemoryObject, map_flags: int) -> Refusals:
    forbidding = (Memory.HOST_WRITE_ONLY if map_flags & MAP_READ else 0) | (
        Memory.HOST_READ_ONLY if map_flags & MAP_WRITES else 0
    )
    if forbidding and memory.flags & (forbidding | Memory.HOST_NO_ACCESS):
        yield Refusal("host-access")


def check_history(*memories: MemoryObject) -> Refusals:
    """Finds what cl_mem_replace_buffer has left behind."""
    if any(memory.moves != memory.whole.moves for memory in memories):
        yield Refusal("moved-memory")


def intel_gpgpu_bind_buf(*memories: MemoryObject) -> Refusals:
    """Checks the memory of a kernel. Copies and fills are kernels too."""
    yield from (Refusal("ragged-size", memory.size) for memory in memories if memory.size % 4)
    yield from check_history(*memories)


def cl_mem_map_auto(it: Transfer) -> Refusals:
    """Checks the buffer of a command that the CPU carries out."""
    if it.memory.is_userptr and it.memory.whole.moves:
        yield Refusal("parted-from-host")
    yield from check_history(it.memory)


def clEnqueueMapBuffer(it: Transfer, access: int = 0) -> Refusals:
    yield from check_kinds("buffer", it.memory)
    if it.is_empty:
        yield Refusal("empty-transfer")
    if access and it.pointer.is_null:
        yield Refusal("no-pointer")
    yield from check_bounds(it.memory, it.offset + it.size)
    yield from check_host_access(it.memory, access or it.flags)


def clEnqueueReadBuffer(it: Transfer) -> Refusals:
    return clEnqueueMapBuffer(it, MAP_READ)


def clEnqueueWriteBuffer(it: Transfer) -> Refusals:
    return clEnqueueMapBuffer(it, MAP_WRITES)


def _pitches(it: Transfer) -> list[tuple[int, int]]:
    """Gives the row pitch and the slice pitch of each side, with the zeros filled in."""
    given = (it.row_pitch, it.slice_pitch), (it.other_row_pitch, it.other_slice_pitch)
    rows = [(row or it.region[0], slice_pitch) for row, slice_pitch in given]
    return [(row, slice_pitch or row * it.region[1]) for row, slice_pitch in rows]


def _check_rectangle(it: Transfer, *sides: tuple[MemoryObject, Triple]) -> Refusals:
    width, height, depth = it.region
    if it.is_empty or it.region == NULL_TRIPLE:
        yield Refusal("empty-transfer")
        return
    if any(row < width or plane < row * height or plane % row for row, plane in _pitches(it)):
        yield Refusal("pitch")
    for (buffer, (x, y, z)), (row, plane) in zip(sides, _pitches(it), strict=False):
        yield from check_bounds(
            buffer, (z + depth - 1) * plane + (y + height - 1) * row + x + width
        )


def clEnqueueReadBufferRect(it: Transfer, access: int = MAP_READ) -> Refusals:
    yield from check_kinds("buffer", it.memory)
    yield from check_host_access(it.memory, access)
    if it.pointer.is_null:
        yield Refusal("no-pointer")
    yield from _check_rectangle(it, (it.memory, it.origin))


def clEnqueueWriteBufferRect(it: Transfer) -> Refusals:
    return clEnqueueReadBufferRect(it, MAP_WRITES)


def clEnqueueCopyBuffer(it: Transfer) -> Refusals:
    source, destination = it.source, it.destination
    yield from check_kinds("buffer", source, destination)
    yield from check_bounds(source, it.source_offset + it.size)
    yield from check_bounds(destination, it.offset + it.size)
    # Its test of an overlap holds only for equal offsets, and never compares the parents.
    start = it.source_offset + source.origin
    if start == it.offset + destination.origin and (it.size or not start):
        if source is destination:
            yield Refusal("overlap")
        if source.parent and destination.parent:
            yield Refusal("overlap" if source.parent is destination.parent else "alike-sub-buffers")


def boxes_overlap(one: Triple, other: Triple, region: Triple) -> bool:
    return all(abs(a - b) < side for a, b, side in zip(one, other, region, strict=True))


def check_copy_overlap(it: Transfer) -> bool:
    """Also counts a rectangle that wraps into the other's rows or slices, by their whole spans."""
    (row, plane), _ = _pitches(it)
    one, other, region = it.source_origin, it.origin, it.region
    periods = (row, plane // row) if region[2] > 1 else (row,)
    wraps = any(abs(one[n] - other[n]) + region[n] > period for n, period in enumerate(periods))
    start, other_start, span = (x + y * row + z * plane for x, y, z in (one, other, region))
    return boxes_overlap(one, other, region) or (wraps and abs(start - other_start) < span)


def clEnqueueCopyBufferRect(it: Transfer) -> Refusals:
    yield from check_kinds("buffer", it.source, it.destination)
    yield from _check_rectangle(it, (it.source, it.source_origin), (it.destination, it.origin))
    if it.source is it.destination:
        if len(set(_pitches(it))) > 1:
            yield Refusal("pitch")
        if not it.is_empty and check_copy_overlap(it):
            yield Refusal("overlap")


def cl_mem_copy(it: Transfer) -> Refusals:
    return intel_gpgpu_bind_buf(it.source, it.destination, it.memory) if it.size else iter(())


def cl_mem_copy_buffer_rect(it: Transfer) -> Refusals:
    width, height, _ = it.region
    yield from cl_mem_copy(it)
    if set(_pitches(it)) == {(width, width * height)}:
        yield Refusal("whole-rows")


def _check_pattern(size: int, *multiples: int) -> Refusals:
    if size.bit_count() != 1 or size > 128 or any(each % size for each in multiples):
        yield Refusal("pattern")


def clEnqueueFillBuffer(it: Transfer) -> Refusals:
    yield from check_kinds("buffer", it.memory)
    yield from check_bounds(it.memory, it.offset + it.size)
    if it.pointer.is_null:
        yield Refusal("no-pointer")
    yield from _check_pattern(it.pattern_size, it.offset, it.size)


def mapping_of(it: Transfer) -> int:
    """Gives the number that the unmap needs: where a buffer's map ends, or an image's starts."""
    if it.memory.kind == "buffer":
        return it.offset + it.size
    image, layout = it.memory.image, it.memory.layout
    _, y, z = (0, 0, it.origin[1]) if image.kind == "IMAGE1D_ARRAY" else it.origin
    row = image.row_pitch or image.width * layout.pixel
    plane = image.slice_pitch or row * layout.extent[1]
    return abs(y * (layout.row_pitch - row) + z * (layout.slice_pitch - plane))


def cl_enqueue_unmap_mem_object(it: Transfer) -> Refusals:
    memory = it.memory
    if memory is NO_MEMORY:
        yield Refusal("no-memory")
    if memory.uses_host_pointer and it.mapping:
        if memory.kind == "image":
            yield Refusal("image-unmap")
        elif memory.origin + it.mapping > memory.size:
            yield Refusal("sub-buffer-unmap")


def cl_enqueue_native_kernel(it: Transfer) -> Refusals:
    if it.size and not it.count:
        yield Refusal("native-arguments")
    yield from check_kinds("buffer", *it.memories)
    if any(memory.origin for memory in it.memories):
        yield Refusal("native-sub-buffer")
    for memory in it.memories:
        yield from cl_mem_map_auto(Transfer(memory))


def clEnqueueSVMMemcpy(it: Transfer) -> Refusals:
    one, other = it.pointer, it.source_pointer
    if one.is_null or other.is_null:
        yield Refusal("no-pointer")
    if it.is_empty:
        yield Refusal("empty-transfer")
    if one.svm is other.svm is not NO_MEMORY and abs(one.offset - other.offset) < it.size:
        yield Refusal("overlap")


def clEnqueueSVMMemFill(it: Transfer) -> Refusals:
    if it.pointer.is_null:
        yield Refusal("no-pointer")
    if it.is_empty:
        yield Refusal("empty-transfer")
    yield from _check_pattern(it.pattern_size, it.size, it.pointer.svm_offset)


def cl_enqueue_svm_mem_copy(it: Transfer) -> Refusals:
    if offset := it.pointer.svm_offset or it.source_pointer.svm_offset:
        yield Refusal("svm-offset", offset)


def clEnqueueSVMMap(it: Transfer) -> Refusals:
    if it.pointer.svm is NO_MEMORY:
        yield Refusal("not-svm")
    if it.is_empty:
        yield Refusal("empty-transfer")
    yield from check_bounds(it.pointer.svm, it.size)


def clEnqueueSVMUnmap(it: Transfer) -> Refusals:
    if it.pointer.svm is NO_MEMORY:
        yield Refusal("not-svm")


def unmap_event_fails(it: Transfer) -> bool:
    """Whether clEnqueueSVMUnmap misses its mapping, which is kept at the allocation's start."""
    return bool(it.pointer.svm_offset)
