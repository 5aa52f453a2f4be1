"""The shapes and layout helpers for pictures. Coordinates are pixels from the top left corner."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

Ink = Literal["once", "twice", "never", "idle", "accent", "text", "faint", "paper"]
"""The role of a colour. The first three show how many times a work-item ran."""
# Based on Okabe and Ito's palette, which is readable with any common colour blindness.
COLOURS: dict[Ink, str] = {
    "once": "#56b4e9",
    "twice": "#f0b429",
    "never": "#b43c00",
    "idle": "#e4e4e4",
    "accent": "#0072b2",
    "text": "#111111",
    "faint": "#cccccc",
    "paper": "#ffffff",
}
HATCHES: dict[Ink, str] = {"never": "/", "twice": "|"}
"""Hatch patterns for the colours that mark faults, so that colour is never the only signal."""
WIDTH, TEXT_SIZE, LINE_HEIGHT = 420, 13, 17
LETTER_WIDTH = 7.2


class Box(NamedTuple):
    """A rectangle, filled or as an outline."""

    x: float
    y: float
    width: float
    height: float
    ink: Ink
    is_outline: bool = False


class Line(NamedTuple):
    """A straight line. `dash` is the length of each dash, or 0 for a solid line."""

    x: float
    y: float
    end_x: float
    end_y: float
    ink: Ink = "text"
    dash: int = 0


class Label(NamedTuple):
    """One line of text."""

    x: float
    y: float
    """The y coordinate of the vertical centre of the text."""
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    ink: Ink = "text"


class Dot(NamedTuple):
    """A point on a chart, with an optional link and a description (`meaning`) for that link."""

    x: float
    y: float
    ink: Ink
    is_ring: bool = False
    meaning: str = ""
    link: str | None = None


Mark = Box | Line | Label | Dot


class Drawing(NamedTuple):
    """A rectangular picture made of marks. Later marks are drawn over earlier marks."""

    description: str
    """Alternative text for readers who cannot see the picture."""
    width: float
    height: float
    marks: Sequence[Mark]

    def at(self, x: float, y: float) -> Iterator[Mark]:
        """Yields the drawing's marks, moved right by `x` and down by `y`."""
        for mark in self.marks:
            if isinstance(mark, Line):
                mark = mark._replace(end_x=mark.end_x + x, end_y=mark.end_y + y)
            yield mark._replace(x=mark.x + x, y=mark.y + y)


def paragraph(text: str, width: float = WIDTH) -> Drawing:
    """Returns a drawing of the text, wrapped to `width` pixels."""
    lines = [
        line
        for part in text.splitlines()
        for line in textwrap.wrap(part, int(width / LETTER_WIDTH))
    ]
    labels = [Label(0, (n + 0.5) * LINE_HEIGHT, line) for n, line in enumerate(lines)]
    return Drawing(" ".join(text.splitlines()), width, len(lines) * LINE_HEIGHT, labels)


def legend(entries: Sequence[tuple[Mark, str]]) -> Drawing:
    """Returns a legend of (sample, label) pairs. Each sample must fit in 16 by 12 pixels."""
    marks: list[Mark] = []
    x = y = 0.0
    for sample, text in entries:
        if x + (entry_width := 22 + len(text) * LETTER_WIDTH) > WIDTH:
            x, y = 0, y + LINE_HEIGHT + 2
        marks += Drawing("", 0, 0, [sample, Label(22, 6, text)]).at(x, y + 2)
        x += entry_width + 12
    return Drawing("", WIDTH, y + LINE_HEIGHT, marks)


def swatch(ink: Ink) -> Box:
    """Returns a small box of one colour, for use in a legend."""
    return Box(0, 0, 16, 12, ink)


def stacked(*drawings: Drawing, gap: float = 6) -> Drawing:
    """Combines drawings vertically, from top to bottom."""
    tops = [sum(above.height + gap for above in drawings[:n]) for n in range(len(drawings) + 1)]
    marks = [
        mark for drawing, top in zip(drawings, tops, strict=False) for mark in drawing.at(0, top)
    ]
    return Drawing(
        _join_descriptions(drawings),
        max(drawing.width for drawing in drawings),
        tops[-1] - gap,
        marks,
    )


def side_by_side(left: Drawing, right: Drawing, gap: float = 36) -> Drawing:
    """Combines two drawings horizontally."""
    marks = [*left.marks, *right.at(left.width + gap, 0)]
    return Drawing(
        _join_descriptions([left, right]),
        left.width + gap + right.width,
        max(left.height, right.height),
        marks,
    )


def framed(drawing: Drawing, margin: float = 14) -> Drawing:
    """Adds a margin and a white background to a drawing, for saving it as a file."""
    width, height = drawing.width + 2 * margin, drawing.height + 2 * margin
    return Drawing(
        drawing.description,
        width,
        height,
        [Box(0, 0, width, height, "paper"), *drawing.at(margin, margin)],
    )


def _join_descriptions(drawings: Sequence[Drawing]) -> str:
    return " ".join(drawing.description for drawing in drawings if drawing.description)
