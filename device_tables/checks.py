"""The checks of checks.toml: each way in which Beignet ends a call, apart from a launch's sizes."""

import signal
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from types import MappingProxyType
from typing import Any

from attrs import fields_dict, frozen

from .errors import must_be
from .opencl import Status
from .reading import check_keys, inside, read_table, required

WRONG_DATA, HANGS = "wrong-data", "hangs"
_SIGNALS = ("SIGSEGV", "SIGABRT")


@frozen
class Check:
    """What happens when a call fails one of Beignet's checks, or meets one of its defects.

    Which revisions have it is said in revisions.toml.
    """

    calls: str
    """Patterns for the names of the functions that make it."""
    ends: str
    """A status without CL_, a signal, `hangs`, or `wrong-data` for a success with wrong bytes."""
    cause: str
    remedy: str
    fault: str = ""
    """The cause with the call's own values, which stand for `{given}` and `{limit}`."""
    is_race: bool = False
    """It happens only if an earlier command is slow, so a run tells of it and goes on."""

    @property
    def verdict(self) -> str:
        """`refused`, `crashes`, `hangs` or `wrong-data`."""
        return "refused" if self.status else "crashes" if self.signal else self.ends

    @property
    def signal(self) -> int:
        """The signal of which the program dies, or 0."""
        return signal.Signals[self.ends] if self.ends in _SIGNALS else 0

    @property
    def status(self) -> int | None:
        """What the call returns: None if it does not, and 0 for wrong data."""
        if self.signal or self.ends == HANGS:
            return None
        return 0 if self.ends == WRONG_DATA else int(vars(Status)[self.ends])

    def is_made_by(self, function: str) -> bool:
        """Whether a call of the function can meet this check."""
        return any(fnmatchcase(function, pattern) for pattern in self.calls.split())


@cache
def checks() -> Mapping[str, Check]:
    """Gives every check that any revision has, by name."""
    return read_checks(read_table("checks.toml"))


def read_checks(table: Mapping[str, Any]) -> Mapping[str, Check]:
    """Validates the entries of checks.toml."""
    found = {}
    for name, entry in table.items():
        with inside(f"checks.toml: {name}"):
            check_keys("a key", entry, fields_dict(Check))
            for key in ("calls", "ends", "cause", "remedy"):
                required(entry, key, "text")
            if entry["ends"] not in (*vars(Status), *_SIGNALS, HANGS, WRONG_DATA):
                raise must_be("ends", f"a status, a signal, {HANGS} or {WRONG_DATA}", entry["ends"])
            found[name] = Check(**entry)
    return MappingProxyType(found)
