"""Renders the page's Jinja templates, escaping every value that is not already HTML."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from gensim.output.formats import NUMERIC, printable
from gensim.output.pictures.svg import render_svg
from gensim.simulation import VerdictWithHazards
from gensim.system.optional import require

from .wording import backticks_to_quotes

if TYPE_CHECKING:
    import jinja2

# The terms that are linked to the glossary. Each key is the first word of a glossary entry, in
# lower case, and each value is a regular expression that matches the term in a message.
GLOSSARY_WORDS = {
    "slm": "SLM",
    "simd8": r"SIMD(?:8|16)?",
    "walker": "[Ww]alkers?",
    "lane": "[Ll]anes?",
    "subslice": "subslices?",
    "eu": "EUs?",
    "hazard": "[Hh]azards?",
    "payload": "payloads?",
    "thread": "threads?",
    "occupancy": "Occupancy",
    "wave": "waves?",
    "preferred": "preferred multiple",
}
_GLOSSARY_TERM = re.compile(
    "|".join(
        rf"(?<![\w-])(?P<{entry}>{pattern})(?![\w-])" for entry, pattern in GLOSSARY_WORDS.items()
    )
)


class Link(NamedTuple):
    """A hyperlink on the page, optionally shown with the outcome of the launch that it opens."""

    text: object
    url: str
    outcome: VerdictWithHazards | None = None
    """The outcome of the linked launch, or None to show no outcome."""
    is_undetermined: bool = False
    """Whether the outcome depends on a guess about the kernel's properties."""

    def __str__(self) -> str:
        return str(self.text)


def _split_at_glossary_terms(text: str) -> Iterator[tuple[str, str | None]]:
    """Splits text at the first use of each glossary term, and yields (piece, entry) pairs.

    `entry` is the key of the term's glossary entry, or None for the text between terms.
    """
    start, seen = 0, set()
    for match in _GLOSSARY_TERM.finditer(text):
        if match.lastgroup not in seen:
            seen.add(match.lastgroup)
            yield text[start : match.start()], None
            yield match[0], match.lastgroup
            start = match.end()
    yield text[start:], None


def _numeric_columns(rows: Sequence[Sequence[object]]) -> list[bool]:
    columns = enumerate(zip(*rows, strict=True))
    return [
        n > 0 and all(NUMERIC.fullmatch(printable(cell)) for cell in column)
        for n, column in columns
    ]


def _policy_hash(script: str) -> str:
    """Returns the hash that allows an inline script in a Content-Security-Policy."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


@cache
def _environment() -> "jinja2.Environment":
    require("jinja2", extra="web")
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: value if hasattr(value, "__html__") else printable(value),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "split_at_glossary_terms": _split_at_glossary_terms,
        "backticks_to_quotes": backticks_to_quotes,
        "split_at_flags": re.compile(r"(?<!\S)(--[\w-]{1,20})").split,
        "numeric_columns": _numeric_columns,
        "policy_hash": _policy_hash,
        "svg": render_svg,
    }
    environment.tests["a"] = lambda value, kind: type(value).__name__ == kind
    return environment


def render(template: str, **values: Any) -> str:
    """Renders a template from the `templates/` folder with the given values."""
    return _environment().get_template(template).render(values).strip()
