"""Decodes a GPGPU_WALKER command into the work-groups, threads and lane masks that it starts."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gensim.batch import GEN7, Layout, Walker
from gensim.batch.shapes import Triple
from gensim.batch.walker import as_words, layout_of

from .boxes import Box, points, volume


class Walk(NamedTuple):
    """A decoded GPGPU_WALKER command, with the work-groups and threads that it starts.

    Attributes:
        words: The command's dwords (32-bit words).
        layout: The positions of the fields, which differ between Gen7 or 7.5 and Gen8 or 9.
        walker: The raw value of each field.
        group_boxes: The ids of the work-groups, in dispatch order. Each box is a tuple of ranges in
            x, y and z.
        masks: The execution mask of each thread in a work-group, in dispatch order. A mask has one
            bit set for each SIMD lane that runs.
    """

    words: tuple[int, ...]
    layout: Layout
    walker: Walker
    group_boxes: list[Box]
    masks: tuple[int, ...]

    def __repr__(self) -> str:
        return f"<{self.group_count} groups of {len(self.masks)} SIMD{self.walker.simd} threads>"

    @property
    def group_count(self) -> int:
        """The number of work-groups that the walker starts."""
        return sum(map(volume, self.group_boxes))

    @property
    def enabled_lanes(self) -> int:
        """The number of SIMD lanes that the masks enable in each work-group."""
        return sum(map(int.bit_count, self.masks))

    def group_ids(self) -> Iterator[Triple]:
        """Yields each work-group's id lazily, in dispatch order."""
        for box in self.group_boxes:
            yield from points(box)


def decode(words: str | Sequence[int]) -> Walk:
    """Decodes a GPGPU_WALKER command, and computes the work-groups and threads that it starts.

    The command can come from any driver for a Gen7 to Gen9 GPU.

    Args:
        words: The command's dwords (32-bit words), as integers or as hexadecimal text. The text can
            be bare, use `0x`, or be a C array.

    Returns:
        The command's fields, work-group ids and lane masks.

    Raises:
        InputError: If a dword is invalid, the first dword is not a GPGPU_WALKER header, the length
            does not match the header, or the SIMD size field is invalid.

    Examples:
        This command starts four work-groups. Each has two SIMD16 threads and 20 work-items:

        >>> walk = decode("71050009 0 40000001 0 4 0 1 0 1 f ffffffff")
        >>> walk.group_count, walk.walker.simd, walk.enabled_lanes
        (4, 16, 20)
        >>> [hex(mask) for mask in walk.masks]
        ['0xffff', '0xf']
    """
    return walk(as_words(words))


@lru_cache(maxsize=64)
def walk(words: tuple[int, ...]) -> Walk:
    """Decodes a walker from dwords that are already known to be 32-bit integers."""
    layout = layout_of(words)
    walker = layout.unpack(words)
    masks = _masks(
        walker.simd,
        walker.width_max,
        walker.height_max,
        walker.depth_max,
        walker.right_mask,
        walker.bottom_mask,
    )
    return Walk(words, layout, walker, _group_boxes(walker, restarts_at_zero=layout is GEN7), masks)


def _group_boxes(walker: Walker, restarts_at_zero: bool) -> list[Box]:
    """Returns the ids of the work-groups that a walker starts, as boxes in dispatch order.

    The GPU counts through x, then y, then z. When x or y reaches its end, it restarts at 0 on Gen7
    and 7.5, and at its starting value on later GPUs. This is documented for Ivy Bridge and inferred
    for the others.
    """
    xs, ys, zs = (
        range(walker.start_x, walker.dimension_x),
        range(walker.start_y, walker.dimension_y),
        range(walker.start_z, walker.dimension_z),
    )
    if not (xs and ys and zs):
        return []
    if not (restarts_at_zero and (walker.start_x or walker.start_y)):
        return [(xs, ys, zs)]
    first_row = xs, ys[:1], zs[:1]
    rest_of_plane = range(xs.stop), ys[1:], zs[:1]
    later_planes = range(xs.stop), range(ys.stop), zs[1:]
    return [box for box in (first_row, rest_of_plane, later_planes) if all(box)]


@lru_cache(maxsize=256)
def _masks(
    simd: int, width_max: int, height_max: int, depth_max: int, right: int, bottom: int
) -> tuple[int, ...]:
    """Returns each thread's lane mask, applying `right` to row ends and `bottom` to last rows."""
    full = (1 << simd) - 1
    row = [full] * width_max + [full & right]
    plane = row * height_max + [mask & bottom for mask in row]
    return tuple(plane * (depth_max + 1))
