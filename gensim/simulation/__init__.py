"""A launch through the driver and the hardware, with the ids that ran held against the request."""

from .coverage import Coverage, Region, Span
from .result import Dispatch, dispatch
from .run import VERDICTS, Case, Run, Verdict, simulate

__all__ = [
    "VERDICTS",
    "Case",
    "Coverage",
    "Dispatch",
    "Region",
    "Run",
    "Span",
    "Verdict",
    "dispatch",
    "simulate",
]
