"""One launch on many targets and kernels, simulated once for all those that must fare alike.

This is the fast path beside `simulate`, and a test holds the two equal. `verify` does not use it.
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
    """A kernel on a target."""

    target: Target
    kernel: Kernel

    def to_dict(self) -> dict[str, Any]:
        """Gives the keys that name it in JSON."""
        return self.target.to_dict() | {"simd": self.kernel.simd, "uses_slm": self.kernel.uses_slm}


def cases_of(targets: Iterable[Target], kernels: Sequence[Kernel]) -> list[Case]:
    """Pairs each target with each kernel."""
    return [Case(target, kernel) for target in targets for kernel in kernels]


class CaseSet:
    """Many cases, of which those that must fare alike are simulated once.

    A case bears on a launch only through the arguments of `plan_launch` and the result of
    `cl_command_queue_ND_range`. So each case runs the second for itself, and equal results share
    the rest.
    """

    def __init__(self, cases: Iterable[Case]) -> None:
        self.cases = tuple(cases)
        planned_alike = defaultdict(list)
        for case in self.cases:
            planned_alike[case.target.rules, case.kernel.required_local].append(case)
        self._planned_alike = list(planned_alike.items())
        self._setups = lru_cache(maxsize=2048)(self._number_setups)
        self._classes = lru_cache(maxsize=2048)(self._classify)

    def simulate(self, launch: Launch) -> Iterator[tuple[Simulation, tuple[Case, ...]]]:
        """Gives a result for each class of cases that fare alike, with those cases.

        Its occupancy and its state are those of the class's first case alone.
        """
        counted: dict[Hashable, Coverage] = {}
        for number, ((rules, required_local), _) in enumerate(self._planned_alike):
            sizes = tuple(
                [prod(part.local) for part in plan_launch(rules, required_local, launch).parts]
            )
            for alike in self._classes(number, sizes):
                yield simulate(*alike[0], launch, counted), alike

    def runs_cleanly(self, launch: Launch) -> bool:
        """Whether the launch runs with no hazard in every case."""
        return all(result.clean for result, _ in self.simulate(launch))

    def _classify(self, number: int, sizes: tuple[int, ...]) -> list[tuple[Case, ...]]:
        classes = defaultdict(list)
        _, cases = self._planned_alike[number]
        for case, *setups in zip(
            cases, *(self._setups(number, items) for items in sizes), strict=True
        ):
            classes[tuple(setups)].append(case)
        return list(map(tuple, classes.values()))

    def _number_setups(self, number: int, items: int) -> list[int]:
        """Gives each case a number, which is equal where the driver makes the same of the group."""
        numbers: dict[Hashable, int] = {}
        _, cases = self._planned_alike[number]
        return [numbers.setdefault(_setup(case, items), len(numbers)) for case in cases]


def _setup(case: Case, items: int) -> Hashable:
    group = cl_command_queue_ND_range(*case, items)
    if isinstance(group, Stop):
        return group
    _, *rest = group
    # Fewer threads start, and only the hardware knows how many.
    if group.threads.thread_n > MAX_THREADS:
        return case
    return *rest, *state_hazards(group.state, group.threads.thread_n, case.target.topology)
