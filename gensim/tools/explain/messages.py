"""Loads and validates messages.toml, the catalogue of known messages and error codes."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from string import Template
from typing import Any, Literal, get_args

from attrs import evolve, fields_dict, frozen

from device_tables.checks import checks
from device_tables.errors import either, must_be
from device_tables.names.revisions import revisions_named
from device_tables.opencl import STATUS_NAMES
from device_tables.reading import check_keys, error_context, parse_toml, required
from gensim.compiler import crash_patterns
from gensim.compiler.intrinsics import IDIOMS
from gensim.driver.calls.miscompilations import STRUCT_LAYOUT_ADVICE
from gensim.readers.structuring import structure_json

Effect = Literal["ends", "fails", "harmless", "none"]
"""A message's effect on the program, worst first. A message with "none" is not a finding."""


@frozen
class Message:
    """A known message or error code from Beignet or related software, with its explanation."""

    code: str
    shown: str
    """The title in the report: a quotation or a short description of the message."""
    meaning: str
    """The explanation for the user. Empty for an error code that only the driver's checks explain.

    $idioms, $struct_layout and $advice are replaced with the advice that `gensim kernels` prints.
    """
    word: str = ""
    """Lower-case keywords, separated by spaces. Every match of `pattern` must contain a keyword.

    For speed, only the lines near a keyword are searched.
    """
    pattern: str = ""
    """The regular expression that finds the message. A space matches any white-space character.

    If the pattern has a group named `detail`, the report quotes that group. $NAME stands for a
    pattern in crash_patterns.py.
    """
    whose: Literal["beignet", "any-driver", "any-program"] = "beignet"
    """The software that can print this message.

    An "any-program" message counts only if the text is about OpenCL or consists of that message.
    """
    effect: Effect = "fails"
    sizing: Literal["yes", "perhaps", "no"] = "no"
    """Whether a launch's global or local size can cause this message."""
    explains: tuple[str, ...] = ()
    """The codes of messages that are consequences or vaguer forms of this message.

    Their lines are reported as evidence for this message, instead of being diagnosed separately.
    """
    refines: str = ""
    """The code of a more general message, which this message replaces on lines that match both."""
    only_under: str = ""
    """A range of revisions. If set, the message counts only in a text known to come from them."""
    spellings: tuple[tuple[str, str], ...] = ()
    """Variants of the wording, as pairs of a pattern and the range of revisions that print it.

    The first pattern that matches the message narrows down the text's revision.
    """
    predates_models: bool = False
    """Whether releases before 0.9 print the same words, so that `spellings` prove nothing."""
    no_device: Literal["no", "implied", "shown"] = "no"
    """Whether the message means that there is no working device.

    An "implied" lack is overruled if the text lists a device of Beignet's.
    """
    unless_listed: str = ""
    """A sentence that is added to `meaning` unless later errors show that the device is missing."""
    is_symptom: bool = False
    """Whether symptoms.py finds this message, which then has no pattern."""
    next_step: str = "gensim run FLAGS -- PROGRAM"
    """The command to suggest. FLAGS is replaced with the flags that select the GPU and revision."""
    detail: str = ""
    lines: tuple[str, ...] = ()
    """The lines of the pasted text in which this message was found."""
    evidence: tuple[str, ...] = ()
    """The lines of the pasted text that contain messages listed in `explains`."""

    @property
    def status(self) -> int | None:
        """The OpenCL error code as a number, or None if this message is not an error code."""
        return int(self.code) if self.code.lstrip("-").isdigit() else None


_IDIOMS = either(dict.fromkeys(idiom.partition(",")[0] for idiom, _ in IDIOMS.values()))
_FIELDS_NOT_IN_TOML = ("code", "detail", "lines", "evidence")
_TOML_KEYS = [name for name in fields_dict(Message) if name not in _FIELDS_NOT_IN_TOML]


def read_messages(table: Mapping[str, Any]) -> tuple[Message, ...]:
    """Validates the entries of messages.toml, and returns them with the worst effect first.

    Adds a message for each error code that one of the driver's checks can return.
    """
    entries = dict(table)
    for check in checks().values():
        if check.status:
            entries.setdefault(str(check.status), {"meaning": ""})
    messages = []
    for code, entry in entries.items():
        with error_context(f"messages.toml: {code}"):
            messages.append(message := _parse_message(code, entry))
            _check_references(message, entries)
    return tuple(worst_first(messages))


def worst_first(messages: Iterable[Message]) -> list[Message]:
    """Sorts messages by their effect, and otherwise keeps their order."""
    return sorted(messages, key=lambda message: get_args(Effect).index(message.effect))


def _parse_message(code: str, entry: dict[str, Any]) -> Message:
    check_keys("a key", entry, _TOML_KEYS)
    spellings = [list(pair) for pair in entry.get("spellings", {}).items()]
    fields = entry | {"code": code, "spellings": spellings}
    if code in map(str, STATUS_NAMES) and "pattern" not in entry:
        fields |= {"shown": f"{code}, {STATUS_NAMES[int(code)]}", "whose": "any-driver"}
    elif not entry.get("is_symptom"):
        required(entry, "pattern", "a regular expression")
        word = required(
            entry, "word", "lower-case words, at least one of which occurs in every match"
        )
        if not word.split() or word != word.lower():
            raise must_be("word", "lower-case words", word)
    message = structure_json(Message, fields)
    pattern = re.sub(r"^\$(\w+)", lambda name: getattr(crash_patterns, name[1]), message.pattern)
    meaning = Template(message.meaning).substitute(
        idioms=_IDIOMS,
        struct_layout=STRUCT_LAYOUT_ADVICE,
        advice=crash_patterns.ADVICE.get(pattern, ""),
    )
    return evolve(message, meaning=meaning, pattern=pattern)


def _check_references(message: Message, codes: Collection[str]) -> None:
    for code in filter(None, (*message.explains, message.refines)):
        if code not in codes:
            raise must_be("each value of explains or refines", "the code of a message", code)
    for names in filter(None, (message.only_under, *dict(message.spellings).values())):
        revisions_named(names)


MESSAGES = read_messages(parse_toml(Path(__file__).with_suffix(".toml").read_text("utf-8")))
