"""A launch through the driver and the hardware, with the ids that ran held against the request."""

from .cases import Case, CaseSet, cases_of
from .coverage import Coverage, Region, Span
from .result import VERDICTS, Fate, Simulation, Verdict, simulate
