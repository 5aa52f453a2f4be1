"""Answers the layer's questions for one run of a program on one target, and keeps what happened.

Each `on_` method of `Session` and of `Builds` is a topic that layer.c asks about, and takes the fields of the question.
"""

import hashlib
import os
import signal
import threading
from collections import Counter
from collections.abc import Sequence

from attrs import evolve

from device_tables import GensimError, InputError, Target
from gensim.analysis.kernel_facts import KernelFacts
from gensim.driver.queries import cl_get_kernel_workgroup_info
from gensim.launch import Kernel, KernelSpec, Launch, as_spec
from gensim.readers import LaunchRecord
from gensim.readers.record import MAX_DISTINCT_LAUNCHES
from gensim.simulation import Simulation, simulate
from gensim.wording import show

from . import replay, shown
from .builds import Builds, Program
from .layer import NO_DEVICE
from .numbering import Numbering
from .seen_kernel import SeenKernel
from .wire import ONCE, Answer, Field, Head, number, numbers, site_of

_CL_INVALID_VALUE, _CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = -30, 1
_CL_INVALID_WORK_DIMENSION, _CL_INVALID_GLOBAL_WORK_SIZE = -53, -63
_ENDINGS = {"exit": Head(exit_status=255), "abort": Head(signal=signal.SIGABRT), "sigfpe": Head(signal=signal.SIGFPE)}
_GIVE_UP = Head(exit_status=125)


class Session:
    def __init__(self, target: Target, flags: KernelSpec, platform: str | None) -> None:
        self.target, self._platform = target, platform
        self.layer_was_loaded = False
        self.error: GensimError | None = None
        self.notes: dict[str, None] = {}
        self.problems: dict[str, None] = {}
        """Launches that Beignet refuses before it looks at their sizes."""
        self.builds = Builds(target)
        self._facts, self._answers = KernelFacts.of((target,), flags), shown.answers_of(target)
        self._kernels: Numbering[tuple[SeenKernel, Program]] = Numbering()
        self._records: Numbering[LaunchRecord] = Numbering()
        self._replays: Numbering[bytes] = Numbering()
        self._asked: Counter[int] = Counter()
        self._lowered: dict[str, str] = {}
        self._lock = threading.Lock()

    def answer(self, topic: str, fields: list[bytes]) -> Answer:
        try:
            answer: Answer = getattr(self if hasattr(self, f"on_{topic}") else self.builds, f"on_{topic}")(*fields)
        except GensimError as error:
            self.error = self.error or error
            return _GIVE_UP, []
        return answer

    def records(self, repeats: Sequence[int]) -> list[LaunchRecord]:
        numbered = enumerate(self._records.values, start=1)
        return [evolve(record, count=max(self._asked[n] + repeats[n], 1)) for n, record in numbered]

    @property
    def lowered_limits(self) -> list[str]:
        return list(self._lowered.values())

    def on_loaded(self) -> Answer:
        self.layer_was_loaded = True
        return ONCE, [0]

    def on_choose_platform(self, *fields: bytes) -> Answer:
        """Each field is a platform's name, or empty if it has no device. The answer counts from 1."""
        names = list(map(os.fsdecode, fields))
        fitting = [name for name in names if name and (self._platform or "").lower() in name.lower()]
        if not fitting and self._platform and any(names):
            raise InputError(
                f"--platform must be part of the name of {' or '.join(filter(None, names))}, not {self._platform!r}"
            )
        if not fitting:
            raise GensimError(NO_DEVICE)
        # A real Beignet would make its own mistakes on top of the simulated ones.
        return ONCE, [names.index(min(fitting, key=lambda name: name == self._answers["CL_PLATFORM_NAME"])) + 1]

    def on_query(self, kernel: bytes, code: bytes, hosts: bytes) -> Answer:
        if number(code) in shown.QUERIES_AFTER_OPENCL_2:
            return Head(), [_CL_INVALID_VALUE, b""]
        name, answers = shown.QUERY_NAMES.get(number(code), ""), self._answers
        if number(kernel):
            answers = cl_get_kernel_workgroup_info(
                self.target, self._settled(self._kernels.at(kernel)[0].record(Launch(1), {}))
            )
        if (beignets := answers.get(name)) is None:
            return Head(), [0, hosts]
        if isinstance(beignets, str):
            return Head(), [0, shown.within_host(name, beignets, os.fsdecode(hosts.rstrip(b"\0"))) + "\0"]
        value = shown.within_host(name, beignets, numbers(hosts) if isinstance(beignets, list) else number(hosts))
        if value != beignets:
            lower, higher = (show(n) if isinstance(n, list) else f"{n:,}" for n in (value, beignets))
            self._lowered[name] = f"{name} is {lower} (not {higher})"
        return Head(), [0, value if isinstance(value, list) else value.to_bytes(len(hosts), "little")]

    def on_new_queue(self, properties: bytes) -> Answer:
        is_out_of_order = number(properties) & _CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
        if is_out_of_order and not self.target.rules.plain_call_gives_out_of_order_queue:
            self.notes[
                "The program asked clCreateCommandQueue for an out-of-order queue, and got it. By its source, Beignet "
                f"{self.target.driver} would return -35. clCreateCommandQueueWithProperties gives one from 1.3.0."
            ] = None
        return Head(), [0]

    def on_new_kernel(self, token: bytes, name: bytes, required: bytes, local_memory: bytes) -> Answer:
        program = self.builds.program(token)
        compiled = tuple((self.target.device.key, k) for each, k, _ in program.kernels if each == os.fsdecode(name))
        seen = SeenKernel(os.fsdecode(name), program.sources, numbers(required), number(local_memory), compiled)
        return Head(), [self._kernels.number_of((seen, program))]

    def on_host_failed(self, call: bytes, token: bytes, status: bytes) -> Answer:
        what = "a build"
        if call.startswith(b"clEnqueue"):
            what = f"a launch of {self._kernels.at(token)[0].name}"
        elif call == b"clCreateKernel":
            what = f"{self._kernels.at(token)[0].name}, which gensim built again to run it as the walkers would"
        self.problems[
            f"The host's own OpenCL driver returned -{number(status)} from {call.decode()} for {what}, so that was "
            "not computed, and what followed may differ under Beignet."
        ] = None
        return Head(), [0]

    def _settled(self, record: LaunchRecord) -> Kernel:
        """The flags overrule the host. What is still unknown is taken as SIMD16, and as having a barrier."""
        flags = self._facts.flags
        static = record.static_slm_bytes if flags.slm_bytes is None and flags.uses_slm is not False else None
        record = evolve(record, kernel=flags.filled_from(record.kernel), static_slm_bytes=static, local_args=None)
        with self._lock:
            return self._facts.settle(record, (self.target,)).cases.cases[-1].kernel

    def on_launch(self, token: bytes, dimensions: bytes, test: bytes, *fields: bytes) -> Answer:
        (seen, program), (extent, local, offset, *arguments) = self._kernels.at(token), map(numbers, fields)
        if not extent:
            has_rank = 1 <= number(dimensions) <= 3
            status = _CL_INVALID_GLOBAL_WORK_SIZE if has_rank else _CL_INVALID_WORK_DIMENSION
            fault = "no global size" if has_rank else f"{number(dimensions)} dimensions"
            self.problems[f"A launch of {seen.name} has {fault}, so Beignet returns {status}."] = None
            return Head(), [status]
        try:
            launch = Launch(extent, local or None, offset or None)
        except InputError as error:
            raise InputError(f"cannot judge a launch of {seen.name}: its {error}") from None
        record = seen.record(launch, {position: size for position, size in arguments if size}, site_of(test))
        run = simulate(self.target, self._settled(record), launch)

        counter = self._records.number_of(self._as_run(record, run))
        if counter > MAX_DISTINCT_LAUNCHES:
            raise InputError(f"the program must make at most {MAX_DISTINCT_LAUNCHES:,} distinct launches, not more")
        with self._lock:
            self._asked[counter] += 1
        if run.status is None:
            return _ENDINGS[run.ending], []
        return Head(counter=counter), [run.status] if run.status else [0, *self._for_the_host(run, seen, program)]

    def _as_run(self, record: LaunchRecord, run: Simulation) -> LaunchRecord:
        """With the kernel's facts as they were settled, so that `check` comes to the same verdict."""
        flags, made_for = self._facts.flags, ((str(self.target.device), self.target.driver),)
        record = evolve(record, made_for=made_for, status=run.status)
        if record.compiled:
            spec = evolve(record.kernel, simd=run.kernel.simd)
            return evolve(record, kernel=spec, compiled=((self.target.device.key, run.kernel),))
        spec = evolve(as_spec(run.kernel), curbe_bytes=flags.curbe_bytes, scratch_bytes=flags.scratch_bytes)
        return evolve(record, kernel=spec, local_args=None, static_slm_bytes=None, simd_is_assumed=not flags.simd)

    def _for_the_host(self, run: Simulation, seen: SeenKernel, program: Program) -> list[Field]:
        launches, parts = replay.as_it_is(run), []
        if not program.sources:
            self.notes[
                f"The source of {seen.name} is unknown, as it comes from a binary that was made without gensim (clear "
                "the program's cache). So it is assumed to build, its width is assumed, and the host ran each "
                "work-item once, even where the GPU would not."
            ] = None
        elif replay.needs_replay(run):
            launches, texts = replay.replayed(run, [self.builds.for_host(s.text, program) for s in program.sources])
            parts = [
                part for text, s in zip(texts, program.sources, strict=False) for part in (text, f"-w {s.options}")
            ]
        which = self._replays.number_of(hashlib.sha256(os.fsencode("\0".join(parts))).digest())
        return [[n for launch in launches for n in launch.numbers], which, len(parts) // 2, *parts]
