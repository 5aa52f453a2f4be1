"""simulate() and its result: the driver, then the hardware, then the count."""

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

from .coverage import Coverage, cover

Verdict = Literal["wrong", "crashes", "refused", "runs"]
VERDICTS: tuple[Verdict, ...] = ("wrong", "crashes", "refused", "runs")
"""From worst to best."""


class Fate(NamedTuple):
    """How a launch ends: its verdict, with any hazards."""

    verdict: Verdict
    hazards: tuple[Hazard, ...] = ()

    @property
    def clean(self) -> bool:
        """Whether it runs, with no hazard."""
        return self.verdict == "runs" and not self.hazards

    @property
    def badness(self) -> tuple[int, bool]:
        """A key that sorts the worst fate first."""
        return VERDICTS.index(self.verdict), self.clean

    @property
    def label(self) -> str:
        """Its name for a reader, as in "runs with hazard stale-payload"."""
        codes = ", ".join(hazard.code for hazard in self.hazards)
        return f"{self.verdict} with hazard {codes}" if codes else self.verdict


@frozen(repr=False)
class Simulation:
    """What became of one launch: what the driver emitted, and which work-items that ran."""

    target: Target
    kernel: Kernel
    launch: Launch
    outcome: driver.Outcome
    executions: tuple[Execution, ...]
    work_items: Coverage

    def __repr__(self) -> str:
        return f"<{self.verdict}: {self.target}, {self.kernel}, {self.launch}>"

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """Keeps Hypothesis and IPython from printing every lane of every batch."""
        printer.text(repr(self))

    @property
    def verdict(self) -> Verdict:
        """Whether it runs, is refused, crashes the program, or runs the wrong work-items."""
        if stop := self.outcome.stop:
            return "refused" if stop.ending == "returned" else "crashes"
        return "runs" if self.work_items.exact else "wrong"

    @property
    def fate(self) -> Fate:
        """Its verdict with its hazards."""
        return Fate(self.verdict, self.hazards)

    @property
    def clean(self) -> bool:
        """Whether it runs, with no hazard."""
        return self.fate.clean

    @property
    def status(self) -> int | None:
        """What clEnqueueNDRangeKernel returned; None if it never did."""
        return self.outcome.stop.status if self.outcome.stop else 0

    @property
    def ending(self) -> str:
        """How the call ended: `returned`, `exit`, `abort` or `sigfpe`."""
        return self.outcome.stop.ending if self.outcome.stop else "returned"

    @property
    def local(self) -> Triple:
        """The local size, given or chosen."""
        return self.outcome.local

    @property
    def warnings(self) -> tuple[str, ...]:
        """The codes of the warnings that the driver printed."""
        return self.outcome.warnings

    @property
    def batches(self) -> tuple[Batch, ...]:
        """What the driver submitted: one batch for the body, and one for each edge."""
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
        """Each kind once, from the first batch that has it."""
        found: dict[str, Hazard] = {}
        for execution in self.executions:
            for hazard in batch_hazards(execution, self.target.topology):
                found.setdefault(hazard.code, hazard)
        return tuple(found.values())

    @property
    def occupancy(self) -> Occupancy | None:
        """How much of the GPU it keeps busy, or None if it starts no group."""
        return occupancy_of(self.executions, self.target.topology, self.target.gpu.generation)

    def groups(self) -> Iterator[Group]:
        """Gives each group lazily, in the order of dispatch.

        A group leads to its threads and lanes.
        """
        for execution in self.executions:
            yield from execution.groups()


def simulate(
    target: Target, kernel: Kernel, launch: Launch, counted: dict[Hashable, Coverage] | None = None
) -> Simulation:
    """Takes a launch through the driver and the hardware, and counts the work-items that ran.

    `counted` lets launches share that count where they emitted the very same batches. The driver
    runs every time.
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
    if counted is None:
        coverage = cover(executions, triple(launch.global_size), launch.origin)
    else:
        key = launch, *[(batch.words, batch.payload) for batch in outcome.batches]
        coverage = counted[key] = counted.get(key) or cover(
            executions, triple(launch.global_size), launch.origin
        )
    return Simulation(target, kernel, launch, outcome, executions, coverage)
