"""Answers the layer's questions for one run of a program on one target, and keeps what happened.

Each `_on_` method of `Session` is a topic that layer.c asks about, and takes the fields of the question.
"""

import hashlib
import os
import signal
import threading
from collections import Counter
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from attrs import evolve

from device_tables import GensimError, InputError, Target
from gensim.analysis.kernel_facts import KernelFacts
from gensim.compiler import BuildError, Source, build, cache, find_compiler
from gensim.driver.queries import PLATFORM_NAME, cl_get_kernel_workgroup_info
from gensim.launch import Kernel, KernelSpec, Launch, as_spec
from gensim.readers import LaunchRecord
from gensim.readers.record import MAX_DISTINCT_LAUNCHES
from gensim.simulation import Dispatch, simulate
from gensim.wording import show

from . import replay, shown
from .layer import NO_DEVICE
from .outcome import FailedBuild
from .seen_kernel import SeenKernel
from .wire import Answer, Field, Head, number, numbers

Value = TypeVar("Value")

_CL_BUILD_PROGRAM_FAILURE, _CL_INVALID_VALUE = -11, -30
_CL_INVALID_WORK_DIMENSION, _CL_INVALID_GLOBAL_WORK_SIZE = -53, -63
_ENDINGS = {"exit": Head(exit_status=255), "abort": Head(signal=signal.SIGABRT), "sigfpe": Head(signal=signal.SIGFPE)}
_ONCE = Head(may_remember=False)
_GIVE_UP = Head(exit_status=125)


class _Numbering(Generic[Value]):
    """Numbers from 1 for the layer to hold, equal for equal values."""

    def __init__(self) -> None:
        self.values: list[Value] = []
        self._numbers: dict[Value, int] = {}
        self._lock = threading.Lock()

    def number_of(self, value: Value) -> int:
        with self._lock:
            if value not in self._numbers:
                self.values.append(value)
                self._numbers[value] = len(self.values)
            return self._numbers[value]

    def at(self, field: bytes) -> Value:
        return self.values[number(field) - 1]


class _Program(NamedTuple):
    source: Source | None = None
    hosts_extensions: str = ""
    is_binary: bool = False
    kernels: tuple[tuple[str, Kernel, object], ...] = ()
    """With each kernel's `__local` arguments, which two equal kernels may differ in."""


class Session:
    def __init__(self, target: Target, flags: KernelSpec, platform: str | None) -> None:
        self.target, self._platform = target, platform
        self.layer_was_loaded = False
        self.error: GensimError | None = None
        self.notes: dict[str, None] = {}
        self.problems: dict[str, None] = {}
        """Launches that Beignet refuses before it looks at their sizes."""
        self.failed_builds: list[FailedBuild] = []
        self._facts, self._answers = KernelFacts.of((target,), flags), shown.answers_of(target)
        self._programs: _Numbering[_Program] = _Numbering()
        self._kernels: _Numbering[tuple[SeenKernel, _Program]] = _Numbering()
        self._records: _Numbering[LaunchRecord] = _Numbering()
        self._replays: _Numbering[bytes] = _Numbering()
        self._asked: Counter[int] = Counter()
        self._lowered: dict[str, str] = {}
        self._lock = threading.Lock()

    def answer(self, topic: str, fields: list[bytes]) -> Answer:
        try:
            answer: Answer = getattr(self, f"_on_{topic}")(*fields)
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

    def _on_loaded(self) -> Answer:
        self.layer_was_loaded = True
        return _ONCE, [0]

    def _on_choose_platform(self, *fields: bytes) -> Answer:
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
        return _ONCE, [names.index(min(fitting, key=lambda name: name == PLATFORM_NAME)) + 1]

    def _on_query(self, kernel: bytes, code: bytes, hosts: bytes) -> Answer:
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

    def _on_new_source(self, hosts_extensions: bytes, *strings: bytes) -> Answer:
        text = os.fsdecode(b"".join(string.partition(b"\0")[0] for string in strings))
        program = _Program(Source(text), os.fsdecode(hosts_extensions))
        return _ONCE, [self._programs.number_of(program), text, self._for_host(program)]

    def _for_host(self, program: _Program) -> str:
        text = program.source.text if program.source else ""
        return shown.without_hosts_extensions(text, self.target, program.hosts_extensions)

    def _on_new_binary(self, token: bytes, binary: bytes) -> Answer:
        """Programs cache their binaries, so the link to the source has to outlast this run."""
        if number(token) and (program := self._programs.at(token)).source:
            cache.keep("binaries", hashlib.sha256(binary).hexdigest(), [program.source, program.hosts_extensions])
        return _ONCE, [0]

    def _on_old_binary(self, binary: bytes) -> Answer:
        kept = cache.recall("binaries", hashlib.sha256(binary).hexdigest())
        return _ONCE, [self._programs.number_of(_Program(Source(*kept[0]), kept[1], True)) if kept else 0]

    def _on_build(self, token: bytes, options: bytes, folder: bytes, test: bytes) -> Answer:
        program = self._programs.at(token) if number(token) else _Program()
        if not (source := program.source):
            return _ONCE, [0, 0]
        if not program.is_binary:
            source = Source(source.text, os.fsdecode(options), os.fsdecode(folder) or ".")
        elif not os.path.isdir(source.folder):
            source = source._replace(folder=".")
        try:
            kernels = build(source, self.target) if find_compiler() else {}
        except BuildError as error:
            if program.is_binary and error.signal is None:  # The files that it included may be gone.
                return _ONCE, [0, 0]
            self.failed_builds.append(FailedBuild(self.target, error, _site(test)))
            head = _ONCE if error.signal is None else Head(signal=error.signal or signal.SIGTRAP)
            return head, [_CL_BUILD_PROGRAM_FAILURE, number(token), error.log]
        built = tuple((name, kernel, kernel.local_args) for name, kernel in kernels.items())
        return _ONCE, [0, self._programs.number_of(program._replace(source=source, kernels=built))]

    def _on_new_kernel(self, token: bytes, name: bytes, required: bytes, local_memory: bytes) -> Answer:
        program = self._programs.at(token) if number(token) else _Program()
        compiled = tuple((self.target.device.key, k) for each, k, _ in program.kernels if each == os.fsdecode(name))
        seen = SeenKernel(os.fsdecode(name), program.source, numbers(required), number(local_memory), compiled)
        return Head(), [self._kernels.number_of((seen, program))]

    def _on_host_failed(self, call: bytes, token: bytes, status: bytes) -> Answer:
        what = f"a launch of {self._kernels.at(token)[0].name}" if call.startswith(b"clEnqueue") else "a build"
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

    def _on_launch(self, token: bytes, dimensions: bytes, test: bytes, *fields: bytes) -> Answer:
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
        record = seen.record(launch, {position: size for position, size in arguments if size}, _site(test))
        run = simulate(self.target, self._settled(record), launch)

        counter = self._records.number_of(self._as_run(record, run))
        if counter > MAX_DISTINCT_LAUNCHES:
            raise InputError(f"the program must make at most {MAX_DISTINCT_LAUNCHES:,} distinct launches, not more")
        with self._lock:
            self._asked[counter] += 1
        if run.status is None:
            return _ENDINGS[run.ending], []
        return Head(counter=counter), [run.status] if run.status else [0, *self._for_the_host(run, seen, program)]

    def _as_run(self, record: LaunchRecord, run: Dispatch) -> LaunchRecord:
        """With the kernel's facts as they were settled, so that `check` comes to the same verdict."""
        flags, made_for = self._facts.flags, ((str(self.target.device), self.target.driver),)
        record = evolve(record, made_for=made_for, status=run.status)
        if record.compiled:
            spec = evolve(record.kernel, simd=run.kernel.simd)
            return evolve(record, kernel=spec, compiled=((self.target.device.key, run.kernel),))
        spec = evolve(as_spec(run.kernel), curbe_bytes=flags.curbe_bytes, scratch_bytes=flags.scratch_bytes)
        return evolve(record, kernel=spec, local_args=None, static_slm_bytes=None, simd_is_assumed=not flags.simd)

    def _for_the_host(self, run: Dispatch, seen: SeenKernel, program: _Program) -> list[Field]:
        launches, text = replay.as_it_is(run), ""
        if not program.source:
            self.notes[
                f"The source of {seen.name} is unknown, as its program was linked, or loaded from a binary that was "
                "made without gensim (clear the program's cache). So its width is assumed, and the host ran each "
                "work-item once, even where the GPU would not."
            ] = None
        elif replay.needs_replay(run):
            launches, text = replay.replayed(run, self._for_host(program))
        options = program.source.options if text and program.source else ""
        which = self._replays.number_of(hashlib.sha256(os.fsencode(f"{options}\0{text}")).digest())
        return [[n for launch in launches for n in launch.numbers], which, text, options]


def _site(test: bytes) -> str | None:
    """pytest's name for the running test, without the stage that it is in."""
    return os.fsdecode(test).removesuffix(" (call)") or None
