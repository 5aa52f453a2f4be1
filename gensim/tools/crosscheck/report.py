"""Formats the report that `gensim crosscheck` prints."""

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
    """Builds the report for all devices. The exit status is 1 if any prediction was wrong."""
    data = [check.to_dict() for check in checks]
    device_keys = ("device", "drivers", "name")
    records = [
        {key: entry[key] for key in device_keys} | row
        for entry in data
        for row in entry["comparisons"] + entry["timing"]
    ]
    blocks = [block for check in checks for block in _device_blocks(check)]
    notes = [note for check in checks for note in check.notes]
    status = 0 if all(check.agrees for check in checks) else 1
    return Report(data, blocks, csv_columns(_COLUMNS), status=status, notes=notes, records=records)


def _device_blocks(check: CrossCheck) -> list[Block]:
    report, rows = check.observations.device, check.comparisons
    mismatches = [row for row in rows if not row.agrees]
    outcome = (
        f"{len(mismatches)} of {len(rows)} comparisons DISAGREE"
        if mismatches
        else f"all {len(rows)} comparisons agree"
    )
    if len(rows) == 1 and not mismatches:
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
            f"{report.name} on {report.platform} is not Beignet, so it was compared with OpenCL's "
            f"rules: {outcome}."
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
        blocks.append("Use --format csv to list the predicted and observed result of every launch.")
    if check.observations.timing and check.speed:
        blocks += _speed_blocks(check.observations.timing, check.speed, report.is_beignet)
    if check.target:
        blocks += [
            "To select this machine in other commands, use these flags:",
            Code([shlex.join(check.target.flags())]),
        ]
    return blocks


def _speed_blocks(timing: Timing, rows: list[SpeedRow], is_beignet: bool) -> list[Block]:
    def remarks(row: SpeedRow) -> str:
        differs = is_beignet and abs(row.speed - row.lane_use) > SPEED_TOLERANCE
        return ", ".join(
            true_phrases({"speed differs from lane use": differs, "timers differ": row.too_short})
        )

    cells = [
        [
            row.local_size,
            percent(row.lane_use),
            percent(row.speed),
            f"{row.event_seconds * 1e3:.2f}",
            f"{row.host_seconds * 1e3:.2f}",
            remarks(row),
        ]
        for row in rows
    ]
    stability = "were stable" if timing.settled else "were NOT stable"
    blocks: list[Block] = [
        f"Each work-item ran {timing.mads_per_item:,} dependent mad operations. Times are medians "
        f"of {timing.rounds} interleaved rounds, and {stability} after "
        f"{counted(timing.warm_up_launches, 'warm-up launch')}.",
        Table(
            [
                "local",
                f"lane use\nat SIMD{TIMED_SIMD}",
                "relative\nspeed",
                "event\nms",
                "host\nms",
                "",
            ],
            cells,
        ),
    ]
    if any(row.too_short for row in rows):
        blocks.append(
            "Where the event time and the host time differ, the kernel is too short compared with "
            "the launch overhead, so the measurement is unreliable."
        )
    if not is_beignet:
        blocks.append(
            "Lane use is calculated for Intel Gen GPUs, and does not apply to this device."
        )
    return blocks
