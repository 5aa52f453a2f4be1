"""The codes that name each kind of finding. docs/codes.md describes them."""

from collections.abc import Iterable
from typing import get_args

from device_tables.checks import checks
from gensim.advice.reasons import WalkerBug
from gensim.driver.group import Check
from gensim.hardware.hazards import HazardCode

BUILD_CODES = {"refused": "build", "crashes": "build-crashes", "wrong": "build-wrong"}
"""The code of a failed build, by its verdict."""
INVALID_CALL = "host-checked"
UNDECIDED_RACE = "callback-wait"


def all_codes() -> list[str]:
    """Returns every code that a finding can have."""
    launches = [*get_args(Check), *get_args(WalkerBug), *get_args(HazardCode)]
    return [*launches, *BUILD_CODES.values(), *checks(), INVALID_CALL, UNDECIDED_RACE]


def codes_of(verdict: str, cause: str) -> list[str]:
    """Returns a finding's codes, given the verdict and the cause that a baseline stores."""
    return [BUILD_CODES[verdict]] if cause == "build" else cause.split()


def with_codes(heading: str, codes: Iterable[str]) -> str:
    """Appends the codes to a finding's heading, in square brackets."""
    distinct = ", ".join(dict.fromkeys(codes))
    return f"{heading} [{distinct}]" if distinct else heading
