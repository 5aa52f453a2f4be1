"""Draws a launch: its global range, one work-group's lanes, and any overflowed walker field."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from math import prod
from typing import Literal, TypeVar

from gensim.advice.reasons import causes_of_wrong_result, describe_result, explain_cause
from gensim.batch.shapes import triple
from gensim.driver import thread_n
from gensim.output.pictures.drawing import (
    LETTER_WIDTH,
    LINE_HEIGHT,
    WIDTH,
    Box,
    Drawing,
    Ink,
    Label,
    Line,
    Mark,
    legend,
    paragraph,
    side_by_side,
    stacked,
    swatch,
)
from gensim.output.wording import counted, joined, listed
from gensim.simulation import Region, Simulation, Span

from .report import is_misplaced

_LEGEND_LABELS: dict[Ink, str] = {
    "once": "ran once",
    "twice": "ran twice or more",
    "never": "never ran",
}
_LANE_INKS: dict[Literal["live", "masked", "lost"], Ink] = {
    "live": "once",
    "masked": "idle",
    "lost": "never",
}
_MIN_FRACTION = 0.04
"""The smallest fraction of an axis that a stripe is drawn with, so that it stays visible."""
_MAX_STRIPES = 12
Value = TypeVar("Value")
Extent = tuple[float, float]
"""An interval along one axis, as (start, length)."""


def launch_picture(run: Simulation) -> Drawing:
    """Combines all the drawings of a launch into one picture, below a summary of the result."""
    first, *others = launch_drawings(run)
    drawings = side_by_side(first, stacked(*others, gap=22))
    summary = joined(describe_result(run), "" if run.verdict == "runs" else explain_cause(run))
    return stacked(
        paragraph(f"{run.target}, {run.kernel}, {run.launch}\n{summary}", drawings.width),
        drawings,
        gap=20,
    )


def launch_drawings(run: Simulation) -> list[Drawing]:
    """Draws the global range, one work-group's lanes, and any walker field that overflowed."""
    overflow = _overflowed_field(run)
    return [
        _draw_global_range(run),
        *_draw_work_groups(run),
        *([_draw_bits(*overflow)] if overflow else []),
    ]


def _stripes(span: Span, origin: int) -> list[Extent]:
    """Returns the interval of each stripe in a repeating span of ids, relative to `origin`.

    If there are too many stripes to see, returns fewer and wider stripes with the same total width.
    """
    count = min(span.repeats, _MAX_STRIPES)
    scale = span.repeats / count
    return [
        (span.start - origin + n * span.stride * scale, span.length * scale) for n in range(count)
    ]


def _visible_extent(start: float, length: float, total: int) -> Extent:
    """Converts an interval to fractions of `total`, adjusted to be visible in the picture.

    A very thin interval is widened. An interval that would leave a very thin gap at the end is
    shortened.
    """
    start, length = start / total, length / total
    if length < _MIN_FRACTION:
        return min(start, 1 - _MIN_FRACTION), _MIN_FRACTION
    return (
        start,
        1 - _MIN_FRACTION - start if 1e-15 < 1 - start - length < _MIN_FRACTION else length,
    )


def _hidden_axis(run: Simulation) -> int:
    """Chooses the axis to leave out of the two-dimensional drawing.

    This is the last axis that every dropped or duplicated region spans completely, or z if there
    is no such axis.
    """
    extent, items = run.launch.global_size, run.work_items
    faults = items.duplicated_ranges + items.dropped_ranges
    for axis in (2, 1, 0) if len(extent) == 3 else ():
        if all(region[axis].length == extent[axis] for region in faults):
            return axis
    return 2


def _draw_global_range(run: Simulation) -> Drawing:
    """Draws the global range, marking the work-items that never ran or ran more than once."""
    rank, extent, origin = (
        len(run.launch.global_size),
        triple(run.launch.global_size),
        run.launch.origin,
    )
    items = run.work_items
    faults: dict[Ink, tuple[Region, ...]] = {
        "twice": items.duplicated_ranges,
        "never": items.dropped_ranges,
    }
    hidden = _hidden_axis(run)
    across, down = (axis for axis in range(3) if axis != hidden)
    columns, rows = max(extent[across], 1), max(extent[down], 1)
    left = (len(str(rows - 1)) * LETTER_WIDTH + 10) if rank > 1 else 1.0
    frame = Box(
        left, 1, WIDTH - left - 1, 200 if rank > 1 else 90, "once" if items.executed else "never"
    )
    remarks = set()

    def box(xs: Extent, ys: Extent, ink: Ink, is_outline: bool = False) -> Box:
        (x, width), (y, height) = _visible_extent(*xs, columns), _visible_extent(*ys, rows)
        if not is_outline and min(xs[1] / columns, ys[1] / rows) < _MIN_FRACTION:
            remarks.add("thin stripes are widened")
        return Box(
            x=frame.x + x * frame.width,
            y=frame.y + y * frame.height,
            width=width * frame.width,
            height=height * frame.height,
            ink=ink,
            is_outline=is_outline,
        )

    marks: list[Mark] = [frame]
    for ink, regions in faults.items():
        for region in (r for r in regions if r[hidden].start == origin[hidden]):
            if max(region[across].repeats, region[down].repeats) > _MAX_STRIPES:
                remarks.add("stripes are merged")
            stripes = product(
                _stripes(region[across], origin[across]), _stripes(region[down], origin[down])
            )
            marks += [box(xs, ys, ink) for xs, ys in stripes]
    inks = dict.fromkeys(mark.ink for mark in marks)

    parts = {}
    for number, part in enumerate(run.outcome.parts):
        if all(part.groups) and not part.first_group[hidden]:
            xs, ys = (
                (part.first_group[n] * run.local[n], part.groups[n] * part.local[n])
                for n in (across, down)
            )
            parts[number] = box(xs, ys, "text", is_outline=True)
    marks += parts.values()
    for position, (number, outline) in enumerate(parts.items()):
        text = f"walker {number + 1}" + (
            " should start here, but starts at 0" if is_misplaced(run, number) else ""
        )
        marks += _label_with_pointer(
            outline, text, frame.y + frame.height * (position + 1) / (len(parts) + 1), frame
        )

    bottom = frame.y + frame.height
    marks += _axis_labels(
        frame.x,
        frame.x + frame.width,
        bottom + 11,
        columns - 1,
        f"{'xyz'[across]}{', relative to the offset' if any(origin) else ''}",
    )
    if rank > 1:
        sides = (
            (frame.y + 6, "0"),
            (frame.y + frame.height / 2, "xyz"[down]),
            (bottom - 6, str(rows - 1)),
        )
        marks += [Label(left - 6, y, text, "end") for y, text in sides]
    plane = f"the plane {'xyz'[hidden]} = {origin[hidden]}" if rank == 3 else ""
    details = joined(plane, *sorted(remarks), by="; ")
    return stacked(
        paragraph(f"The global range ({details})" if details else "The global range"),
        Drawing(describe_result(run), WIDTH, bottom + 20, marks),
        legend([(swatch(ink), _LEGEND_LABELS[ink]) for ink in inks]),
    )


def _axis_labels(left: float, right: float, y: float, last: int, name: str) -> list[Mark]:
    """Returns the labels of a horizontal axis: 0, the axis name and the last index."""
    return [
        Label(left, y, "0"),
        Label((left + right) / 2, y, name, "middle"),
        Label(right, y, str(last), "end"),
    ]


def _label_with_pointer(part: Box, text: str, y: float, frame: Box) -> list[Mark]:
    """Returns a label centred in the frame, with a pointer line if the label is outside `part`.

    A remainder is too thin to contain a label, so each label is placed at its own height `y`.
    """
    width, x = len(text) * LETTER_WIDTH + 8, frame.x + frame.width / 2 - 8
    target_x, target_y = part.x + part.width / 2, part.y + part.height / 2
    is_inside = part.x < x < part.x + part.width and part.y < y < part.y + part.height
    is_level = part.y < y < part.y + part.height
    pointer = [] if is_inside else [Line(x, y, target_x, y if is_level else target_y)]
    return [*pointer, Box(x - width / 2, y - 9, width, 18, "paper"), Label(x, y, text, "middle")]


def _draw_work_groups(run: Simulation) -> list[Drawing]:
    """Draws the lanes of one work-group, preferring a work-group that the launch skips.

    If a skipped work-group is drawn and full work-groups have idle lanes, a full work-group is
    drawn first.
    """
    started = [n for n, execution in enumerate(run.executions) if execution.walk.group_count]
    if not started:
        return [paragraph("No thread starts.")]
    numbers = [n for n in started if is_misplaced(run, n)][:1]
    if not numbers or (started[0] not in numbers and prod(run.local) % run.kernel.simd):
        numbers.insert(0, started[0])
    return [_draw_lanes(run, number) for number in numbers]


def _draw_lanes(run: Simulation, number: int) -> Drawing:
    """Draws a grid of threads and lanes for the first work-group of the walker at this index."""
    misplaced, simd = is_misplaced(run, number), run.kernel.simd
    states = [
        ["lost" if misplaced and lane.state == "live" else lane.state for lane in thread.lanes]
        for thread in next(run.executions[number].groups()).threads()
    ]
    left, height = 40, 128
    cell_width, cell_height = min((WIDTH - left) / len(states), 40), height / simd
    right = left + cell_width * len(states)
    marks: list[Mark] = []
    for first, count, lanes in _equal_runs(states):
        marks += [
            Box(
                left + first * cell_width,
                top * cell_height,
                count * cell_width,
                length * cell_height,
                _LANE_INKS[state],
            )
            for top, length, state in _equal_runs(lanes)
        ]
    marks += [Line(left, n * cell_height, right, n * cell_height, "paper") for n in range(1, simd)]
    marks += [
        Line(left + n * cell_width, 0, left + n * cell_width, height, "paper")
        for n in range(1, len(states))
        if cell_width > 5
    ]
    marks += [
        Label(left - 6, y, text, "end")
        for y, text in ((5, "0"), (height / 2, "lane"), (height - 5, str(simd - 1)))
    ]
    marks += (
        _axis_labels(left, right, height + 11, len(states) - 1, "thread")
        if states[2:]
        else [Label(left, height + 11, "thread")]
    )
    subject = f"A work-group that walker {number + 1} skips" if misplaced else "One work-group"
    counts = Counter(state for thread in states for state in thread)
    return stacked(
        paragraph(f"{subject}: {counted(len(states), 'thread')} of {simd} lanes"),
        Drawing(
            listed(f"{count:,} {state}" for state, count in counts.items()),
            WIDTH,
            height + 20,
            marks,
        ),
        legend(
            [
                (swatch(ink), f"{counts[state]:,} {state}")
                for state, ink in _LANE_INKS.items()
                if counts[state]
            ]
        ),
    )


def _equal_runs(values: Sequence[Value]) -> Iterator[tuple[int, int, Value]]:
    """Yields (start index, length, value) for each run of equal consecutive values."""
    for value, run in groupby(range(len(values)), values.__getitem__):
        indices = list(run)
        yield indices[0], len(indices), value


def _overflowed_field(run: Simulation) -> tuple[int, int, str] | None:
    """Returns (value written, field width in bits, caption) if a walker field overflowed."""
    causes = causes_of_wrong_result(run) if run.verdict == "wrong" else {}
    if "thread-count" in causes:
        written, started = (
            thread_n(prod(run.local), run.kernel.simd) - 1,
            len(run.executions[0].walk.masks),
        )
        meaning = (
            f"{written} written into 6 bits is read as {started - 1}, so only {started} of "
            f"{written + 1} threads start"
        )
        return written, 6, f"The walker's thread count field (threads minus one):\n{meaning}"
    if "group-count" in causes:
        written = max(
            map(
                sum,
                (
                    pair
                    for p in run.outcome.parts
                    for pair in zip(p.first_group, p.groups, strict=True)
                ),
            )
        )
        return (
            written,
            32,
            f"The walker's work-group count: {written:,} written into 32 bits is read as "
            f"{written % 2**32:,}",
        )
    return None


def _draw_bits(written: int, field_bits: int, caption: str) -> Drawing:
    """Draws a value in binary, marking the high bits that do not fit in the field."""
    bits = f"{written:b}"
    lost_bits, cell_width = len(bits) - field_bits, min(WIDTH / len(bits), 40)
    marks: list[Mark] = []
    for index, bit in enumerate(bits):
        marks += [
            Box(
                index * cell_width, 0, cell_width - 1, 12, "never" if index < lost_bits else "once"
            ),
            Label((index + 0.5) * cell_width, 23, bit, "middle"),
        ]
    marks += [
        Label(0, 23 + LINE_HEIGHT, "cut off"),
        Label(len(bits) * cell_width, 23 + LINE_HEIGHT, f"the field's {field_bits} bits", "end"),
    ]
    return stacked(paragraph(caption), Drawing("", WIDTH, 32 + LINE_HEIGHT, marks))
