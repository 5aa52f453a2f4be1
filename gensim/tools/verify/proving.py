"""Simulates every work-group size on each driver and GPU, to find any size that fails."""

import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from math import prod
from typing import Any

from attrs import evolve, frozen

from device_tables import Device, GensimError, find_revision
from device_tables.errors import whole_number
from device_tables.names.revisions import REFERENCE
from device_tables.selection import Devices, Drivers, select_targets
from device_tables.target import target_for
from gensim.advice.case_descriptions import dispatch_command
from gensim.advice.workarounds import explain_launch
from gensim.launch import Kernel, KernelSpec, Launch, as_spec
from gensim.simulation import Case, cases_of, simulate
from gensim.system.progress import with_progress

from .properties import PROPERTIES, Failures, SizeResult, sizes_to_try, symptom_of, try_size

_Plan = Sequence[tuple[Case, bool]]
"""The cases to verify, each with a flag that says whether to try every shape of each size."""
_worker_plan: _Plan = ()


@frozen(repr=False)
class Proof:
    """The result of `verify` for one kernel on one GPU under one driver.

    Start with `holds` and `failures`.

    Attributes:
        case: The target (GPU and driver) and the kernel.
        complete: Whether every shape of each work-group size was tried, rather than a sample.
        sizes: The number of work-group sizes that the driver accepts.
        shapes: The number of local sizes (shapes) that were tried for the accepted sizes.
        launches: The number of launches that were simulated.
        symptoms: The first launch that showed each failure, keyed by (property name, symptom).
        inherited: For a fork, the keys of `symptoms` that also occur in its base revision, at the
            same or a smaller work-group size.
        strict: Whether a hazard that a fork introduces fails the proof, rather than being a
            caution.
    """

    case: Case
    complete: bool
    sizes: int
    shapes: int
    launches: int
    symptoms: Failures
    inherited: frozenset[tuple[str, str]] = frozenset()
    strict: bool = True

    def __repr__(self) -> str:
        return f"<{'holds' if self.holds else 'fails'}: {self.case.target}, {self.case.kernel}>"

    def __str__(self) -> str:
        reasons = [
            f"{name}: {explain_launch(simulate(*self.case, launch))}"
            for name, launch in self.failures.items()
        ]
        return "\n".join(reasons) or f"Every property holds for {self.shapes:,} local sizes."

    @property
    def failures(self) -> dict[str, Launch]:
        """The smallest counter-example to each violated property, keyed by property name.

        A failure that a fork introduces is preferred to one that it inherits from its base.
        """
        found: dict[str, Launch] = {}
        for name, symptom in sorted(self.symptoms, key=self.inherited.__contains__):
            found.setdefault(name, self.symptoms[name, symptom])
        return {name: found[name] for name in PROPERTIES if name in found}

    @property
    def holds(self) -> bool:
        """Whether every required property holds and, if `strict`, a fork introduces no hazard."""
        return not self.breaches

    @property
    def adds_no_failure(self) -> bool:
        """Whether every failure, if there are any, is inherited from the fork's base revision."""
        return self.breaches <= self.inherited

    @property
    def breaches(self) -> set[tuple[str, str]]:
        """The (property name, symptom) pairs that fail the proof. Other symptoms are cautions."""
        counts_hazards = self.strict and self.case.target.tables_file
        return {
            (name, symptom)
            for name, symptom in self.symptoms
            if PROPERTIES[name].required
            or (name == "no-hazard" and counts_hazards and (name, symptom) not in self.inherited)
        }

    def to_dict(self) -> dict[str, Any]:
        """Returns this proof's entry in the JSON output of `gensim verify`."""

        def failure(name: str, launch: Launch) -> dict[str, Any]:
            run = simulate(*self.case, launch)
            return launch.to_dict() | {
                "verdict": run.verdict,
                "hazards": [hazard.code for hazard in run.hazards],
                "reason": explain_launch(run),
                "command": dispatch_command(self.case, launch),
                "inherited": (name, symptom_of(run, name)) in self.inherited
                if self.case.target.tables_file
                else None,
            }

        counts = {
            "sizes": self.sizes,
            "shapes": self.shapes,
            "launches": self.launches,
            "complete": self.complete,
        }
        failures = {name: failure(name, launch) for name, launch in self.failures.items()}
        return self.case.to_dict() | counts | {"holds": self.holds, "failures": failures}


def verify(
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = REFERENCE,
    jobs: int = 1,
    progress: bool = False,
    full: bool = False,
    strict: bool = True,
) -> list[Proof]:
    """Checks that every local size that a driver accepts runs each work-item exactly once.

    Every work-group size is simulated, up to one more than the highest limit. For "patch" and its
    forks, every shape (x, y, z) of each size is tried. For other drivers, up to three shapes of
    each size are tried. docs/forks.md lists the properties that are checked.

    Args:
        devices: One or more GPUs or families, such as "HD 4600", "hsw" or "all".
        kernel: The known kernel properties. By default, both SIMD widths are verified, with and
            without shared local memory (SLM).
        driver: One or more revisions of Beignet, or forks from `load_tables`. The default is
            "patch", the 2014 commit a1ebbf7d.
        jobs: The number of processes to use.
        progress: Whether to show a progress bar.
        full: Whether to try every shape for every driver, which takes much longer.
        strict: Whether a hazard that a fork introduces fails the proof. Otherwise it is reported
            as a caution.

    Returns:
        One `Proof` for each combination of driver, GPU, SIMD width and use of SLM.

    Raises:
        InputError: If a GPU or driver is unknown, no selected driver supports a named GPU, or
            `jobs` is not from 1 to 1024.
        GensimError: If a worker process terminates unexpectedly.

    Examples:
        >>> (proof,) = verify("byt", Kernel(simd=8), driver="1.0.0")
        >>> proof.holds, proof.sizes
        (True, 256)
    """
    jobs = whole_number("jobs", jobs, 1, 1024)
    cases, patch = (
        cases_of(select_targets(devices, driver), as_spec(kernel).variants()),
        find_revision(REFERENCE),
    )
    plan = [
        (case, full or patch in (case.target.revision, _base_of(case).target.revision))
        for case in cases
    ]
    proofs = [evolve(proof, strict=strict) for proof in _prove(plan, jobs, progress)]

    failing_forks = [
        proof.case for proof in proofs if proof.symptoms and proof.case.target.tables_file
    ]
    bases = _prove(
        [(base, False) for base in dict.fromkeys(map(_base_of, failing_forks))], jobs, progress
    )
    base_symptoms = {base.case: base.symptoms for base in bases}
    return [
        evolve(
            proof,
            inherited=_inherited_failures(proof.symptoms, base_symptoms[_base_of(proof.case)]),
        )
        if proof.case in failing_forks
        else proof
        for proof in proofs
    ]


def _base_of(case: Case) -> Case:
    """Returns the equivalent of a fork's case under the revision that the fork is based on.

    A GPU that the fork adds is compared with the base's GPU of the nearest generation. A case that
    is not from a fork is returned unchanged.
    """
    target = case.target
    if not (target.tables_file and (base := target.revision.parent)):
        return case
    if target.device.key in base.rows:
        return Case(target_for(evolve(target.device, since=None), base), case.kernel)
    nearest = min(base.rows, key=lambda key: abs(base.gpus[key].generation - target.gpu.generation))
    return Case(target_for(Device(nearest), base), case.kernel)


def _inherited_failures(fork: Failures, base: Failures) -> frozenset[tuple[str, str]]:
    """Returns the fork's failures that its base also has, at the same or a smaller size."""

    def items(launch: Launch) -> int:
        return prod(launch.local_size or ())

    return frozenset(
        key for key in fork.keys() & base.keys() if items(fork[key]) >= items(base[key])
    )


def _prove(plan: _Plan, jobs: int, progress: bool) -> list[Proof]:
    sizes = sorted({items for case, _ in plan for items in sizes_to_try(case)})
    by_case = zip(*_try_sizes(plan, sizes, jobs, progress), strict=True)
    return [
        _proof(*planned, list(filter(None, results)))
        for planned, results in zip(plan, by_case, strict=True)
    ]


def _proof(case: Case, complete: bool, by_size: list[SizeResult]) -> Proof:
    """Combines one case's results for all work-group sizes into a `Proof`."""
    accepted = [n for n, result in enumerate(by_size) if not result.refusal]
    symptoms: Failures = {}
    for n, result in enumerate(by_size):
        for key, launch in result.failures.items():
            symptoms.setdefault(key, launch)
        # Refusing every size, or a size below an accepted one, is a failure. Otherwise a driver
        # could pass by refusing launches that it should run.
        if result.refusal and (n < accepted[-1] if accepted else n == 0):
            name = "covers" if accepted else "admits"
            symptoms.setdefault(
                (name, symptom_of(simulate(*case, result.refusal), name)), result.refusal
            )
    shapes, launches = (
        sum(result.shapes for result in by_size),
        sum(result.launches for result in by_size),
    )
    return Proof(
        case,
        complete=complete or bool(case.kernel.required_local),
        sizes=len(accepted),
        shapes=shapes,
        launches=launches,
        symptoms=symptoms,
    )


def _try_sizes(
    plan: _Plan, sizes: list[int], jobs: int, progress: bool
) -> Iterator[list[SizeResult | None]]:
    if jobs == 1 or not sizes:
        yield from (try_size(plan, items) for items in with_progress(sizes, "verify", progress))
        return
    pool = ProcessPoolExecutor(jobs, initializer=_start_worker, initargs=(plan,))
    try:
        # Call pool.map first, so that the pool forks before the progress bar starts its thread.
        yield from with_progress(
            pool.map(_try_in_worker, sizes, chunksize=2), "verify", progress, len(sizes)
        )
    except BrokenProcessPool:
        raise GensimError(
            "a worker process terminated unexpectedly, perhaps because it ran out of memory, so "
            "the proof is incomplete; try --jobs 1"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(plan: _Plan) -> None:
    global _worker_plan
    _worker_plan = plan
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent process handles Ctrl-C.


def _try_in_worker(items: int) -> list[SizeResult | None]:
    return try_size(_worker_plan, items)
