"""Beignet's rules for creating images and samplers, from src/cl_api.c, cl_mem.c and cl_image.c."""

from collections.abc import Mapping, Sequence

from device_tables import Target
from device_tables.opencl import CHANNEL_ORDERS, CHANNEL_TYPES, Memory

from .buffers import HOST_ACCESS, HOST_POINTER, NEEDS_POINTER, widens_access
from .memory import Image, Layout, MemoryObject, aligned
from .refusal import Refusal, Refusals

_PACKED_BYTES = {"UNORM_SHORT_565": 2, "UNORM_SHORT_555": 2, "UNORM_INT_101010": 4}
_CHANNEL_BYTES = {
    **dict.fromkeys(("SNORM_INT8", "UNORM_INT8", "SIGNED_INT8", "UNSIGNED_INT8"), 1),
    **dict.fromkeys(
        ("SNORM_INT16", "UNORM_INT16", "SIGNED_INT16", "UNSIGNED_INT16", "HALF_FLOAT"), 2
    ),
    **dict.fromkeys(("SIGNED_INT32", "UNSIGNED_INT32", "FLOAT"), 4),
}
_CHANNELS = {"R": 1, "Rx": 1, "A": 1, "RA": 2, "RG": 2, "RGBA": 4}
_KNOWN_ORDERS = range(0x10B0, 0x10C3)  # Up to CL_sBGRA.
_KNOWN_TYPES = range(0x10D0, 0x10DF)  # Up to CL_FLOAT.
_MAX_TILING_SIZE = 128 * 2**20
_MAX_SURFACE_PITCH = 2**18
_NORMALIZED_COORDS, _ADDRESSING_MODE, _FILTER_MODE = range(0x1152, 0x1155)
_ADDRESSING_MODES, _FILTER_MODES = range(0x1130, 0x1135), range(0x1140, 0x1142)


def cl_image_byte_per_pixel(image: Image) -> int:
    """Returns the bytes per pixel, or 0 if the channel order and type are not a valid format."""
    order, channel_type = (
        CHANNEL_ORDERS.get(image.order, ""),
        CHANNEL_TYPES.get(image.channel_type, ""),
    )
    size = _CHANNEL_BYTES.get(channel_type, 0)
    if order in ("RGB", "RGBx"):
        return _PACKED_BYTES.get(channel_type, 0)
    if order in ("INTENSITY", "LUMINANCE"):
        return 0 if "SIGNED" in channel_type else size
    if order in ("ARGB", "BGRA"):
        return 4 if size == 1 else 0
    if order in ("sRGBA", "sBGRA"):
        return 4 if channel_type == "UNORM_INT8" else 0
    return size * _CHANNELS.get(order, 0)


def cl_image_get_supported_fmt(target: Target, flags: int) -> list[str]:
    """Returns the formats that clGetSupportedImageFormats lists. sRGB formats are read-only."""
    is_written = flags & (Memory.WRITE_ONLY | Memory.READ_WRITE | Memory.KERNEL_READ_AND_WRITE)
    formats = target.capabilities.formats
    return [name for name in formats if not (is_written and name.startswith("s"))]


def clCreateImage(target: Target, image: Image, buffer: MemoryObject) -> Refusals:
    """Checks a call of clCreateImage. `buffer` is the image's underlying buffer, or NO_MEMORY."""
    if image.order not in _KNOWN_ORDERS or image.channel_type not in _KNOWN_TYPES:
        yield Refusal("no-format", image.format)
    takes_buffer = image.kind == "IMAGE1D_BUFFER" or (
        image.kind == "IMAGE2D" and "cl_khr_image2d_from_buffer" in target.capabilities.extensions
    )
    if not image.kind or image.has_levels_or_samples or (buffer.size and not takes_buffer):
        yield Refusal("image-description")
    is_over_buffer = buffer.size or image.kind == "IMAGE1D_BUFFER"
    if not is_over_buffer and image.flags & NEEDS_POINTER and not image.has_host_pointer:
        yield Refusal("host-pointer", image.flags)
    if not cl_image_byte_per_pixel(image):
        yield Refusal("no-format", image.format)
        return
    if image.format not in (formats := target.capabilities.formats):
        yield Refusal(
            "buffer-image-format" if is_over_buffer else "image-format", image.format, formats
        )
    if is_over_buffer:
        yield from _cl_mem_new_image_from_buffer(target, image, buffer)
    else:
        yield from _cl_mem_new_image(target, image)


def _cl_mem_new_image_from_buffer(target: Target, image: Image, buffer: MemoryObject) -> Refusals:
    pixel = cl_image_byte_per_pixel(image)
    maximum = target.capabilities.number("CL_DEVICE_IMAGE_MAX_BUFFER_SIZE")
    if not buffer.size or image.flags & HOST_POINTER:
        yield Refusal("image-description")
    widens_host_access = (
        image.flags & (Memory.HOST_READ_ONLY | Memory.HOST_WRITE_ONLY) & ~buffer.flags
    )
    if widens_access(image.flags, buffer.flags) or (
        buffer.flags & HOST_ACCESS and widens_host_access
    ):
        yield Refusal("memory-flags", image.flags)
    if image.width > maximum:
        yield Refusal("buffer-image-width", ("width", image.width), maximum)
    if image.width * pixel > buffer.size:
        yield Refusal("row-beyond-buffer", image.width * pixel, buffer.size)
    if image.kind == "IMAGE2D":
        yield from _cl_mem_new_image(target, image._replace(has_host_pointer=False), buffer.size)
        if buffer.whole.place_in_page:
            yield Refusal("image-base")
        if image.row_pitch > _MAX_SURFACE_PITCH and image.height > 1:
            yield Refusal("wide-image-pitch")
        return
    # Beignet makes this image as wide as the whole buffer, whatever width was asked for.
    if not 0 < (pixels := buffer.whole.size // pixel) <= maximum:
        yield Refusal("image-buffer-size", pixels, maximum)
    if buffer.parent:
        yield Refusal("image-over-sub-buffer")
    if buffer.place_in_page:
        yield Refusal("image-over-host-pointer")


def _cl_mem_new_image(target: Target, image: Image, buffer_size: int = 0) -> Refusals:
    limit, has_slices = target.capabilities.number, image.kind not in ("IMAGE1D", "IMAGE2D")
    prefix = "CL_DEVICE_IMAGE3D" if has_slices else "CL_DEVICE_IMAGE2D"
    height = 1 if image.kind in ("IMAGE1D", "IMAGE1D_ARRAY") else image.height
    sides = [
        ("width", image.width, 1, limit(f"{prefix}_MAX_WIDTH")),
        ("height", height, 1, limit(f"{prefix}_MAX_HEIGHT")),
    ]
    if image.kind == "IMAGE3D":
        sides.append(("depth", image.depth, 0, limit("CL_DEVICE_IMAGE3D_MAX_DEPTH")))
    elif has_slices:
        sides.append(("array size", image.array_size, 0, limit("CL_DEVICE_IMAGE_MAX_ARRAY_SIZE")))
    for side, extent, minimum, maximum in sides:
        if not minimum <= extent <= maximum:
            yield Refusal("image-size", (side, extent), maximum)

    row = image.width * cl_image_byte_per_pixel(image)
    if buffer_size:
        needed = max(row, image.row_pitch) * height
        if needed > buffer_size:
            yield Refusal("image-beyond-buffer", needed, buffer_size)
        return
    pitch, slice_pitch = image.row_pitch or row, 0 if image.kind == "IMAGE2D" else image.slice_pitch
    if not image.has_host_pointer:
        has_invalid_pitch = bool(image.row_pitch or slice_pitch)
    else:
        has_invalid_pitch = pitch < row or (
            0 < slice_pitch < pitch * height if has_slices else slice_pitch % pitch != 0
        )
    if has_invalid_pitch:
        yield Refusal("image-pitch", (image.row_pitch, image.slice_pitch), row)
    last_side, extent, _, _ = sides[-1]
    if has_slices and extent == 0:
        # Beignet allocates nothing, and then crashes when it sets the allocation's tiling.
        yield Refusal("no-slices", last_side)
    layout = _layout(target, image, 0)
    if layout.is_large and not is_tightly_packed(layout.extent, layout.pixel, pitch, slice_pitch):
        yield Refusal("large-image-pitch")


def is_tightly_packed(region: Sequence[int], pixel: int, row_pitch: int, slice_pitch: int) -> bool:
    """Returns whether host memory has no gaps between a region's rows or slices. 0 is a default."""
    width, height, depth = region
    row = row_pitch or width * pixel
    return (height == 1 or row == width * pixel) and (
        depth == 1 or (slice_pitch or row * height) == width * pixel * height
    )


def cl_mem_image_init(target: Target, image: Image, buffer: MemoryObject) -> MemoryObject:
    """Creates an image. A 1D image over a buffer reallocates that buffer in the image's memory."""
    if image.kind == "IMAGE1D_BUFFER":
        buffer.reallocations += 1
    parent, layout = buffer if buffer.size else None, _layout(target, image, buffer.size)
    return MemoryObject(
        "image",
        image.flags,
        parent=parent,
        reallocations=buffer.reallocations,
        image=image,
        layout=layout,
    )


def _layout(target: Target, image: Image, buffer_size: int) -> Layout:
    """Computes the pitches and size with which Beignet stores an image."""
    generation = target.gpu.generation
    pixel, is_1d = cl_image_byte_per_pixel(image), image.kind.startswith("IMAGE1D")
    width, height = image.width, 1 if is_1d else image.height
    depth = image.array_size if "ARRAY" in image.kind else image.depth if "3D" in image.kind else 1
    if image.kind == "IMAGE1D_BUFFER":
        pixels, maximum = (
            buffer_size // pixel,
            target.capabilities.number("CL_DEVICE_IMAGE2D_MAX_WIDTH"),
        )
        width, height = min(pixels, maximum), -(-pixels // maximum)
    elif buffer_size:
        pitch = max(width * pixel, image.row_pitch)
        return Layout((width, height, 1), pixel, pitch, 0, buffer_size, _copy_units(target, image))
    # The row alignment is in bytes, and the two height alignments are in rows.
    row_alignment, height_alignment, slice_height_alignment = 512, 8, 2
    if target.rules.tiles_in_y_from_gen8 and generation >= 8:
        row_alignment, height_alignment, slice_height_alignment = (
            128,
            32,
            32 if generation >= 9 else 4,
        )
    tiled_size = aligned(width * pixel, row_alignment) * aligned(height, height_alignment) * depth
    if is_1d or tiled_size > _MAX_TILING_SIZE:
        row_alignment, height_alignment = 1, 4 if generation >= 8 else 2
        slice_height_alignment = height_alignment
    row_pitch = aligned(width * pixel, row_alignment)
    has_slices = image.kind.endswith(("ARRAY", "3D"))
    slice_pitch = row_pitch * aligned(height, slice_height_alignment) if has_slices else 0
    size = row_pitch * aligned(height, height_alignment) * depth
    is_large = tiled_size > _MAX_TILING_SIZE and image.kind in ("IMAGE2D", "IMAGE3D")
    extent, units = (width, height, depth), _copy_units(target, image)
    return Layout(extent, pixel, row_pitch, slice_pitch, size, units, is_large)


def _copy_units(target: Target, image: Image) -> tuple[int, ...]:
    match target.rules.image_copy_units:
        case "16-or-4":
            return 16, 4, 1
        case "16-for-2d" if image.kind == "IMAGE2D":
            return 16, 1
    return (1,)


def clCreateSampler(properties: Mapping[int, int]) -> Refusals:
    """Checks a sampler's properties, which are keyed as in clCreateSamplerWithProperties."""
    if (
        properties.keys() - {_NORMALIZED_COORDS, _ADDRESSING_MODE, _FILTER_MODE}
        or properties.get(_ADDRESSING_MODE, _ADDRESSING_MODES[0]) not in _ADDRESSING_MODES
        or properties.get(_FILTER_MODE, _FILTER_MODES[0]) not in _FILTER_MODES
    ):
        yield Refusal("sampler-mode")
