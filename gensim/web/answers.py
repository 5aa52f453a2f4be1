"""The one function that the page calls."""

import json
import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl

from device_tables import GensimError
from device_tables.errors import InputWarning

from . import launch_view, other_views
from .form import FieldError, Form, Request, request_of
from .rendering import render

LAUNCH_PARTS: dict[str, Callable[[Request], str]] = {
    "verdict": launch_view.verdict,
    "pictures": launch_view.pictures,
    "sizes": launch_view.sizes,
    "gpus": launch_view.gpus,
}
"""In the order in which they are asked for. Each is also the id of the element that shows it."""


def answer(query: str, text: str, part: str = "") -> str:
    """Gives one part of the answer to an address and a pasted text; without a `part`, the first.

    It is JSON: `part`, its `html` and the `next` part if there is one; or else a `field` and its
    `error`.
    """
    form = dict(parse_qsl(query.removeprefix("?")))
    view = form.get("view", "launch")
    part = part or (view if view in ("explain", "limits") else "verdict")
    reply: dict[str, Any]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InputWarning)
        try:
            html = _html(part, form, text)
            notes = dict.fromkeys(
                str(each.message) for each in caught if issubclass(each.category, InputWarning)
            )
            if notes and part == "verdict":
                html += render("notes.html", notes=notes)
            reply = {"part": part, "html": html, "next": dict(pairwise(LAUNCH_PARTS)).get(part)}
        except FieldError as error:
            reply = {"field": error.field, "error": str(error)}
        except GensimError as error:
            reply = {
                "field": {"explain": "text", "limits": "driver"}.get(part, "global"),
                "error": str(error),
            }
    return json.dumps(reply)


def _html(part: str, form: Form, text: str) -> str:
    if part in LAUNCH_PARTS:
        return LAUNCH_PARTS[part](request_of(form))
    return other_views.explanation(text) if part == "explain" else other_views.limits(form)
