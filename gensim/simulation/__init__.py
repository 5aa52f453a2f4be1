"""A launch through the driver and the hardware, with the ids that ran held against the request."""

from .coverage import Coverage, Region, Span
from .result import Dispatch, dispatch
from .run import VERDICTS, Case, Run, Verdict, cases_of, simulate

__all__ = [
    "VERDICTS",
    "Case",
    "Coverage",
    "Dispatch",
    "Region",
    "Run",
    "Span",
    "Verdict",
    "cases_of",
    "dispatch",
    "simulate",
]
