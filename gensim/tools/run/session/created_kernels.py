"""A session's kernels: which can be created, their queries, and the arguments that they take."""

import threading
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from attrs import evolve

from device_tables import Target
from device_tables.opencl import Status, named_status
from gensim.driver import cl_curbe_fill
from gensim.driver.calls.arguments import (
    cl_command_queue_bind_surface,
    cl_kernel_set_arg,
    cl_program_create_kernel,
    cl_program_get_kernel_names,
    clCreateKernelsInProgram,
)
from gensim.driver.calls.queries import Answers, cl_get_kernel_workgroup_info
from gensim.driver.calls.refusal import Refusal
from gensim.driver.calls.timing import ArgumentUse, use_of
from gensim.launch import Kernel, KernelSpec, Launch
from gensim.readers import LaunchRecord
from gensim.tools.check.kernel_properties import KernelProperties
from gensim.tools.run.layer.answers import Answer, BackendArgument, KernelNames, KnownKernel
from gensim.tools.run.layer.calls import ListKernels, NewKernel, SetArgument, UseMemory

from .builds import Builds
from .journal import Journal
from .memories import Memories
from .program import Program

_BYTES_FOR_UNUSED = 128
NO_KERNEL = (Refusal("no-kernel"),)


class SeenKernel(NamedTuple):
    """A kernel that the program has created, with the build that it comes from."""

    creation: NewKernel
    """The call that made it, with what the host says of it."""
    program: Program

    @property
    def name(self) -> str:
        """The name of its function."""
        return self.creation.name

    @property
    def compiled(self) -> Kernel | None:
        """What Beignet's compiler made of it, or None if that has not seen it."""
        return (self.program.kernels or {}).get(self.name)


class Kernels:
    """Answers the calls that create kernels and set their arguments, and keeps those kernels."""

    def __init__(
        self,
        target: Target,
        flags: KernelSpec,
        journal: Journal,
        builds: Builds,
        tokens: Iterator[int],
    ) -> None:
        self._target, self._journal, self._builds = target, journal, builds
        self._facts, self._lock = KernelProperties.of((target,), flags), threading.Lock()
        self.seen: dict[int, SeenKernel] = {}
        """By token."""
        self._tokens = tokens

    def new_kernel(self, call: NewKernel, site: str | None) -> Answer:
        """Answers clCreateKernel, which the host has tried already."""
        program = self._builds.programs[call.program]
        if program.has_failed:  # That is a finding already.
            return Answer(Status.INVALID_PROGRAM_EXECUTABLE)
        is_made = call.name in (program.kernels or ())
        if (
            call.backend_status
            and not is_made
            and not any(call.name in source.text for source in program.sources)
        ):
            # No driver has it. That is only a question, which pyopencl asks whenever an attribute
            # is unknown.
            return Answer(call.backend_status)
        if program.kernels is not None:
            refusals = cl_program_create_kernel(program.kernels, call.name)
            answer = self._journal.answer_to(call, "clCreateKernel", refusals, site, call.name)
            if answer.ends_call:
                return answer
        if call.backend_status:
            whose = (
                "which Beignet's compiler does produce"
                if is_made
                else "and Beignet's compiler has not been asked"
            )
            self._journal.host_fell_short = True
            self._journal.add_gap(
                f"The host returned {named_status(call.backend_status)} for the kernel "
                f"{call.name}, {whose}."
            )
            return Answer(call.backend_status)
        self.seen[token := next(self._tokens)] = seen = SeenKernel(call, program)
        arguments = seen.compiled.arguments if seen.compiled else ()
        uses = tuple(use_of(argument, program.is_opencl_2) for argument in arguments)
        return Answer(reply=KnownKernel(token, uses, ArgumentUse()))

    def list_kernels(self, call: ListKernels, site: str | None) -> Answer:
        """Gives a program's kernels, to be created or to be named."""
        program = self._builds.programs[call.program]
        hosts = [name for name in call.backend_names.split(";") if name]
        names = cl_program_get_kernel_names(hosts if program.kernels is None else program.kernels)
        reply = KernelNames(len(names), tuple(names), ";".join(names))
        if call.function != "clCreateKernelsInProgram":
            return Answer(reply=reply)
        if program.has_failed:  # That is a finding already.
            return Answer(Status.INVALID_PROGRAM_EXECUTABLE)
        refusals = clCreateKernelsInProgram(names)
        return self._journal.answer_to(call, call.function, refusals, site)._replace(reply=reply)

    def forget_those_of(self, program: int) -> None:
        """Drops the kernels of a program that has been released."""
        for token, seen in list(self.seen.items()):
            if seen.creation.program == program:
                del self.seen[token]

    def set_argument(self, call: SetArgument, site: str | None) -> Answer:
        """Answers clSetKernelArg or clSetKernelArgSVMPointer."""
        function = (
            "clSetKernelArgSVMPointer"
            if call.holds in ("svm", "stray-pointer")
            else "clSetKernelArg"
        )
        if not (seen := self.seen.get(call.kernel)):
            return self._journal.answer_to(call, function, NO_KERNEL, site)
        if not seen.compiled:  # Only the compiler knows what its arguments are.
            return self._journal.answer_to(call, function, (), site, seen.name)
        refusals = cl_kernel_set_arg(seen.compiled.arguments, call.position, call.size, call.holds)
        answer = self._journal.answer_to(call, function, refusals, site, seen.name)
        # Beignet drops such an argument, so it may be larger than all the host's local memory.
        if any(
            each.position == call.position and not each.used for each in seen.compiled.local_args
        ):
            return answer._replace(reply=BackendArgument(min(call.size, _BYTES_FOR_UNUSED)))
        return answer

    def use_memory(self, call: UseMemory, memories: Memories, site: str | None) -> Answer:
        """Checks the memory that a launch is given."""
        seen = self.seen[call.kernel]
        is_cl2 = seen.program.is_opencl_2
        refusals = (
            refusal
            for position, token, offset in call.arguments
            if seen.compiled
            for refusal in cl_command_queue_bind_surface(
                seen.compiled.arguments[position], position, memories[token], offset, is_cl2
            )
        )
        return self._journal.answer_to(call, "clEnqueueNDRangeKernel", refusals, site, seen.name)

    def answers_about(self, seen: SeenKernel, local_bytes: int) -> Answers:
        """Gives Beignet's answers to clGetKernelWorkGroupInfo."""
        return cl_get_kernel_workgroup_info(
            self._target, self.assumed(self.record(seen, Launch(1), {})), local_bytes
        )

    def record(
        self, seen: SeenKernel, launch: Launch, sizes: Mapping[int, int], site: str | None = None
    ) -> LaunchRecord:
        """Describes a launch.

        `sizes` are by the position of each argument that is, or may be, `__local`.
        """
        compiled, static = seen.compiled, seen.creation.local_bytes
        positions = (
            [argument.position for argument in compiled.local_args] if compiled else sorted(sizes)
        )
        local_args = tuple(sizes.get(position, 0) for position in positions)
        slm_bytes = static + sum(local_args)
        required = seen.creation.required_local
        spec = KernelSpec(
            uses_slm=bool(slm_bytes) if slm_bytes or seen.program.is_free_of_slm else None,
            slm_bytes=slm_bytes or None,
            required_local=required if required and all(required) else None,
        )
        filled = (
            ((self._target.device.key, cl_curbe_fill(compiled, local_args)),) if compiled else ()
        )
        return LaunchRecord(
            name=seen.name,
            launch=launch,
            kernel=spec,
            site=site,
            local_args=local_args or None,
            static_slm_bytes=static if slm_bytes else None,
            compiled=filled,
            origin="measured",
        )

    def assumed(self, record: LaunchRecord) -> Kernel:
        """Gives the kernel that the run acts on.

        What is unknown is taken as SIMD16, and as having a barrier.
        """
        flags = self._facts.flags
        static = (
            record.static_slm_bytes
            if flags.slm_bytes is None and flags.uses_slm is not False
            else None
        )
        record = evolve(
            record,
            kernel=flags.filled_from(record.kernel),
            static_slm_bytes=static,
            local_args=None,
        )
        with self._lock:
            return self._facts.settle(record, (self._target,)).cases.cases[-1].kernel
