"""What each kernel of a source is on each target, and how large its groups may be there."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

from device_tables import Target
from device_tables.revision_names import LAST_RELEASE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.advice.reasons import what_happens
from gensim.compiler.building import warnings_of
from gensim.compiler.errors import BuildError
from gensim.driver import kernel_work_group_size
from gensim.launch import Kernel, KernelSpec, Launch
from gensim.readers import LaunchRecord
from gensim.simulation import simulate
from gensim.tools.check.kernel_facts import KernelFacts, SourceLike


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


class Survey(NamedTuple):
    """What the compiler made of one source on all the targets."""

    kernels: list[BuiltKernel]
    unbuilt: dict[Target, BuildError]
    targets: Sequence[Target]
    warnings: list[str]

    @property
    def has_finding(self) -> bool:
        """Whether a build fails, or a kernel can never run."""
        return bool(self.unbuilt) or any(built.never_runs for built in self.kernels)

    def to_list(self) -> list[dict[str, Any]]:
        """Gives the JSON: an entry for each kernel on each target, and for each failed build."""
        failures = [
            {"kernel": None} | target.to_dict() | error.to_entry()
            for target, error in self.unbuilt.items()
        ]
        return [
            *(built.to_dict() | {"warnings": self.warnings} for built in self.kernels),
            *failures,
        ]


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
    facts = KernelFacts.of(targets, kernel, source, options, local_args)
    built = {
        target: kernels for target, kernels in facts.builds.items() if isinstance(kernels, dict)
    }
    found = [
        BuiltKernel(each, target, settled, 0 if local_args else len(built[target][each].local_args))
        for each in ([facts.name_in_source(name)] if name else facts.kernel_names)
        for target, settled in facts.settle(LaunchRecord(each, Launch(1)), targets).cases.cases
    ]
    unbuilt = {
        target: error for target, error in facts.builds.items() if isinstance(error, BuildError)
    }
    # The front end warns, and it is the same for every GPU.
    warnings = warnings_of(facts.source, next(iter(built))) if built and facts.source else []
    return Survey(found, unbuilt, targets, warnings)
