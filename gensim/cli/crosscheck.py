"""gensim crosscheck"""

import shlex
from argparse import ArgumentParser, Namespace
from collections import Counter

from device_tables import InputError
from device_tables.errors import either, whole_number
from device_tables.models import MAX_SUBSLICES
from gensim.analysis.crosscheck import CrossCheck, compare
from gensim.analysis.identify import Hints
from gensim.analysis.speed import SPEED_TOLERANCE, TIMED_SIMD, SpeedRow
from gensim.opencl.observe import observe
from gensim.readers.clinfo import read_clinfo
from gensim.readers.files import check_writable
from gensim.readers.observations import Observations, Timing, load_observations, save_observations
from gensim.sizes import counted

from . import options
from .output import Block, Code, Report, Table, percent

_MOST_DISAGREEMENTS = 20


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--platform", metavar="TEXT", help="another OpenCL platform, by part of its name")
    source.add_argument("--clinfo", metavar="FILE", help="judge clinfo's output instead; - is standard input")
    source.add_argument("--replay", metavar="FILE", help="judge a file of --save instead")
    parser.add_argument("--save", metavar="FILE", help="write the observations as JSON")
    parser.add_argument("--hazards", action="store_true", help="also run launches that could hang the GPU")
    parser.add_argument("--time", action="store_true", help="hold predicted lane use against measured speed")
    parser.add_argument(
        "--timeout", type=int, default=60, metavar="SECONDS", help="for one launch (default: 60)"
    )
    options.add_driver(parser, "those that report the machine's version")
    parser.add_argument("--device", help="the row, where the reported name does not tell")
    parser.add_argument(
        "--subslices", type=int, metavar="N", help="the subslice count, which OpenCL does not show"
    )


def run(args: Namespace) -> Report:
    if args.subslices is not None:
        whole_number("--subslices", args.subslices, 1, MAX_SUBSLICES)
    hints = Hints(
        options.revisions_of(args) if args.driver or args.tables else (), args.device, args.subslices
    )
    checks = [compare(observations, hints) for observations in _observations(args, hints)]
    blocks = [block for check in checks for block in _blocks(check)]
    data = [check.to_dict() for check in checks]
    about = ("device", "drivers", "name")
    records = [
        {key: entry[key] for key in about} | row
        for entry in data
        for row in entry["comparisons"] + entry["timing"]
    ]
    notes = list(dict.fromkeys(note for check in checks for note in check.notes))
    return Report(data, blocks, int(not all(check.agrees for check in checks)), notes, records)


def _observations(args: Namespace, hints: Hints) -> list[Observations]:
    if args.clinfo is not None or args.replay is not None:
        if live := [flag for flag in ("save", "hazards", "time") if getattr(args, flag)]:
            raise InputError(f"--{live[0]} must be used on a live device, not with --clinfo or --replay")
        if args.replay is not None:
            return [load_observations(args.replay)]
        return [Observations(device) for device in read_clinfo(args.clinfo)]
    if args.save:
        check_writable(args.save)
    seconds = whole_number("--timeout", args.timeout, 1, 86400)
    seen = observe(args.platform, hints, hazards=args.hazards, time=args.time, seconds=seconds, progress=True)
    if args.save:
        save_observations(seen, args.save)
    return [seen]


def _blocks(check: CrossCheck) -> list[Block]:
    report, rows = check.observations.device, check.comparisons
    wrong = [row for row in rows if not row.agrees]
    outcome = (
        f"{len(wrong)} of {len(rows)} comparisons DISAGREE" if wrong else f"all {len(rows)} comparisons agree"
    )
    if check.targets:
        drivers = either(target.driver for target in check.targets)
        blocks: list[Block] = [
            f"{report.name} is {check.targets[-1].device} under Beignet {drivers}: {outcome}."
        ]
    else:
        blocks = [f"{report.name} on {report.platform} is not Beignet: {outcome} with OpenCL's own rules."]

    launches = [row for row in rows if row.topic not in ("device", "kernel")]
    listed = [row for row in rows if row.topic in ("device", "kernel")]
    listed += [row for row in launches if not row.agrees][:_MOST_DISAGREEMENTS]
    if listed:
        cells = [
            [row.what, row.predicted, row.observed, "agrees" if row.agrees else "DISAGREES"] for row in listed
        ]
        blocks.append(Table(["", "predicted", "observed", ""], cells))
    if launches:
        tried, agreed = (
            Counter(row.topic for row in launches),
            Counter(row.topic for row in launches if row.agrees),
        )
        blocks.append(
            Table(
                ["launches", "tried", "as predicted"], [[kind, n, agreed[kind]] for kind, n in tried.items()]
            )
        )
        blocks.append("--format csv lists every launch, predicted beside observed.")
    if check.observations.timing:
        blocks += _speed(check.observations.timing, check.speed, report.is_beignet)
    if check.targets:
        blocks += [
            "These flags select this machine in the other commands:",
            Code([shlex.join(check.targets[-1].flags())]),
        ]
    return blocks


def _speed(timing: Timing, rows: list[SpeedRow], is_beignet: bool) -> list[Block]:
    def remarks(row: SpeedRow) -> str:
        off = is_beignet and abs(row.speed - row.lane_use) > SPEED_TOLERANCE
        return ", ".join(["speed is not lane use"] * off + ["timers differ"] * row.too_short)

    cells = [
        [
            r.local_size,
            percent(r.lane_use),
            percent(r.speed),
            f"{r.event_seconds * 1e3:.2f}",
            f"{r.host_seconds * 1e3:.2f}",
            remarks(r),
        ]
        for r in rows
    ]
    warm_up = "settled after" if timing.settled else "had NOT settled after"
    blocks: list[Block] = [
        f"{timing.mads_per_item:,} chained mads a work-item, medians of {timing.rounds} interleaved rounds. "
        f"Times {warm_up} {counted(timing.warm_up_launches, 'filler launch')}.",
        Table(
            ["local", f"lane use\nat SIMD{TIMED_SIMD}", "speed,\nof the best", "event\nms", "host\nms", ""],
            cells,
        ),
    ]
    if any(row.too_short for row in rows):
        blocks.append("Where the timers differ, the kernel is too short beside its launch for them to agree.")
    if not is_beignet:
        blocks.append("The lane use is a Gen GPU's, and predicts nothing for this device.")
    return blocks
