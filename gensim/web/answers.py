"""Provides `answer`, the only Python function that the page's JavaScript calls."""

import json
import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl

from device_tables import GensimError
from device_tables.errors import InputWarning
from device_tables.labels import using_labels

from . import launch_view
from .explain_view import render_explanation
from .form import FieldError, Form, Request, parse_request
from .limits_view import render_limits
from .rendering import render
from .wording import PAGE_LABELS

LAUNCH_PARTS: dict[str, Callable[[Request], str]] = {
    "verdict": launch_view.render_verdict,
    "pictures": launch_view.render_pictures,
    "sizes": launch_view.render_sizes,
    "gpus": launch_view.render_gpus,
}
"""The function that renders each part of the Launch view, in the order the page requests them.

Each key is also the id of the HTML element that shows the part.
"""


def answer(query: str, text: str, part: str = "") -> str:
    """Renders one part of the page for a URL query and a pasted text, and returns it as JSON.

    If `part` is empty, the first part of the current view is rendered. The JSON object has the keys
    `part`, `html` and `next` (the part to request next, or null). For invalid input, the object has
    `error` (the message as HTML) and `fields` (the form fields that could fix the error) instead.
    """
    form = dict(parse_qsl(query.removeprefix("?")))
    view = form.get("view", "launch")
    part = part or (view if view in ("explain", "limits") else "verdict")
    reply: dict[str, Any]
    with using_labels(PAGE_LABELS), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InputWarning)
        try:
            html = _render_part(part, form, text)
            notes = dict.fromkeys(
                str(warning.message)
                for warning in caught
                if issubclass(warning.category, InputWarning)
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


def _render_part(part: str, form: Form, text: str) -> str:
    if part in LAUNCH_PARTS:
        return LAUNCH_PARTS[part](parse_request(form))
    return render_explanation(form, text) if part == "explain" else render_limits(form)
