"""How a rule says that a call fails a check, and the one place where a revision's checks apply."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from device_tables import Target
from device_tables.checks import checks


class Refusal(NamedTuple):
    """A check that a call fails, with the values that its sentence shows."""

    check: str
    """Its name in checks.toml."""
    given: object = None
    limit: object = None


Refusals = Iterator[Refusal]
"""What a rule gives: each check of any revision that the call fails, in the order of the source."""


def first_refusal(target: Target, function: str, refusals: Iterable[Refusal]) -> Refusal | None:
    """Gives the refusal that a call meets: the first whose check the target's revision has."""
    for refusal in chain(_cl_khr_icd_dispatch(target, function), refusals):
        if refusal.check in target.capabilities.checks:
            return refusal
        # A misspelt name would otherwise pass for a check that this revision lacks.
        assert refusal.check in checks(), f"checks.toml lacks {refusal.check}"
    return None


def _cl_khr_icd_dispatch(target: Target, function: str) -> Refusals:
    """Checks the table of src/cl_khr_icd.c, which the loader calls even where it holds NULL."""
    if function not in target.capabilities.functions:
        yield Refusal("no-function")
