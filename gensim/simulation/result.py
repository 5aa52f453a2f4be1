"""Simulates one launch: runs the driver, executes its batches, and counts the work-items."""

from collections.abc import Hashable, Iterator
from math import prod
from typing import Any, Literal, NamedTuple

from attrs import frozen

from device_tables import Target
from gensim import driver
from gensim.batch import Batch
from gensim.batch.shapes import Triple, triple
from gensim.hardware import (
    Execution,
    Group,
    Hazard,
    Occupancy,
    batch_hazards,
    execute,
    occupancy_of,
)
from gensim.launch import Kernel, Launch

from .coverage import Coverage, compute_coverage

Verdict = Literal["wrong", "crashes", "refused", "runs"]
VERDICTS: tuple[Verdict, ...] = ("wrong", "crashes", "refused", "runs")
"""The verdicts, from worst to best."""


class VerdictWithHazards(NamedTuple):
    """A summary of a launch's result: the verdict and any hazards."""

    verdict: Verdict
    hazards: tuple[Hazard, ...] = ()

    @property
    def clean(self) -> bool:
        """Whether the launch runs correctly and has no hazards."""
        return self.verdict == "runs" and not self.hazards

    @property
    def worst_first_key(self) -> tuple[int, bool]:
        """A sort key that puts the worst result first."""
        return VERDICTS.index(self.verdict), self.clean

    @property
    def label(self) -> str:
        """The result as it appears in reports, such as "runs with hazard stale-payload"."""
        codes = ", ".join(hazard.code for hazard in self.hazards)
        return f"{self.verdict} with hazard {codes}" if codes else self.verdict


@frozen(repr=False)
class Simulation:
    """The result of one launch: what the driver submitted, and which work-items ran."""

    target: Target
    kernel: Kernel
    launch: Launch
    outcome: driver.Outcome
    """The driver's result: the local size, and the batches or the failed check."""
    executions: tuple[Execution, ...]
    """The GPU's execution of each batch."""
    work_items: Coverage

    def __repr__(self) -> str:
        return f"<{self.verdict}: {self.target}, {self.kernel}, {self.launch}>"

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """Stops Hypothesis and IPython from printing every lane of every batch."""
        printer.text(repr(self))

    @property
    def verdict(self) -> Verdict:
        """The launch's verdict: "runs", "refused", "crashes" or "wrong".

        "refused" means that the call returns an error, and "crashes" that it ends the program.
        "wrong" means that the call succeeds but the GPU does not run exactly the requested
        work-items.
        """
        if stop := self.outcome.stop:
            return "refused" if stop.ending == "returned" else "crashes"
        return "runs" if self.work_items.exact else "wrong"

    @property
    def fate(self) -> VerdictWithHazards:
        """The launch's verdict together with its hazards."""
        return VerdictWithHazards(self.verdict, self.hazards)

    @property
    def clean(self) -> bool:
        """Whether the launch runs correctly and has no hazards."""
        return self.fate.clean

    @property
    def status(self) -> int | None:
        """The error code from clEnqueueNDRangeKernel: 0 for success, None if it never returned."""
        return self.outcome.stop.status if self.outcome.stop else 0

    @property
    def ending(self) -> str:
        """How the call ended: `returned`, `exit`, `abort` or `sigfpe`."""
        return self.outcome.stop.ending if self.outcome.stop else "returned"

    @property
    def local(self) -> Triple:
        """The local size in three dimensions, as the program passed it or the driver chose it."""
        return self.outcome.local

    @property
    def warnings(self) -> tuple[str, ...]:
        """The codes of the warnings that the driver printed."""
        return self.outcome.warnings

    @property
    def batches(self) -> tuple[Batch, ...]:
        """The submitted batches: one for the full work-groups, and one for each remainder."""
        return self.outcome.batches

    @property
    def kernel_wg_size(self) -> int:
        """The driver's answer to CL_KERNEL_WORK_GROUP_SIZE."""
        return driver.kernel_work_group_size(self.target, self.kernel)

    @property
    def preferred_multiple(self) -> int:
        """The driver's answer to CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE."""
        return driver.preferred_multiple(self.target, self.kernel)

    @property
    def hazards(self) -> tuple[Hazard, ...]:
        """The launch's hazards. Each kind appears once, from the first batch that has it."""
        found: dict[str, Hazard] = {}
        for execution in self.executions:
            for hazard in batch_hazards(execution, self.target.topology):
                found.setdefault(hazard.code, hazard)
        return tuple(found.values())

    @property
    def occupancy(self) -> Occupancy | None:
        """How much of the GPU the launch keeps busy, or None if it starts no work-groups."""
        return occupancy_of(self.executions, self.target.topology, self.target.gpu.generation)

    def groups(self) -> Iterator[Group]:
        """Yields each work-group lazily, in dispatch order.

        Call `threads()` on a work-group to inspect its threads and their lanes.
        """
        for execution in self.executions:
            yield from execution.groups()


def simulate(
    target: Target,
    kernel: Kernel,
    launch: Launch,
    coverage_cache: dict[Hashable, Coverage] | None = None,
) -> Simulation:
    """Runs a launch through the driver and the GPU model, and counts the work-items that ran.

    Simulations that share a `coverage_cache` reuse the count when their launches and batches are
    identical. The driver is run every time.
    """
    outcome = driver.clEnqueueNDRangeKernel(target, kernel, launch)
    if outcome.stop:
        return Simulation(
            target,
            kernel,
            launch,
            outcome,
            executions=(),
            work_items=Coverage(prod(launch.global_size)),
        )
    executions = tuple(map(execute, outcome.batches))
    if coverage_cache is None:
        coverage = compute_coverage(executions, triple(launch.global_size), launch.origin)
    else:
        key = launch, *[(batch.words, batch.payload) for batch in outcome.batches]
        coverage = coverage_cache[key] = coverage_cache.get(key) or compute_coverage(
            executions, triple(launch.global_size), launch.origin
        )
    return Simulation(target, kernel, launch, outcome, executions, coverage)
