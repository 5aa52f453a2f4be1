"""The answer of `gensim crosscheck`."""

import shlex
from collections import Counter

from device_tables.errors import either
from gensim.output.blocks import Block, Code, Report, Table, csv_columns
from gensim.output.wording import counted, percent, true_phrases

from .comparison import CrossCheck
from .observations import Timing
from .speed import SPEED_TOLERANCE, TIMED_SIMD, SpeedRow

_MAX_DISAGREEMENTS = 20


_COLUMNS = """device drivers name topic what predicted observed agrees local_size lane_use speed
event_seconds host_seconds too_short"""


def crosscheck_report(checks: list[CrossCheck]) -> Report:
    """Reports on each device. The status is 1 if any prediction failed."""
    data = [check.to_dict() for check in checks]
    about = ("device", "drivers", "name")
    records = [
        {key: entry[key] for key in about} | row
        for entry in data
        for row in entry["comparisons"] + entry["timing"]
    ]
    blocks = [block for check in checks for block in _blocks(check)]
    notes = [note for check in checks for note in check.notes]
    status = 0 if all(check.agrees for check in checks) else 1
    return Report(data, blocks, csv_columns(_COLUMNS), status=status, notes=notes, records=records)


def _blocks(check: CrossCheck) -> list[Block]:
    report, rows = check.observations.device, check.comparisons
    wrong = [row for row in rows if not row.agrees]
    outcome = (
        f"{len(wrong)} of {len(rows)} comparisons DISAGREE"
        if wrong
        else f"all {len(rows)} comparisons agree"
    )
    if len(rows) == 1 and not wrong:
        outcome = "the only comparison agrees"
    if check.nothing_ran:
        outcome = "nothing ran"
    if check.target:
        drivers = either(target.driver for target in check.targets)
        blocks: list[Block] = [
            f"{report.name or 'The device'} is {check.target.device} under Beignet {drivers}: "
            f"{outcome}."
        ]
    else:
        blocks = [
            f"{report.name} on {report.platform} is not Beignet: {outcome} with OpenCL's own rules."
        ]

    launches = [row for row in rows if row.topic not in ("device", "kernel", "execution")]
    listed = [row for row in rows if row.topic in ("device", "kernel", "execution")]
    listed += [row for row in launches if not row.agrees][:_MAX_DISAGREEMENTS]
    if listed:
        cells = [
            [row.what, row.predicted, row.observed, "agrees" if row.agrees else "DISAGREES"]
            for row in listed
        ]
        blocks.append(Table(["", "predicted", "observed", ""], cells))
    if launches:
        tried, agreed = (
            Counter(row.topic for row in launches),
            Counter(row.topic for row in launches if row.agrees),
        )
        blocks.append(
            Table(
                ["launches", "tried", "as predicted"],
                [[kind, n, agreed[kind]] for kind, n in tried.items()],
            )
        )
        blocks.append("--format csv lists every launch, predicted beside observed.")
    if check.observations.timing and check.speed:
        blocks += _speed(check.observations.timing, check.speed, report.is_beignet)
    if check.target:
        blocks += [
            "These flags select this machine in the other commands:",
            Code([shlex.join(check.target.flags())]),
        ]
    return blocks


def _speed(timing: Timing, rows: list[SpeedRow], is_beignet: bool) -> list[Block]:
    def remarks(row: SpeedRow) -> str:
        off = is_beignet and abs(row.speed - row.lane_use) > SPEED_TOLERANCE
        return ", ".join(
            true_phrases({"speed is not lane use": off, "timers differ": row.too_short})
        )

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
        f"{timing.mads_per_item:,} chained mads a work-item, medians of {timing.rounds} "
        f"interleaved rounds. Times {warm_up} {counted(timing.warm_up_launches, 'filler launch')}.",
        Table(
            [
                "local",
                f"lane use\nat SIMD{TIMED_SIMD}",
                "speed,\nof the best",
                "event\nms",
                "host\nms",
                "",
            ],
            cells,
        ),
    ]
    if any(row.too_short for row in rows):
        blocks.append(
            "Where the timers differ, the kernel is too short beside its launch for them to agree."
        )
    if not is_beignet:
        blocks.append("The lane use is a Gen GPU's, and predicts nothing for this device.")
    return blocks
