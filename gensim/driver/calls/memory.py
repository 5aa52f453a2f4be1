"""The state that Beignet keeps for each memory object, based on src/cl_mem.h."""

from typing import Literal, NamedTuple

from attrs import define

from device_tables.opencl import IMAGE_TYPES, Memory, format_name


class Image(NamedTuple):
    """The arguments of clCreateImage, or of the older clCreateImage2D or clCreateImage3D."""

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
    buffer: int = 0
    """The token (the layer's number for an object) of the image's underlying buffer, or 0."""

    @property
    def kind(self) -> str:
        """The image type without CL_MEM_OBJECT_, such as "IMAGE2D", or "" if it is unknown."""
        return IMAGE_TYPES.get(self.image_type, "")

    @property
    def format(self) -> str:
        """The image's channel order and channel type, such as "RGBA/FLOAT"."""
        return format_name(self.order, self.channel_type)


class Layout(NamedTuple):
    """The arrangement of an image in memory."""

    extent: tuple[int, int, int]
    """The width, height and depth in pixels. For an image array, the depth is the layer count."""
    pixel: int
    """The size of one pixel in bytes."""
    row_pitch: int
    slice_pitch: int
    size: int
    copy_units: tuple[int, ...] = (1,)
    """The bytes that one work-item can copy to or from a buffer, in order of preference."""
    is_large: bool = False
    """Whether this is a 2D or 3D image that would need more than 128 MiB if it were tiled."""


_NO_IMAGE, _NO_LAYOUT = Image("", 0, 0, 0, 0, 0), Layout((0, 0, 0), 0, 0, 0, 0)


@define(eq=False)
class MemoryObject:
    """A buffer, an image or an allocation of shared virtual memory (SVM)."""

    kind: Literal["none", "buffer", "image", "svm"]
    flags: int = 0
    size: int = 0
    parent: "MemoryObject | None" = None
    """The underlying buffer, if this object is a sub-buffer or an image over a buffer."""
    origin: int = 0
    """A sub-buffer's offset within its parent, in bytes."""
    is_userptr: bool = False
    """Whether the GPU accesses the host's memory pages directly, rather than a copy."""
    place_in_page: int = 0
    """The host pointer's offset within its page, if the GPU accesses the host's pages directly."""
    reallocations: int = 0
    """The number of times that creating a 1D image over this buffer has reallocated the buffer.

    For a sub-buffer or an image, this is the parent's count when the object was created.
    """
    image: Image = _NO_IMAGE
    layout: Layout = _NO_LAYOUT
    token: int = 0
    """The number that identifies this object between the OpenCL layer and Python."""

    @property
    def whole(self) -> "MemoryObject":
        """The outermost parent buffer, or this object itself if it has no parent."""
        return self.parent.whole if self.parent else self

    @property
    def start(self) -> int:
        """The offset in bytes of this object's data within Beignet's underlying allocation."""
        return self.origin + (self.parent.start if self.parent else self.place_in_page)

    @property
    def uses_host_pointer(self) -> bool:
        """Whether the object's flags include CL_MEM_USE_HOST_PTR."""
        return bool(self.flags & Memory.USE_HOST_PTR)


NO_MEMORY = MemoryObject("none")


class Pointer(NamedTuple):
    """A pointer that the program passes to an OpenCL call."""

    is_given: bool = False
    """Whether the pointer is not NULL."""
    svm: MemoryObject = NO_MEMORY
    """The shared virtual memory allocation that the pointer points into, or NO_MEMORY."""
    svm_offset: int = 0


NULL = Pointer()


def aligned(size: int, unit: int) -> int:
    """Rounds `size` up to a multiple of `unit`."""
    return -(-size // unit) * unit
