"""Represents the checks that a call fails, and selects the failure that applies to a revision."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from device_tables import Target
from device_tables.checks import checks


class Refusal(NamedTuple):
    """A check that a call fails, with the values for the check's message."""

    check: str
    """The name of the check in checks.toml."""
    given: object = None
    """The value from the call, which replaces `{given}` in the message."""
    limit: object = None
    """The limit or expected value, which replaces `{limit}` in the message."""


Refusals = Iterator[Refusal]
"""The checks that a call fails in any revision, in the order of Beignet's source."""


def refusals_that_apply(target: Target, function: str, refusals: Iterable[Refusal]) -> Refusals:
    """Yields the failed checks that exist in the target's revision, until one ends the call."""
    for refusal in chain(_cl_khr_icd_dispatch(target, function), refusals):
        # Look the name up first, or a misspelt one would look like a check that the revision lacks.
        check = checks()[refusal.check]
        if refusal.check in target.capabilities.checks:
            yield refusal
            if check.status or check.signal:
                return


def _cl_khr_icd_dispatch(target: Target, function: str) -> Refusals:
    """Checks that the function is in Beignet's dispatch table (src/cl_khr_icd.c).

    The ICD loader calls a table entry even if the entry is NULL, which crashes the program.
    """
    if function not in target.capabilities.functions:
        yield Refusal("no-function")
