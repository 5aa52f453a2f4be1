"""Loads checks.toml, which lists the ways that a call can fail for reasons other than sizes.

The checks of a launch's global and local sizes are in `gensim.driver` instead.
"""

import signal
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from types import MappingProxyType
from typing import Any

from attrs import field, fields_dict, frozen

from .errors import must_be
from .opencl import Status
from .reading import check_keys, error_context, read_table, required

WRONG_DATA, HANGS = "wrong-data", "hangs"
_SIGNALS = ("SIGSEGV", "SIGABRT")


@frozen
class Check:
    """One error check or defect in Beignet, and its effect on the call that triggers it.

    revisions.toml records which revisions have each check.
    """

    calls: str
    """The OpenCL functions that the check applies to, as wildcard patterns separated by spaces."""
    ends: str
    """The outcome: an error code's name without CL_, a signal's name, `hangs` or `wrong-data`.

    `wrong-data` means that the call succeeds but may corrupt data.
    """
    cause: str
    """A description of the problem for the user, without a final full stop."""
    remedy: str
    """Advice on how to avoid the problem, in complete sentences."""
    fault: str = ""
    """A version of `cause` in which `{given}` and `{limit}` are replaced by the call's values."""
    effect: str = ""
    """For `wrong-data`, exactly what goes wrong and when it matters, without a final full stop."""
    is_race: bool = False
    """Whether the failure needs an earlier command to be slow. `run` reports it and continues."""
    library_workaround: str = ""
    """For a race, what users can do if the calls are in code that they cannot change."""
    assertion: str = ""
    """For SIGABRT, a part of the failed assertion that Beignet prints."""
    remedies: Mapping[str, str] = field(factory=dict, hash=False)
    """Advice that replaces `remedy` for some functions. Each key lists their names."""

    def remedy_for(self, function: str) -> str:
        """Returns the advice for a call of the named OpenCL function."""
        special = (text for names, text in self.remedies.items() if function in names.split())
        return next(special, self.remedy)

    @property
    def explanation(self) -> str:
        """The cause, followed by every workaround."""
        return " ".join(filter(None, (f"{self.cause}.", self.remedy, self.library_workaround)))

    @property
    def verdict(self) -> str:
        """The outcome as a verdict: `refused`, `crashes`, `hangs` or `wrong-data`."""
        return "refused" if self.status else "crashes" if self.signal else self.ends

    @property
    def signal(self) -> int:
        """The signal that terminates the program, or 0 if the call does not crash."""
        return signal.Signals[self.ends] if self.ends in _SIGNALS else 0

    @property
    def status(self) -> int | None:
        """The call's error code: 0 if it corrupts data, or None if it crashes or hangs."""
        if self.signal or self.ends == HANGS:
            return None
        return 0 if self.ends == WRONG_DATA else int(vars(Status)[self.ends])

    def applies_to(self, function: str) -> bool:
        """Returns whether this check applies to the named OpenCL function."""
        return any(fnmatchcase(function, pattern) for pattern in self.calls.split())


@cache
def checks() -> Mapping[str, Check]:
    """Returns the checks of all revisions, by name."""
    return read_checks(read_table("checks.toml"))


def read_checks(table: Mapping[str, Any]) -> Mapping[str, Check]:
    """Validates the entries of checks.toml, and returns them by name."""
    by_name = {}
    for name, entry in table.items():
        with error_context(f"checks.toml: {name}"):
            check_keys("a key", entry, fields_dict(Check))
            for key in ("calls", "ends", "cause", "remedy"):
                required(entry, key, "text")
            if entry["ends"] not in (*vars(Status), *_SIGNALS, HANGS, WRONG_DATA):
                raise must_be(
                    "ends", f"an error code, a signal, {HANGS} or {WRONG_DATA}", entry["ends"]
                )
            if entry["ends"] == WRONG_DATA and not entry.get("is_race"):
                required(entry, "effect", "text")
            by_name[name] = Check(**entry)
    return MappingProxyType(by_name)
