"""Finds the failures in a pasted text: the messages and statuses that gensim knows, and the lines
that it does not.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gensim.driver.opencl import STATUS_NAMES

from .messages import MESSAGES, Message
from .text import Text

_WRAPPED_LINES = 2
_OPENCL = re.compile(
    r"\bcl[A-Z]\w+|\bCL_[A-Z]|\bcl::|(?i:opencl|\bocl\b|beignet|enqueue_?nd|clinfo|lib(?:cl|gbe)\.so)"
)
_OPENCL_WORDS = ("cl", "beignet", "enqueue", "libgbe")
_FAILURE_WORDS = (
    "fail,err,abort,cannot,n't,could not,unable,invalid,crash,fault,assert,not found,exception"
).split(",")
_FAILURE = re.compile(
    r"(?<!\bno )(?<!\b0 )(?<!-W)(?:fail|(?<![a-z])err(?:or)?s?(?![a-z])"
    r"(?![ _]correction|\W{0,3}(?:0|none|CL_SUCCESS)\b)|abort|cannot|can't|could ?n[o']t"
    r"|unable|invalid(?!ate)|crash|(?<!de)fault|assert|not found|exception)",
    re.IGNORECASE,
)
_NUMBERS = {name.removeprefix("CL_"): number for number, name in STATUS_NAMES.items()}
# Other libraries have an INVALID_VALUE and the like too, so a name without CL_ needs a line about
# OpenCL.
_STATUS_NAME = re.compile(rf"(CL_|\b)({'|'.join(_NUMBERS)})\b")
_NAME_WORDS = (
    "invalid_ _failure _not_ out_of_ misaligned_ _mismatch _overlap _error_for _failed".split()
)
_STATUS_NUMBER = re.compile(r"(?<![\w.-])[-\u2212](\d{1,4})(?![\w-]|[.,]\d)")
_LEAD = re.compile(
    r"(?:(?:err|status|code|fail|return|result|could ?n[o']t|cannot|unable)[^\d-]{0,40}"
    r"|\bcl[A-Z]\w+(?:\(\))?[: ]+\(?)$",
    re.IGNORECASE,
)
_CALL_AND_STATUS = re.compile(r"\bcl[A-Z]\w{1,60}\b.{0,300}(?<![= ]) ?\(?[-\u2212](\d{1,2})\)?\.?$")
_SAYS_NO_MORE = re.compile(
    r"(?:(?:error|status|code)\W{0,3})*(?:[-\u2212]\d+|[A-Z_]+)\W?", re.IGNORECASE
)


class Failures(NamedTuple):
    messages: list[Message]
    """In the order in which they are told."""
    dates: dict[str, str]
    """By a message's code, the revisions that spell it as the text does."""
    lines: dict[int, set[str]]
    """Each line that tells of a failure, with the codes of the messages that explain it, if any."""


def is_about_opencl(text: Text) -> bool:
    return any(text.matches(_OPENCL, _OPENCL_WORDS))


def failures_in(text: Text, has_context: bool) -> Failures:
    """Finds a text's failures. `has_context` says that the text is about OpenCL or an Intel GPU."""
    found: dict[str, Message] = {}
    dates: dict[str, str] = {}
    lines = dict.fromkeys(_failure_lines(text), frozenset[str]())
    for message in filter(lambda each: each.pattern, MESSAGES):
        pattern = re.compile(message.pattern.replace(" ", r"\s"), re.DOTALL | re.MULTILINE)
        for match in text.matches(pattern, message.word.split(), _WRAPPED_LINES):
            if (
                message.whose == "any-program"
                and not has_context
                and (match.start() or text.lines[1:])
            ):
                continue
            lines |= {n: lines.get(n, frozenset()) | {message.code} for n in text.lines_of(match)}
            if message.code not in found:
                found[message.code] = message._replace(
                    detail=" ".join((match.groupdict().get("detail") or "").split())
                )
                spelled = [
                    names for spelling, names in message.spellings if re.search(spelling, match[0])
                ]
                dates |= {message.code: spelled[0]} if spelled else {}

    by_status = {message.status: message for message in MESSAGES if not message.pattern}
    explained = {n for n, codes in lines.items() if codes & {"event-failed", "lacking-query"}}
    has_context = has_context or any(message.whose == "beignet" for message in found.values())
    for number, status in _statuses(text, has_context):
        lines.setdefault(number, frozenset())
        if status in by_status and number not in explained:
            message = by_status[status]
            found[message.code] = message
            lines[number] |= {message.code}
    replaced = {code for message in found.values() for code in message.replaces}
    messages = [
        found[each.code] for each in MESSAGES if each.code in found and each.code not in replaced
    ]
    return Failures(messages, dates, {number: set(lines[number]) for number in sorted(lines)})


def _failure_lines(text: Text) -> Iterator[int]:
    for number in text.lines_with(_FAILURE_WORDS):
        if _FAILURE.search(line := text.lines[number]) and _OPENCL.search(line):
            yield number


def _statuses(text: Text, has_context: bool) -> Iterator[tuple[int, int | None]]:
    """Each with its line's number.

    It is None where the line may be any program's, and can only be quoted.
    """
    for number in text.lines_with(
        [*_NAME_WORDS, "\u2212", *(f"-{digit}" for digit in "123456789")]
    ):
        line = text.lines[number]
        is_whole = _SAYS_NO_MORE.fullmatch(line) and (has_context or not text.lines[1:])
        is_opencls = is_whole or _OPENCL.search(line)
        for prefix, name in _STATUS_NAME.findall(line):
            if prefix or is_opencls or (has_context and "WORK_" in name):
                yield number, _NUMBERS[name]
        for match in _STATUS_NUMBER.finditer(line) if is_opencls or has_context else ():
            status = -int(match[1])
            ends_a_call = match.end() >= len(line) - 2 and _CALL_AND_STATUS.search(line[-400:])
            if (
                is_whole
                or ends_a_call
                or _LEAD.search(line, max(match.start() - 80, 0), match.start())
            ):
                # -54 and -55 are too rare to be chance. Anything returns -1, so that needs its own
                # call.
                is_sure = (is_opencls or status in (-54, -55)) and (
                    status != -1 or "DeviceIDs" in line
                )
                yield number, status if is_sure else None
