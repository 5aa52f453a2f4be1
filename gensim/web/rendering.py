"""Fills the page's templates, so that whatever is not already markup stays text."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from gensim.output.formats import NUMERIC, printable
from gensim.output.pictures.svg import svg_of
from gensim.simulation import Fate
from gensim.system.optional import require

from .wording import with_quotes

if TYPE_CHECKING:
    import jinja2

# How a text spells each word that leads to the glossary, by that entry's first word.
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
_WORD = re.compile(
    "|".join(rf"(?<![\w-])(?P<{entry}>{words})(?![\w-])" for entry, words in GLOSSARY_WORDS.items())
)


class Link(NamedTuple):
    """Some words that lead to an address."""

    text: object
    address: str
    fate: Fate | None = None
    """The verdict there, where it is to be shown."""
    is_unsettled: bool = False
    """That verdict rests on a guess about the kernel."""

    def __str__(self) -> str:
        return str(self.text)


def _glossary_pieces(text: str) -> Iterator[tuple[str, str | None]]:
    """Cuts a text at the first use of each of the glossary's words, which comes with its entry."""
    start, seen = 0, set()
    for found in _WORD.finditer(text):
        if found.lastgroup not in seen:
            seen.add(found.lastgroup)
            yield text[start : found.start()], None
            yield found[0], found.lastgroup
            start = found.end()
    yield text[start:], None


def _numeric_columns(rows: Sequence[Sequence[object]]) -> list[bool]:
    columns = enumerate(zip(*rows, strict=True))
    return [
        n > 0 and all(NUMERIC.fullmatch(printable(cell)) for cell in column)
        for n, column in columns
    ]


def _policy_hash(script: str) -> str:
    """Gives the name by which a content security policy allows a script that is in the page."""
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
        "glossary_pieces": _glossary_pieces,
        "with_quotes": with_quotes,
        "flag_pieces": re.compile(r"(?<!\S)(--[\w-]{1,20})").split,
        "numeric_columns": _numeric_columns,
        "policy_hash": _policy_hash,
        "svg": svg_of,
    }
    environment.tests["a"] = lambda value, kind: type(value).__name__ == kind
    return environment


def render(template: str, **values: Any) -> str:
    """Fills a template of `templates/`."""
    return _environment().get_template(template).render(values).strip()
