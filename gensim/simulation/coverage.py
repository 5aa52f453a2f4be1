"""Counts exactly how often each work-item ran, in a time that is independent of the launch's size.

An id is work-group id x local size + local id. A batch's ids therefore form boxes in six
dimensions: a work-group id and a local id for each of x, y and z. Cutting each dimension at the
ends of every box leaves a few cells, and all the ids in one cell run equally often.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

from gensim.batch.shapes import Triple
from gensim.hardware import Execution
from gensim.hardware.boxes import Box, coalesce, length, volume


class Span(NamedTuple):
    """A pattern of ids along one dimension.

    It consists of `length` consecutive ids from `start`, repeated `repeats` times at intervals of
    `stride`.
    """

    start: int
    length: int
    repeats: int
    stride: int

    def ids(self) -> Iterator[int]:
        """Yields the span's ids in ascending order."""
        for repeat in range(self.repeats):
            yield from range(
                self.start + repeat * self.stride, self.start + repeat * self.stride + self.length
            )

    def __str__(self) -> str:
        first = (
            str(self.start) if self.length == 1 else f"{self.start}..{self.start + self.length - 1}"
        )
        return (
            first
            if self.repeats == 1
            else f"{first} (repeated every {self.stride} ids, {self.repeats:,} times in all)"
        )


class Region(NamedTuple):
    """A set of global ids: every combination of the ids in the x, y and z spans."""

    x: Span
    y: Span
    z: Span

    @property
    def items(self) -> int:
        """The number of work-items in the region."""
        return prod(span.length * span.repeats for span in self)

    def describe(self, rank: int) -> str:
        """Formats the region's first `rank` dimensions, as in "x 40..49, y 0"."""
        return ", ".join(f"{axis} {span}" for axis, span in zip("xyz"[:rank], self, strict=False))

    def to_dict(self) -> dict[str, Any]:
        """Returns the region as a dictionary for JSON."""
        return {axis: span._asdict() for axis, span in self._asdict().items()} | {
            "items": self.items
        }


class Coverage(NamedTuple):
    """Counts of distinct work-items, which compare what ran with what was requested."""

    requested: int
    executed: int = 0
    """The number of requested work-items that ran at least once."""
    dropped: int = 0
    """The number of requested work-items that never ran."""
    duplicated: int = 0
    """The number of requested work-items that ran more than once."""
    outside: int = 0
    """The number of work-items that ran but were not requested."""
    most_runs: int = 0
    """The maximum number of times that any requested work-item ran."""
    dropped_ranges: tuple[Region, ...] = ()
    duplicated_ranges: tuple[Region, ...] = ()

    @property
    def exact(self) -> bool:
        """Whether every requested work-item ran exactly once, and no other work-item ran."""
        return self.executed == self.requested and not self.duplicated and not self.outside


def compute_coverage(
    executions: Sequence[Execution], global_size: Triple, offset: Triple
) -> Coverage:
    """Compares the ids that a launch's batches ran with the ids that the launch requested."""
    sizes_and_offsets = {
        (execution.batch.payload.enqueued_local, execution.batch.payload.offset)
        for execution in executions
    }
    assert len(sizes_and_offsets) == 1, (
        "the batches of a launch must share one local size and offset"
    )
    ((stride, origin),) = sizes_and_offsets
    requested = prod(global_size)

    xs, ys, zs = (_as_groups(offset[n] - origin[n], global_size[n], stride[n]) for n in range(3))
    requested_boxes: list[Box] = [(*x, *y, *z) for z in zs for y in ys for x in xs]
    executed_boxes: list[Box] = [
        (gx, lx, gy, ly, gz, lz)
        for execution in executions
        for gx, gy, gz in execution.walk.group_boxes
        for lx, ly, lz in execution.local_boxes
    ]
    if executed_boxes == requested_boxes:
        return Coverage(requested, requested, most_runs=min(requested, 1))
    assert all(box[2 * n + 1].stop <= stride[n] for box in executed_boxes for n in range(3)), (
        "a local id is outside its work-group"
    )

    dropped, duplicated, executed, outside, most_runs = [], [], 0, 0, 0
    for cell, members in _cells(requested_boxes + executed_boxes):
        runs = (members >> len(requested_boxes)).bit_count()
        if runs == members.bit_count():
            outside += volume(cell)
        elif runs == 0:
            dropped.append(cell)
        else:
            executed += volume(cell)
            most_runs = max(most_runs, runs)
            if runs > 1:
                duplicated.append(cell)
    return Coverage(
        requested,
        executed,
        dropped=sum(map(volume, dropped)),
        duplicated=sum(map(volume, duplicated)),
        outside=outside,
        most_runs=most_runs,
        dropped_ranges=_regions(dropped, stride, origin),
        duplicated_ranges=_regions(duplicated, stride, origin),
    )


def _as_groups(start: int, count: int, stride: int) -> list[Box]:
    """Splits consecutive ids along one dimension into boxes of (work-group ids, local ids).

    There are up to three boxes: a partial work-group, full work-groups, and another partial
    work-group.
    """
    pieces: list[Box] = []
    while count:
        group, local = divmod(start, stride)
        groups = 1 if local or count < stride else count // stride
        width = min(stride - local, count)
        pieces.append((range(group, group + groups), range(local, local + width)))
        start, count = start + groups * width, count - groups * width
    return pieces


def _cells(boxes: list[Box]) -> list[tuple[Box, int]]:
    """Cuts overlapping boxes into disjoint cells, each with a mask of the boxes that contain it."""
    cells: list[tuple[Box, int]] = [((), -1)]
    for spans in zip(*boxes, strict=True):
        cuts = sorted({end for span in spans for end in (span.start, span.stop)})
        slices = [
            (range(low, high), sum([1 << n for n, span in enumerate(spans) if low in span]))
            for low, high in pairwise(cuts)
        ]
        cells = [
            ((*cell, piece), both)
            for cell, bits in cells
            for piece, inside in slices
            if (both := bits & inside)
        ]
    return cells


def _regions(cells: list[Box], stride: Triple, origin: Triple) -> tuple[Region, ...]:
    """Merges six-dimensional cells, and converts them to sorted regions of global ids."""
    boxes = cells
    for n, step in enumerate(stride):
        group_axis, local_axis = 2 * n, 2 * n + 1
        boxes = coalesce(boxes, (local_axis, group_axis))
        flattened = [
            (
                *box[:group_axis],
                *_flatten(box[group_axis], box[local_axis], step),
                *box[local_axis + 1 :],
            )
            for box in boxes
        ]
        boxes = coalesce(flattened, (local_axis,))

    def span(box: Box, n: int) -> Span:
        groups, ids = box[2 * n : 2 * n + 2]
        return Span(
            origin[n] + groups.start * stride[n] + ids.start, length(ids), length(groups), stride[n]
        )

    regions = [Region(span(box, 0), span(box, 1), span(box, 2)) for box in boxes]
    return tuple(sorted(regions, key=lambda region: region[::-1]))


def _flatten(groups: range, ids: range, stride: int) -> Box:
    """Rewrites consecutive ids as one long work-group, so that adjacent boxes can be merged.

    Ids that have gaps between them are returned unchanged.
    """
    if length(groups) > 1 and length(ids) < stride:
        return groups, ids
    return range(1), range(groups[0] * stride + ids.start, groups[-1] * stride + ids.stop)
