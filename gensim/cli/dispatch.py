"""gensim dispatch"""

from argparse import ArgumentParser, Namespace
from math import prod

from gensim.driver import REFERENCE
from gensim.hardware import Execution, Thread
from gensim.launch import Kernel
from gensim.simulation import Dispatch, Region
from gensim.sizes import counted, show
from gensim.words.walker import hex_words

from . import options
from .output import Block, Code, Outline, Report, Table, percent
from .walkers import field_table, group_ranges, mask_runs, reserved_lines

_WARNINGS = {
    "poor-local-size": 'Beignet warns "unable to find good values for local_work_size[i]"',
    "curbe-clamped": 'Beignet warns "curbe size exceed limitation"',
}
_LANE_MARKS = {"live": "#", "masked": ".", "lost": "x"}


def add_arguments(parser: ArgumentParser) -> None:
    options.add_driver(parser, REFERENCE, many=False)
    options.add_device(parser, many=False)
    options.add_sizes(parser)
    options.add_kernel(parser, both=False)
    parser.add_argument("--lanes", action="store_true", help="draw one group's threads and lanes")


def run(args: Namespace) -> Report:
    target = options.only_target(args)
    kernel, launch = Kernel(**options.kernel_of(args).known()), options.launch_of(args)
    result = Dispatch.of(target, kernel, launch)

    blocks: list[Block] = [
        f"{result.verdict}: {result.reason}",
        Outline(f"{target}, {kernel}, {launch}", _facts(result)),
    ]
    if result.executions:
        blocks += _walkers(result)
        if args.lanes:
            for number, execution in enumerate(result.executions, start=1):
                blocks += _lanes(number, execution, len(launch.global_size))
    notes = options.count_notes(args, [target])
    if release := options.release_beside(args, target):
        other = Dispatch.of(release, kernel, launch)
        if _gist(other) != _gist(result):
            notes.append(options.release_note(f"answers differently ({_gist(other)})"))
    return Report(result.to_dict(), blocks, int(result.verdict != "runs"), notes)


def _gist(result: Dispatch) -> str:
    status = [f"status {result.status}"] if result.status else []
    hazards = [hazard.code for hazard in result.hazards]
    oversize = result.outcome.stop and result.outcome.stop.check == "oversize"
    limit = [f"limit {result.kernel_wg_size}"] if oversize else []
    return ", ".join([result.verdict, *status, *limit, *hazards, *result.warnings])


def _facts(result: Dispatch) -> list[str]:
    items, rank = result.work_items, len(result.launch.global_size)

    def ranges(label: str, regions: tuple[Region, ...]) -> list[str]:
        lines = [
            f"{label}: {region.describe(rank)} ({counted(region.items, 'work-item')})" for region in regions
        ]
        return (
            lines
            if len(lines) <= 8
            else [*lines[:7], f"{label}: {len(lines) - 7} more ranges, in --format json"]
        )

    chosen = "" if result.launch.local_size else ", chosen by the driver"
    facts = [
        f"Group: {counted(prod(result.local), 'work-item')} ({show(result.local[:rank])}{chosen}); "
        f"the kernel's maximum is {result.kernel_wg_size} and its multiple {result.preferred_multiple}",
        f"Work-items: {items.requested:,} requested, {items.executed:,} executed, "
        f"{items.dropped:,} dropped, {items.duplicated:,} duplicated",
        *ranges("Lost", items.dropped_ranges),
        *ranges("Run again", items.duplicated_ranges),
    ]
    if use := result.occupancy:
        facts.append(
            f"Occupancy: lane use {percent(use.lane_use)}, thread use {percent(use.thread_use)}, "
            f"{counted(use.resident_groups, 'resident group')}, {counted(use.waves, 'wave')}, "
            f"limited by {' and '.join(use.limited_by)}"
        )
    facts += [f"Hazard {hazard.code}: {hazard.reason}" for hazard in result.hazards]
    return facts + [_WARNINGS[warning] for warning in result.warnings]


def _walkers(result: Dispatch) -> list[Block]:
    walks = [execution.walk for execution in result.executions]
    rows = [
        [n, f"{walk.group_count:,}", group_ranges(walk), len(walk.masks), mask_runs(walk)]
        for n, walk in enumerate(walks, start=1)
    ]
    return [
        Table(["walker", "groups", "group ids", "threads", "masks"], rows),
        Code([hex_words(walk.words) for walk in walks]),
        field_table(walks, only_set=True),
        *dict.fromkeys(line for walk in walks for line in reserved_lines(walk)),
    ]


def _lanes(number: int, execution: Execution, rank: int) -> list[Block]:
    group = next(execution.groups(), None)
    if group is None:
        return []

    def line(thread: Thread) -> str:
        ids = [",".join(map(str, lane.local_id[:rank])) for lane in thread.lanes if lane.local_id]
        marks = "".join(_LANE_MARKS[lane.state] for lane in thread.lanes)
        held = f"local ids ({ids[0]}) to ({ids[-1]})" if ids else "no payload"
        return f"thread {thread.number:>3}  {marks}  {held}{', never started' if thread.mask is None else ''}"

    group_id = ",".join(map(str, group.id[:rank]))
    heading = f"Walker {number}, group ({group_id}), a mark to a lane: # live, . masked, x lost"
    return [heading, Code([line(thread) for thread in group.threads()])]
