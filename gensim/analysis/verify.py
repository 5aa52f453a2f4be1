"""Takes every legal local shape through the driver and the hardware, and reports the smallest that fails.

Two stages read different figures, so each is run once for all the cases that agree on its own:

- the walk (enqueue, words, walker, payload, count) of every shape, which reads `_walk_inputs`;
- the survey of hazards and limits, which sees a shape only through its number of work-items.
"""

import multiprocessing
import signal
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from attrs import evolve, frozen
from tqdm import tqdm

from gensim.driver import REFERENCE, check_group, kernel_limit, select_targets
from gensim.driver.sizing import enforced_limit
from gensim.driver.target import Devices, Drivers
from gensim.launch import Kernel, KernelSpec, Launch, as_spec
from gensim.simulation import Case, Dispatch, cases_of, simulate
from gensim.sizes import Size, trimmed
from gensim.words import layout_for

from .phrases import dispatch_command

PROPERTIES = {
    "covers": "with a global size that the local size divides, each work-item runs once and nothing aborts",
    "edges": "a global size that it does not divide is refused, or each work-item runs once",
    "no-hazard": "no legal local size has a hazard",
    "limit-accepted": "a group of the kernel's advertised maximum is accepted",
    "device-max-safe": "a group of the device's advertised maximum runs",
}
REQUIRED = ("covers", "edges")
"""The others are cautions."""


@frozen
class Proof:
    case: Case
    shapes: int
    failures: dict[str, Launch]
    """The smallest counter-example to each property that fails."""

    @property
    def holds(self) -> bool:
        return not any(name in self.failures for name in REQUIRED)

    def to_dict(self) -> dict[str, Any]:
        def failure(launch: Launch) -> dict[str, Any]:
            run = Dispatch.of(*self.case, launch)
            return launch.to_dict() | {
                "verdict": run.verdict,
                "hazards": [hazard.code for hazard in run.hazards],
                "reason": run.reason,
                "command": dispatch_command(self.case, launch),
            }

        return self.case.to_dict() | {
            "shapes": self.shapes,
            "failures": {name: failure(launch) for name, launch in self.failures.items()},
        }


def verify(
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = REFERENCE,
    jobs: int = 1,
    progress: bool = False,
) -> list[Proof]:
    """One proof for each driver, device, SIMD width and use of SLM, on `jobs` processes."""
    kernels = as_spec(kernel).variants()
    return prove(cases_of(select_targets(devices, driver), kernels), jobs, progress)


class _Task(NamedTuple):
    stage: Callable[[Case, int], "_Found"]
    case: Case
    items: int


class _Found(NamedTuple):
    shapes: int
    failures: dict[str, Launch]


def prove(cases: Sequence[Case], jobs: int = 1, progress: bool = False) -> list[Proof]:
    largest = {case: _largest_admitted(case) for case in cases}
    # Of the cases that walk alike, the one that admits the largest groups walks for all.
    walker = {_walk_inputs(case): case for case in sorted(cases, key=largest.__getitem__)}
    plans = {case: _plan(case, walker[_walk_inputs(case)], largest[case]) for case in cases}
    tasks = list(dict.fromkeys(task for plan in plans.values() for task in plan))
    found = dict(zip(tasks, _results(tasks, jobs, progress), strict=True))

    proofs = []
    for case, plan in plans.items():
        own = [found[task] for task in plan]
        smallest = {name: launch for result in reversed(own) for name, launch in result.failures.items()}
        failures = {name: smallest[name] for name in PROPERTIES if name in smallest}
        proofs.append(Proof(case, sum(result.shapes for result in own), failures))
    return proofs


def _plan(case: Case, walker: Case, largest: int) -> list[_Task]:
    """Smallest groups first. The survey drops the driver's name, so that equal revisions share it."""
    walks = [_Task(_walk, walker, items) for items in range(1, largest + 1)]
    return [*walks, _Task(_survey, Case(evolve(case.target, driver=""), case.kernel), largest)]


def _largest_admitted(case: Case) -> int:
    sizes = range(1, enforced_limit(*case).items + 1)
    return bisect_left(sizes, True, key=lambda items: check_group(*case, items) is not None)


def _walk_inputs(case: Case) -> Hashable:
    """All that decides which work-items an admitted group runs."""
    rules, layout = case.target.rules, layout_for(case.target.gpu.generation)
    return (
        rules.splits_edges,
        rules.asserts_thread_limit,
        layout,
        case.kernel.simd,
        case.kernel.required_local,
    )


def _results(tasks: list[_Task], jobs: int, progress: bool) -> list[_Found]:
    def collected(results: Iterator[_Found]) -> list[_Found]:
        if not progress:
            return list(results)
        return list(tqdm(results, "verify", len(tasks), leave=False, delay=1))

    if jobs == 1:
        return collected(map(_perform, tasks))
    # The pool forks before tqdm starts its thread. Ctrl-C is the parent's to handle.
    with multiprocessing.Pool(jobs, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        return collected(pool.imap(_perform, tasks, chunksize=8))


def _perform(task: _Task) -> _Found:
    return task.stage(task.case, task.items)


def _shapes_of(items: int) -> list[Size]:
    """Widest first, and in no more dimensions than each needs."""
    divisors = [n for n in range(items, 0, -1) if items % n == 0]
    return [trimmed((x, y, items // (x * y))) for x in divisors for y in divisors if items % (x * y) == 0]


def dividing_launch(shape: Size) -> Launch:
    """Two groups in each dimension, so that the walker has to wrap."""
    return Launch([2 * n for n in shape], shape)


def ragged_launch(shape: Size) -> Launch:
    return Launch([2 * n + (n > 1) for n in shape], shape)


def _walk(case: Case, items: int) -> _Found:
    shapes = _shapes_of(items)
    failures: dict[str, Launch] = {}
    for shape in shapes:
        if simulate(*case, launch := dividing_launch(shape)).verdict != "runs":
            failures.setdefault("covers", launch)
        if items > 1 and simulate(*case, launch := ragged_launch(shape)).verdict not in ("runs", "refused"):
            failures.setdefault("edges", launch)
    return _Found(len(shapes), failures)


def _survey(case: Case, largest: int) -> _Found:
    failures = {}
    launches = (dividing_launch((items,)) for items in range(1, largest + 1))
    if hazardous := next((launch for launch in launches if simulate(*case, launch).hazards), None):
        failures["no-hazard"] = hazardous
    if simulate(*case, launch := dividing_launch((kernel_limit(*case).items,))).status != 0:
        failures["limit-accepted"] = launch
    if simulate(*case, launch := dividing_launch((case.target.row.max_work_group_size,))).verdict != "runs":
        failures["device-max-safe"] = launch
    return _Found(0, failures)
