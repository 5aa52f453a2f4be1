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


def first_refusal(target: Target, function: str, refusals: Iterable[Refusal]) -> Refusal | None:
    """Returns the first failed check that exists in the target's revision, or None."""
    for refusal in chain(_cl_khr_icd_dispatch(target, function), refusals):
        if refusal.check in target.capabilities.checks:
            return refusal
        # A misspelt name would otherwise look like a check that this revision lacks.
        assert refusal.check in checks(), f"checks.toml lacks {refusal.check}"
    return None


def _cl_khr_icd_dispatch(target: Target, function: str) -> Refusals:
    """Checks that the function is in Beignet's dispatch table (src/cl_khr_icd.c).

    The ICD loader calls a table entry even if the entry is NULL, which crashes the program.
    """
    if function not in target.capabilities.functions:
        yield Refusal("no-function")
