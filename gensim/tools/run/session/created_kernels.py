"""Tracks a session's kernels, and checks their creation, queries and arguments."""

import threading
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from attrs import evolve

from device_tables import Target
from device_tables.opencl import Status, format_error_code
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
from gensim.driver.queues.memory_use import ArgumentUse, use_of
from gensim.launch import Kernel, KernelSpec, Launch
from gensim.readers import LaunchRecord
from gensim.tools.check.kernel_properties import KernelProperties
from gensim.tools.run.layer.answers import Answer, BackendArgument, KernelNames, KernelToken
from gensim.tools.run.layer.calls import ListKernels, NewKernel, SetArgument, UseMemory

from .builds import Builds
from .journal import Journal
from .memory_objects import MemoryObjects
from .program import Program

_UNUSED_LOCAL_ARG_BYTES = 128
NO_KERNEL = (Refusal("no-kernel"),)


class CreatedKernel(NamedTuple):
    """A kernel that the application has created, and the OpenCL program that it belongs to."""

    creation: NewKernel
    """The call that created the kernel, with the properties that the backend reported."""
    program: Program

    @property
    def name(self) -> str:
        """The name of the kernel function."""
        return self.creation.name

    @property
    def compiled(self) -> Kernel | None:
        """The kernel's properties from Beignet's compiler, or None if it was not compiled."""
        return (self.program.kernels or {}).get(self.name)


class Kernels:
    """Answers the calls that create kernels and set their arguments, and tracks the kernels."""

    def __init__(
        self,
        target: Target,
        flags: KernelSpec,
        journal: Journal,
        builds: Builds,
        tokens: Iterator[int],
    ) -> None:
        self._target, self._journal, self._builds = target, journal, builds
        self._properties, self._lock = KernelProperties.of((target,), flags), threading.Lock()
        self.by_token: dict[int, CreatedKernel] = {}
        """The created kernels, by token (the number by which the layer identifies an object)."""
        self._tokens = tokens

    def new_kernel(self, call: NewKernel, site: str | None) -> Answer:
        """Answers clCreateKernel, after the backend has tried to create the kernel."""
        program = self._builds.programs[call.program]
        if program.has_failed:  # The failed build has already been reported.
            return Answer(Status.INVALID_PROGRAM_EXECUTABLE)
        is_compiled = call.name in (program.kernels or ())
        if (
            call.backend_status
            and not is_compiled
            and not any(call.name in source.text for source in program.sources)
        ):
            # No driver would find this kernel, so it is not a finding. pyopencl makes such a call
            # whenever an unknown attribute of a program is read.
            return Answer(call.backend_status)
        if program.kernels is not None:
            refusals = cl_program_create_kernel(program.kernels, call.name)
            answer = self._journal.check_call(call, "clCreateKernel", refusals, site, call.name)
            if answer.ends_call:
                return answer
        if call.backend_status:
            compiler_result = (
                "although Beignet's compiler produces that kernel"
                if is_compiled
                else "and Beignet's compiler was not run"
            )
            self._journal.note_backend_failure("clCreateKernel")
            self._journal.add_gap(
                f"The backend returned {format_error_code(call.backend_status)} for the kernel "
                f"{call.name}, {compiler_result}."
            )
            return Answer(call.backend_status)
        self.by_token[token := next(self._tokens)] = kernel = CreatedKernel(call, program)
        arguments = kernel.compiled.arguments if kernel.compiled else ()
        uses = tuple(use_of(argument, program.is_opencl_2) for argument in arguments)
        return Answer(reply=KernelToken(token, uses, ArgumentUse()))

    def list_kernels(self, call: ListKernels, site: str | None) -> Answer:
        """Answers clCreateKernelsInProgram, or a query for the names of a program's kernels."""
        program = self._builds.programs[call.program]
        backend_names = [name for name in call.backend_names.split(";") if name]
        names = cl_program_get_kernel_names(
            backend_names if program.kernels is None else program.kernels
        )
        reply = KernelNames(len(names), tuple(names), ";".join(names))
        if call.function != "clCreateKernelsInProgram":
            return Answer(reply=reply)
        if program.has_failed:  # The failed build has already been reported.
            return Answer(Status.INVALID_PROGRAM_EXECUTABLE)
        refusals = clCreateKernelsInProgram(names)
        return self._journal.check_call(call, call.function, refusals, site)._replace(reply=reply)

    def forget_kernels_of(self, program: int) -> None:
        """Forgets the kernels of a program that the application has released."""
        for token, kernel in list(self.by_token.items()):
            if kernel.creation.program == program:
                del self.by_token[token]

    def set_argument(self, call: SetArgument, site: str | None) -> Answer:
        """Answers clSetKernelArg or clSetKernelArgSVMPointer."""
        function = (
            "clSetKernelArgSVMPointer"
            if call.holds in ("svm", "stray-pointer")
            else "clSetKernelArg"
        )
        if not (kernel := self.by_token.get(call.kernel)):
            return self._journal.check_call(call, function, NO_KERNEL, site)
        if not kernel.compiled:  # Without Beignet's compiler, the argument types are unknown.
            return self._journal.check_call(call, function, (), site, kernel.name)
        refusals = cl_kernel_set_arg(
            kernel.compiled.arguments, call.position, call.size, call.holds
        )
        answer = self._journal.check_call(call, function, refusals, site, kernel.name)
        # Beignet ignores an unused __local argument, so its size may exceed the backend's local
        # memory. Pass the backend a small size instead.
        if any(
            argument.position == call.position and not argument.used
            for argument in kernel.compiled.local_args
        ):
            return answer._replace(reply=BackendArgument(min(call.size, _UNUSED_LOCAL_ARG_BYTES)))
        return answer

    def use_memory(self, call: UseMemory, memories: MemoryObjects, site: str | None) -> Answer:
        """Checks the memory objects that are passed to a launch as kernel arguments."""
        kernel = self.by_token[call.kernel]
        is_cl2 = kernel.program.is_opencl_2
        refusals = (
            refusal
            for position, token, offset in call.arguments
            if kernel.compiled
            for refusal in cl_command_queue_bind_surface(
                kernel.compiled.arguments[position], position, memories[token], offset, is_cl2
            )
        )
        return self._journal.check_call(call, "clEnqueueNDRangeKernel", refusals, site, kernel.name)

    def work_group_info(self, kernel: CreatedKernel, local_bytes: int) -> Answers:
        """Returns Beignet's answers to clGetKernelWorkGroupInfo for a kernel."""
        return cl_get_kernel_workgroup_info(
            self._target,
            self.assumed_kernel(self.launch_record(kernel, Launch(1), {})),
            local_bytes,
        )

    def launch_record(
        self,
        kernel: CreatedKernel,
        launch: Launch,
        sizes: Mapping[int, int],
        site: str | None = None,
    ) -> LaunchRecord:
        """Returns the record of one launch of a kernel.

        `sizes` maps the position of each argument that is, or may be, `__local` to its size in
        bytes.
        """
        compiled, static = kernel.compiled, kernel.creation.local_bytes
        positions = (
            [argument.position for argument in compiled.local_args] if compiled else sorted(sizes)
        )
        local_args = tuple(sizes.get(position, 0) for position in positions)
        slm_bytes = static + sum(local_args)
        required = kernel.creation.required_local
        spec = KernelSpec(
            uses_slm=bool(slm_bytes) if slm_bytes or kernel.program.is_free_of_slm else None,
            slm_bytes=slm_bytes or None,
            required_local=required if required and all(required) else None,
        )
        filled = (
            ((self._target.device.key, cl_curbe_fill(compiled, local_args)),) if compiled else ()
        )
        return LaunchRecord(
            name=kernel.name,
            launch=launch,
            kernel=spec,
            site=site,
            local_args=local_args or None,
            static_slm_bytes=static if slm_bytes else None,
            compiled=filled,
            origin="measured",
        )

    def assumed_kernel(self, record: LaunchRecord) -> Kernel:
        """Returns the kernel properties with which to simulate a launch.

        Where the properties are unknown, the kernel is assumed to be SIMD16 and to use a barrier.
        """
        flags = self._properties.flags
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
            return self._properties.resolve_kernel(record, (self._target,)).cases.cases[-1].kernel
