"""Finds a pasted text's failures: the messages and statuses that gensim knows, and other lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from attrs import evolve

from device_tables.opencl import STATUS_NAMES

from .messages import MESSAGES, Message
from .text import Text

_WRAPPED_LINES = 2
_OPENCL = re.compile(
    r"\bcl[A-Z]\w+|\bCL_[A-Z]|\bcl::|(?i:opencl|\bocl\b|beignet|enqueue_?nd|clinfo|lib(?:cl|gbe)\.so)"
)
_OPENCL_WORDS = ("cl", "beignet", "enqueue", "libgbe")
_FAILURE_WORDS = """fail err abort cannot n't could unable invalid crash fault assert
found exception sigsegv sigabrt sigbus sigill sigtrap sigkill sigfpe signal killed
unreachable dumped panic trace illegal fatal hang hung froze freez timed timeout denied
corrupt wrong garbage mismatch incorrect such memory terminat smashing double undefined
unresolved unsupported refused overflow exit""".split()
_FAILURE = re.compile(
    r"(?<!\bno )(?<!\b0 )(?<!-W)(?:fail|(?<![a-z])err(?:or)?s?(?![a-z])"
    r"(?![ _]correction|\W{0,3}(?:0|none|CL_SUCCESS)\b)|abort|cannot|can't|could ?n[o']t"
    r"|unable|invalid(?!ate)|crash|(?<!de)fault|assert|not found|exception"
    r"|\bSIG(?:SEGV|ABRT|BUS|ILL|TRAP|KILL|FPE)\b|\bsignal \d|\bkilled\b|unreachable|core dumped"
    r"|panic|trace(?:back|/breakpoint)|(?:back|stack ?)trace|illegal|fatal"
    r"|\bh[au]ng(?:s|ing|check)?\b"
    r"|\bfroze|\bfreez|timed out|timeout|denied|corrupt|\bwrong|garbage|mismatch|incorrect|no such"
    r"|out of \w* ?memory|terminat|stack smashing|double free|undefined (?:symbol|reference)"
    r"|unresolved|unsupported|refused|overflow|exit(?:ed with)? (?:code|status):? -?[1-9])",
    re.IGNORECASE,
)
# clinfo asks for each type of device, and these are its words for the ones that Beignet is not.
_CLINFOS_OWN = re.compile(r"clCreateContextFromType\(NULL, CL_DEVICE_TYPE_(?!GPU|ALL|DEFAULT)")
_LLVM_FRAME = re.compile(r"^(?=#\d|\d+ |.*\[0x|.*\+0x).*libLLVM\w*(?:-|\.so\.)(\d+(?:\.[1-9])?)")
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
    """The known messages of a text, and all its lines that tell of a failure."""

    messages: list[Message]
    """In the order in which they are told."""
    dates: dict[str, str]
    """By a message's code, the revisions that spell it as the text does."""
    lines: dict[int, set[str]]
    """Each line that tells of a failure, with the codes of the messages that explain it, if any."""


def is_about_opencl(text: Text) -> bool:
    """Whether any line of the text mentions OpenCL."""
    return any(text.matches(_OPENCL, _OPENCL_WORDS))


def failures_in(text: Text, has_context: bool) -> Failures:
    """Finds a text's failures. `has_context` says that the text is about OpenCL or an Intel GPU."""
    found: dict[str, Message] = {}
    dates: dict[str, str] = {}
    lines: dict[int, set[str]] = {number: set() for number in _failure_lines(text)}
    details: dict[str, dict[str, None]] = defaultdict(dict)
    for message in filter(lambda each: each.pattern, MESSAGES):
        pattern = re.compile(message.pattern.replace(" ", r"\s"), re.DOTALL | re.MULTILINE)
        for match in text.matches(pattern, message.word.split(), _WRAPPED_LINES):
            is_whole_text = not match.start() and not text.lines[1:]
            if message.whose == "any-program" and not has_context and not is_whole_text:
                continue
            for number in text.lines_of(match):
                lines.setdefault(number, set()).add(message.code)
            found[message.code] = message
            details[message.code][" ".join((match.groupdict().get("detail") or "").split())] = None
            spelled = [
                names for spelling, names in message.spellings if re.search(spelling, match[0])
            ]
            if spelled:
                dates.setdefault(message.code, spelled[0])

    if clashing := _frames_of_two_llvms(text):
        found["two-llvms"] = next(each for each in MESSAGES if each.code == "two-llvms")
        for number in clashing:
            lines.setdefault(number, set()).add("two-llvms")

    by_status = {message.status: message for message in MESSAGES if not message.pattern}
    explained = {
        n for n, codes in lines.items() if codes & {"event-failed", "lacking-query", "foreign-card"}
    }
    has_context = has_context or any(message.whose == "beignet" for message in found.values())
    for number, status in _statuses(text, has_context):
        lines.setdefault(number, set())
        if status in by_status and number not in explained:
            found[by_status[status].code] = by_status[status]
            lines[number].add(by_status[status].code)
    lines = dict(sorted(lines.items()))
    messages = [
        evolve(
            each,
            detail="\n".join(filter(None, details[each.code])),
            lines=tuple(
                dict.fromkeys(text.lines[n] for n, codes in lines.items() if each.code in codes)
            ),
        )
        for each in MESSAGES
        if each.code in found
    ]
    return Failures(messages, dates, lines)


def mentions_opencl(line: str) -> bool:
    """Whether a line names OpenCL, or one of its functions, constants or libraries."""
    return bool(_OPENCL.search(line))


def _frames_of_two_llvms(text: Text) -> list[int]:
    """Gives a backtrace's first line for each version of LLVM, if it has several."""
    firsts: dict[str, int] = {}
    for number in text.lines_with(["libllvm"]):
        if frame := _LLVM_FRAME.search(text.lines[number]):
            firsts.setdefault(frame[1], number)
    return list(firsts.values()) if len(firsts) > 1 else []


def _failure_lines(text: Text) -> Iterator[int]:
    for number in text.lines_with(_FAILURE_WORDS):
        if _FAILURE.search(line := text.lines[number]) and not _CLINFOS_OWN.search(line):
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
        is_ours = is_whole or _OPENCL.search(line)
        for prefix, name in _STATUS_NAME.findall(line):
            if prefix or is_ours or (has_context and "WORK_" in name):
                yield number, _NUMBERS[name]
        for match in _STATUS_NUMBER.finditer(line) if is_ours or has_context else ():
            status = -int(match[1])
            ends_a_call = match.end() >= len(line) - 2 and _CALL_AND_STATUS.search(line[-400:])
            if (
                is_whole
                or ends_a_call
                or _LEAD.search(line, max(match.start() - 80, 0), match.start())
            ):
                # -54 and -55 are too rare to be chance. Anything returns -1, so that needs its own
                # call.
                is_sure = (is_ours or status in (-54, -55)) and (
                    status != -1 or "DeviceIDs" in line
                )
                yield number, status if is_sure else None
