"""The messages and statuses of messages.toml, as values."""

from collections.abc import Collection, Mapping
from pathlib import Path
from string import Template
from typing import Any, Literal, get_args

from attrs import evolve, fields_dict, frozen

from device_tables.checks import checks
from device_tables.errors import either, must_be
from device_tables.names.revisions import revisions_named
from device_tables.opencl import STATUS_NAMES
from device_tables.reading import check_keys, inside, parse_toml, required
from gensim.compiler import crash_patterns
from gensim.compiler.failures import LONG_JUMP
from gensim.compiler.intrinsics import IDIOMS
from gensim.readers.structuring import structured

Effect = Literal["ends", "fails", "harmless", "none"]
"""What it does to the program, from the worst. A message with none is no finding."""


@frozen
class Message:
    """Something that Beignet or its surroundings print, with what it means."""

    code: str
    shown: str
    meaning: str
    """It is empty for a status that only the driver's checks explain.

    $idioms and $long_jump stand for the words of `gensim kernels`.
    """
    word: str = ""
    """Lower-case words, one of which is in every match. Only the lines around them are searched."""
    pattern: str = ""
    """A space stands for any white space.

    Its group `detail`, if it has one, is quoted in the answer.
    """
    whose: Literal["beignet", "any-driver", "any-program"] = "beignet"
    """Who may print it.

    What any program may print counts only in a text about OpenCL, or as the whole text.
    """
    effect: Effect = "fails"
    sizing: Literal["yes", "perhaps", "no"] = "no"
    """Whether the sizes of a launch can be the cause."""
    explains: tuple[str, ...] = ()
    """The codes of messages that follow from it, or that are vaguer. They become its evidence."""
    refines: str = ""
    """The code of a message that it explains only on the lines that they share."""
    only_under: str = ""
    """The revisions that the text must be known to be from, for this to be its meaning."""
    spellings: tuple[tuple[str, str], ...] = ()
    """Patterns, each with the revisions that spell it so.

    The first that is in the match dates the text.
    """
    next_step: str = "gensim run FLAGS -- PROGRAM"
    """FLAGS stands for the flags that select the machine."""
    detail: str = ""
    lines: tuple[str, ...] = ()
    """Those of the text that have it."""
    evidence: tuple[str, ...] = ()
    """The lines of the messages that it explains."""

    @property
    def status(self) -> int | None:
        """The status code that it is, if it is one."""
        return int(self.code) if self.code.lstrip("-").isdigit() else None


_COMPILERS_WORDS = {
    "idioms": either(dict.fromkeys(idiom.partition(",")[0] for idiom, _ in IDIOMS.values())),
    "long_jump": LONG_JUMP,
}
_COMPILER_PATTERNS = {
    "$no_double": crash_patterns.NO_DOUBLE,
    "$no_half": crash_patterns.NO_HALF,
    "$no_intrinsic": crash_patterns.NO_INTRINSIC,
    "$jump_too_long": crash_patterns.JUMP_TOO_LONG,
}
_FOUND_IN_TEXT = ("code", "detail", "lines", "evidence")
_KEYS = [name for name in fields_dict(Message) if name not in _FOUND_IN_TEXT]


def read_messages(table: Mapping[str, Any]) -> tuple[Message, ...]:
    """Validates the entries of messages.toml, and gives them in the order in which they are told.

    Each status that one of the driver's checks returns is a message too.
    """
    entries = dict(table)
    for check in checks().values():
        if check.status:
            entries.setdefault(str(check.status), {"meaning": ""})
    messages = []
    for code, entry in entries.items():
        with inside(f"messages.toml: {code}"):
            messages.append(message := _message(code, entry))
            _check_names(message, entries)
    return tuple(sorted(messages, key=lambda each: get_args(Effect).index(each.effect)))


def _message(code: str, entry: dict[str, Any]) -> Message:
    check_keys("a key", entry, _KEYS)
    spellings = [list(pair) for pair in entry.get("spellings", {}).items()]
    fields = entry | {"code": code, "spellings": spellings}
    if code in map(str, STATUS_NAMES) and "pattern" not in entry:
        fields |= {"shown": f"{code}, {STATUS_NAMES[int(code)]}", "whose": "any-driver"}
    else:
        required(entry, "pattern", "a regular expression")
        word = required(entry, "word", "lower-case words, one of which is in every match")
        if not word.split() or word != word.lower():
            raise must_be("word", "lower-case words", word)
    message = structured(Message, fields)
    return evolve(
        message,
        meaning=Template(message.meaning).substitute(_COMPILERS_WORDS),
        pattern=_COMPILER_PATTERNS.get(message.pattern, message.pattern),
    )


def _check_names(message: Message, codes: Collection[str]) -> None:
    for code in filter(None, (*message.explains, message.refines)):
        if code not in codes:
            raise must_be("what it explains or refines", "the code of a message", code)
    for names in filter(None, (message.only_under, *dict(message.spellings).values())):
        revisions_named(names)


MESSAGES = read_messages(parse_toml(Path(__file__).with_suffix(".toml").read_text("utf-8")))
