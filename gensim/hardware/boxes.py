"""Sets of ids as boxes, so that their cost does not grow with their size."""

from collections.abc import Iterable, Iterator
from math import prod

from gensim.batch.shapes import Triple

Box = tuple[range, ...]


def length(span: range) -> int:
    """Counts a span's ids. `len` overflows at 2^31 in a 32-bit Python, such as a browser's."""
    return span.stop - span.start if span else 0


def volume(box: Box) -> int:
    """Counts a box's ids."""
    return prod(map(length, box))


def points(box: Box) -> Iterator[Triple]:
    """The ids of a three-dimensional box, x fastest."""
    xs, ys, zs = box
    return ((x, y, z) for z in zs for y in ys for x in xs)


def coalesce(boxes: Iterable[Box], axes: Iterable[int]) -> list[Box]:
    """Joins the boxes that abut along one of `axes` and are equal along all the others."""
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
    """Boxes that hold each id as often as it occurs."""
    if ids:
        # Nearly always the ids fill one box in order, and a comparison is far quicker than joining.
        xs, ys, zs = whole = tuple(
            range(low, high + 1) for low, high in zip(ids[0], ids[-1], strict=True)
        )
        if volume(whole) == len(ids) and ids == [(x, y, z) for z in zs for y in ys for x in xs]:
            return [whole]
    return coalesce(
        ((range(x, x + 1), range(y, y + 1), range(z, z + 1)) for x, y, z in ids), range(3)
    )
