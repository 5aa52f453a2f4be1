"""Determines a kernel's properties on each target from the launch record, flags and compiler."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from attrs import evolve, field, frozen

from device_tables import InputError, Target
from device_tables.errors import either, must_be, warn_about_input
from device_tables.labels import labels
from gensim.advice.cautions import Caution
from gensim.compiler import Source, build_for_targets, load_source
from gensim.compiler.errors import BuildError
from gensim.compiler.installation import require_compiler
from gensim.driver import cl_curbe_fill
from gensim.driver.calls.miscompilations import describe_miscompilation, describe_unchecked_builtins
from gensim.driver.local_memory import reserved_slm_bytes
from gensim.launch import Kernel, KernelCode, KernelSpec, Launch, argument_sizes, as_spec
from gensim.output.wording import counted, listed
from gensim.readers.record import LaunchRecord, Origin
from gensim.simulation import Case, CaseSet, cases_of

SourceLike = str | os.PathLike[str] | Source
_ANY_LAUNCH = Launch(1)


class ResolvedKernel(NamedTuple):
    """A launch's possible kernels on each target, and the targets with no valid build."""

    cases: CaseSet
    build_errors: dict[Target, BuildError]
    cautions: tuple[Caution, ...]
    compiled: tuple[tuple[str, Kernel], ...]
    """The kernels that were compiled from the source, as pairs of a GPU key and a kernel."""


@frozen(eq=False)
class KernelProperties:
    """The kernel flags and source that the user supplied, which complete each launch record."""

    targets: Sequence[Target]
    flags: KernelSpec = field(converter=as_spec)
    source: Source | None = None
    local_args: tuple[int, ...] | None = field(default=None, converter=argument_sizes)

    @classmethod
    def of(
        cls,
        targets: Sequence[Target],
        kernel: Kernel | KernelSpec | None,
        source: SourceLike | None = None,
        options: str = "",
        local_args: Sequence[int] | None = None,
    ) -> "KernelProperties":
        """Creates an instance from a public function's arguments, reading any source file."""
        if source is None:
            if options:
                raise InputError("build options were given without a source")
            return cls(targets, kernel, None, local_args)
        return cls(
            targets,
            kernel,
            source if isinstance(source, Source) else load_source(source, options),
            local_args,
        )

    @cached_property
    def builds(self) -> dict[Target, dict[str, Kernel] | BuildError]:
        """The compiled kernels or the build error for each target; empty without a source."""
        if self.source is None:
            return {}
        warn_about_input(require_compiler().provenance_note(self.targets))
        builds = build_for_targets(self.source, self.targets)
        kernels = [
            k for built in builds.values() if isinstance(built, dict) for k in built.values()
        ]
        if self.local_args and kernels and not any(kernel.local_args for kernel in kernels):
            warn_about_input(
                "--local-args has no effect, because no kernel has a __local argument."
            )
        return builds

    @cached_property
    def kernel_names(self) -> list[str]:
        """The names of the source's kernels that were built on at least one target."""
        built = [kernels for kernels in self.builds.values() if isinstance(kernels, dict)]
        return list(dict.fromkeys(name for kernels in built for name in kernels))

    def name_in_source(self, name: str | None) -> str:
        """Checks that the source has a kernel called `name`, and returns the name.

        Without a `name`, returns the name of the source's only kernel. If nothing was built, any
        name is accepted.
        """
        names = self.kernel_names
        if name in names or all(isinstance(built, BuildError) for built in self.builds.values()):
            return name or ""
        if not names:
            raise InputError(
                "the source defines no kernel; is a -D missing from the build options?"
            )
        if name or len(names) > 1:
            raise must_be(
                "the kernel's name", f"one that the source defines ({either(names)})", name or None
            )
        return names[0]

    def cases_for(self, name: str | None) -> list[Case]:
        """Returns every case to simulate for the named kernel, or raises BuildError."""
        resolved = self.resolve_kernel(
            LaunchRecord(self.name_in_source(name), Launch(1)), tuple(self.targets)
        )
        for error in resolved.build_errors.values():
            reason = (
                f"On {listed(target.device for target in resolved.build_errors)}: {error.reason}"
            )
            raise BuildError(reason, error.log, error.signal, error.excerpt, error.is_wrong)
        for caution in resolved.cautions:
            warn_about_input(caution.reason)
        return list(resolved.cases.cases)

    def resolve_kernel(self, record: LaunchRecord, targets: tuple[Target, ...]) -> ResolvedKernel:
        """Returns the kernels that a launch may use on each target, with any build errors.

        The result is cached, so all launches of one kernel share it.
        """
        name = record.name if self.source else ""
        kernel_record = evolve(
            record, name=name, launch=_ANY_LAUNCH, count=1, site=None, status=None
        )
        return self._cached_resolve(kernel_record, record.origin, targets)

    @cached_property
    def _cached_resolve(
        self,
    ) -> Callable[[LaunchRecord, Origin, tuple[Target, ...]], ResolvedKernel]:
        # Record equality ignores `origin`, so the origin is a separate part of the cache key.
        return lru_cache(maxsize=1024)(
            lambda record, _origin, targets: self._resolve_uncached(record, targets)
        )

    def _resolve_uncached(
        self, record: LaunchRecord, targets: tuple[Target, ...]
    ) -> ResolvedKernel:
        cases, build_errors = [], {}
        cautions: dict[str, Caution] = {}
        for target in targets:
            built = self.builds.get(target, {})
            if isinstance(built, BuildError):
                build_errors[target] = built
                continue
            if record.name in self.kernel_names and record.name not in built:
                build_errors[target] = BuildError(
                    "The source does not define this kernel when it is built for this GPU."
                )
                continue
            compiled = built.get(record.name) or dict(record.compiled).get(target.device.key)
            code = built[record.name].code if record.name in built else KernelCode()
            if reason := describe_miscompilation(target, code):
                build_errors[target] = BuildError(reason, is_wrong=True)
                continue
            if compiler_caveat := describe_unchecked_builtins(target, code):
                cautions.setdefault("other-compiler", Caution("other-compiler", compiler_caveat))
            spec, caution = (
                self._with_compiler(record, compiled)
                if compiled
                else self._without_compiler(record, target)
            )
            cases += cases_of([target], spec.variants())
            cautions |= {caution.code: caution} if caution else {}
        by_gpu = {
            target.device.key: kernel
            for target, kernel in cases
            if record.name in self.kernel_names
        }
        return ResolvedKernel(
            CaseSet(cases), build_errors, tuple(cautions.values()), tuple(by_gpu.items())
        )

    def _with_compiler(
        self, record: LaunchRecord, kernel: Kernel
    ) -> tuple[KernelSpec, Caution | None]:
        # The compiler's values replace those from another driver or an earlier build. Values that
        # the user specified take precedence over the compiler's.
        overrides = record.kernel.filled_from(self.flags) if record.origin == "user" else self.flags
        sizes = record.local_args if record.local_args is not None else self.local_args
        caution = None
        if kernel.local_args and sizes is not None:
            try:
                kernel = cl_curbe_fill(kernel, sizes)
            except InputError as error:
                raise InputError(f"{record.name}: {error}") from None
        elif record.from_log and overrides.slm_bytes is not None:
            overrides = evolve(overrides, slm_bytes=kernel.slm_bytes + overrides.slm_bytes)
        elif overrides.slm_bytes is None and any(argument.used for argument in kernel.local_args):
            arguments = counted(len(kernel.local_args), "__local argument")
            reason = (
                f"The kernel has {arguments} of unknown size, which gensim counted as 0 bytes. "
                "Specify the sizes with --local-args."
            )
            caution = Caution("unsized-local-arguments", reason)
        return overrides.filled_from(as_spec(kernel)), caution

    def with_flags_applied(self, record: LaunchRecord) -> LaunchRecord:
        """Returns the record with the kernel flags and the `__local` argument sizes merged in.

        The new record gets the same verdict when it is saved and checked again without the flags.
        """
        sizes = self.local_args if record.local_args is None else record.local_args
        spec, static = record.kernel, record.static_slm_bytes
        # A log counts only `__local` variables, so the flags add to its value.
        if record.from_log and (sizes or self.flags.slm_bytes):
            static = static or 0
            spec = evolve(
                spec,
                uses_slm=None,
                slm_bytes=static + (self.flags.slm_bytes or 0) + sum(sizes or ()),
            )
        elif static is not None and (total := static + sum(sizes or ())) > (spec.slm_bytes or 0):
            spec = evolve(spec, uses_slm=None, slm_bytes=total)
        spec = spec.filled_from(self.flags)
        if spec is record.kernel and sizes is record.local_args:
            return record
        return evolve(record, kernel=spec, local_args=sizes, static_slm_bytes=static)

    def _without_compiler(
        self, record: LaunchRecord, target: Target
    ) -> tuple[KernelSpec, Caution | None]:
        """Derives the kernel properties from the record and flags, and returns any caution."""
        if record.made_for and (str(target.device), target.driver) not in record.made_for:
            # These properties were recorded for another GPU or driver, so they may not apply.
            record = evolve(
                record,
                kernel=evolve(record.kernel, simd=None, curbe_bytes=None, scratch_bytes=None),
            )
        record, caution = self.with_flags_applied(record), None
        spec, extra_bytes, reserved = record.kernel, 0, reserved_slm_bytes(target)
        if record.static_slm_bytes is None:
            extra_bytes = sum(record.local_args or ())
        elif record.static_slm_bytes:
            extra_bytes = reserved
        if extra_bytes:
            spec = evolve(spec, uses_slm=True, slm_bytes=(spec.slm_bytes or 0) + extra_bytes)

        free_bytes = target.row.local_mem_bytes - (spec.slm_bytes or 0)
        may_have_local_variables = (
            record.static_slm_bytes is None and record.kernel.slm_bytes and record.origin != "run"
        )
        if may_have_local_variables and 0 <= free_bytes < reserved:
            caution = Caution(
                "reserved-local-memory",
                "The kernel's local memory fits only if all of it is in __local arguments. From "
                f"1.3.0, Beignet reserves {reserved} bytes before the first __local variable, "
                "which would make the launch fail with error code -5. "
                f"Leave {reserved} bytes free, or find out whether the kernel has such a variable "
                f"by passing its source file to {labels().to_compile_kernel}.",
            )
        if self.source:
            caution = Caution(
                "not-in-source",
                "The source has no kernel with this name, so the launch was checked without the "
                "source.",
            )
        return spec, caution
