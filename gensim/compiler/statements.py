"""Splits OpenCL C into statements, so that some can be removed without renumbering the lines."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .text_search import STRING_OR_COMMENT

_DIRECTIVE = r"^[ \t]*#(?:\\\r?\n|.)*"
_TOKEN = re.compile(rf"{_DIRECTIVE}|(?s:{STRING_OR_COMMENT.pattern})|[(){{}};]", re.MULTILINE)
_DIRECTIVE_OR_CHARACTER = re.compile(rf"(?P<kept>{_DIRECTIVE})|\S", re.MULTILINE)


class Statement(NamedTuple):
    """The span of a declaration, statement or function, starting where the previous one ends."""

    start: int
    end: int
    inner: list["Statement"]
    """The statements nested inside this statement's braces."""


def split_statements(text: str) -> list[Statement]:
    """Returns the outermost statements of OpenCL C text.

    The split is approximate. That is harmless, because the caller compiles the source again after
    it removes a statement.
    """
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
    # Several blocks can remain open, because each branch of an #if may open a brace.
    return [statement for block in blocks for statement in block]


def blank_statements(text: str, statements: Iterable[Statement]) -> str:
    """Returns the text with the statements replaced by spaces, keeping preprocessor directives."""
    for start, end, _ in statements:
        blank = _DIRECTIVE_OR_CHARACTER.sub(lambda match: match["kept"] or " ", text[start:end])
        text = text[:start] + blank + text[end:]
    return text


def without_directives(text: str) -> str:
    """Returns the text with each preprocessor directive replaced by empty lines."""
    return re.sub(_DIRECTIVE, lambda match: "\n" * match[0].count("\n"), text, flags=re.MULTILINE)
