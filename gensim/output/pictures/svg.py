"""Renders a drawing as SVG. Each mark has a colour, and a CSS class that a page can restyle."""

from xml.etree.ElementTree import Element, SubElement, tostring

from gensim.output.formats import printable

from .drawing import COLOURS, HATCHES, TEXT_SIZE, Box, Dot, Drawing, Label, Line, Mark


def render_svg(drawing: Drawing, name: str = "picture") -> str:
    """Returns a drawing as SVG. `name` prefixes the pattern ids, to keep them unique in a page."""
    has_links = any(isinstance(mark, Dot) and mark.link for mark in drawing.marks)
    frame = {
        "viewBox": f"0 0 {drawing.width:.0f} {drawing.height:.0f}",
        "width": round(drawing.width),
    }
    label = {"role": "group" if has_links else "img", "aria_label": drawing.description}
    font = {"font_family": "sans-serif", "font_size": TEXT_SIZE}
    svg = _add(Element("page"), "svg", xmlns="http://www.w3.org/2000/svg", **frame, **label, **font)
    definitions = _add(svg, "defs")
    for ink, hatch in HATCHES.items():
        rotation, colour = (
            ("rotate(45)", COLOURS["paper"]) if hatch == "/" else (None, COLOURS["text"])
        )
        tile = {
            "width": 6,
            "height": 6,
            "patternUnits": "userSpaceOnUse",
            "patternTransform": rotation,
        }
        pattern = _add(definitions, "pattern", id=f"{name}-{ink}", **tile)
        _add(pattern, "line", x1=3, x2=3, y2=6, stroke=colour, stroke_opacity="0.55")
    for mark in drawing.marks:
        _draw(svg, mark, name)
    return tostring(svg, "unicode", short_empty_elements=False)


def _add(parent: Element, tag: str, /, **attributes: object) -> Element:
    """Adds a child element to `parent`. Underscores in attribute names become hyphens."""
    element = SubElement(parent, tag)
    for key, value in attributes.items():
        if value is not None:
            element.set(
                key.replace("_", "-"),
                f"{value:.1f}" if isinstance(value, float) else printable(value),
            )
    return element


def _draw(svg: Element, mark: Mark, name: str) -> None:
    filled = {"class": f"fill-{mark.ink}", "fill": COLOURS[mark.ink]}
    stroked = {"class": f"stroke-{mark.ink}", "stroke": COLOURS[mark.ink], "fill": "none"}
    if isinstance(mark, Box):
        geometry = {"x": mark.x, "y": mark.y, "width": mark.width, "height": mark.height}
        _add(svg, "rect", **geometry, **(stroked if mark.is_outline else filled))
        if mark.ink in HATCHES:
            _add(svg, "rect", **geometry, fill=f"url(#{name}-{mark.ink})")
    elif isinstance(mark, Line):
        endpoints = {"x1": mark.x, "y1": mark.y, "x2": mark.end_x, "y2": mark.end_y}
        _add(svg, "line", **endpoints, stroke_dasharray=mark.dash or None, **stroked)
    elif isinstance(mark, Label):
        _add(
            svg, "text", x=mark.x, y=mark.y, dy="0.35em", text_anchor=mark.anchor, **filled
        ).text = printable(mark.text)
    else:
        if mark.link:
            # Keep the many dots out of the tab order. The best results are also in a table.
            svg = _add(svg, "a", href=mark.link, tabindex=-1, aria_label=mark.meaning)
            _add(svg, "title").text = mark.meaning
        radius, style = (4.5, stroked) if mark.is_ring else (2.6, filled)
        _add(svg, "circle", cx=mark.x, cy=mark.y, r=radius, **style)
