"""Makes the host run exactly the work-items that a launch's walkers would.

The kernel is built again behind macros that give the work-item functions the values that the hardware would. Each
box of groups is one launch on the host, whose offset says which it is, and whose groups have one item a live lane.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gensim.hardware.boxes import points
from gensim.shapes import Triple, triple
from gensim.simulation import Simulation


class HostLaunch(NamedTuple):
    dimensions: int
    offset: Triple
    global_size: Triple
    local_size: Triple
    """Zeros leave it to the host."""

    @property
    def numbers(self) -> list[int]:
        return [self.dimensions, *self.offset, *self.global_size, *self.local_size]


_FUNCTIONS = Path(__file__).with_suffix(".cl").read_text(encoding="utf-8")
_REPLACED = (
    "local_id group_id local_size enqueued_local_size global_size global_offset num_groups work_dim global_id "
    "global_linear_id local_linear_id"
)


def needs_replay(run: Simulation) -> bool:
    """Otherwise the host runs the same work-items when it is given the launch as it is."""
    return run.verdict != "runs" or len(run.executions) > 1


def as_it_is(run: Simulation) -> list[HostLaunch]:
    """With Beignet's choice of local size. One that the host may refuse, as it does not divide, is left to it."""
    launch, local = run.launch, run.local if len(run.executions) == 1 else (0, 0, 0)
    whole = HostLaunch(len(launch.global_size), launch.origin, triple(launch.global_size), local)
    return [whole] if run.work_items.requested else []


def replayed(run: Simulation, sources: Sequence[str]) -> tuple[list[HostLaunch], list[str]]:
    """The launches for the host, and the program's sources as they need them."""
    launches = []
    boxes: list[tuple[int, ...]] = []
    lanes: list[Triple] = []
    for part, execution in zip(run.outcome.parts, run.executions, strict=True):
        live = [local_id for box in execution.local_boxes for local_id in points(box)]
        for xs, ys, zs in execution.walk.group_boxes if live else ():
            launches.append(
                HostLaunch(3, (len(boxes), 0, 0), (len(xs) * len(live), len(ys), len(zs)), (len(live), 1, 1))
            )
            boxes.append((xs.start, ys.start, zs.start, *part.local, len(lanes)))
        lanes += live
    if not launches:
        return [], []
    payload = run.batches[0].payload
    groups = [-(-extent // step) for extent, step in zip(payload.global_size, payload.enqueued_local, strict=True)]
    sizes = [payload.enqueued_local, payload.global_size, payload.offset, groups, (len(run.launch.global_size), 0, 0)]
    tables = _table("ulong gensim_launch[][3]", sizes) + _table("ulong gensim_boxes[][7]", boxes)
    macros = "".join(f"#undef get_{name}\n#define get_{name} gensim_{name}\n" for name in _REPLACED.split())
    prefix = tables + _table("ushort gensim_lanes[][3]", lanes) + _FUNCTIONS + macros
    # OpenCL C 1.1 has no `static`, so each source that is linked gets names of its own.
    return launches, [prefix.replace("gensim_", f"gensim_{n}_") + source for n, source in enumerate(sources)]


def _table(declaration: str, entries: Iterable[Iterable[int]]) -> str:
    values = ",".join(f"{{{','.join(map(str, entry))}}}" for entry in entries)
    return f"__constant {declaration} = {{{values}}};\n"
