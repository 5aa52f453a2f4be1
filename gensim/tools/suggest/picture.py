"""Plots lane use and thread use against work-group size, for `suggest --plot` and the web page."""

from collections.abc import Callable
from math import log2

from gensim.advice.workarounds import largest_safe_group_size
from gensim.output.pictures.drawing import (
    WIDTH,
    Dot,
    Drawing,
    Label,
    Line,
    Mark,
    legend,
    paragraph,
    side_by_side,
    stacked,
)
from gensim.output.wording import format_size, percent

from .ranking import TIE, Candidate, Suggestions
from .report import report_title

_LEFT, _TOP, _HEIGHT = 42, 8, 130
_AXIS = "work-items per work-group"


def sizes_picture(suggestions: Suggestions) -> Drawing:
    """Combines the charts of lane use and thread use into one picture with a title."""
    first, *others = sizes_drawings(suggestions)
    drawings = side_by_side(first, others[0]) if others else first
    subtitle = (
        "Each point is a work-group size, in the shape that needs the least padding, on the GPU "
        "where it scores lowest."
    )
    return stacked(
        paragraph(f"{report_title(suggestions)}\n{subtitle}", drawings.width), drawings, gap=20
    )


def sizes_drawings(
    suggestions: Suggestions, link: Callable[[Candidate], str] | None = None
) -> list[Drawing]:
    """Draws the charts of lane use and thread use. `link` returns the URL for a size's point."""
    best = list(suggestions.best_by_group_size.values())
    uses = {
        name: [
            (c, simd, float(getattr(use, name.replace(" ", "_"))))
            for c in best
            for simd, use in c.worst_by_simd.items()
        ]
        for name in ("lane use", "thread use")
    }
    values = {name: [value for *_, value in points] or [0] for name, points in uses.items()}
    # A value that is nearly constant is stated in a sentence instead of a chart.
    flat = [name for name in values if max(values[name]) - min(values[name]) <= TIE][-1:]
    sentences = [
        paragraph(f"{name.capitalize()} is about {percent(max(values[name]))} at every size.")
        for name in flat
    ]
    return [
        stacked(_chart(suggestions, name, points, link), *sentences)
        for name, points in uses.items()
        if name not in flat
    ]


def _chart(
    suggestions: Suggestions,
    name: str,
    points: list[tuple[Candidate, int, float]],
    link: Callable[[Candidate], str] | None,
) -> Drawing:
    """Draws one chart, with vertical lines at the limit, the driver's choice and the best size."""
    limit, driver_choice = (
        max(largest_safe_group_size(suggestions.cases), 1),
        suggestions.driver_choice,
    )
    last_power = max(limit, driver_choice.group_size, 2).bit_length()

    def x_of(items: float) -> float:
        return _LEFT + 6 + log2(items) / last_power * (WIDTH - _LEFT - 24)

    def y_of(fraction: float) -> float:
        return _TOP + (1 - fraction) * _HEIGHT

    marks: list[Mark] = []
    for fraction in (0, 0.5, 1):
        marks += [
            Line(_LEFT, y_of(fraction), WIDTH, y_of(fraction), "faint"),
            Label(_LEFT - 6, y_of(fraction), f"{fraction:.0%}", "end"),
        ]
    marks += [
        Label(x_of(2**n), y_of(0) + 13, str(2**n), "middle") for n in range(0, last_power + 1, 2)
    ]
    marks.append(Label((_LEFT + WIDTH) / 2, y_of(0) + 30, _AXIS, "middle"))
    markers = [(f"limit: {limit:,}", limit, Line(8, -1, 8, 13, "never"))]
    markers.append(
        (
            f"driver's choice: {format_size(driver_choice.local_size)}",
            driver_choice.group_size,
            Line(8, -1, 8, 13, ink="text", dash=2),
        )
    )
    for first in suggestions.candidates[:1]:
        tie = (
            f" (one of {suggestions.tied_for_best:,} tied sizes)"
            if suggestions.tied_for_best > 1
            else ""
        )
        markers.append(
            (
                f"suggested: {format_size(first.local_size)}{tie}",
                first.group_size,
                Line(8, -1, 8, 13, ink="text", dash=5),
            )
        )
    marks += [
        line._replace(x=x_of(items), y=0, end_x=x_of(items), end_y=y_of(0))
        for _, items, line in markers
    ]

    dots = {simd: Dot(8, 6, "accent", simd == 8) for simd in sorted(driver_choice.worst_by_simd)}
    marks += [
        dots[simd]._replace(
            x=x_of(c.group_size),
            y=y_of(fraction),
            meaning=(
                f"local size {format_size(c.local_size)}: {name} {percent(fraction)} at SIMD{simd}"
            ),
            link=link(c) if link else None,
        )
        for c, simd, fraction in sorted(points, key=lambda point: point[1])
    ]
    legend_entries: list[tuple[Mark, str]] = [(dot, f"SIMD{simd}") for simd, dot in dots.items()]
    return stacked(
        paragraph(name.capitalize()),
        Drawing(
            f"by the number of {_AXIS}, up to the limit of {limit:,}.", WIDTH, y_of(0) + 38, marks
        ),
        legend([*legend_entries, *((line, text) for text, _, line in markers)]),
    )
