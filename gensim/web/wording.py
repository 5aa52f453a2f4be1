"""Puts the page's way of giving a thing where a shared message names the command line's."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gensim.output.blocks import Block, Code, Outline

_ON_THE_PAGE = {
    r", which --source would settle\.": ". If you know, say so in the Launch view's form.",
    r"`gensim suggest --pad` offers better sizes": "A rounded-up global size allows better ones",
    r", so try --pad\. Without it:": ", so consider rounding it up. As it is:",
    r"`gensim devices` lists them": "the field suggests names as you type",
    r"(?:, | are )in --format json": ", not shown here",
    r"Give --device\b": "Fill in the GPU field",
    r"the GPU of --device": "the GPU field",
    r"Give --driver or --tables": "Choose the nearest in the Beignet field",
    r"with --driver\b": "in the Beignet field",
    r"--driver gives": "the Beignet field takes",
    r"\. A call log goes to `gensim check`": ". This page does not read call logs",
    r"`([^`]+)`": r"“\1”",
}


class Command(NamedTuple):
    """A command that is there to be copied."""

    line: str


def for_visitor(text: str) -> str:
    """Rewords the flags and commands in a message as the page's fields."""
    for pattern, words in _ON_THE_PAGE.items():
        text = re.sub(pattern, words, text)
    return text


def without_flags(blocks: Sequence[Block]) -> list[Any]:
    """Drops a report's bare lines of flags with their lead, and marks the commands to run next."""
    kept: list[Any] = []
    for block in blocks:
        lead = kept[-1] if kept and isinstance(kept[-1], str) and kept[-1].endswith(":") else ""
        if isinstance(block, Outline):
            kept.append(Outline(block.heading, without_flags(block.points)))
        elif lead and isinstance(block, Code) and all(x.startswith("--") for x in block.lines):
            kept.pop()
        elif isinstance(block, Code) and lead.startswith("Run "):
            kept += map(Command, block.lines)
        else:
            kept.append(block)
    return kept
