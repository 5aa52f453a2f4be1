"""A batch, run: the walker supplies group ids and masks, and thread i reads its local ids from payload i."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, compress
from typing import Literal, NamedTuple

from gensim.sizes import Triple, triple
from gensim.words import Batch, LocalIds

from .boxes import Box, boxes_of, volume
from .walk import Walk, walk


class Lane(NamedTuple):
    """`live` runs its work-item; `masked` has none; `lost` has one in the payload that never runs."""

    state: Literal["live", "masked", "lost"]
    local_id: Triple | None
    global_id: Triple | None


class Thread(NamedTuple):
    number: int
    mask: int | None
    """None for a thread that has a payload and is never started."""
    lanes: tuple[Lane, ...]


class Group(NamedTuple):
    id: Triple
    execution: "Execution"

    def threads(self) -> Iterator[Thread]:
        masks, simd = self.execution.walk.masks, self.execution.walk.walker.simd
        local_ids = self.execution.batch.payload.local_ids.lanes
        for number in range(max(len(masks), len(local_ids) // simd)):
            mask = masks[number] if number < len(masks) else None
            ids = local_ids[number * simd : (number + 1) * simd] or (None,) * simd
            yield Thread(number, mask, tuple(self._lane(i, (mask or 0) >> n & 1) for n, i in enumerate(ids)))

    def _lane(self, local_id: Triple | None, enabled: int) -> Lane:
        if local_id is None:
            return Lane("masked", None, None)
        payload = self.execution.batch.payload
        axes = zip(self.id, payload.enqueued_local, local_id, payload.offset, strict=True)
        global_id = triple([group * size + local + offset for group, size, local, offset in axes])
        return Lane("live" if enabled else "lost", local_id, global_id)

    def __repr__(self) -> str:
        return f"<Group {self.id}>"


class Execution(NamedTuple):
    batch: Batch
    walk: Walk
    local_boxes: list[Box]
    """The local ids that each group runs."""

    @property
    def live_lanes(self) -> int:
        """Of one group."""
        return sum(map(volume, self.local_boxes))

    def groups(self) -> Iterator[Group]:
        return (Group(group_id, self) for group_id in self.walk.group_ids())


def execute(batch: Batch) -> Execution:
    decoded = walk(batch.words)
    return Execution(batch, decoded, _live_boxes(batch.payload.local_ids, decoded.masks, decoded.walker.simd))


@lru_cache(maxsize=256)
def _live_boxes(local_ids: LocalIds, masks: tuple[int, ...], simd: int) -> list[Box]:
    bits = {mask: [mask >> lane & 1 for lane in range(simd)] for mask in set(masks)}
    enabled = compress(local_ids.lanes, chain.from_iterable(map(bits.__getitem__, masks)))
    return boxes_of(list(filter(None, enabled)))
