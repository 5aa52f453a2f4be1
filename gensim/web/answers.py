"""The one function that the page calls."""

import json
import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl

from device_tables import GensimError
from device_tables.errors import InputWarning
from device_tables.front_end import using_labels

from . import launch_view
from .explain_view import explanation
from .form import FieldError, Form, Request, request_of
from .limits_view import limits
from .rendering import render
from .wording import PAGE_LABELS

LAUNCH_PARTS: dict[str, Callable[[Request], str]] = {
    "verdict": launch_view.verdict,
    "pictures": launch_view.pictures,
    "sizes": launch_view.sizes,
    "gpus": launch_view.gpus,
}
"""In the order in which they are asked for. Each is also the id of the element that shows it."""


def answer(query: str, text: str, part: str = "") -> str:
    """Gives one part of the answer to an address and a pasted text; without a `part`, the first.

    It is JSON: `part`, its `html` and the `next` part if there is one; or else an `error`, as HTML,
    and the `fields` that could mend it.
    """
    form = dict(parse_qsl(query.removeprefix("?")))
    view = form.get("view", "launch")
    part = part or (view if view in ("explain", "limits") else "verdict")
    reply: dict[str, Any]
    with using_labels(PAGE_LABELS), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InputWarning)
        try:
            html = _html(part, form, text)
            notes = dict.fromkeys(
                str(each.message) for each in caught if issubclass(each.category, InputWarning)
            )
            if notes and part == "verdict":
                html += render("notes.html", notes=notes)
            reply = {"part": part, "html": html, "next": dict(pairwise(LAUNCH_PARTS)).get(part)}
        except GensimError as error:
            if not isinstance(error, FieldError):
                field = {"explain": "text", "limits": "limits-driver"}.get(part, "global")
                error = FieldError(str(error), [field])
            html = render("error.html", message=str(error), choices=error.choices)
            reply = {"fields": error.fields, "error": html}
    return json.dumps(reply)


def _html(part: str, form: Form, text: str) -> str:
    if part in LAUNCH_PARTS:
        return LAUNCH_PARTS[part](request_of(form))
    return explanation(form, text) if part == "explain" else limits(form)
