"""Renders a drawing with matplotlib, as PNG or PDF."""

import io
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Rectangle

from .drawing import COLOURS, HATCHES, TEXT_SIZE, Box, Drawing, Label, Line

_POINTS_PER_INCH = 72
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def render(drawing: Drawing, format_name: str, creator: str) -> bytes:
    """Returns the file contents for a drawing in a format such as `png` or `pdf`."""
    # One pixel of the drawing maps to one point (1/72 inch) of the matplotlib figure.
    figure = Figure(figsize=(drawing.width / _POINTS_PER_INCH, drawing.height / _POINTS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0))
    axes.set_axis_off()
    for order, mark in enumerate(drawing.marks):
        colour, position = COLOURS[mark.ink], (mark.x, mark.y)
        if isinstance(mark, Box):
            hatch = HATCHES.get(mark.ink, "")
            edge_colour = COLOURS["paper" if hatch == "/" else "text"] + "8c" if hatch else colour
            style: dict[str, Any] = {
                "facecolor": colour,
                "edgecolor": edge_colour,
                "linewidth": int(mark.is_outline),
                "hatch": hatch * 2,
            }
            axes.add_patch(
                Rectangle(
                    position,
                    mark.width,
                    mark.height,
                    fill=not mark.is_outline,
                    zorder=order,
                    **style,
                )
            )
        elif isinstance(mark, Line):
            line = Line2D(
                [mark.x, mark.end_x], [mark.y, mark.end_y], color=colour, linewidth=1, zorder=order
            )
            line.set_dashes([mark.dash, mark.dash] if mark.dash else (None, None))
            axes.add_line(line)
        elif isinstance(mark, Label):
            axes.text(
                *position,
                mark.text,
                color=colour,
                fontsize=TEXT_SIZE * 0.95,
                ha=_ALIGNMENTS[mark.anchor],
                va="center_baseline",
                parse_math=False,
                zorder=order,
            )
        else:
            axes.add_patch(
                Circle(
                    position,
                    4.5 if mark.is_ring else 2.6,
                    fill=not mark.is_ring,
                    color=colour,
                    zorder=order,
                )
            )
    picture = io.BytesIO()
    figure.savefig(picture, format=format_name, dpi=96, metadata={"Creator": creator})
    return picture.getvalue()
