"""Recognises gensim's own findings in a text, from the tables that `run` and `check` print."""

import re
from collections.abc import Iterator
from functools import cache
from string import Formatter

from device_tables.checks import Check, checks
from device_tables.opencl import format_error_code
from gensim.tools.check.codes import BUILD_CODES, INVALID_CALL, UNDECIDED_RACE, all_codes

from .messages import MESSAGES, Message
from .text import Text

_CODES_AFTER_HEADING = re.compile(r" \[([a-z-]+(?:, [a-z-]+)*)\]$")
_MIN_PHRASE = 20
# Beignet prints a message that already has this code.
_RENAMED = {"no-kernel": "no-kernel-object"}


def _literals(template: str) -> list[str]:
    """Returns the parts of a template between its placeholders."""
    return [part for literal, *_ in Formatter().parse(template) if (part := literal.strip())]


@cache
def _wordings() -> list[tuple[str, list[str]]]:
    """Returns each check's name with the sequences of phrases that only that check prints."""
    texts = {name: f"{check.cause} {check.fault}" for name, check in checks().items()}
    wordings = []
    for name, check in checks().items():
        fault = _literals(check.fault or check.cause)
        # Some checks differ only in their error code. clSVMAlloc returns none.
        has_code = check.status and not check.applies_to("clSVMAlloc")
        code = [format_error_code(check.status or 0)] if has_code else []
        wordings.append((name, fault + code + _literals(check.remedy)))
        wordings += [
            (name, [phrase])
            for phrase in dict.fromkeys((check.cause, max(fault, key=len), check.assertion))
            if len(phrase) >= _MIN_PHRASE
            and not any(phrase in text for other, text in texts.items() if other != name)
        ]
    return wordings


def _message_for_check(name: str, check: Check) -> Message:
    remedy = "" if "{" in check.remedy else check.remedy
    effect = f"{check.effect}." if check.effect and "{" not in check.effect else ""
    return Message(
        _RENAMED.get(name, name),
        shown=f"The finding {name}",
        meaning=" ".join(filter(None, (f"{check.cause}.", effect, remedy))),
        whose="beignet" if check.assertion else "any-driver",
        effect="ends" if check.signal else "fails",
        explains=(str(check.status), "crash", "hang-in-call"),
    )


def _message_for(code: str) -> Message:
    if code in checks():
        return _message_for_check(code, checks()[code])
    is_launch = code not in (*BUILD_CODES.values(), INVALID_CALL, UNDECIDED_RACE)
    generic = Message(
        code,
        shown=f"The finding {code}",
        meaning="gensim reported this finding. The lines below its heading give the cause.",
        sizing="yes" if is_launch else "no",
    )
    return next((message for message in MESSAGES if message.code == code), generic)


def find_findings(text: Text) -> Iterator[tuple[Message, range]]:
    """Yields each finding whose code, wording or assertion is in the text, with its lines."""
    known = set(all_codes()) if text.lines_with(["beignet"]) else set()
    for number, line in enumerate(text.lines if known else ()):
        if line.endswith("]") and (heading := _CODES_AFTER_HEADING.search(line)):
            for code in filter(known.__contains__, heading[1].split(", ")):
                yield _message_for(code), range(number, number + 1)
    for name, phrases in _wordings():
        if lines := text.lines_with_phrases(phrases):
            yield _message_for(name), lines
