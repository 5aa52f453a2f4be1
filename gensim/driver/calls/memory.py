"""What Beignet keeps of a memory object, and of where its bytes are (src/cl_mem.h)."""

from typing import Literal, NamedTuple

from attrs import define

from device_tables.opencl import IMAGE_TYPES, Memory, format_name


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
    buffer: int = 0
    """The token of the buffer that it is made over."""

    @property
    def kind(self) -> str:
        """Its type without CL_MEM_OBJECT_, such as IMAGE2D; empty for an unknown one."""
        return IMAGE_TYPES.get(self.image_type, "")

    @property
    def format(self) -> str:
        """Its format, as in RGBA/FLOAT."""
        return format_name(self.order, self.channel_type)


class Layout(NamedTuple):
    """How an image lies in memory. An array's layers are its depth."""

    extent: tuple[int, int, int]
    pixel: int
    row_pitch: int
    slice_pitch: int
    size: int


_NO_IMAGE, _NO_LAYOUT = Image("", 0, 0, 0, 0, 0), Layout((0, 0, 0), 0, 0, 0, 0)


@define(eq=False)
class MemoryObject:
    """A buffer, an image or an allocation of shared virtual memory."""

    kind: Literal["none", "buffer", "image", "svm"]
    flags: int = 0
    size: int = 0
    parent: "MemoryObject | None" = None
    """The buffer of a sub-buffer, or of an image over one."""
    origin: int = 0
    """In its parent."""
    is_userptr: bool = False
    """The GPU reaches the host's own pages, and no copy of them."""
    place_in_page: int = 0
    """Of such a host pointer."""
    moves: int = 0
    """How often a 1D image has moved a buffer; for a part of one, how often before it was made."""
    image: Image = _NO_IMAGE
    layout: Layout = _NO_LAYOUT
    token: int = 0
    """The number by which a run knows it."""

    @property
    def whole(self) -> "MemoryObject":
        """The buffer that it is a part of, or else itself."""
        return self.parent.whole if self.parent else self

    @property
    def start(self) -> int:
        """Where its bytes start in what Beignet allocated."""
        return self.origin + (self.parent.start if self.parent else self.place_in_page)

    @property
    def uses_host_pointer(self) -> bool:
        """Whether it has CL_MEM_USE_HOST_PTR."""
        return bool(self.flags & Memory.USE_HOST_PTR)


NO_MEMORY = MemoryObject("none")


class Pointer(NamedTuple):
    """A pointer that a program gives to a call."""

    is_given: bool = False
    """Whether it is not NULL."""
    svm: MemoryObject = NO_MEMORY
    """The allocation of shared virtual memory that it points into."""
    svm_offset: int = 0


NULL = Pointer()


def aligned(size: int, unit: int) -> int:
    """Rounds a size up to a multiple of the unit."""
    return -(-size // unit) * unit
