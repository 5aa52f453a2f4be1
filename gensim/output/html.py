"""A report's blocks as HTML, for the calculator."""

import re
from collections.abc import Iterable

from .blocks import Block, Code, Outline, Table
from .formats import NUMERIC, printable
from .markup import Markup, markup_of, tag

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
}
_WORD = re.compile("|".join(rf"(?<![\w-])(?P<{entry}>{words})(?![\w-])" for entry, words in GLOSSARY_WORDS.items()))


def worded(text: str) -> Markup:
    """With the first use of each of the glossary's words as a link to it."""
    parts: list[object] = []
    at, seen = 0, set()
    for found in () if isinstance(text, Markup) else _WORD.finditer(text):
        if found.lastgroup not in seen:
            seen.add(found.lastgroup)
            parts += [text[at : found.start()], tag("a", found[0], href=f"#word-{found.lastgroup}", class_="word")]
            at = found.end()
    return markup_of(*parts, text[at:] if at else text)


def unbroken_flags(command: str) -> Markup:
    """A browser would break a line after a flag's hyphens."""
    pieces = re.split(r"(?<!\S)(--[\w-]{1,20})", command)
    return markup_of(*(tag("span", piece, class_="flag") if n % 2 else piece for n, piece in enumerate(pieces)))


def blocks_html(blocks: Iterable[Block]) -> Markup:
    return markup_of(*map(_block, blocks))


def _block(block: Block) -> Markup:
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, Code):
        return tag("pre", Markup("\n".join(unbroken_flags(line.expandtabs()) for line in block.lines)))
    if isinstance(block, Outline):
        return tag("section", tag("h3", block.heading), *map(_block, block.points), class_="outline")
    return tag("p", worded(block.removeprefix("- ")), class_="item" if block.startswith("- ") else None)


def _table(table: Table) -> Markup:
    def is_number(cell: object) -> bool:
        return bool(NUMERIC.fullmatch(re.sub(r"<.*?>", "", printable(cell))))

    kinds = [
        "number" if n and all(map(is_number, column)) else None
        for n, column in enumerate(zip(*table.rows, strict=True))
    ]
    headers = [
        tag("th", header.replace("\n", " "), scope="col", class_=kind)
        for header, kind in zip(table.headers, kinds, strict=False)
    ]
    rows = [
        tag(
            "tr",
            *(tag("td", "-" if cell is None else cell, class_=kind) for cell, kind in zip(row, kinds, strict=True)),
        )
        for row in table.rows
    ]
    # It may scroll sideways, which a keyboard can do only if it can be focused.
    return tag("div", tag("table", tag("thead", tag("tr", *headers)), tag("tbody", *rows)), class_="table", tabindex=0)
