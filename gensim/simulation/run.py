"""The facts of one launch: driver, then hardware, then the count."""

from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import Any, Literal, NamedTuple

from attrs import frozen

from gensim.driver import Outcome, Target, enqueue
from gensim.hardware import Execution, Group, Hazard, Occupancy, batch_hazards, execute, occupancy_of
from gensim.launch import Kernel, Launch
from gensim.sizes import Triple, triple
from gensim.words import Batch

from .coverage import Coverage, cover

Verdict = Literal["wrong", "crashes", "refused", "runs"]
VERDICTS: tuple[Verdict, ...] = ("wrong", "crashes", "refused", "runs")
"""From worst to best."""


class Case(NamedTuple):
    """A kernel on a target."""

    target: Target
    kernel: Kernel

    def to_dict(self) -> dict[str, Any]:
        return self.target.to_dict() | {"simd": self.kernel.simd, "uses_slm": self.kernel.uses_slm}


def cases_of(targets: Iterable[Target], kernels: Sequence[Kernel]) -> list[Case]:
    return [Case(target, kernel) for target in targets for kernel in kernels]


@frozen(repr=False)
class Run:
    target: Target
    kernel: Kernel
    launch: Launch
    outcome: Outcome
    executions: tuple[Execution, ...]
    work_items: Coverage

    def __repr__(self) -> str:
        return f"<{self.verdict}: {self.target}, {self.kernel}, {self.launch}>"

    @property
    def verdict(self) -> Verdict:
        if stop := self.outcome.stop:
            return "refused" if stop.ending == "returned" else "crashes"
        return "runs" if self.work_items.exact else "wrong"

    @property
    def clean(self) -> bool:
        """It runs, with no hazard."""
        return self.verdict == "runs" and not self.hazards

    @property
    def status(self) -> int | None:
        """What clEnqueueNDRangeKernel returned; None if it never did."""
        return self.outcome.stop.status if self.outcome.stop else 0

    @property
    def ending(self) -> str:
        return self.outcome.stop.ending if self.outcome.stop else "returned"

    @property
    def local(self) -> Triple:
        """The local size, given or chosen."""
        return self.outcome.local

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.outcome.warnings

    @property
    def batches(self) -> tuple[Batch, ...]:
        return self.outcome.batches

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
        return occupancy_of(self.executions, self.target.topology, self.target.gpu.generation)

    def groups(self) -> Iterator[Group]:
        """Lazily, each group in the order of dispatch; from there its threads and their lanes."""
        for execution in self.executions:
            yield from execution.groups()


def run_stages(
    target: Target, kernel: Kernel, launch: Launch
) -> tuple[Outcome, tuple[Execution, ...], Coverage]:
    outcome = enqueue(target, kernel, launch)
    if outcome.stop:
        return outcome, (), Coverage(prod(launch.global_size))
    executions = tuple(map(execute, outcome.batches))
    return (
        outcome,
        executions,
        cover(executions, triple(launch.global_size), launch.origin),
    )


def simulate(target: Target, kernel: Kernel, launch: Launch) -> Run:
    return Run(target, kernel, launch, *run_stages(target, kernel, launch))
