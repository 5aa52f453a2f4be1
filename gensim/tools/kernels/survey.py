"""Compiles a source for each target, and collects each kernel's properties and size limit."""

from collections import defaultdict
from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

from device_tables import Target
from device_tables.names.revisions import DEBIAN
from device_tables.selection import Devices, Drivers, select_targets
from gensim.advice.reasons import describe_result
from gensim.compiler.building import compiler_warnings
from gensim.compiler.errors import BuildError, symptoms_in
from gensim.compiler.locating import Location, locate
from gensim.compiler.source import Source
from gensim.driver import kernel_work_group_size
from gensim.driver.calls.miscompilations import describe_unchecked_builtins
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
    """The number of `__local` arguments whose sizes are not included in `kernel.slm_bytes`."""

    @property
    def max_wg_size(self) -> int:
        """The driver's answer to CL_KERNEL_WORK_GROUP_SIZE."""
        return kernel_work_group_size(self.target, self.kernel)

    @property
    def never_runs(self) -> str:
        """The reason why every launch of this kernel fails; empty if a launch can succeed."""
        smallest = self.kernel.required_local or (1,)
        run = simulate(
            self.target, self.kernel, Launch(smallest, smallest if prod(smallest) > 1 else None)
        )
        return "" if run.verdict == "runs" else describe_result(run)

    def to_dict(self) -> dict[str, Any]:
        """Returns this kernel's entry in the JSON output of `gensim kernels`."""
        identity = {"kernel": self.name, **self.target.to_dict(), **self.kernel.to_dict()}
        return identity | {
            "local_arguments": self.local_arguments,
            "max_wg_size": self.max_wg_size,
            "never_runs": self.never_runs or None,
        }


class Failure(NamedTuple):
    """A source that fails to build on some targets, or one kernel that is miscompiled there."""

    kernel: str | None
    """The name of the miscompiled kernel, or None if the whole source fails to build."""
    errors: dict[Target, BuildError]
    """The error on each affected target. All the errors have the same verdict and reason."""
    location: Location | None = None

    def to_list(self) -> list[dict[str, Any]]:
        """Returns one JSON entry for each target on which this failure occurs."""
        lines = [
            {"file": line.file, "line": line.number, "text": line.text.strip()}
            for line in (self.location.lines if self.location else ())
        ]
        return [
            {"kernel": self.kernel} | target.to_dict() | error.to_json_fields() | {"lines": lines}
            for target, error in self.errors.items()
        ]


class Survey(NamedTuple):
    """The results of compiling one source for all the targets."""

    kernels: list[BuiltKernel]
    failures: list[Failure]
    targets: Sequence[Target]
    warnings: list[str]
    compiler_caveats: list[str]
    """Notes on why a build with Debian's compiler may not represent the selected driver."""

    @property
    def has_finding(self) -> bool:
        """Whether a build fails, a kernel is miscompiled, or a kernel can never run."""
        return bool(self.failures) or any(built.never_runs for built in self.kernels)

    def to_list(self) -> list[dict[str, Any]]:
        """Returns one JSON entry for each kernel on each target, and for each failed build."""
        return [
            *(built.to_dict() | {"warnings": self.warnings} for built in self.kernels),
            *(entry for failure in self.failures for entry in failure.to_list()),
        ]


def _group_errors(kernel: str | None, errors: dict[Target, BuildError]) -> list[Failure]:
    """Merges the targets that have the same build error into one `Failure`."""
    groups: dict[object, dict[Target, BuildError]] = defaultdict(dict)
    for target, error in errors.items():
        groups[error.verdict, error.reason, symptoms_in(error.log)][target] = error
    return [Failure(kernel, group) for group in groups.values()]


def _with_location(failure: Failure, source: Source | None) -> Failure:
    """Returns the failure with the source lines that crash the compiler, if they can be found."""
    target, error = next(iter(failure.errors.items()))
    location = locate(source, target, error) if source and error.signal is not None else None
    return failure._replace(location=location)


def survey_kernels(
    source: SourceLike,
    devices: Devices = "all",
    kernel: KernelSpec | None = None,
    *,
    driver: Drivers = DEBIAN,
    options: str = "",
    name: str | None = None,
    local_args: Sequence[int] | None = None,
) -> Survey:
    """Compiles the source and returns the properties of every kernel, or only of `name`.

    Properties that are set in `kernel` override the values from the compiler.
    """
    targets = tuple(select_targets(devices, driver, per_product=True))
    properties = KernelProperties.of(targets, kernel, source, options, local_args)
    built = {
        target: kernels
        for target, kernels in properties.builds.items()
        if isinstance(kernels, dict)
    }
    build_errors = {
        target: error
        for target, error in properties.builds.items()
        if isinstance(error, BuildError)
    }
    built_kernels, failures = (
        [],
        [
            _with_location(failure, properties.source)
            for failure in _group_errors(None, build_errors)
        ],
    )
    for kernel_name in [properties.name_in_source(name)] if name else properties.kernel_names:
        resolved = properties.resolve_kernel(LaunchRecord(kernel_name, Launch(1)), targets)
        built_kernels += [
            BuiltKernel(
                kernel_name,
                target,
                kernel,
                0 if local_args else len(built[target][kernel_name].local_args),
            )
            for target, kernel in resolved.cases.cases
        ]
        failures += _group_errors(
            kernel_name, {t: error for t, error in resolved.build_errors.items() if error.is_wrong}
        )
    compiler_caveats = (
        describe_unchecked_builtins(k.target, built[k.target][k.name].code) for k in built_kernels
    )
    # Warnings come from the compiler's front end, which is the same for every GPU.
    warnings = (
        compiler_warnings(properties.source, next(iter(built)))
        if built and properties.source
        else []
    )
    return Survey(
        built_kernels,
        failures,
        targets,
        warnings,
        list(dict.fromkeys(filter(None, compiler_caveats))),
    )
