"""Helps to test a program's choice of sizes: Hypothesis strategies, and an assertion."""

from .asserting import assert_runs
from .strategies import GpuCase, cases, global_sizes, local_sizes

__all__ = ["GpuCase", "assert_runs", "cases", "global_sizes", "local_sizes"]
