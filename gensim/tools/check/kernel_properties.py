"""Settles which kernel a launch is on each target, from its file, the flags and the compiler."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from attrs import evolve, field, frozen

from device_tables import InputError, Target
from device_tables.errors import either, must_be, point_out
from device_tables.front_end import labels
from gensim.advice.cautions import Caution
from gensim.compiler import Source, build_for_each, source_of
from gensim.compiler.errors import BuildError
from gensim.compiler.installation import require_compiler
from gensim.driver import cl_curbe_fill
from gensim.driver.calls.kernel_code import doubt_about, wrong_code
from gensim.driver.local_memory import reserved_slm_bytes
from gensim.launch import Kernel, KernelCode, KernelSpec, Launch, argument_sizes, as_spec
from gensim.output.wording import counted, listed
from gensim.readers.record import LaunchRecord, Origin
from gensim.simulation import Case, CaseSet, cases_of

SourceLike = str | os.PathLike[str] | Source
_ANY_LAUNCH = Launch(1)


class Settled(NamedTuple):
    """The kernels that a launch may be on each target, and the targets that have no sound one."""

    cases: CaseSet
    unbuilt: dict[Target, BuildError]
    cautions: tuple[Caution, ...]
    compiled: tuple[tuple[str, Kernel], ...]
    """By GPU, the kernels that came from the source."""


@frozen(eq=False)
class KernelProperties:
    """What the user says of the kernels, besides what each launch's record does."""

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
        """Makes the facts from a public function's arguments, and reads any source file."""
        if source is None:
            if options:
                raise InputError("options must come with the source that they are for, not alone")
            return cls(targets, kernel, None, local_args)
        return cls(
            targets,
            kernel,
            source if isinstance(source, Source) else source_of(source, options),
            local_args,
        )

    @cached_property
    def builds(self) -> dict[Target, dict[str, Kernel] | BuildError]:
        """What Beignet's compiler makes of the source on each target; empty with no source."""
        if self.source is None:
            return {}
        point_out(require_compiler().note_on_its_facts(self.targets))
        builds = build_for_each(self.source, self.targets)
        kernels = [k for each in builds.values() if isinstance(each, dict) for k in each.values()]
        if self.local_args and kernels and not any(kernel.local_args for kernel in kernels):
            point_out("--local-args has no effect, as no kernel has a __local argument.")
        return builds

    @cached_property
    def kernel_names(self) -> list[str]:
        """The source's kernels, on any target."""
        built = [kernels for kernels in self.builds.values() if isinstance(kernels, dict)]
        return list(dict.fromkeys(name for kernels in built for name in kernels))

    def name_in_source(self, name: str | None) -> str:
        """Gives `name`, or the source's only kernel. With nothing built, any name will do."""
        names = self.kernel_names
        if name in names or all(isinstance(built, BuildError) for built in self.builds.values()):
            return name or ""
        if not names:
            raise InputError(
                "the source must have a kernel, not none; is a -D missing from the options?"
            )
        if name or len(names) > 1:
            raise must_be(
                "the kernel's name", f"one of the source's, {either(names)}", name or None
            )
        return names[0]

    def cases_for(self, name: str | None) -> list[Case]:
        """Gives the cases of a command about one kernel, or raises BuildError."""
        settled = self.settle(
            LaunchRecord(self.name_in_source(name), Launch(1)), tuple(self.targets)
        )
        for error in settled.unbuilt.values():
            reason = f"On {listed(target.device for target in settled.unbuilt)}: {error.reason}"
            raise BuildError(reason, error.log, error.signal, error.excerpt, error.is_wrong)
        for caution in settled.cautions:
            point_out(caution.reason)
        return list(settled.cases.cases)

    def settle(self, record: LaunchRecord, targets: tuple[Target, ...]) -> Settled:
        """Gives the kernels that a launch may be on the targets.

        Launches of one kernel share the result.
        """
        name = record.name if self.source else ""
        kernel_alone = evolve(
            record, name=name, launch=_ANY_LAUNCH, count=1, site=None, status=None
        )
        return self._remembered(kernel_alone, record.origin, targets)

    @cached_property
    def _remembered(self) -> Callable[[LaunchRecord, Origin, tuple[Target, ...]], Settled]:
        # Records are equal whatever their origin, so it is a key of its own.
        return lru_cache(maxsize=1024)(
            lambda record, _origin, targets: self._settle(record, targets)
        )

    def _settle(self, record: LaunchRecord, targets: tuple[Target, ...]) -> Settled:
        cases, unbuilt = [], {}
        cautions: dict[str, Caution] = {}
        for target in targets:
            built = self.builds.get(target, {})
            if isinstance(built, BuildError):
                unbuilt[target] = built
                continue
            if record.name in self.kernel_names and record.name not in built:
                unbuilt[target] = BuildError(
                    "The source has no such kernel when it is built for this GPU."
                )
                continue
            compiled = built.get(record.name) or dict(record.compiled).get(target.device.key)
            code = built[record.name].code if record.name in built else KernelCode()
            if reason := wrong_code(target, code):
                unbuilt[target] = BuildError(reason, is_wrong=True)
                continue
            if doubt := doubt_about(target, code):
                cautions.setdefault("other-compiler", Caution("other-compiler", doubt))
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
        return Settled(CaseSet(cases), unbuilt, tuple(cautions.values()), tuple(by_gpu.items()))

    def _with_compiler(
        self, record: LaunchRecord, kernel: Kernel
    ) -> tuple[KernelSpec, Caution | None]:
        # What another driver measured, or an earlier compile, gives way. What the user wrote does
        # not.
        stated = record.kernel.filled_from(self.flags) if record.origin == "user" else self.flags
        sizes = record.local_args if record.local_args is not None else self.local_args
        caution = None
        if kernel.local_args and sizes is not None:
            try:
                kernel = cl_curbe_fill(kernel, sizes)
            except InputError as error:
                raise InputError(f"{record.name}: {error}") from None
        elif record.from_log and stated.slm_bytes is not None:
            stated = evolve(stated, slm_bytes=kernel.slm_bytes + stated.slm_bytes)
        elif stated.slm_bytes is None and any(argument.used for argument in kernel.local_args):
            arguments = counted(len(kernel.local_args), "__local argument")
            reason = (
                f"The kernel has {arguments} of unknown size, counted as empty. Give --local-args."
            )
            caution = Caution("unsized-local-arguments", reason)
        return stated.filled_from(as_spec(kernel)), caution

    def completed(self, record: LaunchRecord) -> LaunchRecord:
        """The record with what the flags add to it, so that it gives the same verdict when it is
        read back.
        """
        sizes = self.local_args if record.local_args is None else record.local_args
        spec, static = record.kernel, record.static_slm_bytes
        if record.from_log and (sizes or self.flags.slm_bytes):  # A log has the variables alone.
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
        if record.made_for and (str(target.device), target.driver) not in record.made_for:
            # These were another GPU's.
            record = evolve(
                record,
                kernel=evolve(record.kernel, simd=None, curbe_bytes=None, scratch_bytes=None),
            )
        record, caution = self.completed(record), None
        spec, extra, reserved = record.kernel, 0, reserved_slm_bytes(target)
        if record.static_slm_bytes is None:
            extra = sum(record.local_args or ())
        elif record.static_slm_bytes:
            extra = reserved
        if extra:
            spec = evolve(spec, uses_slm=True, slm_bytes=(spec.slm_bytes or 0) + extra)

        room = target.row.local_mem_bytes - (spec.slm_bytes or 0)
        is_open = (
            record.static_slm_bytes is None and record.kernel.slm_bytes and record.origin != "run"
        )
        if is_open and 0 <= room < reserved:
            caution = Caution(
                "reserved-local-memory",
                "It fits only if all its local memory is __local arguments. From 1.3.0 Beignet "
                f"puts {reserved} bytes before any __local variable, and then returns -5. "
                f"{labels().to_compile_kernel} settles it.",
            )
        if self.source:
            caution = Caution(
                "not-in-source",
                "The source has no kernel of this name, so it was judged without it.",
            )
        return spec, caution
