"""The pictures of a launch: the global range, one group's lanes, and any field that overflowed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from math import prod
from typing import Literal, TypeVar

from gensim.advice.reasons import causes_of_loss, rule_behind, what_happens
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

_MEANINGS: dict[Ink, str] = {"once": "ran once", "twice": "ran twice or more", "never": "never ran"}
_LANE_INKS: dict[Literal["live", "masked", "lost"], Ink] = {
    "live": "once",
    "masked": "idle",
    "lost": "never",
}
_LEAST_SHARE = 0.04
_MAX_STRIPES = 12
Value = TypeVar("Value")
Extent = tuple[float, float]
"""A start and a length."""


def launch_sheet(run: Simulation) -> Drawing:
    """Draws all the pictures of a launch on one sheet, under what happens to it."""
    first, *others = launch_drawings(run)
    drawings = side_by_side(first, stacked(*others, gap=22))
    story = joined(what_happens(run), "" if run.verdict == "runs" else rule_behind(run))
    return stacked(
        paragraph(f"{run.target}, {run.kernel}, {run.launch}\n{story}", drawings.width),
        drawings,
        gap=20,
    )


def launch_drawings(run: Simulation) -> list[Drawing]:
    """Draws the global range, one group's lanes, and any field that overflowed."""
    overflow = _overflow(run)
    return [_range(run), *_groups(run), *([_bits(*overflow)] if overflow else [])]


def _stripes(span: Span, origin: int) -> list[Extent]:
    """Places a span's stripes. Too many to see are drawn as fewer, which cover the same share."""
    count = min(span.repeats, _MAX_STRIPES)
    scale = span.repeats / count
    return [
        (span.start - origin + n * span.stride * scale, span.length * scale) for n in range(count)
    ]


def _visible(start: float, length: float, whole: int) -> Extent:
    """Gives an extent as shares of the whole.

    A sliver is widened, and a part that would leave only a sliver makes room for it.
    """
    start, length = start / whole, length / whole
    if length < _LEAST_SHARE:
        return min(start, 1 - _LEAST_SHARE), _LEAST_SHARE
    return start, 1 - _LEAST_SHARE - start if 1e-15 < 1 - start - length < _LEAST_SHARE else length


def _hidden_axis(run: Simulation) -> int:
    """Chooses the axis that is not drawn: the last along which no fault varies, or else z."""
    extent, items = run.launch.global_size, run.work_items
    faults = items.duplicated_ranges + items.dropped_ranges
    for axis in (2, 1, 0) if len(extent) == 3 else ():
        if all(region[axis].length == extent[axis] for region in faults):
            return axis
    return 2


def _range(run: Simulation) -> Drawing:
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
        (x, wide), (y, high) = _visible(*xs, columns), _visible(*ys, rows)
        if not is_outline and min(xs[1] / columns, ys[1] / rows) < _LEAST_SHARE:
            remarks.add("thin stripes are drawn thicker")
        return Box(
            x=frame.x + x * frame.width,
            y=frame.y + y * frame.height,
            width=wide * frame.width,
            height=high * frame.height,
            ink=ink,
            is_outline=is_outline,
        )

    marks: list[Mark] = [frame]
    for ink, found in faults.items():
        for region in (each for each in found if each[hidden].start == origin[hidden]):
            if max(region[across].repeats, region[down].repeats) > _MAX_STRIPES:
                remarks.add("many stripes are drawn as fewer")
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
    for place, (number, outline) in enumerate(parts.items()):
        text = f"walker {number + 1}" + (
            " is meant for here, but starts at 0" if is_misplaced(run, number) else ""
        )
        marks += _pointing_at(
            outline, text, frame.y + frame.height * (place + 1) / (len(parts) + 1), frame
        )

    bottom = frame.y + frame.height
    marks += _ends(
        frame.x,
        frame.x + frame.width,
        bottom + 11,
        columns - 1,
        f"{'xyz'[across]}{' from the offset' if any(origin) else ''}",
    )
    if rank > 1:
        sides = (
            (frame.y + 6, "0"),
            (frame.y + frame.height / 2, "xyz"[down]),
            (bottom - 6, str(rows - 1)),
        )
        marks += [Label(left - 6, y, text, "end") for y, text in sides]
    plane = f"the plane {'xyz'[hidden]} = {origin[hidden]}" if rank == 3 else ""
    told = joined(plane, *sorted(remarks), by="; ")
    return stacked(
        paragraph(f"The global range ({told})" if told else "The global range"),
        Drawing(what_happens(run), WIDTH, bottom + 20, marks),
        legend([(swatch(ink), _MEANINGS[ink]) for ink in inks]),
    )


def _ends(left: float, right: float, y: float, last: int, name: str) -> list[Mark]:
    return [
        Label(left, y, "0"),
        Label((left + right) / 2, y, name, "middle"),
        Label(right, y, str(last), "end"),
    ]


def _pointing_at(part: Box, text: str, y: float, frame: Box) -> list[Mark]:
    """An edge is too thin for a label, so each label has a line of its own in the frame, and points
    at its part.
    """
    width, x = len(text) * LETTER_WIDTH + 8, frame.x + frame.width / 2 - 8
    target_x, target_y = part.x + part.width / 2, part.y + part.height / 2
    is_inside = part.x < x < part.x + part.width and part.y < y < part.y + part.height
    is_level = part.y < y < part.y + part.height
    pointer = [] if is_inside else [Line(x, y, target_x, y if is_level else target_y)]
    return [*pointer, Box(x - width / 2, y - 9, width, 18, "paper"), Label(x, y, text, "middle")]


def _groups(run: Simulation) -> list[Drawing]:
    """Draws a group's lanes. A group that is missed follows a whole one, if that has idle lanes."""
    started = [n for n, execution in enumerate(run.executions) if execution.walk.group_count]
    if not started:
        return [paragraph("No thread starts.")]
    numbers = [n for n in started if is_misplaced(run, n)][:1]
    if not numbers or (started[0] not in numbers and prod(run.local) % run.kernel.simd):
        numbers.insert(0, started[0])
    return [_lanes(run, number) for number in numbers]


def _lanes(run: Simulation, number: int) -> Drawing:
    misplaced, simd = is_misplaced(run, number), run.kernel.simd
    states = [
        ["lost" if misplaced and lane.state == "live" else lane.state for lane in thread.lanes]
        for thread in next(run.executions[number].groups()).threads()
    ]
    left, height = 40, 128
    wide, high = min((WIDTH - left) / len(states), 40), height / simd
    right = left + wide * len(states)
    marks: list[Mark] = []
    for first, count, lanes in _runs(states):
        marks += [
            Box(left + first * wide, top * high, count * wide, length * high, _LANE_INKS[state])
            for top, length, state in _runs(lanes)
        ]
    marks += [Line(left, n * high, right, n * high, "paper") for n in range(1, simd)]
    marks += [
        Line(left + n * wide, 0, left + n * wide, height, "paper")
        for n in range(1, len(states))
        if wide > 5
    ]
    marks += [
        Label(left - 6, y, text, "end")
        for y, text in ((5, "0"), (height / 2, "lane"), (height - 5, str(simd - 1)))
    ]
    marks += (
        _ends(left, right, height + 11, len(states) - 1, "thread")
        if states[2:]
        else [Label(left, height + 11, "thread")]
    )
    which = f"A group that walker {number + 1} misses" if misplaced else "One group"
    counts = Counter(state for thread in states for state in thread)
    return stacked(
        paragraph(f"{which}: {counted(len(states), 'thread')} of {simd} lanes"),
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


def _runs(values: Sequence[Value]) -> Iterator[tuple[int, int, Value]]:
    """Each run of equal values, as its first place, its length and its value."""
    for value, same in groupby(range(len(values)), values.__getitem__):
        places = list(same)
        yield places[0], len(places), value


def _overflow(run: Simulation) -> tuple[int, int, str] | None:
    """The value that was written, the bits of its field, and what comes of it."""
    causes = causes_of_loss(run) if run.verdict == "wrong" else {}
    if "thread-count" in causes:
        written, started = (
            thread_n(prod(run.local), run.kernel.simd) - 1,
            len(run.executions[0].walk.masks),
        )
        meaning = (
            f"{written} written into six bits reads as {started - 1}, so {started} of "
            f"{written + 1} threads start"
        )
        return written, 6, f"The walker's thread count, less one:\n{meaning}"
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
            f"The walker's group count: {written:,} written into 32 bits reads as "
            f"{written % 2**32:,}",
        )
    return None


def _bits(written: int, field_bits: int, caption: str) -> Drawing:
    bits = f"{written:b}"
    lost, wide = len(bits) - field_bits, min(WIDTH / len(bits), 40)
    marks: list[Mark] = []
    for place, bit in enumerate(bits):
        marks += [
            Box(place * wide, 0, wide - 1, 12, "never" if place < lost else "once"),
            Label((place + 0.5) * wide, 23, bit, "middle"),
        ]
    marks += [
        Label(0, 23 + LINE_HEIGHT, "cut off"),
        Label(len(bits) * wide, 23 + LINE_HEIGHT, f"the field's {field_bits} bits", "end"),
    ]
    return stacked(paragraph(caption), Drawing("", WIDTH, 32 + LINE_HEIGHT, marks))
