"""Takes every group size through each case's driver and the hardware, to find any that fails."""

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
from gensim.advice.remedy import full_reason
from gensim.advice.where import dispatch_command
from gensim.launch import Kernel, KernelSpec, Launch, as_spec
from gensim.simulation import Case, cases_of, simulate
from gensim.system.progress import with_progress

from .properties import PROPERTIES, Failures, Tried, sizes_to_try, symptom_of, try_size

_Plan = Sequence[tuple[Case, bool]]
_plan_of_this_worker: _Plan = ()


@frozen(repr=False)
class Proof:
    """What `verify` found for one kernel on one target."""

    case: Case
    complete: bool
    """Whether every shape of each size was tried, or only a sample."""
    sizes: int
    """The group sizes that the driver admits."""
    shapes: int
    launches: int
    symptoms: Failures
    inherited: frozenset[tuple[str, str]] = frozenset()
    """For a fork, the symptoms that its base has too, at no larger a size."""
    strict: bool = True
    """A hazard that a fork adds is a failure, and not only a caution."""

    def __repr__(self) -> str:
        return f"<{'holds' if self.holds else 'fails'}: {self.case.target}, {self.case.kernel}>"

    def __str__(self) -> str:
        reasons = [
            f"{name}: {full_reason(simulate(*self.case, launch))}"
            for name, launch in self.failures.items()
        ]
        return "\n".join(reasons) or f"Every property holds for {self.shapes:,} local shapes."

    @property
    def failures(self) -> dict[str, Launch]:
        """The smallest counter-example to each property that fails.

        A fork's own come before its base's.
        """
        found: dict[str, Launch] = {}
        for name, symptom in sorted(self.symptoms, key=self.inherited.__contains__):
            found.setdefault(name, self.symptoms[name, symptom])
        return {name: found[name] for name in PROPERTIES if name in found}

    @property
    def holds(self) -> bool:
        """Whether every required property holds, and a fork adds no hazard."""
        return not self.breaches

    @property
    def adds_no_failure(self) -> bool:
        """Whether all that fails does so in a fork's base too."""
        return self.breaches <= self.inherited

    @property
    def breaches(self) -> set[tuple[str, str]]:
        """The symptoms that fail the proof, each with its property. The others are cautions."""
        counts_hazards = self.strict and self.case.target.tables_file
        return {
            (name, symptom)
            for name, symptom in self.symptoms
            if PROPERTIES[name].required
            or (name == "no-hazard" and counts_hazards and (name, symptom) not in self.inherited)
        }

    def to_dict(self) -> dict[str, Any]:
        """Gives its entry in the JSON of `verify`."""

        def failure(name: str, launch: Launch) -> dict[str, Any]:
            run = simulate(*self.case, launch)
            return launch.to_dict() | {
                "verdict": run.verdict,
                "hazards": [hazard.code for hazard in run.hazards],
                "reason": full_reason(run),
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
    """One proof for each driver, device, SIMD width and use of SLM, on `jobs` processes.

    Every shape is tried under `patch` and its forks, or with `full`; elsewhere up to three of each
    size. Unless `strict`, a hazard that a fork adds is only a caution.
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
    symptoms_of = {base.case: base.symptoms for base in bases}
    return [
        evolve(proof, inherited=_shared(proof.symptoms, symptoms_of[_base_of(proof.case)]))
        if proof.case in failing_forks
        else proof
        for proof in proofs
    ]


def _base_of(case: Case) -> Case:
    """A fork's case under the revision that it is based on.

    A GPU that it adds is held to one of its generation.
    """
    target = case.target
    if not (target.tables_file and (base := target.revision.parent)):
        return case
    if target.device.key in base.rows:
        return Case(target_for(evolve(target.device, since=None), base), case.kernel)
    nearest = min(base.rows, key=lambda key: abs(base.gpus[key].generation - target.gpu.generation))
    return Case(target_for(Device(nearest), base), case.kernel)


def _shared(fork: Failures, base: Failures) -> frozenset[tuple[str, str]]:
    def items(launch: Launch) -> int:
        return prod(launch.local_size or ())

    return frozenset(
        key for key in fork.keys() & base.keys() if items(fork[key]) >= items(base[key])
    )


def _prove(plan: _Plan, jobs: int, progress: bool) -> list[Proof]:
    sizes = sorted({items for case, _ in plan for items in sizes_to_try(case)})
    by_case = zip(*_try_sizes(plan, sizes, jobs, progress), strict=True)
    return [
        _proof(*planned, list(filter(None, tried)))
        for planned, tried in zip(plan, by_case, strict=True)
    ]


def _proof(case: Case, complete: bool, by_size: list[Tried]) -> Proof:
    admitted = [n for n, tried in enumerate(by_size) if not tried.refusal]
    symptoms: Failures = {}
    for n, tried in enumerate(by_size):
        for key, launch in tried.failures.items():
            symptoms.setdefault(key, launch)
        # A driver must not escape the proof by refusing what it should run.
        if tried.refusal and (n < admitted[-1] if admitted else n == 0):
            name = "covers" if admitted else "admits"
            symptoms.setdefault(
                (name, symptom_of(simulate(*case, tried.refusal), name)), tried.refusal
            )
    shapes, launches = (
        sum(tried.shapes for tried in by_size),
        sum(tried.launches for tried in by_size),
    )
    return Proof(
        case,
        complete=complete or bool(case.kernel.required_local),
        sizes=len(admitted),
        shapes=shapes,
        launches=launches,
        symptoms=symptoms,
    )


def _try_sizes(
    plan: _Plan, sizes: list[int], jobs: int, progress: bool
) -> Iterator[list[Tried | None]]:
    if jobs == 1 or not sizes:
        yield from (try_size(plan, items) for items in with_progress(sizes, "verify", progress))
        return
    pool = ProcessPoolExecutor(jobs, initializer=_start_worker, initargs=(plan,))
    try:
        # The pool forks before the progress bar starts its thread.
        yield from with_progress(
            pool.map(_try_in_worker, sizes, chunksize=2), "verify", progress, len(sizes)
        )
    except BrokenProcessPool:
        raise GensimError(
            "one of verify's processes died, perhaps for lack of memory, so nothing is proved; "
            "try --jobs 1"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(plan: _Plan) -> None:
    global _plan_of_this_worker
    _plan_of_this_worker = plan
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.


def _try_in_worker(items: int) -> list[Tried | None]:
    return try_size(_plan_of_this_worker, items)
