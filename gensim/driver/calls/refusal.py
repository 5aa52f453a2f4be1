"""How a check of Beignet's ends a call that is no launch, or a launch before its sizes are read."""

import signal
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

from device_tables import Revision, Target
from device_tables.builtin import parse_toml
from device_tables.capabilities import capabilities_of
from device_tables.opencl import Status


@frozen
class Check:
    """A row of checks.toml, whose head says what the fields are."""

    calls: str
    ends: str
    cause: str
    remedy: str
    fault: str = ""
    since: str = ""
    until: str = ""
    commit: str = ""
    unless_rule: str = ""

    @property
    def signal(self) -> int:
        return signal.Signals[self.ends] if self.ends.startswith("SIG") else 0

    @property
    def status(self) -> int | None:
        """It is None if the program dies in the call, and 0 if the call moves the wrong data."""
        return None if self.signal else 0 if self.ends == "wrong-data" else vars(Status)[self.ends]

    def is_made_by(self, function: str) -> bool:
        return any(fnmatchcase(function, pattern) for pattern in self.calls.split())

    def holds_in(self, revision: Revision) -> bool:
        ancestors = {"", *(each.name for each in revision.lineage)}
        has_ended = (self.until and self.until in ancestors) or (
            self.unless_rule and getattr(revision.rules, self.unless_rule)
        )
        return self.since in ancestors and not has_ended


@cache
def checks() -> Mapping[str, Check]:
    rows = parse_toml(Path(__file__).with_name("checks.toml").read_text(encoding="utf-8"))
    return {name: Check(**row) for name, row in rows.items()}


class Refusal(NamedTuple):
    check: str
    """Its name in checks.toml."""
    given: object = None
    limit: object = None

    @property
    def status(self) -> int | None:
        return checks()[self.check].status


Refusals = Iterator[Refusal]
"""What a rule gives, in the order of Beignet's source, if the revisions differ in its checks."""


def first_in(target: Target, refusals: Iterable[Refusal | None]) -> Refusal | None:
    """Gives the first refusal whose check the target's revision has."""
    made = (each for each in refusals if each and checks()[each.check].holds_in(target.revision))
    return next(made, None)


def cl_khr_icd_dispatch(target: Target, function: str) -> Refusal | None:
    """Checks the table of src/cl_khr_icd.c, which the loader calls even where it holds NULL."""
    return None if function in capabilities_of(target).functions else Refusal("no-function")
