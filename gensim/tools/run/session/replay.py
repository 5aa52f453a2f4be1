"""Makes the host run exactly the work-items that a launch's walkers would.

The kernel is built again with work-item functions that give the values that the hardware would, and
each box of groups is one launch on the host. Where the sizes fit, the host's offset carries them.
If not, the source does.
"""

import re
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from math import prod
from pathlib import Path

from gensim.batch.shapes import Triple, triple
from gensim.compiler.text_search import STRING_OR_COMMENT
from gensim.hardware.boxes import points, volume
from gensim.simulation import Simulation
from gensim.tools.run.layer.answers import BackendLaunch

# The bits of each field of an offset. The top one stays clear, as hosts refuse an offset that
# overflows.
_FIELDS = {"GLOBAL": 26, "OFFSET": 22, "ENQUEUED": 13, "AFTER_BODY": 1, "IS_USED": 1}
_REPLACED = (
    "get_local_id get_group_id get_local_size get_enqueued_local_size get_global_size "
    "get_global_offset get_num_groups get_work_dim get_global_id get_global_linear_id "
    "get_local_linear_id"
).split()
_MENTION = re.compile(
    rf"{STRING_OR_COMMENT.pattern}|\b(?P<name>{'|'.join(_REPLACED)})\b", re.DOTALL
)


def needs_replay(run: Simulation) -> bool:
    """Whether the host would run other work-items than the GPU, given the same launch."""
    return run.verdict != "runs" or len(run.executions) > 1


def plain_launch(run: Simulation) -> list[BackendLaunch]:
    """Gives the launch with Beignet's choice of local size.

    One that the host may refuse, as it does not divide, is left to it.
    """
    launch, local = run.launch, run.local if len(run.executions) == 1 else (0, 0, 0)
    whole = BackendLaunch(len(launch.global_size), launch.origin, triple(launch.global_size), local)
    return [whole] if run.work_items.requested else []


def replayed(run: Simulation, offsets_are_whole: bool) -> tuple[list[BackendLaunch], str]:
    """The launches for the host, and the definitions that its program needs.

    `offsets_are_whole` says that the host hands all 64 bits of an offset to the kernel.
    """
    launches = _through_offsets(run) if offsets_are_whole else None
    if launches is None:
        return _through_tables(run)
    fields = zip(_FIELDS.items(), accumulate(_FIELDS.values(), initial=0), strict=False)
    macros = [
        f"#define GENSIM_{name}(d) (gensim_carried(d) >> {shift} & {2**bits - 1})\n"
        for (name, bits), shift in fields
    ]
    return launches, "".join(macros) + _code("replay_from_offset.cl")


def rewritten(definitions: str, source: str, number: int) -> str:
    """A source for the replay. `number` tells apart the sources that are linked.

    The functions are renamed in the text, so that a macro of the same name wraps ours and does not
    replace it. The macros are for a name that is pasted together, or is in a file that a macro
    names.
    """
    prefix = (
        f"gensim_{number}_"  # OpenCL C 1.1 has no `static`, so each source gets names of its own.
    )
    macros = "".join(f"#undef {name}\n#define {name} gensim_{name}\n" for name in _REPLACED)
    head = (definitions + _code("replay.cl") + macros).replace("gensim_", prefix)
    return head + _MENTION.sub(
        lambda found: prefix + found[0] if found["name"] else found[0], source
    )


@cache
def _code(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _through_offsets(run: Simulation) -> list[BackendLaunch] | None:
    """Packs the sizes into the host's offsets, unless a group loses lanes or one is too big."""
    payload, launches = run.batches[0].payload, []
    for part, execution in zip(run.outcome.parts, run.executions, strict=True):
        if execution.walk.group_count and sum(map(volume, execution.local_boxes)) != prod(
            part.local
        ):
            return None
        for box in execution.walk.group_boxes:
            offsets = []
            for axis, groups in enumerate(box):
                extent, enqueued = payload.global_size[axis], payload.enqueued_local[axis]
                values = (
                    extent,
                    payload.offset[axis],
                    enqueued,
                    groups.start > 0,
                    axis < len(run.launch.global_size),
                )
                fields = list(
                    zip(
                        values,
                        _FIELDS.values(),
                        accumulate(_FIELDS.values(), initial=0),
                        strict=False,
                    )
                )
                if groups.start not in (0, extent // enqueued) or any(
                    value >> bits for value, bits, _ in fields
                ):
                    return None
                offsets.append(sum(value << shift for value, _, shift in fields))
            extents = [len(groups) * size for groups, size in zip(box, part.local, strict=True)]
            launches += (
                [BackendLaunch(3, triple(offsets), triple(extents), part.local)]
                if all(extents)
                else []
            )
    return launches


def _through_tables(run: Simulation) -> tuple[list[BackendLaunch], str]:
    launches = []
    boxes: list[tuple[int, ...]] = []
    lanes: list[Triple] = []
    for part, execution in zip(run.outcome.parts, run.executions, strict=True):
        live = [local_id for box in execution.local_boxes for local_id in points(box)]
        for xs, ys, zs in execution.walk.group_boxes if live else ():
            launches.append(
                BackendLaunch(
                    3,
                    (len(boxes), 0, 0),
                    (len(xs) * len(live), len(ys), len(zs)),
                    (len(live), 1, 1),
                )
            )
            boxes.append((xs.start, ys.start, zs.start, *part.local, len(lanes)))
        lanes += live
    payload = run.batches[0].payload
    sizes = [
        payload.enqueued_local,
        payload.global_size,
        payload.offset,
        (len(run.launch.global_size), 0, 0),
    ]
    tables = _table("ulong gensim_launch[][3]", sizes) + _table("ulong gensim_boxes[][7]", boxes)
    return launches, tables + _table("ushort gensim_lanes[][3]", lanes) + _code(
        "replay_from_tables.cl"
    )


def _table(declaration: str, entries: Iterable[Iterable[int]]) -> str:
    values = ",".join(f"{{{','.join(map(str, entry))}}}" for entry in entries)
    return f"__constant {declaration} = {{{values}}};\n"
