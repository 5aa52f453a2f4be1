"""A drawing as SVG. Each mark has its colour, and a class by which a page can give it another."""

from gensim.output.markup import Markup, markup_of, tag

from .drawing import COLOURS, HATCHES, TEXT_SIZE, Box, Dot, Drawing, Label, Line, Mark


def svg_of(drawing: Drawing, name: str = "picture") -> Markup:
    """Writes a drawing as SVG. `name` keeps its patterns apart from others in the same page."""
    hatches = [
        tag(
            "pattern",
            tag("line", x1=3, x2=3, y2=6, stroke=COLOURS["paper" if hatch == "/" else "text"], stroke_opacity="0.55"),
            id=f"{name}-{ink}",
            width=6,
            height=6,
            patternUnits="userSpaceOnUse",
            patternTransform="rotate(45)" if hatch == "/" else None,
        )
        for ink, hatch in HATCHES.items()
    ]
    has_links = any(isinstance(mark, Dot) and mark.link for mark in drawing.marks)
    return tag(
        "svg",
        tag("defs", *hatches),
        *(_element(mark, name) for mark in drawing.marks),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {drawing.width:.0f} {drawing.height:.0f}",
        width=round(drawing.width),
        role="group" if has_links else "img",
        aria_label=drawing.description,
        font_family="sans-serif",
        font_size=TEXT_SIZE,
    )


def _element(mark: Mark, name: str) -> Markup:
    filled = {"class_": f"fill-{mark.ink}", "fill": COLOURS[mark.ink]}
    stroked = {"class_": f"stroke-{mark.ink}", "stroke": COLOURS[mark.ink], "fill": "none"}
    if isinstance(mark, Box):
        place = {"x": mark.x, "y": mark.y, "width": mark.width, "height": mark.height}
        hatch = mark.ink in HATCHES and tag("rect", **place, fill=f"url(#{name}-{mark.ink})")
        return markup_of(tag("rect", **place, **(stroked if mark.is_outline else filled)), hatch)
    if isinstance(mark, Line):
        return tag(
            "line", x1=mark.x, y1=mark.y, x2=mark.end_x, y2=mark.end_y, stroke_dasharray=mark.dash or None, **stroked
        )
    if isinstance(mark, Label):
        return tag("text", mark.text, x=mark.x, y=mark.y, dy="0.35em", text_anchor=mark.anchor, **filled)
    dot = tag("circle", cx=mark.x, cy=mark.y, r=4.5 if mark.is_ring else 2.6, **(stroked if mark.is_ring else filled))
    # There are too many to tab through, and the best are in a table too.
    return (
        tag("a", tag("title", mark.meaning), dot, href=mark.link, tabindex=-1, aria_label=mark.meaning)
        if mark.link
        else dot
    )
