"""Beignet's checks of commands on images (src/cl_api_mem.c, cl_mem.c and cl_enqueue.c)."""

from math import gcd, prod

from .images import is_tightly_packed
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
    check_host_access,
    check_kinds,
    check_not_reallocated,
    intel_gpgpu_bind_buf,
)

_MAX_SURFACE_WIDTH = 2**14
_2D_AND_3D_TYPES = {"IMAGE2D", "IMAGE2D_ARRAY", "IMAGE3D"}


def to_stored_coordinates(image: MemoryObject, coordinates: Triple, unused: int) -> Triple:
    """Converts an origin or region to Beignet's form, in which a 1D array's layers are on z.

    For a 1D image array, y becomes `unused`. The coordinates of other images are unchanged.
    """
    return (
        (coordinates[0], unused, coordinates[1])
        if image.image.kind == "IMAGE1D_ARRAY"
        else coordinates
    )


def check_image_region(memory: MemoryObject, origin: Triple, region: Triple) -> Refusals:
    """Checks that the memory object is an image, and that the region lies within the image."""
    yield from check_kinds("image", memory)
    if NULL_TRIPLE in (origin, region):
        yield Refusal("no-pointer")
    origin, region = (
        to_stored_coordinates(memory, origin, 0),
        to_stored_coordinates(memory, region, 1),
    )
    if 0 in region:
        yield Refusal("empty-image-region")
    ends = [start + side for start, side in zip(origin, region, strict=True)]
    if any(end > limit for end, limit in zip(ends, memory.layout.extent, strict=True)):
        is_within_declared_width = (
            memory.parent and ends[0] <= memory.image.width and ends[1:] == [1, 1]
        )
        yield Refusal("wide-buffer-image" if is_within_declared_width else "beyond-image")


def clEnqueueMapImage(command: Transfer) -> Refusals:
    """Checks an image map's region, its output pointers for the pitches, and host access."""
    yield from check_image_region(command.memory, command.origin, command.region)
    if not command.takes_row_pitch or (
        command.memory.layout.slice_pitch and not command.takes_slice_pitch
    ):
        yield Refusal("no-pointer")
    yield from check_host_access(command.memory, command.flags)


def mapped_layout(command: Transfer) -> tuple[int, int, int]:
    """Returns the row pitch, slice pitch and size in bytes of a mapped image region."""
    row_pitch, slice_pitch = command.memory.layout.row_pitch, command.memory.layout.slice_pitch
    _, height, depth = to_stored_coordinates(command.memory, command.region, 1)
    size = (depth - 1) * slice_pitch + height * row_pitch
    return (
        slice_pitch if command.memory.image.kind == "IMAGE1D_ARRAY" else row_pitch,
        slice_pitch,
        size,
    )


def clEnqueueReadImage(command: Transfer, access: int = MAP_READ) -> Refusals:
    """Checks an image read's region, host pitches and host pointer, and the host's access."""
    yield from check_image_region(command.memory, command.origin, command.region)
    width, height, _ = to_stored_coordinates(command.memory, command.region, 1)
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
    pitches = command.row_pitch, command.slice_pitch
    if layout.is_large and not is_tightly_packed(command.region, layout.pixel, *pitches):
        yield Refusal("large-image-pitch")


def clEnqueueWriteImage(command: Transfer) -> Refusals:
    """Checks an image write in the same way as a read, but requires host write access."""
    return clEnqueueReadImage(command, MAP_WRITES)


def cl_enqueue_read_image(command: Transfer) -> Refusals:
    """Detects a read that Beignet copies as one block, overwriting the padding between rows.

    It also checks that the image's buffer has not been reallocated.
    """
    yield from check_not_reallocated(command.memory)
    layout, (width, height, depth) = (
        command.memory.layout,
        to_stored_coordinates(command.memory, command.region, 1),
    )
    row = command.row_pitch or width * layout.pixel
    plane = command.slice_pitch or row * height
    is_single_block = (width, row) == (layout.extent[0], layout.row_pitch) and (
        depth == 1 or (height, plane) == (layout.extent[1], layout.slice_pitch)
    )
    if is_single_block and (row > width * layout.pixel or (depth > 1 and plane > row * height)):
        yield Refusal("padding-copied")


def cl_enqueue_write_image(command: Transfer) -> Refusals:
    """Detects an image write that overwrites the bytes between rows in the underlying buffer."""
    # Overwriting the padding is harmless unless it belongs to one of the program's buffers.
    return cl_enqueue_read_image(command) if command.memory.parent else iter(())


def clEnqueueCopyImage(command: Transfer) -> Refusals:
    """Checks that an image copy has matching formats, valid regions and no overlap."""
    source, destination = command.source, command.destination
    yield from check_kinds("image", source, destination)
    if 0 in to_stored_coordinates(source, command.region, 1):
        yield Refusal("empty-image-region")
    if source.image.format != destination.image.format:
        yield Refusal("formats-differ")
    yield from check_image_region(source, command.source_origin, command.region)
    region = to_stored_coordinates(source, command.region, 1)
    if destination.image.kind == "IMAGE1D_ARRAY":
        # Beignet interprets the region according to the source image's type.
        region = (region[0], region[2], 1) if region[1] == 1 else (2**32, 1, 1)
    yield from check_image_region(destination, command.origin, region)
    if source is destination and boxes_overlap(
        to_stored_coordinates(source, command.source_origin, 0),
        to_stored_coordinates(source, command.origin, 0),
        to_stored_coordinates(source, command.region, 1),
    ):
        yield Refusal("overlap")


def cl_mem_kernel_copy_image(command: Transfer) -> Refusals:
    """Checks that Beignet has a built-in kernel that copies between these two image types."""
    kinds = command.source.image.kind, command.destination.image.kind
    if not set(kinds) <= _2D_AND_3D_TYPES and set(kinds) not in ({"IMAGE1D"}, {"IMAGE1D_ARRAY"}):
        yield Refusal("no-copy-kernel", *kinds)
    yield from check_not_reallocated(command.source, command.destination)


def _check_with_buffer(command: Transfer, image: MemoryObject, buffer: MemoryObject) -> Refusals:
    yield from check_kinds("buffer", buffer)
    yield from check_image_region(image, command.origin, command.region)
    yield from check_bounds(
        buffer,
        command.offset + prod(to_stored_coordinates(image, command.region, 1)) * image.layout.pixel,
    )


def clEnqueueCopyImageToBuffer(command: Transfer) -> Refusals:
    """Checks that the source region is within the image and fits in the destination buffer."""
    return _check_with_buffer(command, command.source, command.destination)


def clEnqueueCopyBufferToImage(command: Transfer) -> Refusals:
    """Checks that the destination region is within the image and the buffer has enough data."""
    return _check_with_buffer(command, command.destination, command.source)


def cl_mem_copy_image_to_buffer(command: Transfer) -> Refusals:
    """Checks that Beignet has a built-in kernel that copies this image type to or from a buffer."""
    kinds = [memory.image.kind or "a buffer" for memory in (command.source, command.destination)]
    if not {"IMAGE2D", "IMAGE3D"} & set(kinds):
        yield Refusal("no-copy-kernel", *kinds)
    yield from intel_gpgpu_bind_buf(command.source, command.destination)
    yield from _check_width_in_units(command)


def _check_width_in_units(command: Transfer) -> Refusals:
    """Detects a row that is too wide for the GPU once Beignet has rebound the image as bytes."""
    image = command.source if command.source.kind == "image" else command.destination
    layout = image.layout
    row, start, length = (
        pixels[0] * layout.pixel for pixels in (layout.extent, command.origin, command.region)
    )
    unit = next(n for n in layout.copy_units if gcd(row, start, length, command.offset) % n == 0)
    bound_width = (row // unit - 1) % _MAX_SURFACE_WIDTH + 1
    if (start + length) // unit > bound_width:
        yield Refusal("wide-image-copy", row // unit, bound_width)


def clEnqueueFillImage(command: Transfer) -> Refusals:
    """Checks that the region is within the image, and that the fill colour is not NULL."""
    yield from check_image_region(command.memory, command.origin, command.region)
    if not command.pointer.is_given:
        yield Refusal("no-pointer")


def cl_image_fill(command: Transfer) -> Refusals:
    """Checks that Beignet has a built-in kernel that fills this type of image."""
    if command.memory.image.kind == "IMAGE1D_BUFFER":
        yield Refusal("no-fill-kernel")
    yield from check_not_reallocated(command.memory)
