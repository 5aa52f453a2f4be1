"""What each kernel of a source is on each target, and how large its groups may be there."""

from collections import defaultdict
from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

from device_tables import Target
from device_tables.names.revisions import LAST_RELEASE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.advice.reasons import what_happens
from gensim.compiler.building import warnings_of
from gensim.compiler.errors import BuildError, symptoms_in
from gensim.compiler.locating import Location, locate
from gensim.compiler.source import Source
from gensim.driver import kernel_work_group_size
from gensim.driver.calls.kernel_code import doubt_about
from gensim.launch import Kernel, KernelSpec, Launch
from gensim.readers import LaunchRecord
from gensim.simulation import simulate
from gensim.tools.check.kernel_properties import KernelProperties, SourceLike


class BuiltKernel(NamedTuple):
    """One kernel of a source, as it was built for one target."""

    name: str
    target: Target
    kernel: Kernel
    local_arguments: int
    """How many `__local` arguments are not counted in its SLM."""

    @property
    def max_wg_size(self) -> int:
        """The driver's answer to CL_KERNEL_WORK_GROUP_SIZE."""
        return kernel_work_group_size(self.target, self.kernel)

    @property
    def never_runs(self) -> str:
        """Why no launch of it can succeed; empty if one can."""
        smallest = self.kernel.required_local or (1,)
        run = simulate(
            self.target, self.kernel, Launch(smallest, smallest if prod(smallest) > 1 else None)
        )
        return "" if run.verdict == "runs" else what_happens(run)

    def to_dict(self) -> dict[str, Any]:
        """Gives its entry in the JSON of `kernels`."""
        about = {"kernel": self.name, **self.target.to_dict(), **self.kernel.to_dict()}
        return about | {
            "local_arguments": self.local_arguments,
            "max_wg_size": self.max_wg_size,
            "never_runs": self.never_runs or None,
        }


class Failure(NamedTuple):
    """A source that does not build on some targets, or a kernel of it that is built wrongly."""

    kernel: str | None
    errors: dict[Target, BuildError]
    """They have one verdict and one reason."""
    location: Location | None = None

    def to_list(self) -> list[dict[str, Any]]:
        """Gives its entry in the JSON for each target."""
        lines = [
            {"file": line.file, "line": line.number, "text": line.text.strip()}
            for line in (self.location.lines if self.location else ())
        ]
        return [
            {"kernel": self.kernel} | target.to_dict() | error.to_entry() | {"lines": lines}
            for target, error in self.errors.items()
        ]


class Survey(NamedTuple):
    """What the compiler made of one source on all the targets."""

    kernels: list[BuiltKernel]
    failures: list[Failure]
    targets: Sequence[Target]
    warnings: list[str]
    doubts: list[str]
    """Why a build by Debian's compiler does not vouch for some target."""

    @property
    def has_finding(self) -> bool:
        """Whether a build fails or is wrong, or a kernel can never run."""
        return bool(self.failures) or any(built.never_runs for built in self.kernels)

    def to_list(self) -> list[dict[str, Any]]:
        """Gives the JSON: an entry for each kernel on each target, and for each failed build."""
        return [
            *(built.to_dict() | {"warnings": self.warnings} for built in self.kernels),
            *(entry for failure in self.failures for entry in failure.to_list()),
        ]


def _alike(kernel: str | None, errors: dict[Target, BuildError]) -> list[Failure]:
    groups: dict[object, dict[Target, BuildError]] = defaultdict(dict)
    for target, error in errors.items():
        groups[error.verdict, error.reason, symptoms_in(error.log)][target] = error
    return [Failure(kernel, group) for group in groups.values()]


def _located(failure: Failure, source: Source | None) -> Failure:
    target, error = next(iter(failure.errors.items()))
    location = locate(source, target, error) if source and error.signal is not None else None
    return failure._replace(location=location)


def survey_kernels(
    source: SourceLike,
    devices: Devices = "all",
    kernel: KernelSpec | None = None,
    *,
    driver: Drivers = LAST_RELEASE,
    options: str = "",
    name: str | None = None,
    local_args: Sequence[int] | None = None,
) -> Survey:
    """Every kernel of the source, or the one of that `name`. `kernel` overrules the compiler."""
    targets = tuple(select_targets(devices, driver, real_parts=True))
    facts = KernelProperties.of(targets, kernel, source, options, local_args)
    built = {
        target: kernels for target, kernels in facts.builds.items() if isinstance(kernels, dict)
    }
    unbuilt = {
        target: error for target, error in facts.builds.items() if isinstance(error, BuildError)
    }
    found, failures = [], [_located(each, facts.source) for each in _alike(None, unbuilt)]
    for each in [facts.name_in_source(name)] if name else facts.kernel_names:
        settled = facts.settle(LaunchRecord(each, Launch(1)), targets)
        found += [
            BuiltKernel(
                each, target, kernel, 0 if local_args else len(built[target][each].local_args)
            )
            for target, kernel in settled.cases.cases
        ]
        failures += _alike(
            each, {t: error for t, error in settled.unbuilt.items() if error.is_wrong}
        )
    doubts = (doubt_about(each.target, built[each.target][each.name].code) for each in found)
    # The front end warns, and it is the same for every GPU.
    warnings = warnings_of(facts.source, next(iter(built))) if built and facts.source else []
    return Survey(found, failures, targets, warnings, list(dict.fromkeys(filter(None, doubts))))
