"""The messages and statuses of messages.toml, as values."""

from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from device_tables.checks import checks
from device_tables.opencl import STATUS_NAMES
from device_tables.reading import parse_toml

Effect = Literal["ends", "fails", "harmless", "none"]
"""What it does to the program, from the worst. A message with none is no finding."""


class Message(NamedTuple):
    code: str
    shown: str
    meaning: str
    """It is empty for a status that only the driver's checks explain."""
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


def _message(code: str, entry: dict[str, Any]) -> Message:
    of_status = (
        {}
        if "pattern" in entry
        else {"shown": f"{code}, {STATUS_NAMES[int(code)]}", "whose": "any-driver"}
    )
    lists = {
        "explains": tuple(entry.get("explains", ())),
        "spellings": tuple(entry.get("spellings", {}).items()),
    }
    fields: dict[str, Any] = entry | of_status | lists
    return Message(code, **fields)


_ENTRIES = parse_toml(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
for _check in checks().values():
    if _check.status:
        _ENTRIES.setdefault(str(_check.status), {"meaning": ""})
MESSAGES = tuple(
    sorted(
        map(_message, _ENTRIES, _ENTRIES.values()),
        key=lambda each: get_args(Effect).index(each.effect),
    )
)
"""In the order in which they are told."""
