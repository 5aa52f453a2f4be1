"""What a walker's words alone make the GPU start: groups, threads and lane masks."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gensim.batch import GEN7, Layout, Walker
from gensim.batch.shapes import Triple
from gensim.batch.walker import as_words, layout_of

from .boxes import Box, points, volume


class Walk(NamedTuple):
    """A decoded walker, with the groups and the threads that it starts."""

    words: tuple[int, ...]
    layout: Layout
    walker: Walker
    group_boxes: list[Box]
    """The group ids, in the order in which they go out."""
    masks: tuple[int, ...]
    """The execution mask of each thread of a group, likewise."""

    def __repr__(self) -> str:
        return f"<{self.group_count} groups of {len(self.masks)} SIMD{self.walker.simd} threads>"

    @property
    def group_count(self) -> int:
        """How many groups it starts."""
        return sum(map(volume, self.group_boxes))

    @property
    def enabled_lanes(self) -> int:
        """How many lanes of one group the masks enable."""
        return sum(map(int.bit_count, self.masks))

    def group_ids(self) -> Iterator[Triple]:
        """Gives each group's id lazily, in the order of dispatch."""
        for box in self.group_boxes:
            yield from points(box)


def decode(words: str | Sequence[int]) -> Walk:
    """What any Gen7 to Gen9 walker would run, from its dwords or their hexadecimal text."""
    return walk(as_words(words))


@lru_cache(maxsize=64)
def walk(words: tuple[int, ...]) -> Walk:
    """Decodes a walker's dwords, which must be valid numbers already."""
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
    full = (1 << simd) - 1
    row = [full] * width_max + [full & right]
    plane = row * height_max + [mask & bottom for mask in row]
    return tuple(plane * (depth_max + 1))
