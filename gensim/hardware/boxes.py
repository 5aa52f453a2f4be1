"""Represents sets of ids as boxes, so that a large set costs no more than a small set.

A box is a tuple with one range of ids for each dimension.
"""

from collections.abc import Iterable, Iterator
from math import prod

from gensim.batch.shapes import Triple

Box = tuple[range, ...]


def length(span: range) -> int:
    """Returns the length of a range. `len` overflows at 2^31 in a browser's 32-bit Python."""
    return span.stop - span.start if span else 0


def volume(box: Box) -> int:
    """Returns the number of ids in a box."""
    return prod(map(length, box))


def points(box: Box) -> Iterator[Triple]:
    """Yields the ids in a three-dimensional box, with x changing fastest."""
    xs, ys, zs = box
    return ((x, y, z) for z in zs for y in ys for x in xs)


def coalesce(boxes: Iterable[Box], axes: Iterable[int]) -> list[Box]:
    """Merges boxes that are adjacent along one of `axes` and equal along all other axes."""
    result = list(boxes)
    for axis in axes:
        lines: dict[Box, list[range]] = {}
        for box in sorted(result, key=lambda box: box[axis].start):
            line = lines.setdefault(box[:axis] + box[axis + 1 :], [])
            if line and line[-1].stop == box[axis].start:
                line[-1] = range(line[-1].start, box[axis].stop)
            else:
                line.append(box[axis])
        result = [
            (*rest[:axis], span, *rest[axis:]) for rest, line in lines.items() for span in line
        ]
    return result


def boxes_of(ids: list[Triple]) -> list[Box]:
    """Converts a list of ids to boxes. An id that occurs twice appears in two boxes."""
    if ids:
        # The ids nearly always fill one box in order, and testing that is much faster than merging.
        xs, ys, zs = bounding_box = tuple(
            range(low, high + 1) for low, high in zip(ids[0], ids[-1], strict=True)
        )
        if volume(bounding_box) == len(ids) and ids == [
            (x, y, z) for z in zs for y in ys for x in xs
        ]:
            return [bounding_box]
    return coalesce(
        ((range(x, x + 1), range(y, y + 1), range(z, z + 1)) for x, y, z in ids), range(3)
    )
