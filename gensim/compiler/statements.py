"""Cuts OpenCL C into statements, so that some can be left out while each line keeps its number."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .text_search import STRING_OR_COMMENT

_DIRECTIVE = r"^[ \t]*#(?:\\\r?\n|.)*"
_TOKEN = re.compile(rf"{_DIRECTIVE}|(?s:{STRING_OR_COMMENT.pattern})|[(){{}};]", re.MULTILINE)
_DIRECTIVE_OR_CHARACTER = re.compile(rf"(?P<kept>{_DIRECTIVE})|\S", re.MULTILINE)


class Statement(NamedTuple):
    """A declaration, a statement or a function, from the end of the one before."""

    start: int
    end: int
    inner: list["Statement"]
    """Those between its braces."""


def statements_of(text: str) -> list[Statement]:
    """Gives the outermost statements. A wrong guess does no harm, as the compiler tries each."""
    blocks: list[list[Statement]] = [[]]
    starts, parentheses = [0], 0
    for token in _TOKEN.finditer(text):
        parentheses += (token[0] == "(") - (token[0] == ")" and parentheses > 0)
        if parentheses:
            continue
        if token[0] == "{":
            blocks.append([])
            starts.append(token.end())
        elif token[0] == ";" or (token[0] == "}" and len(blocks) > 1):
            inner = []
            if token[0] == "}":
                inner, _ = blocks.pop(), starts.pop()
            blocks[-1].append(Statement(starts[-1], token.end(), inner))
            starts[-1] = token.end()
    # The branches of an #if may each open a brace.
    return [statement for block in blocks for statement in block]


def without(text: str, statements: Iterable[Statement]) -> str:
    """Gives the text with spaces for the statements. Directives among them stay."""
    for start, end, _ in statements:
        blank = _DIRECTIVE_OR_CHARACTER.sub(lambda found: found["kept"] or " ", text[start:end])
        text = text[:start] + blank + text[end:]
    return text


def without_directives(text: str) -> str:
    """Gives the text with empty lines for its directives."""
    return re.sub(_DIRECTIVE, lambda found: "\n" * found[0].count("\n"), text, flags=re.MULTILINE)
