"""Finds the failures in a pasted text: known messages, error codes and unrecognised error lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from attrs import evolve

from device_tables.opencl import STATUS_NAMES

from .findings import find_findings
from .messages import MESSAGES, Message, worst_first
from .symptoms import find_symptoms
from .text import Text

_MAX_WRAPPED_LINES = 2
_OPENCL = re.compile(
    r"\bcl[A-Z]\w+|\bCL_[A-Z]|\bcl::|(?i:opencl|\bocl\b|beignet|enqueue_?nd|clinfo|lib(?:cl|gbe)\.so)"
)
_OPENCL_WORDS = ("cl", "beignet", "enqueue", "libgbe")
_FAILURE_WORDS = """fail err abort cannot n't could unable invalid crash fault assert
found exception sigsegv sigabrt sigbus sigill sigtrap sigkill sigfpe signal killed
unreachable dumped panic trace illegal fatal hang hung froze freez timed timeout denied
corrupt wrong garbage mismatch incorrect such memory terminat smashing double undefined
unresolved unsupported refused overflow exit resetting""".split()
_FAILURE = re.compile(
    r"(?<!\bno )(?<!_no_)(?<!\b0 )(?<!-W)(?:fail|(?<![a-z])err(?:or)?s?(?![a-z])"
    r"(?![ _]correction|\W{0,3}(?:0|none|CL_SUCCESS)\b)|abort|cannot|can't|could ?n[o']t"
    r"|unable|invalid(?!ate)|crash|(?<!de)fault|assert|not found|exception"
    r"|\bSIG(?:SEGV|ABRT|BUS|ILL|TRAP|KILL|FPE)\b|\bsignal \d|\bkilled\b|unreachable|core dumped"
    r"|panic|trace(?:back|/breakpoint)|(?:back|stack ?)trace|illegal|fatal"
    r"|\bh[au]ng(?:s|ing|check)?\b"
    r"|\bfroze|\bfreez|timed? ?out|denied|corrupt|\bwrong|garbage|mismatch|incorrect|no such"
    r"|out of \w* ?memory|terminat|stack smashing|double free|undefined (?:symbol|reference)"
    r"|unresolved|unsupported|refused|overflow|exit(?:ed with)? (?:code|status):? -?[1-9])",
    re.IGNORECASE,
)
# clinfo tries every device type and every platform, and prints a harmless error for each that has
# no device. Its counts of devices show whether one is really missing.
_HARMLESS_ERROR = re.compile(
    r"clCreateContextFromType\(NULL, CL_DEVICE_TYPE_(?!GPU|ALL|DEFAULT)"
    r"|^cl\w+\(NULL, .*(?:<error: no devices in non-default|No devices (?:found|available) in)"
    r"|^Capabilities: <access denied>$"  # lspci prints this unless it runs as root.
)
_ERROR_CODE_BY_NAME = {name.removeprefix("CL_"): number for number, name in STATUS_NAMES.items()}
# Other libraries also have names such as INVALID_VALUE, so a name without the CL_ prefix counts
# only on a line about OpenCL.
_ERROR_NAME = re.compile(rf"(CL_|\b)({'|'.join(_ERROR_CODE_BY_NAME)})\b")
_ERROR_NAME_FRAGMENTS = (
    "invalid_ _failure _not_ out_of_ misaligned_ _mismatch _overlap _error_for _failed".split()
)
_NEGATIVE_NUMBER = re.compile(r"(?<![\w.-])[-\u2212](\d{1,4})(?![\w-]|[.,]\d)")
_ERROR_CODE_PREFIX = re.compile(
    r"(?:(?:err|status|code|fail|return|result|could ?n[o']t|cannot|unable)[^\d-]{0,40}"
    r"|\bcl[A-Z]\w+(?:\(\))?[: ]+\(?)$",
    re.IGNORECASE,
)
_CALL_AND_ERROR_CODE = re.compile(
    r"\bcl[A-Z]\w{1,60}\b.{0,300}(?<![= ]) ?\(?[-\u2212](\d{1,2})\)?\.?$"
)
_BARE_ERROR_CODE = re.compile(
    r"(?:(?:error|status|code)\W{0,3})*(?:[-\u2212]\d+|[A-Z_]+)\W?", re.IGNORECASE
)


class Failures(NamedTuple):
    """The known messages in a text, and all the lines that report a failure."""

    messages: list[Message]
    """The known messages that were found, in the order in which to report them."""
    revisions_by_code: dict[str, str]
    """Maps a message's code to the range of revisions that use the wording found in the text."""
    lines: dict[int, set[str]]
    """Maps the index of each failure line to the codes of any messages that explain the line."""


def is_about_opencl(text: Text) -> bool:
    """Returns whether any line of the text mentions OpenCL."""
    return any(text.matches(_OPENCL, _OPENCL_WORDS))


def find_failures(text: Text, has_context: bool) -> Failures:
    """Finds the failures. `has_context` means that the text names OpenCL or Intel hardware."""
    found: dict[str, Message] = {}
    revisions_by_code: dict[str, str] = {}
    lines: dict[int, set[str]] = {number: set() for number in _failure_lines(text)}
    details: dict[str, dict[str, None]] = defaultdict(dict)
    for message in filter(lambda message: message.pattern, MESSAGES):
        pattern = re.compile(message.pattern.replace(" ", r"\s"), re.DOTALL | re.MULTILINE)
        for match in text.matches(pattern, message.word.split(), _MAX_WRAPPED_LINES):
            is_whole_text = not match.start() and not text.lines[1:]
            if message.whose == "any-program" and not has_context and not is_whole_text:
                continue
            for number in text.lines_of(match):
                lines.setdefault(number, set()).add(message.code)
            found[message.code] = message
            details[message.code][" ".join((match.groupdict().get("detail") or "").split())] = None
            revision_ranges = [
                names for spelling, names in message.spellings if re.search(spelling, match[0])
            ]
            if revision_ranges:
                revisions_by_code.setdefault(message.code, revision_ranges[0])

    by_code = {message.code: message for message in MESSAGES}
    symptoms = [(by_code[code], numbers) for code, numbers in find_symptoms(text).items()]
    for message, numbers in (*symptoms, *find_findings(text)):
        found[message.code] = message
        for number in numbers:
            lines.setdefault(number, set()).add(message.code)

    by_error_code = {
        message.status: message for message in MESSAGES if message.status and not message.pattern
    }
    explained = {
        n for n, codes in lines.items() if codes & {"event-failed", "lacking-query", "foreign-card"}
    }
    has_context = has_context or any(message.whose == "beignet" for message in found.values())
    for number, status in _find_error_codes(text, has_context):
        lines.setdefault(number, set())
        if status in by_error_code and number not in explained:
            found[by_error_code[status].code] = by_error_code[status]
            lines[number].add(by_error_code[status].code)
    lines = dict(sorted(lines.items()))
    messages = [
        evolve(
            message,
            detail="\n".join(filter(None, details[message.code])),
            lines=tuple(
                dict.fromkeys(text.lines[n] for n, codes in lines.items() if message.code in codes)
            ),
        )
        for message in (by_code | found).values()
        if message.code in found
    ]
    return Failures(worst_first(messages), revisions_by_code, lines)


def mentions_opencl(line: str) -> bool:
    """Returns whether a line mentions OpenCL, or one of its functions, constants or libraries."""
    return bool(_OPENCL.search(line))


def _failure_lines(text: Text) -> Iterator[int]:
    for number in text.lines_matching(_FAILURE, _FAILURE_WORDS):
        if not _HARMLESS_ERROR.search(text.lines[number]):
            yield number


def _find_error_codes(text: Text, has_context: bool) -> Iterator[tuple[int, int | None]]:
    """Yields (line index, error code) for each OpenCL error code in the text, by name or number.

    The code is None if the number may not come from OpenCL. Such a line is quoted but not
    diagnosed.
    """
    for number in text.lines_with(
        [*_ERROR_NAME_FRAGMENTS, "\u2212", *(f"-{digit}" for digit in "123456789")]
    ):
        line = text.lines[number]
        is_bare_code = _BARE_ERROR_CODE.fullmatch(line) and (has_context or not text.lines[1:])
        is_opencl_line = is_bare_code or _OPENCL.search(line)
        for prefix, name in _ERROR_NAME.findall(line):
            if prefix or is_opencl_line or (has_context and "WORK_" in name):
                yield number, _ERROR_CODE_BY_NAME[name]
        for match in _NEGATIVE_NUMBER.finditer(line) if is_opencl_line or has_context else ():
            status = -int(match[1])
            follows_call_name = match.end() >= len(line) - 2 and _CALL_AND_ERROR_CODE.search(
                line[-400:]
            )
            if (
                is_bare_code
                or follows_call_name
                or _ERROR_CODE_PREFIX.search(line, max(match.start() - 80, 0), match.start())
            ):
                # -54 and -55 are rare enough to be recognised without context. Any function may
                # return -1, so -1 counts only on a line that names clGetDeviceIDs.
                is_opencl_error = (is_opencl_line or status in (-54, -55)) and (
                    status != -1 or "DeviceIDs" in line
                )
                yield number, status if is_opencl_error else None
