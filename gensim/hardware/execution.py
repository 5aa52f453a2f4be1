"""Runs a batch: the walker gives group ids and masks, and thread i reads payload i for its ids."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import Literal, NamedTuple

from gensim.batch import Batch, LocalIds
from gensim.batch.shapes import Triple, triple

from .boxes import Box, boxes_of, volume
from .walk import Walk, walk


class Lane(NamedTuple):
    """One place in a thread.

    `live` runs its work-item; `masked` has none; `lost` has one in the payload that never runs.
    """

    state: Literal["live", "masked", "lost"]
    local_id: Triple | None
    global_id: Triple | None


class Thread(NamedTuple):
    """One hardware thread of a group, with the mask that says which of its lanes run."""

    number: int
    mask: int | None
    """None for a thread that has a payload and is never started."""
    lanes: tuple[Lane, ...]


class Group(NamedTuple):
    """One work-group that a walker starts."""

    id: Triple
    execution: "Execution"

    def threads(self) -> Iterator[Thread]:
        """Gives its threads, those that have a payload and never start included."""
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
    """What the GPU does with one batch."""

    batch: Batch
    walk: Walk
    local_boxes: list[Box]
    """The local ids that each group runs."""

    @property
    def live_lanes(self) -> int:
        """How many work-items one group runs."""
        return sum(map(volume, self.local_boxes))

    def groups(self) -> Iterator[Group]:
        """Gives each group lazily, in the order of dispatch."""
        return (Group(group_id, self) for group_id in self.walk.group_ids())


def execute(batch: Batch) -> Execution:
    """Works out which ids a batch runs, from its words and its payload alone."""
    decoded = walk(batch.words)
    return Execution(
        batch, decoded, _live_boxes(batch.payload.local_ids, decoded.masks, decoded.walker.simd)
    )


@lru_cache(maxsize=64)
def enabled_lanes(masks: tuple[int, ...], simd: int) -> tuple[bool, ...]:
    """Tells for each lane, thread after thread, whether its bit in its thread's mask is set."""
    return tuple([mask >> lane & 1 == 1 for mask in masks for lane in range(simd)])


@lru_cache(maxsize=256)
def _live_boxes(local_ids: LocalIds, masks: tuple[int, ...], simd: int) -> list[Box]:
    lanes = zip(local_ids.lanes, enabled_lanes(masks, simd), strict=False)
    return boxes_of([local_id for local_id, runs in lanes if runs and local_id])
