"""A launch through the driver and the hardware, with the ids that ran held against the request."""

from .cases import Case, CaseSet, cases_of
from .cautions import Caution
from .coverage import Coverage, Region, Span
from .result import VERDICTS, Dispatch, Fate, Verdict, dispatch, simulate

__all__ = [
    "VERDICTS",
    "Case",
    "CaseSet",
    "Caution",
    "Coverage",
    "Dispatch",
    "Fate",
    "Region",
    "Span",
    "Verdict",
    "cases_of",
    "dispatch",
    "simulate",
]
