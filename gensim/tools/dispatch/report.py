"""The answer of `gensim dispatch`."""

from itertools import groupby
from math import prod

from device_tables.front_end import labels
from gensim.batch.walker import hex_dwords
from gensim.hardware import Execution, Thread
from gensim.output.blocks import Block, Code, Outline, Report, Table, csv_columns
from gensim.output.wording import counted, percent, show
from gensim.simulation import Region, Simulation

from .dispatching import Dispatch
from .walkers import field_table, group_ranges, mask_runs, reserved_lines

_LANE_MARKS = {"live": "#", "masked": ".", "lost": "x"}
_LIMITS = {
    "threads": "the GPU's threads",
    "barriers": "its barriers",
    "slm": "its local memory",
    "launch-size": "the size of the launch",
}


_COLUMNS = """driver device eus subslices kernel global local offset verdict reason
kernel_wg_size preferred_multiple ending status warnings cautions work_items dropped_ranges
duplicated_ranges hazards occupancy batches"""


def dispatch_report(
    result: Dispatch, *, lanes: bool = False, words: bool = False, strict: bool = True
) -> Report:
    """Reports on a launch. `lanes` and `words` add its threads and its walkers' dwords."""
    blocks: list[Block] = [
        f"{result.fate.label}: {result.reason}",
        Outline(f"{result.target}, {result.kernel}, {result.launch}", facts_of(result)),
        *walker_blocks(result, words=words),
    ]
    if lanes and result.executions:
        blocks.append(
            "Each mark is a lane: # runs a work-item, . has none, and x has one that never runs."
        )
        blocks += [
            _lanes(result, n)
            for n, execution in enumerate(result.executions)
            if execution.walk.group_count
        ]
    passes = result.clean if strict else result.verdict == "runs"
    return Report(result.to_dict(), blocks, csv_columns(_COLUMNS), status=0 if passes else 1)


def walker_blocks(result: Dispatch, *, words: bool) -> list[Block]:
    """Shows what each walker starts, and with `words` also its dwords and fields."""
    if not (walks := [execution.walk for execution in result.executions]):
        return []
    rows = [
        [n, f"{walk.group_count:,}", group_ranges(walk), len(walk.masks), mask_runs(walk)]
        for n, walk in enumerate(walks, start=1)
    ]
    blocks: list[Block] = [Table(["walker", "groups", "group ids", "threads", "lane masks"], rows)]
    if words:
        blocks += [
            Code([hex_dwords(walk.words) for walk in walks]),
            field_table(walks, only_set=True),
        ]
        blocks += dict.fromkeys(line for walk in walks for line in reserved_lines(walk))
    return blocks


def short_verdict(result: Dispatch) -> str:
    """Gives in a few words what sets one driver's answer apart from another's."""
    parts: list[str] = [result.verdict]
    if result.status:
        parts.append(f"status {result.status}")
    if (stop := result.outcome.stop) and stop.check == "oversize":
        parts.append(f"limit {stop.limit}")
    return ", ".join([*parts, *(hazard.code for hazard in result.hazards), *result.warnings])


def facts_of(result: Dispatch) -> list[str]:
    """Gives a line each for the group, the work-items, the occupancy, hazards and cautions."""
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
                f"{label}: {len(lines) - 7} more ranges, in {labels().to_see_everything}",
            ]
        )

    group = counted(prod(result.local), "work-item")
    remarks = [show(result.local[:rank])] if rank > 1 else []
    if not result.launch.local_size:
        remarks.append("chosen by the driver")
    if remarks:
        group += f" ({', '.join(remarks)})"
    facts = [
        f"Group: {group}. The kernel's maximum is {result.kernel_wg_size}, and its preferred "
        f"multiple {result.preferred_multiple}.",
        f"Work-items: {items.requested:,} requested, {items.executed:,} executed, "
        f"{items.dropped:,} dropped, {items.duplicated:,} duplicated",
        *ranges("Never run", items.dropped_ranges),
        *ranges("Run again", items.duplicated_ranges),
    ]
    if use := result.occupancy:
        facts.append(
            f"Occupancy: lane use {percent(use.lane_use)}, thread use {percent(use.thread_use)}. "
            f"The GPU holds {counted(use.resident_groups, 'group')} at once, limited by "
            f"{' and '.join(_LIMITS[name] for name in use.limited_by)}, and takes "
            f"{counted(use.waves, 'wave')}."
        )
    if result.verdict != "runs":  # Otherwise they are the reason.
        facts += [f"Hazard {hazard.code}: {hazard.reason}" for hazard in result.hazards]
    return facts + [f"Caution: {caution.reason}" for caution in result.cautions]


def is_misplaced(result: Simulation, number: int) -> bool:
    """Whether that walker runs other groups than it was meant to."""
    first = next(result.executions[number].walk.group_ids(), None)
    return first is not None and first != result.outcome.parts[number].first_group


def _lanes(result: Dispatch, number: int) -> Outline:
    rank, execution = len(result.launch.global_size), result.executions[number]

    def point(ids: tuple[int, ...]) -> str:
        return f"({','.join(map(str, ids[:rank]))})"

    group = next(execution.groups())
    drawing = Code(_folded(execution, rank, is_lost=False))
    if not is_misplaced(result, number):
        return Outline(f"Walker {number + 1}, group {point(group.id)}", [drawing])
    meant = point(result.outcome.parts[number].first_group)
    return Outline(
        f"Walker {number + 1} is meant for group {meant}, but starts at group {point(group.id)}",
        [
            f"Group {point(group.id)} gets these lanes instead:",
            drawing,
            f"Group {meant} never runs:",
            Code(_folded(execution, rank, is_lost=True)),
        ],
    )


def _folded(execution: Execution, rank: int, is_lost: bool) -> list[str]:
    """A line for each run of threads whose lanes look the same."""

    def look(thread: Thread) -> tuple[str, bool]:
        marks = "".join(_LANE_MARKS[lane.state] for lane in thread.lanes)
        return marks.replace("#", "x") if is_lost else marks, thread.mask is None

    lines = []
    for (marks, never_starts), same in groupby(next(execution.groups()).threads(), look):
        threads = list(same)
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
        held = f"local ids ({ids[0]}) to ({ids[-1]})" if ids else "no payload"
        lines.append(f"{numbers:<16} {marks}  {held}{', never started' if never_starts else ''}")
    return lines
