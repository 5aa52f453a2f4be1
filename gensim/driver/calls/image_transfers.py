"""The checks of commands on images (src/cl_api_mem.c, cl_mem.c and cl_enqueue.c)."""

from math import prod

from .memory import MemoryObject
from .refusal import Refusal, Refusals
from .transfers import (
    MAP_READ,
    MAP_WRITES,
    NULL_TRIPLE,
    Transfer,
    Triple,
    boxes_overlap,
    check_bounds,
    check_history,
    check_host_access,
    check_kinds,
    intel_gpgpu_bind_buf,
)

_PLANES = {"IMAGE2D", "IMAGE2D_ARRAY", "IMAGE3D"}


def as_stored(image: MemoryObject, numbers: Triple, unused: int) -> Triple:
    """Puts the layers of a 1D array on the third axis, as Beignet keeps them."""
    return (numbers[0], unused, numbers[1]) if image.image.kind == "IMAGE1D_ARRAY" else numbers


def check_image_region(memory: MemoryObject, origin: Triple, region: Triple) -> Refusals:
    """Checks that the memory is an image, and that the region lies within it."""
    yield from check_kinds("image", memory)
    if NULL_TRIPLE in (origin, region):
        yield Refusal("no-pointer")
    origin, region = as_stored(memory, origin, 0), as_stored(memory, region, 1)
    if 0 in region:
        yield Refusal("empty-image-region")
    ends = [start + side for start, side in zip(origin, region, strict=True)]
    if any(end > most for end, most in zip(ends, memory.layout.extent, strict=True)):
        is_valid = memory.parent and ends[0] <= memory.image.width and ends[1:] == [1, 1]
        yield Refusal("wide-buffer-image" if is_valid else "beyond-image")


def clEnqueueMapImage(command: Transfer) -> Refusals:
    """Checks the region, the places for the pitches, and the host's access."""
    yield from check_image_region(command.memory, command.origin, command.region)
    if not command.takes_row_pitch or (
        command.memory.layout.slice_pitch and not command.takes_slice_pitch
    ):
        yield Refusal("no-pointer")
    yield from check_host_access(command.memory, command.flags)


def mapped_layout(command: Transfer) -> tuple[int, int, int]:
    """Gives the row pitch and slice pitch that a map returns, and the bytes that it spans."""
    row_pitch, slice_pitch = command.memory.layout.row_pitch, command.memory.layout.slice_pitch
    _, height, depth = as_stored(command.memory, command.region, 1)
    size = (depth - 1) * slice_pitch + height * row_pitch
    return (
        slice_pitch if command.memory.image.kind == "IMAGE1D_ARRAY" else row_pitch,
        slice_pitch,
        size,
    )


def clEnqueueReadImage(command: Transfer, access: int = MAP_READ) -> Refusals:
    """Checks the region, the host's pitches and its pointer, and its access."""
    yield from check_image_region(command.memory, command.origin, command.region)
    width, height, _ = as_stored(command.memory, command.region, 1)
    layout = command.memory.layout
    row = command.row_pitch or width * layout.pixel
    has_bad_slices = command.slice_pitch and (
        not layout.slice_pitch or command.slice_pitch < row * height
    )
    if row < width * layout.pixel or has_bad_slices:
        yield Refusal("pitch")
    if not command.pointer.is_given:
        yield Refusal("no-pointer")
    yield from check_host_access(command.memory, access)


def clEnqueueWriteImage(command: Transfer) -> Refusals:
    """Makes the checks of a read, for writing."""
    return clEnqueueReadImage(command, MAP_WRITES)


def cl_enqueue_read_image(command: Transfer) -> Refusals:
    """Finds the transfers that Beignet makes in one piece, though there are gaps in them."""
    yield from check_history(command.memory)
    layout, (width, height, depth) = (
        command.memory.layout,
        as_stored(command.memory, command.region, 1),
    )
    row = command.row_pitch or width * layout.pixel
    plane = command.slice_pitch or row * height
    is_one_piece = (width, row) == (layout.extent[0], layout.row_pitch) and (
        depth == 1 or (height, plane) == (layout.extent[1], layout.slice_pitch)
    )
    if is_one_piece and (row > width * layout.pixel or (depth > 1 and plane > row * height)):
        yield Refusal("padding-copied")


def cl_enqueue_write_image(command: Transfer) -> Refusals:
    """Finds a write that spills into the gaps between a buffer's rows."""
    # The padding is Beignet's own, unless it is a buffer's.
    return cl_enqueue_read_image(command) if command.memory.parent else iter(())


def clEnqueueCopyImage(command: Transfer) -> Refusals:
    """Checks the formats and both regions, and that they do not overlap."""
    source, destination = command.source, command.destination
    yield from check_kinds("image", source, destination)
    if 0 in as_stored(source, command.region, 1):
        yield Refusal("empty-image-region")
    if source.image.format != destination.image.format:
        yield Refusal("formats-differ")
    yield from check_image_region(source, command.source_origin, command.region)
    region = as_stored(source, command.region, 1)
    if destination.image.kind == "IMAGE1D_ARRAY":  # The region is read by the source's type.
        region = (region[0], region[2], 1) if region[1] == 1 else (2**32, 1, 1)
    yield from check_image_region(destination, command.origin, region)
    if source is destination and boxes_overlap(
        as_stored(source, command.source_origin, 0),
        as_stored(source, command.origin, 0),
        as_stored(source, command.region, 1),
    ):
        yield Refusal("overlap")


def cl_mem_kernel_copy_image(command: Transfer) -> Refusals:
    """Checks that Beignet has a kernel for a copy between these types."""
    kinds = command.source.image.kind, command.destination.image.kind
    if not set(kinds) <= _PLANES and set(kinds) not in ({"IMAGE1D"}, {"IMAGE1D_ARRAY"}):
        yield Refusal("no-copy-kernel", *kinds)
    yield from check_history(command.source, command.destination)


def _check_with_buffer(command: Transfer, image: MemoryObject, buffer: MemoryObject) -> Refusals:
    yield from check_kinds("buffer", buffer)
    yield from check_image_region(image, command.origin, command.region)
    yield from check_bounds(
        buffer, command.offset + prod(as_stored(image, command.region, 1)) * image.layout.pixel
    )


def clEnqueueCopyImageToBuffer(command: Transfer) -> Refusals:
    """Checks the image's region, and that it fits into the buffer."""
    return _check_with_buffer(command, command.source, command.destination)


def clEnqueueCopyBufferToImage(command: Transfer) -> Refusals:
    """Checks the image's region, and that the buffer holds as much."""
    return _check_with_buffer(command, command.destination, command.source)


def cl_mem_copy_image_to_buffer(command: Transfer) -> Refusals:
    """Checks that Beignet has a kernel for a copy to or from a buffer."""
    kinds = [memory.image.kind or "a buffer" for memory in (command.source, command.destination)]
    if not {"IMAGE2D", "IMAGE3D"} & set(kinds):
        yield Refusal("no-copy-kernel", *kinds)
    yield from intel_gpgpu_bind_buf(command.source, command.destination)


def clEnqueueFillImage(command: Transfer) -> Refusals:
    """Checks the region, and that there is a colour."""
    yield from check_image_region(command.memory, command.origin, command.region)
    if not command.pointer.is_given:
        yield Refusal("no-pointer")


def cl_image_fill(command: Transfer) -> Refusals:
    """Checks that Beignet has a kernel that fills this type of image."""
    if command.memory.image.kind == "IMAGE1D_BUFFER":
        yield Refusal("no-fill-kernel")
    yield from check_history(command.memory)
