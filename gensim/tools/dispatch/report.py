"""Builds the report of `gensim dispatch`."""

from itertools import groupby
from math import prod

from device_tables.labels import labels
from gensim.batch.walker import hex_dwords
from gensim.hardware import Execution, Thread
from gensim.output.blocks import Block, Code, Outline, Report, Table, csv_columns
from gensim.output.wording import counted, format_size, percent
from gensim.simulation import Region, Simulation

from .dispatching import Dispatch
from .walkers import field_table, format_group_ids, format_masks, reserved_bit_notes

_LANE_MARKS = {"live": "#", "masked": ".", "lost": "x"}
_OCCUPANCY_LIMITS = {
    "threads": "the GPU's threads",
    "barriers": "the GPU's barriers",
    "slm": "the GPU's local memory",
    "launch-size": "the size of the launch",
}


_COLUMNS = """driver device eus subslices kernel global local offset verdict reason
kernel_wg_size preferred_multiple ending status warnings cautions work_items dropped_ranges
duplicated_ranges hazards occupancy batches"""


def dispatch_report(
    result: Dispatch, *, lanes: bool = False, words: bool = False, strict: bool = True
) -> Report:
    """Returns the report for one launch.

    `lanes` adds a diagram of the threads and lanes, and `words` adds each walker's dwords.
    """
    blocks: list[Block] = [
        f"{result.fate.label}: {result.reason}",
        Outline(f"{result.target}, {result.kernel}, {result.launch}", summary_lines(result)),
        *walker_blocks(result, words=words),
    ]
    if lanes and result.executions:
        blocks.append(
            "Each character is one lane: '#' runs a work-item, '.' is idle, and 'x' has a "
            "work-item that never runs."
        )
        blocks += [
            _lane_diagram(result, n)
            for n, execution in enumerate(result.executions)
            if execution.walk.group_count
        ]
    passes = result.clean if strict else result.verdict == "runs"
    return Report(result.to_dict(), blocks, csv_columns(_COLUMNS), status=0 if passes else 1)


def walker_blocks(result: Dispatch, *, words: bool) -> list[Block]:
    """Returns a table of each walker's work-groups, plus its dwords and fields if `words`."""
    if not (walks := [execution.walk for execution in result.executions]):
        return []
    rows = [
        [n, f"{walk.group_count:,}", format_group_ids(walk), len(walk.masks), format_masks(walk)]
        for n, walk in enumerate(walks, start=1)
    ]
    blocks: list[Block] = [
        Table(["walker", "work-groups", "work-group ids", "threads", "lane masks"], rows)
    ]
    if words:
        blocks += [
            Code([hex_dwords(walk.words) for walk in walks]),
            field_table(walks, only_set=True),
        ]
        blocks += dict.fromkeys(line for walk in walks for line in reserved_bit_notes(walk))
    return blocks


def short_verdict(result: Dispatch) -> str:
    """Returns a brief summary of the result, for comparing one driver's result with another's."""
    parts: list[str] = [result.verdict]
    if result.status:
        parts.append(f"error code {result.status}")
    if (stop := result.outcome.stop) and stop.check == "oversize":
        parts.append(f"limit {stop.limit}")
    return ", ".join([*parts, *(hazard.code for hazard in result.hazards), *result.warnings])


def summary_lines(result: Dispatch) -> list[str]:
    """Returns report lines for the work-group size, work-items, occupancy, hazards and cautions."""
    items, rank = result.work_items, len(result.launch.global_size)

    def ranges(label: str, regions: tuple[Region, ...]) -> list[str]:
        lines = [
            f"{label}: {region.describe(rank)} ({counted(region.items, 'work-item')})"
            for region in regions
        ]
        return (
            lines
            if len(lines) <= 8
            else [
                *lines[:7],
                f"{label}: {len(lines) - 7} more ranges; see {labels().to_see_everything}",
            ]
        )

    group = counted(prod(result.local), "work-item")
    remarks = [format_size(result.local[:rank])] if rank > 1 else []
    if not result.launch.local_size:
        remarks.append("chosen by the driver")
    if remarks:
        group += f" ({', '.join(remarks)})"
    summary = [
        f"Work-group: {group}. The kernel's maximum size is {result.kernel_wg_size}, and its "
        f"preferred multiple is {result.preferred_multiple}.",
        f"Work-items: {items.requested:,} requested, {items.executed:,} executed, "
        f"{items.dropped:,} dropped, {items.duplicated:,} duplicated",
        *ranges("Never run", items.dropped_ranges),
        *ranges("Run more than once", items.duplicated_ranges),
    ]
    if occupancy := result.occupancy:
        summary.append(
            f"Occupancy: lane use {percent(occupancy.lane_use)}, "
            f"thread use {percent(occupancy.thread_use)}. "
            f"The GPU runs {counted(occupancy.resident_groups, 'work-group')} at once, limited by "
            f"{' and '.join(_OCCUPANCY_LIMITS[name] for name in occupancy.limited_by)}. "
            f"The launch takes {counted(occupancy.waves, 'wave')}."
        )
    if result.verdict != "runs":  # If the launch runs, `result.reason` already has the hazards.
        summary += [f"Hazard {hazard.code}: {hazard.reason}" for hazard in result.hazards]
    return summary + [f"Caution: {caution.reason}" for caution in result.cautions]


def is_misplaced(result: Simulation, number: int) -> bool:
    """Returns whether the walker at this index starts at the wrong work-group."""
    first = next(result.executions[number].walk.group_ids(), None)
    return first is not None and first != result.outcome.parts[number].first_group


def _lane_diagram(result: Dispatch, number: int) -> Outline:
    """Returns a text diagram of the lanes in the first work-group of the walker at this index."""
    rank, execution = len(result.launch.global_size), result.executions[number]

    def format_id(ids: tuple[int, ...]) -> str:
        return f"({','.join(map(str, ids[:rank]))})"

    group = next(execution.groups())
    drawing = Code(_thread_lines(execution, rank, is_lost=False))
    if not is_misplaced(result, number):
        return Outline(f"Walker {number + 1}, work-group {format_id(group.id)}", [drawing])
    intended = format_id(result.outcome.parts[number].first_group)
    return Outline(
        f"Walker {number + 1} should start at work-group {intended}, but starts at "
        f"work-group {format_id(group.id)}",
        [
            f"Work-group {format_id(group.id)} runs these lanes instead:",
            drawing,
            f"Work-group {intended} never runs:",
            Code(_thread_lines(execution, rank, is_lost=True)),
        ],
    )


def _thread_lines(execution: Execution, rank: int, is_lost: bool) -> list[str]:
    """Returns one diagram line for each run of consecutive threads with the same lane states."""

    def appearance(thread: Thread) -> tuple[str, bool]:
        marks = "".join(_LANE_MARKS[lane.state] for lane in thread.lanes)
        return marks.replace("#", "x") if is_lost else marks, thread.mask is None

    lines = []
    for (marks, never_starts), run in groupby(next(execution.groups()).threads(), appearance):
        threads = list(run)
        ids = [
            ",".join(map(str, lane.local_id[:rank]))
            for t in threads
            for lane in t.lanes
            if lane.local_id
        ]
        numbers = (
            f"threads {threads[0].number}..{threads[-1].number}"
            if threads[1:]
            else f"thread {threads[0].number}"
        )
        payload = f"local ids ({ids[0]}) to ({ids[-1]})" if ids else "no payload"
        lines.append(f"{numbers:<16} {marks}  {payload}{', never started' if never_starts else ''}")
    return lines
