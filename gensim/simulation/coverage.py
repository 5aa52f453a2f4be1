"""Counts the work-items that ran, exactly, in time that does not depend on how many there are.

An id is group id x local size + local id, so a batch's ids are boxes in six dimensions: group and
local id for each of x, y and z. Cutting each dimension at every box's ends leaves a few cells, and
all the ids of one cell run equally often.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

from gensim.batch.shapes import Triple
from gensim.hardware import Execution
from gensim.hardware.boxes import Box, coalesce, length, volume


class Span(NamedTuple):
    """Ids along one dimension: `length` in a row from `start`, `repeats` times, `stride` apart."""

    start: int
    length: int
    repeats: int
    stride: int

    def ids(self) -> Iterator[int]:
        """Gives each of its ids, in ascending order."""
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
            else f"{first} (and every {self.stride}, {self.repeats:,} times in all)"
        )


class Region(NamedTuple):
    """The global ids that are in all three spans."""

    x: Span
    y: Span
    z: Span

    @property
    def items(self) -> int:
        """How many work-items it has."""
        return prod(span.length * span.repeats for span in self)

    def describe(self, rank: int) -> str:
        """Writes its first `rank` spans, as in "x 40..49, y 0"."""
        return ", ".join(f"{axis} {span}" for axis, span in zip("xyz"[:rank], self, strict=False))

    def to_dict(self) -> dict[str, Any]:
        """Gives it as JSON has it."""
        return {axis: span._asdict() for axis, span in self._asdict().items()} | {
            "items": self.items
        }


class Coverage(NamedTuple):
    """What ran, against what was requested. Each count is of distinct work-items."""

    requested: int
    executed: int = 0
    dropped: int = 0
    duplicated: int = 0
    outside: int = 0
    """Ids that ran and were not requested."""
    most_runs: int = 0
    dropped_ranges: tuple[Region, ...] = ()
    duplicated_ranges: tuple[Region, ...] = ()

    @property
    def exact(self) -> bool:
        """Whether each requested work-item ran once, and no other ran."""
        return self.executed == self.requested and not self.duplicated and not self.outside


def cover(executions: Sequence[Execution], global_size: Triple, offset: Triple) -> Coverage:
    """Holds what one or more batches ran against the range that was asked for."""
    frames = {(e.batch.payload.enqueued_local, e.batch.payload.offset) for e in executions}
    assert len(frames) == 1, "the batches of a launch must share one local size and offset"
    ((stride, origin),) = frames
    requested = prod(global_size)

    xs, ys, zs = (_as_groups(offset[n] - origin[n], global_size[n], stride[n]) for n in range(3))
    asked: list[Box] = [(*x, *y, *z) for z in zs for y in ys for x in xs]
    ran: list[Box] = [
        (gx, lx, gy, ly, gz, lz)
        for execution in executions
        for gx, gy, gz in execution.walk.group_boxes
        for lx, ly, lz in execution.local_boxes
    ]
    if ran == asked:
        return Coverage(requested, requested, most_runs=min(requested, 1))
    assert all(box[2 * n + 1].stop <= stride[n] for box in ran for n in range(3)), (
        "local id beyond its group"
    )

    dropped, duplicated, executed, outside, most_runs = [], [], 0, 0, 0
    for cell, members in _cells(asked + ran):
        runs = (members >> len(asked)).bit_count()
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
    """A run of ids along one dimension, as (group ids, local ids): a part, whole groups, a part."""
    pieces: list[Box] = []
    while count:
        group, local = divmod(start, stride)
        groups = 1 if local or count < stride else count // stride
        width = min(stride - local, count)
        pieces.append((range(group, group + groups), range(local, local + width)))
        start, count = start + groups * width, count - groups * width
    return pieces


def _cells(boxes: list[Box]) -> list[tuple[Box, int]]:
    """Cuts the boxes at each other's ends. Each piece has a bit set for every box that it is in."""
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
    """Ids with no gap between them as one long group, so that they can join their neighbours."""
    if length(groups) > 1 and length(ids) < stride:
        return groups, ids
    return range(1), range(groups[0] * stride + ids.start, groups[-1] * stride + ids.stop)
