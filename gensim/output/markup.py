"""Builds SVG so that whatever is not already markup stays text."""

from html import escape

from .formats import printable


class Markup(str):
    """Text that is markup already."""

    def __html__(self) -> str:  # A template engine then leaves it as it is.
        return self


def markup_of(*children: object) -> Markup:
    """Joins markup and escaped text. None and False are left out."""
    return Markup(
        "".join(
            each if isinstance(each, Markup) else escape(printable(each))
            for each in children
            if each is not None and each is not False
        )
    )


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """Makes an element. In an attribute's name, an underscore stands for a hyphen, and a last one is dropped."""
    given = {key.rstrip("_").replace("_", "-"): value for key, value in attributes.items() if value is not None}
    written = "".join(
        f' {key}="{escape(f"{value:.1f}" if isinstance(value, float) else str(value))}"' for key, value in given.items()
    )
    return Markup(f"<{name}{written}>{markup_of(*children)}</{name}>")
