"""How a check of Beignet's ends a call that is no launch, or a launch before its sizes are looked
at.
"""

from typing import NamedTuple

from device_tables import Target
from device_tables.capabilities import capabilities_of


class Refusal(NamedTuple):
    check: str
    """Its words are in advice/refusals.py, under this name."""
    status: int | None
    """None if the program dies in the call. That is acted out as SIGSEGV."""
    given: object = None
    limit: object = None


def cl_khr_icd_dispatch(target: Target, function: str) -> Refusal | None:
    """The loader calls through this table of src/cl_khr_icd.c, even where it holds NULL or has
    ended.
    """
    return None if function in capabilities_of(target).functions else Refusal("no-function", None)
