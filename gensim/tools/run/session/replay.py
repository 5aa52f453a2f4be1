"""Replays a launch on the backend, running exactly the work-items that the GPU would run.

The kernel is rebuilt with replacement work-item functions, such as get_global_id, that return the
values that the hardware would. Each rectangular box of work-groups becomes one launch on the
backend. The launch's sizes are packed into the backend's global offset if they fit, and are
otherwise compiled into the source as tables.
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

# The width in bits of each field that is packed into a 64-bit global offset. The top bit stays
# clear, because backends reject an offset that overflows.
_OFFSET_FIELD_BITS = {"GLOBAL": 26, "OFFSET": 22, "ENQUEUED": 13, "IS_REMAINDER": 1, "IS_USED": 1}
_WORK_ITEM_FUNCTIONS = (
    "get_local_id get_group_id get_local_size get_enqueued_local_size get_global_size "
    "get_global_offset get_num_groups get_work_dim get_global_id get_global_linear_id "
    "get_local_linear_id"
).split()
_WORK_ITEM_FUNCTION_USE = re.compile(
    rf"{STRING_OR_COMMENT.pattern}|\b(?P<name>{'|'.join(_WORK_ITEM_FUNCTIONS)})\b", re.DOTALL
)


def needs_replay(simulation: Simulation) -> bool:
    """Returns whether the backend would run different work-items from the GPU for this launch."""
    return simulation.verdict != "runs" or len(simulation.executions) > 1


def plain_launch(simulation: Simulation) -> list[BackendLaunch]:
    """Returns the launch for the backend to run unchanged, with Beignet's local size.

    If the local size does not divide the global size, the backend might reject it, so the backend
    chooses the local size instead.
    """
    launch, local = (
        simulation.launch,
        simulation.local if len(simulation.executions) == 1 else (0, 0, 0),
    )
    whole = BackendLaunch(len(launch.global_size), launch.origin, triple(launch.global_size), local)
    return [whole] if simulation.work_items.requested else []


def replay_launches(
    simulation: Simulation, has_64_bit_offsets: bool
) -> tuple[list[BackendLaunch], str]:
    """Returns the backend launches that replay a launch, and the OpenCL C that they need.

    `has_64_bit_offsets` is whether the backend passes all 64 bits of a global offset to the kernel.
    """
    launches = _replay_with_offsets(simulation) if has_64_bit_offsets else None
    if launches is None:
        return _replay_with_tables(simulation)
    fields = zip(
        _OFFSET_FIELD_BITS.items(), accumulate(_OFFSET_FIELD_BITS.values(), initial=0), strict=False
    )
    macros = [
        f"#define GENSIM_{name}(d) (gensim_packed_sizes(d) >> {shift} & {2**bits - 1})\n"
        for (name, bits), shift in fields
    ]
    return launches, "".join(macros) + _read_cl_file("replay_from_offset.cl")


def rewrite_source(definitions: str, source: str, number: int) -> str:
    """Returns a source rewritten to call the replay's work-item functions.

    `number` distinguishes sources that are linked together. The functions are renamed in the text,
    so that a user's macro with the same name wraps the replacement instead of overriding it. Macros
    are also defined, to catch names that are formed by token pasting or that appear in a file that
    was not inlined.
    """
    # OpenCL C 1.1 has no `static`, so each linked source needs unique function names.
    prefix = f"gensim_{number}_"
    macros = "".join(
        f"#undef {name}\n#define {name} gensim_{name}\n" for name in _WORK_ITEM_FUNCTIONS
    )
    head = (definitions + _read_cl_file("replay.cl") + macros).replace("gensim_", prefix)
    return head + _WORK_ITEM_FUNCTION_USE.sub(
        lambda match: prefix + match[0] if match["name"] else match[0], source
    )


@cache
def _read_cl_file(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _replay_with_offsets(simulation: Simulation) -> list[BackendLaunch] | None:
    """Returns backend launches whose global offsets encode the sizes of the original launch.

    Returns None if a work-group does not run all its work-items, or a value cannot be encoded.
    """
    payload, launches = simulation.batches[0].payload, []
    for part, execution in zip(simulation.outcome.parts, simulation.executions, strict=True):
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
                    axis < len(simulation.launch.global_size),
                )
                fields = list(
                    zip(
                        values,
                        _OFFSET_FIELD_BITS.values(),
                        accumulate(_OFFSET_FIELD_BITS.values(), initial=0),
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


def _replay_with_tables(simulation: Simulation) -> tuple[list[BackendLaunch], str]:
    launches = []
    boxes: list[tuple[int, ...]] = []
    lanes: list[Triple] = []
    for part, execution in zip(simulation.outcome.parts, simulation.executions, strict=True):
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
    payload = simulation.batches[0].payload
    sizes = [
        payload.enqueued_local,
        payload.global_size,
        payload.offset,
        (len(simulation.launch.global_size), 0, 0),
    ]
    tables = _table("ulong gensim_launch[][3]", sizes) + _table("ulong gensim_boxes[][7]", boxes)
    return launches, tables + _table("ushort gensim_lanes[][3]", lanes) + _read_cl_file(
        "replay_from_tables.cl"
    )


def _table(declaration: str, entries: Iterable[Iterable[int]]) -> str:
    values = ",".join(f"{{{','.join(map(str, entry))}}}" for entry in entries)
    return f"__constant {declaration} = {{{values}}};\n"
