"""Simulates a launch for many GPUs, drivers and kernels, once per set of equivalent cases.

This is a faster alternative to calling `simulate` for every case, and a test checks that the two
agree. `verify` does not use it.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

from device_tables import Target
from gensim.batch import MAX_THREADS
from gensim.driver import Stop, cl_command_queue_ND_range, plan_launch
from gensim.hardware import state_hazards
from gensim.launch import Kernel, Launch

from .coverage import Coverage
from .result import Simulation, simulate


class Case(NamedTuple):
    """One kernel on one target (a GPU under a revision of Beignet)."""

    target: Target
    kernel: Kernel

    def to_dict(self) -> dict[str, Any]:
        """Returns the JSON keys and values that identify the case."""
        return self.target.to_dict() | {"simd": self.kernel.simd, "uses_slm": self.kernel.uses_slm}


def cases_of(targets: Iterable[Target], kernels: Sequence[Kernel]) -> list[Case]:
    """Returns a case for every combination of a target and a kernel."""
    return [Case(target, kernel) for target in targets for kernel in kernels]


class CaseSet:
    """A set of cases in which equivalent cases share one simulation.

    A case affects a launch only through the arguments of `plan_launch` and the result of
    `cl_command_queue_ND_range`. So `cl_command_queue_ND_range` is run for every case, and cases
    that agree in both respects share the rest of the simulation.
    """

    def __init__(self, cases: Iterable[Case]) -> None:
        self.cases = tuple(cases)
        cases_by_plan = defaultdict(list)
        for case in self.cases:
            cases_by_plan[case.target.rules, case.kernel.required_local].append(case)
        self._cases_by_plan = list(cases_by_plan.items())
        self._setups = lru_cache(maxsize=2048)(self._number_setups)
        self._classes = lru_cache(maxsize=2048)(self._classify)

    def simulate(self, launch: Launch) -> Iterator[tuple[Simulation, tuple[Case, ...]]]:
        """Yields a simulation for each class of equivalent cases, together with those cases.

        The simulation's occupancy and GPU state are valid only for the first case in the class.
        """
        coverage_cache: dict[Hashable, Coverage] = {}
        for plan_index, ((rules, required_local), _) in enumerate(self._cases_by_plan):
            sizes = tuple(
                [prod(part.local) for part in plan_launch(rules, required_local, launch).parts]
            )
            for equivalent_cases in self._classes(plan_index, sizes):
                yield simulate(*equivalent_cases[0], launch, coverage_cache), equivalent_cases

    def runs_correctly(self, launch: Launch) -> bool:
        """Returns whether the launch runs correctly and without hazards in every case."""
        return all(result.clean for result, _ in self.simulate(launch))

    def _classify(self, plan_index: int, sizes: tuple[int, ...]) -> list[tuple[Case, ...]]:
        """Groups the cases of one plan by their setups for work-groups of the given sizes."""
        classes = defaultdict(list)
        _, cases = self._cases_by_plan[plan_index]
        for case, *setups in zip(
            cases, *(self._setups(plan_index, items) for items in sizes), strict=True
        ):
            classes[tuple(setups)].append(case)
        return list(map(tuple, classes.values()))

    def _number_setups(self, plan_index: int, items: int) -> list[int]:
        """Numbers the cases of one plan, so that cases with the same setup get the same number."""
        numbers: dict[Hashable, int] = {}
        _, cases = self._cases_by_plan[plan_index]
        return [numbers.setdefault(_setup_key(case, items), len(numbers)) for case in cases]


def _setup_key(case: Case, items: int) -> Hashable:
    """Returns a key that is equal for cases that treat a work-group of `items` the same way."""
    group = cl_command_queue_ND_range(*case, items)
    if isinstance(group, Stop):
        return group
    _, *setup_without_state = group
    # If the thread count overflows, only the GPU model knows how many threads start, so the case
    # gets a key of its own.
    if group.threads.thread_n > MAX_THREADS:
        return case
    return *setup_without_state, *state_hazards(
        group.state, group.threads.thread_n, case.target.topology
    )
