"""Executes a batch, to find out which work-items the GPU runs.

The walker supplies each work-group's id and each thread's lane mask. Thread i of every work-group
reads its local ids from payload i.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import Literal, NamedTuple

from gensim.batch import Batch, LocalIds
from gensim.batch.shapes import Triple, triple

from .boxes import Box, boxes_of, volume
from .walk import Walk, walk


class Lane(NamedTuple):
    """One SIMD lane of a hardware thread, which can run one work-item.

    A `live` lane runs its work-item. A `masked` lane has no work-item. A `lost` lane has a
    work-item in the payload, but the GPU never runs that work-item.
    """

    state: Literal["live", "masked", "lost"]
    local_id: Triple | None
    global_id: Triple | None


class Thread(NamedTuple):
    """One hardware thread of a work-group, with its SIMD lanes."""

    number: int
    mask: int | None
    """A bit for each lane that runs, or None if the thread has a payload but is never started."""
    lanes: tuple[Lane, ...]


class Group(NamedTuple):
    """One work-group that a walker starts."""

    id: Triple
    execution: "Execution"

    def threads(self) -> Iterator[Thread]:
        """Yields the work-group's threads, including any that have a payload but never start."""
        masks, simd = self.execution.walk.masks, self.execution.walk.walker.simd
        local_ids = self.execution.batch.payload.local_ids.lanes
        enabled = enabled_lanes(masks, simd)
        lanes = [self._lane(local_id, runs) for local_id, runs in zip_longest(local_ids, enabled)]
        for number in range(len(lanes) // simd):
            mask = masks[number] if number < len(masks) else None
            yield Thread(number, mask, tuple(lanes[number * simd : (number + 1) * simd]))

    def _lane(self, local_id: Triple | None, enabled: bool | None) -> Lane:
        if local_id is None:
            return Lane("masked", None, None)
        payload = self.execution.batch.payload
        axes = zip(self.id, payload.enqueued_local, local_id, payload.offset, strict=True)
        global_id = triple([group * size + local + offset for group, size, local, offset in axes])
        return Lane("live" if enabled else "lost", local_id, global_id)

    def __repr__(self) -> str:
        return f"<Group {self.id}>"


class Execution(NamedTuple):
    """The result of executing one batch: the work-groups started, and the local ids they run."""

    batch: Batch
    walk: Walk
    local_boxes: list[Box]
    """The local ids that run in each work-group, as boxes."""

    @property
    def live_lanes(self) -> int:
        """The number of work-items that run in each work-group."""
        return sum(map(volume, self.local_boxes))

    def groups(self) -> Iterator[Group]:
        """Yields each work-group lazily, in dispatch order."""
        return (Group(group_id, self) for group_id in self.walk.group_ids())


def execute(batch: Batch) -> Execution:
    """Computes which ids a batch runs, using only its walker and its payload."""
    decoded = walk(batch.words)
    return Execution(
        batch, decoded, _live_boxes(batch.payload.local_ids, decoded.masks, decoded.walker.simd)
    )


@lru_cache(maxsize=64)
def enabled_lanes(masks: tuple[int, ...], simd: int) -> tuple[bool, ...]:
    """Expands the threads' masks to one flag per lane, which is true if the lane is enabled."""
    return tuple([mask >> lane & 1 == 1 for mask in masks for lane in range(simd)])


@lru_cache(maxsize=256)
def _live_boxes(local_ids: LocalIds, masks: tuple[int, ...], simd: int) -> list[Box]:
    """Returns the local ids of the enabled lanes, as boxes."""
    lanes = zip(local_ids.lanes, enabled_lanes(masks, simd), strict=False)
    return boxes_of([local_id for local_id, runs in lanes if runs and local_id])
