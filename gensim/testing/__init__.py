"""Hypothesis strategies and an assertion for testing how a program chooses its launch sizes."""

from .asserting import assert_runs
from .strategies import GpuCase, cases, global_sizes, local_sizes

__all__ = ["GpuCase", "assert_runs", "cases", "global_sizes", "local_sizes"]
