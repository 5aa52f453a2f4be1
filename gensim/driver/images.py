"""The checks of images and their formats, from src/cl_api.c, cl_mem.c and cl_image.c."""

from typing import NamedTuple

from device_tables import Target
from device_tables.capabilities import capabilities_of

from .buffers import HOST_ACCESS, HOST_POINTER, NEEDS_POINTER, widens_access
from .opencl import CHANNEL_ORDERS, CHANNEL_TYPES, IMAGE_TYPES, Memory, Status, format_name
from .refusal import Refusal

_PACKED_BYTES = {"UNORM_SHORT_565": 2, "UNORM_SHORT_555": 2, "UNORM_INT_101010": 4}
_CHANNEL_BYTES = {
    **dict.fromkeys(("SNORM_INT8", "UNORM_INT8", "SIGNED_INT8", "UNSIGNED_INT8"), 1),
    **dict.fromkeys(
        ("SNORM_INT16", "UNORM_INT16", "SIGNED_INT16", "UNSIGNED_INT16", "HALF_FLOAT"), 2
    ),
    **dict.fromkeys(("SIGNED_INT32", "UNSIGNED_INT32", "FLOAT"), 4),
}
_CHANNELS = {"R": 1, "Rx": 1, "A": 1, "RA": 2, "RG": 2, "RGBA": 4}
_KNOWN_ORDERS, _KNOWN_TYPES = (
    range(0x10B0, 0x10C3),
    range(0x10D0, 0x10DF),
)  # Up to CL_sBGRA and to CL_FLOAT.


class Image(NamedTuple):
    """What clCreateImage is given, or one of the two calls that came before it."""

    function: str
    flags: int
    order: int
    channel_type: int
    image_type: int
    width: int
    height: int = 0
    depth: int = 0
    array_size: int = 0
    row_pitch: int = 0
    slice_pitch: int = 0
    has_levels_or_samples: bool = False
    has_host_pointer: bool = False
    buffer_size: int = 0
    """Of the buffer that it is made over, or 0."""
    buffer_flags: int = 0

    @property
    def kind(self) -> str | None:
        return IMAGE_TYPES.get(self.image_type)

    @property
    def format(self) -> str:
        return format_name(self.order, self.channel_type)


def cl_image_byte_per_pixel(image: Image) -> int:
    """Gives the bytes of a pixel, or 0 for a pair that is no format at all."""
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
    is_written = flags & (Memory.WRITE_ONLY | Memory.READ_WRITE | Memory.KERNEL_READ_AND_WRITE)
    return [
        name
        for name in capabilities_of(target).formats
        if not (is_written and name.startswith("s"))
    ]


def clCreateImage(target: Target, image: Image) -> Refusal | None:
    no_format = Refusal("no-format", Status.INVALID_IMAGE_FORMAT_DESCRIPTOR, image.format)
    if image.order not in _KNOWN_ORDERS or image.channel_type not in _KNOWN_TYPES:
        return no_format
    takes_buffer = image.kind == "IMAGE1D_BUFFER" or (
        image.kind == "IMAGE2D"
        and "cl_khr_image2d_from_buffer" in capabilities_of(target).extensions
    )
    if not image.kind or image.has_levels_or_samples or (image.buffer_size and not takes_buffer):
        return Refusal("image-description", Status.INVALID_IMAGE_DESCRIPTOR)
    is_over_buffer = image.buffer_size or image.kind == "IMAGE1D_BUFFER"
    if not is_over_buffer and image.flags & NEEDS_POINTER and not image.has_host_pointer:
        return Refusal("host-pointer", Status.INVALID_HOST_PTR, image.flags)
    if not cl_image_byte_per_pixel(image):
        return no_format
    return (_cl_mem_new_image_from_buffer if is_over_buffer else _cl_mem_new_image)(target, image)


def _unsupported(target: Target, image: Image, status: int) -> Refusal | None:
    formats = capabilities_of(target).formats
    return (
        None if image.format in formats else Refusal("image-format", status, image.format, formats)
    )


def _cl_mem_new_image_from_buffer(target: Target, image: Image) -> Refusal | None:
    pixel, most = (
        cl_image_byte_per_pixel(image),
        capabilities_of(target).device["IMAGE_MAX_BUFFER_SIZE"],
    )
    if refusal := _unsupported(target, image, Status.INVALID_IMAGE_FORMAT_DESCRIPTOR):
        return refusal
    if not image.buffer_size or image.flags & HOST_POINTER:
        return Refusal("image-description", Status.INVALID_IMAGE_DESCRIPTOR)
    widens_host_access = (
        image.flags & (Memory.HOST_READ_ONLY | Memory.HOST_WRITE_ONLY) & ~image.buffer_flags
    )
    if widens_access(image.flags, image.buffer_flags) or (
        image.buffer_flags & HOST_ACCESS and widens_host_access
    ):
        return Refusal("memory-flags", Status.INVALID_VALUE, image.flags)
    if image.width > most:
        return Refusal("image-size", Status.INVALID_IMAGE_DESCRIPTOR, ("width", image.width), most)
    if image.width * pixel > image.buffer_size:
        return Refusal(
            "beyond-buffer", Status.INVALID_IMAGE_DESCRIPTOR, image.width * pixel, image.buffer_size
        )
    if image.kind == "IMAGE2D":
        return _cl_mem_new_image(target, image._replace(has_host_pointer=False))
    # Beignet makes this image as wide as the whole buffer, whatever width was asked for.
    if not 0 < (pixels := image.buffer_size // pixel) <= most:
        return Refusal("image-buffer-size", Status.INVALID_IMAGE_SIZE, pixels, most)
    return None


def _cl_mem_new_image(target: Target, image: Image) -> Refusal | None:
    if refusal := _unsupported(target, image, Status.IMAGE_FORMAT_NOT_SUPPORTED):
        return refusal
    limits, has_slices = capabilities_of(target).device, image.kind not in ("IMAGE1D", "IMAGE2D")
    prefix = "IMAGE3D" if has_slices else "IMAGE2D"
    height = 1 if image.kind in ("IMAGE1D", "IMAGE1D_ARRAY") else image.height
    sides = [
        ("width", image.width, 1, limits[f"{prefix}_MAX_WIDTH"]),
        ("height", height, 1, limits[f"{prefix}_MAX_HEIGHT"]),
    ]
    if image.kind == "IMAGE3D":
        sides.append(("depth", image.depth, 0, limits["IMAGE3D_MAX_DEPTH"]))
    elif has_slices:
        sides.append(("array size", image.array_size, 0, limits["IMAGE_MAX_ARRAY_SIZE"]))
    for side, extent, least, most in sides:
        if not least <= extent <= most:
            return Refusal("image-size", Status.INVALID_IMAGE_SIZE, (side, extent), most)

    row = image.width * cl_image_byte_per_pixel(image)
    if image.buffer_size:
        needed = max(row, image.row_pitch) * height
        fits = needed <= image.buffer_size
        return (
            None
            if fits
            else Refusal("beyond-buffer", Status.INVALID_IMAGE_SIZE, needed, image.buffer_size)
        )
    pitch, slice_pitch = image.row_pitch or row, 0 if image.kind == "IMAGE2D" else image.slice_pitch
    if not image.has_host_pointer:
        is_wrong = bool(image.row_pitch or slice_pitch)
    else:
        is_wrong = pitch < row or (
            0 < slice_pitch < pitch * height if has_slices else slice_pitch % pitch != 0
        )
    if is_wrong:
        return Refusal(
            "image-pitch", Status.INVALID_IMAGE_SIZE, (image.row_pitch, image.slice_pitch), row
        )
    # With no slices it allocates nothing, and then sets the tiling of that.
    return Refusal("no-slices", None, sides[-1][0]) if sides[-1][1] == 0 else None
