"""The picture of lane use and thread use by local size, for `suggest --plot` and the page."""

from collections.abc import Callable
from math import log2

from gensim.advice.remedy import largest_clean_group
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
from gensim.output.wording import percent, show

from .ranking import TIE, Candidate, Suggestions
from .report import title_of

_LEFT, _TOP, _HEIGHT = 42, 8, 130
_AXIS = "work-items in a group"


def sizes_sheet(found: Suggestions) -> Drawing:
    """Draws both figures on one sheet, under a title."""
    first, *others = sizes_drawings(found)
    drawings = side_by_side(first, others[0]) if others else first
    about = "Each size has its least padded shape, on the GPU that it suits least."
    return stacked(paragraph(f"{title_of(found)}\n{about}", drawings.width), drawings, gap=20)


def sizes_drawings(
    found: Suggestions, link: Callable[[Candidate], str] | None = None
) -> list[Drawing]:
    """Draws lane use and thread use. `link` gives the address that a size's point leads to."""
    best = list(found.best_by_group_size.values())
    uses = {
        name: [
            (c, simd, float(getattr(use, name.replace(" ", "_"))))
            for c in best
            for simd, use in c.worst_by_simd.items()
        ]
        for name in ("lane use", "thread use")
    }
    values = {name: [value for *_, value in points] or [0] for name, points in uses.items()}
    # A figure that hardly changes gets a sentence, and not a panel.
    flat = [name for name in values if max(values[name]) - min(values[name]) <= TIE][-1:]
    sentences = [
        paragraph(f"{name.capitalize()} is about {percent(max(values[name]))} at every size.")
        for name in flat
    ]
    return [
        stacked(_panel(found, name, points, link), *sentences)
        for name, points in uses.items()
        if name not in flat
    ]


def _panel(
    found: Suggestions,
    name: str,
    points: list[tuple[Candidate, int, float]],
    link: Callable[[Candidate], str] | None,
) -> Drawing:
    limit, own = max(largest_clean_group(found.cases), 1), found.driver_choice
    last_power = max(limit, own.group_size, 2).bit_length()

    def x_of(items: float) -> float:
        return _LEFT + 6 + log2(items) / last_power * (WIDTH - _LEFT - 24)

    def y_of(share: float) -> float:
        return _TOP + (1 - share) * _HEIGHT

    marks: list[Mark] = []
    for share in (0, 0.5, 1):
        marks += [
            Line(_LEFT, y_of(share), WIDTH, y_of(share), "faint"),
            Label(_LEFT - 6, y_of(share), f"{share:.0%}", "end"),
        ]
    marks += [
        Label(x_of(2**n), y_of(0) + 13, str(2**n), "middle") for n in range(0, last_power + 1, 2)
    ]
    marks.append(Label((_LEFT + WIDTH) / 2, y_of(0) + 30, _AXIS, "middle"))
    rules = [(f"the limit, {limit:,}", limit, Line(8, -1, 8, 13, "never"))]
    rules.append(
        (
            f"the driver's pick, {show(own.local_size)}",
            own.group_size,
            Line(8, -1, 8, 13, ink="text", dash=2),
        )
    )
    for first in found.candidates[:1]:
        tie = f" (one of {found.tied_for_best:,} that tie)" if found.tied_for_best > 1 else ""
        rules.append(
            (
                f"suggested, {show(first.local_size)}{tie}",
                first.group_size,
                Line(8, -1, 8, 13, ink="text", dash=5),
            )
        )
    marks += [
        line._replace(x=x_of(items), y=0, end_x=x_of(items), end_y=y_of(0))
        for _, items, line in rules
    ]

    dots = {simd: Dot(8, 6, "accent", simd == 8) for simd in sorted(own.worst_by_simd)}
    marks += [
        dots[simd]._replace(
            x=x_of(c.group_size),
            y=y_of(share),
            meaning=f"local size {show(c.local_size)}: {name} {percent(share)} at SIMD{simd}",
            link=link(c) if link else None,
        )
        for c, simd, share in sorted(points, key=lambda point: point[1])
    ]
    keys: list[tuple[Mark, str]] = [(dot, f"SIMD{simd}") for simd, dot in dots.items()]
    return stacked(
        paragraph(name.capitalize()),
        Drawing(f"by the {_AXIS}, up to the limit {limit:,}.", WIDTH, y_of(0) + 38, marks),
        legend([*keys, *((line, text) for text, _, line in rules)]),
    )
