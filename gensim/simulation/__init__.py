"""Simulates a launch on the driver and the GPU, and compares the ids that ran with the request."""

from .cases import Case, CaseSet, cases_of
from .coverage import Coverage, Region, Span
from .result import VERDICTS, Simulation, Verdict, VerdictWithHazards, simulate
