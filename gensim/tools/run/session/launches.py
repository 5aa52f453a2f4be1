"""Simulates and counts a session's kernel launches, and translates them for the backend."""

import signal
import threading
from itertools import chain, count
from typing import NamedTuple

from attrs import evolve

from device_tables import InputError, Target
from gensim.driver.calls.arguments import check_buffer_count
from gensim.driver.calls.launches import check_dimensions, check_wait_list_and_arguments
from gensim.launch import KernelSpec, Launch, as_spec
from gensim.readers import LaunchRecord
from gensim.simulation import Simulation, simulate
from gensim.tools.run.layer.answers import Answer, BackendLaunches, ReplaySources
from gensim.tools.run.layer.calls import Enqueue, GetReplay

from . import replay
from .builds import Builds
from .created_kernels import NO_KERNEL, CreatedKernel, Kernels
from .journal import Journal
from .program import Program

_FUNCTION = "clEnqueueNDRangeKernel"
_CRASH_ANSWERS = {
    "exit": Answer(exit_status=255),
    "abort": Answer(signal=signal.SIGABRT),
    "sigfpe": Answer(signal=signal.SIGFPE),
}


class _Replay(NamedTuple):
    """A program that is rebuilt so that the backend runs the same work-items as the GPU."""

    program_token: int
    program: Program
    definitions: str
    """The OpenCL C definitions to insert before the program's source."""


class Launches:
    """Answers clEnqueueNDRangeKernel, and tracks the programs rebuilt to replay launches."""

    def __init__(
        self, target: Target, flags: KernelSpec, journal: Journal, builds: Builds, kernels: Kernels
    ) -> None:
        self._target, self._flags = target, flags
        self._journal, self._builds, self._kernels = journal, builds, kernels
        self._replays: dict[int, _Replay] = {}
        """The replays, by the number with which the layer requests their sources."""
        self._numbers, self._lock = count(1), threading.Lock()

    def forget_replays_of(self, program: int) -> None:
        """Forgets the replays of a program that the application has released."""
        with self._lock:
            self._replays = {
                n: stored for n, stored in self._replays.items() if stored.program_token != program
            }

    def enqueue(self, call: Enqueue, site: str | None, has_64_bit_offsets: bool) -> Answer:
        """Simulates and records a launch, and returns the launches for the backend to run.

        `has_64_bit_offsets` is whether the backend passes all 64 bits of a global offset to a
        kernel.
        """
        if not (kernel := self._kernels.by_token.get(call.kernel)):
            return self._journal.check_call(call, _FUNCTION, NO_KERNEL, site)
        refusals = check_dimensions(call.dimensions, bool(call.global_size))
        if (
            answer := self._journal.check_call(call, _FUNCTION, refusals, site, kernel.name)
        ).ends_call:
            return answer
        try:
            launch = Launch(call.global_size, call.local_size or None, call.offset or None)
        except InputError as error:
            raise InputError(f"in a launch of {kernel.name}, the {error}") from None
        sizes = dict(call.valueless)
        record = self._kernels.launch_record(kernel, launch, sizes, site)
        simulation = simulate(self._target, self._kernels.assumed_kernel(record), launch)
        refusals = chain(
            check_wait_list_and_arguments(
                self._target, simulation.outcome, call.wait_list, call.unset
            ),
            check_buffer_count(kernel.compiled, call.null_pointers, kernel.program.is_opencl_2)
            if kernel.compiled and simulation.status == 0
            else (),
        )
        if (
            answer := self._journal.check_call(call, _FUNCTION, refusals, site, kernel.name)
        ).ends_call:
            return answer

        findings = answer.findings
        counter = self._journal.tally.count(self._record_as_simulated(record, simulation))
        if simulation.status == 0 and (wrong := kernel.program.wrong_builds.get(kernel.name)):
            self._journal.add_failure(wrong)
        if not kernel.program.sources:
            self._journal.add_gap(
                f"The source of {kernel.name} is unknown, because its binary was built without "
                "gensim. gensim assumed that it builds and guessed its SIMD width, and the backend "
                "ran each work-item once. Clear the program's cache, so that it builds from source."
            )
        if simulation.status == 0:
            answer = Answer(reply=self._for_backend(simulation, kernel, sizes, has_64_bit_offsets))
        else:
            answer = (
                _CRASH_ANSWERS[simulation.ending]
                if simulation.status is None
                else Answer(simulation.status)
            )
        findings += () if simulation.clean else (counter,)
        return answer._replace(counter=counter, findings=findings)

    def _record_as_simulated(self, record: LaunchRecord, simulation: Simulation) -> LaunchRecord:
        """Returns the record with the kernel properties that the simulation used.

        This lets `check` reach the same verdict from the record alone.
        """
        flags, made_for = self._flags, ((str(self._target.device), self._target.driver),)
        record = evolve(record, made_for=made_for, status=simulation.status, origin="run")
        if record.compiled:
            spec = evolve(record.kernel, simd=simulation.kernel.simd)
            return evolve(
                record, kernel=spec, compiled=((self._target.device.key, simulation.kernel),)
            )
        spec = evolve(
            as_spec(simulation.kernel),
            curbe_bytes=flags.curbe_bytes,
            scratch_bytes=flags.scratch_bytes,
        )
        return evolve(
            record,
            kernel=spec,
            local_args=None,
            static_slm_bytes=None,
            simd_is_assumed=not flags.simd,
        )

    def _for_backend(
        self,
        simulation: Simulation,
        kernel: CreatedKernel,
        sizes: dict[int, int],
        has_64_bit_offsets: bool,
    ) -> BackendLaunches:
        launches, number = replay.plain_launch(simulation), 0
        if kernel.program.sources and replay.needs_replay(simulation):
            launches, definitions = replay.replay_launches(simulation, has_64_bit_offsets)
            number = self._register_replay(
                _Replay(kernel.creation.program, kernel.program, definitions)
            )
        local_args = kernel.compiled.local_args if kernel.compiled else ()
        local_bytes = sum(
            sizes.get(argument.position, 0) for argument in local_args if argument.used
        )
        return BackendLaunches(tuple(launches), number, local_bytes)

    def _register_replay(self, wanted: _Replay) -> int:
        with self._lock:
            known = (number for number, stored in self._replays.items() if stored == wanted)
            number = next(known, 0) or next(self._numbers)
            self._replays[number] = wanted
            return number

    def replay_sources(self, call: GetReplay) -> Answer:
        """Returns the sources and options with which the backend builds a replay."""
        _, program, definitions = self._replays[call.replay]
        texts = [
            self._builds.source_for_backend(source.text, program) for source in program.sources
        ]
        reply = ReplaySources(
            tuple(replay.rewrite_source(definitions, text, n) for n, text in enumerate(texts)),
            tuple(map(self._builds.options_for_backend, program.sources)),
        )
        return Answer(reply=reply, is_cacheable=False)
