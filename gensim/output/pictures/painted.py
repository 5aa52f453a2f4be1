"""A drawing in the formats that matplotlib writes."""

import io
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Rectangle

from .drawing import COLOURS, HATCHES, TEXT_SIZE, Box, Drawing, Label, Line

_POINTS_AN_INCH = 72
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def painted(drawing: Drawing, format_name: str, creator: str) -> bytes:
    """Gives the bytes of a drawing in a format such as `png` or `pdf`."""
    # A pixel of the drawing is a point of the figure.
    figure = Figure(figsize=(drawing.width / _POINTS_AN_INCH, drawing.height / _POINTS_AN_INCH))
    panel = figure.add_axes((0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0))
    panel.set_axis_off()
    for order, mark in enumerate(drawing.marks):
        colour, place = COLOURS[mark.ink], (mark.x, mark.y)
        if isinstance(mark, Box):
            hatch = HATCHES.get(mark.ink, "")
            edge = COLOURS["paper" if hatch == "/" else "text"] + "8c" if hatch else colour
            style: dict[str, Any] = {
                "facecolor": colour,
                "edgecolor": edge,
                "linewidth": int(mark.is_outline),
                "hatch": hatch * 2,
            }
            panel.add_patch(
                Rectangle(
                    place, mark.width, mark.height, fill=not mark.is_outline, zorder=order, **style
                )
            )
        elif isinstance(mark, Line):
            line = Line2D(
                [mark.x, mark.end_x], [mark.y, mark.end_y], color=colour, linewidth=1, zorder=order
            )
            line.set_dashes([mark.dash, mark.dash] if mark.dash else (None, None))
            panel.add_line(line)
        elif isinstance(mark, Label):
            panel.text(
                *place,
                mark.text,
                color=colour,
                fontsize=TEXT_SIZE * 0.95,
                ha=_ALIGNMENTS[mark.anchor],
                va="center_baseline",
                parse_math=False,
                zorder=order,
            )
        else:
            panel.add_patch(
                Circle(
                    place,
                    4.5 if mark.is_ring else 2.6,
                    fill=not mark.is_ring,
                    color=colour,
                    zorder=order,
                )
            )
    picture = io.BytesIO()
    figure.savefig(picture, format=format_name, dpi=96, metadata={"Creator": creator})
    return picture.getvalue()
