"""A session's launches: each is simulated once, counted, and turned into the host's launches."""

import signal
import threading
from itertools import chain, count
from typing import NamedTuple

from attrs import evolve

from device_tables import InputError, Target
from gensim.driver.calls.arguments import check_buffer_count
from gensim.driver.calls.launches import check_besides_sizes, check_request
from gensim.launch import KernelSpec, Launch, as_spec
from gensim.readers import LaunchRecord
from gensim.simulation import Simulation, simulate
from gensim.tools.run.layer.answers import Answer, BackendLaunches, ReplaySources
from gensim.tools.run.layer.calls import Enqueue, GetReplay

from . import replay
from .builds import Builds
from .created_kernels import NO_KERNEL, Kernels, SeenKernel
from .journal import Journal
from .program import Program

_FUNCTION = "clEnqueueNDRangeKernel"
_ENDINGS = {
    "exit": Answer(exit_status=255),
    "abort": Answer(signal=signal.SIGABRT),
    "sigfpe": Answer(signal=signal.SIGFPE),
}


class _Replay(NamedTuple):
    program_token: int
    program: Program
    definitions: str
    """What goes before the program's source."""


class Launches:
    """Answers clEnqueueNDRangeKernel, and keeps the replays that its answers refer to."""

    def __init__(
        self, target: Target, flags: KernelSpec, journal: Journal, builds: Builds, kernels: Kernels
    ) -> None:
        self._target, self._flags = target, flags
        self._journal, self._builds, self._kernels = journal, builds, kernels
        self._replays: dict[int, _Replay] = {}
        """By number."""
        self._numbers, self._lock = count(1), threading.Lock()

    def forget_replays_of(self, program: int) -> None:
        """Drops the replays of a program that has been released."""
        with self._lock:
            self._replays = {
                n: each for n, each in self._replays.items() if each.program_token != program
            }

    def enqueue(self, call: Enqueue, site: str | None, offsets_are_whole: bool) -> Answer:
        """Simulates a launch, writes it down, and says what the host is to run.

        `offsets_are_whole` says that the host hands all 64 bits of an offset to a kernel.
        """
        if not (seen := self._kernels.seen.get(call.kernel)):
            return self._journal.answer_to(call, _FUNCTION, NO_KERNEL, site)
        refusals = check_request(call.dimensions, bool(call.global_size))
        if (
            answer := self._journal.answer_to(call, _FUNCTION, refusals, site, seen.name)
        ).ends_call:
            return answer
        try:
            launch = Launch(call.global_size, call.local_size or None, call.offset or None)
        except InputError as error:
            raise InputError(f"in a launch of {seen.name}, the {error}") from None
        sizes = dict(call.valueless)
        record = self._kernels.record(seen, launch, sizes, site)
        run = simulate(self._target, self._kernels.assumed(record), launch)
        refusals = chain(
            check_besides_sizes(self._target, run.outcome, call.wait_list, call.unset),
            check_buffer_count(seen.compiled, call.null_pointers, seen.program.is_opencl_2)
            if seen.compiled and run.status == 0
            else (),
        )
        if (
            answer := self._journal.answer_to(call, _FUNCTION, refusals, site, seen.name)
        ).ends_call:
            return answer

        counter = self._journal.tally.count(self._as_run(record, run))
        if run.status == 0 and (wrong := seen.program.wrong_builds.get(seen.name)):
            self._journal.add_failure(wrong)
        if not seen.program.sources:
            self._journal.add_gap(
                f"The source of {seen.name} is unknown, as it comes from a binary that was made "
                "without gensim. So its build and its width are assumed, and the host ran each "
                "work-item once. Clear the program's cache."
            )
        if run.status == 0:
            answer = Answer(reply=self._for_backend(run, seen, sizes, offsets_are_whole))
        else:
            answer = _ENDINGS[run.ending] if run.status is None else Answer(run.status)
        return answer._replace(counter=counter, finding=0 if run.clean else counter)

    def _as_run(self, record: LaunchRecord, run: Simulation) -> LaunchRecord:
        """Gives the record with the kernel's facts as they were settled, so that `check` comes to
        the same verdict.
        """
        flags, made_for = self._flags, ((str(self._target.device), self._target.driver),)
        record = evolve(record, made_for=made_for, status=run.status, origin="run")
        if record.compiled:
            spec = evolve(record.kernel, simd=run.kernel.simd)
            return evolve(record, kernel=spec, compiled=((self._target.device.key, run.kernel),))
        spec = evolve(
            as_spec(run.kernel), curbe_bytes=flags.curbe_bytes, scratch_bytes=flags.scratch_bytes
        )
        return evolve(
            record,
            kernel=spec,
            local_args=None,
            static_slm_bytes=None,
            simd_is_assumed=not flags.simd,
        )

    def _for_backend(
        self, run: Simulation, seen: SeenKernel, sizes: dict[int, int], offsets_are_whole: bool
    ) -> BackendLaunches:
        launches, number = replay.plain_launch(run), 0
        if seen.program.sources and replay.needs_replay(run):
            launches, definitions = replay.replayed(run, offsets_are_whole)
            number = self._number_of(_Replay(seen.creation.program, seen.program, definitions))
        local_args = seen.compiled.local_args if seen.compiled else ()
        local_bytes = sum(sizes.get(each.position, 0) for each in local_args if each.used)
        return BackendLaunches(tuple(launches), number, local_bytes)

    def _number_of(self, wanted: _Replay) -> int:
        with self._lock:
            known = (number for number, each in self._replays.items() if each == wanted)
            number = next(known, 0) or next(self._numbers)
            self._replays[number] = wanted
            return number

    def replay_sources(self, call: GetReplay) -> Answer:
        """Gives the sources from which the host is to build a replay."""
        _, program, definitions = self._replays[call.replay]
        texts = [
            self._builds.source_for_backend(source.text, program) for source in program.sources
        ]
        reply = ReplaySources(
            tuple(replay.rewritten(definitions, text, n) for n, text in enumerate(texts)),
            tuple(map(self._builds.options_for_backend, program.sources)),
        )
        return Answer(reply=reply, may_remember=False)
