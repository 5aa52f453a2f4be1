"""Answers one program's calls as one GPU under one Beignet would, and keeps what happened."""

from collections.abc import Mapping
from itertools import count

from attrs import evolve

from device_tables import GensimError, Target
from device_tables.opencl import Status, named_status
from gensim.compiler import HOW_TO_GET, find_compiler
from gensim.driver.calls import images, queries, queues, timing
from gensim.driver.calls.memory import Image, MemoryObject
from gensim.readers.record import LaunchRecord, merged
from gensim.tools.run import backend_calls
from gensim.tools.run.findings import FailedBuild, RefusedCall
from gensim.tools.run.layer import calls
from gensim.tools.run.layer.answers import Answer
from gensim.tools.run.layer.calls import Call
from gensim.tools.run.outcome import GAVE_UP, ProgramOutcome
from gensim.tools.run.settings import Settings

from .builds import FAILURES, Builds
from .commands import Commands
from .created_kernels import Kernels
from .hiding import advice_for_missing_backend_feature
from .journal import Journal
from .launches import Launches
from .memories import Memories
from .queries import Queries
from .races import Races

# PoCL was seen to hand all 64 bits of a global offset to the kernel. A GPU's driver may keep only
# 32.
_KEEPS_WHOLE_OFFSETS = "Portable Computing Language"
# Every driver returns these for an unset argument, or for a handle that is not what it should be.
_ANY_DRIVERS = (
    Status.INVALID_KERNEL_ARGS,
    Status.INVALID_DEVICE,
    Status.INVALID_CONTEXT,
    Status.INVALID_COMMAND_QUEUE,
    Status.INVALID_PROGRAM,
    Status.INVALID_KERNEL,
    Status.INVALID_EVENT_WAIT_LIST,
)
_SHORTAGES = (
    Status.MEM_OBJECT_ALLOCATION_FAILURE,
    Status.OUT_OF_RESOURCES,
    Status.OUT_OF_HOST_MEMORY,
)


class Session:
    """Hands each call to the part that answers it, and collects what they find."""

    def __init__(self, target: Target, settings: Settings) -> None:
        self.target, self._settings = target, settings
        self.error: GensimError | None = None
        """Why no program could be run at all."""
        live: dict[int, MemoryObject] = {}
        self._journal = journal = Journal(target, live)
        self._queries = Queries(target, settings)
        tokens = count(1)
        self._memories = Memories(target, journal, tokens, live)
        self._commands = Commands(target, journal)
        self._races = Races(target, journal, self._memories)
        self.builds = Builds(target, journal, settings, tokens)
        self._kernels = Kernels(target, settings.flags, journal, self.builds, tokens)
        self._launches = Launches(target, settings.flags, journal, self.builds, self._kernels)

    def answer(self, call: Call, site: str | None = None) -> Answer:
        """Answers a call from `site`, a line or a test. Whatever goes wrong here is a gap."""
        try:
            answer = self._answer(call, site)
        except Exception as error:
            if isinstance(call, calls.ChoosePlatform) and isinstance(error, GensimError):
                self.error = error
            cause = (
                error if isinstance(error, GensimError) else f"gensim itself failed with {error!r}"
            )
            self._journal.add_gap(
                f"A call could not be judged, so what followed it is missing: {cause}."
            )
            answer = Answer(exit_status=GAVE_UP, may_remember=False)
        return answer

    def memory_of(self, token: int) -> MemoryObject:
        """Returns the memory object that has this token, or NO_MEMORY."""
        return self._memories[token]

    @property
    def backend(self) -> str:
        """The name and the version of the platform that computes; empty until a program asks."""
        return self._journal.backend

    def close(self) -> None:
        """Removes its temporary folders."""
        self.builds.close()

    def outcome(self, repeats: Mapping[int, int] | None = None) -> ProgramOutcome:
        """Gives all that has happened, with the launches not yet judged, or raises if no program
        could be run.

        `repeats` counts the launches that the layer answered from its memory, by counter.
        """
        if self.error:
            raise self.error
        journal, tally, repeats = self._journal, self._journal.tally, repeats or {}
        launches = merged(
            evolve(record, count=times) for record, times in tally.counted(LaunchRecord, repeats)
        )
        outcome = ProgramOutcome(
            targets=[self.target],
            launches=launches,
            failed_builds=[build for build, _ in tally.counted(FailedBuild, repeats)],
            refused_calls=[call for call, _ in tally.counted(RefusedCall, repeats)],
            races=list(journal.races),
            gaps=list(journal.gaps),
            untested=list(journal.untested),
            host_fell_short=journal.host_fell_short,
        )
        outcome.gaps += [
            f"A process ended while it was building {what}."
            for what, _ in list(self.builds.under_way.values())
        ]
        if self.builds.count and not find_compiler():
            width = "" if self._settings.flags.simd else " at SIMD16"
            outcome.untested.append(
                f"Without Beignet's compiler, every kernel was assumed to build{width}, and its "
                f"arguments were checked by the host alone. To get it, {HOW_TO_GET}."
            )
        return outcome

    def _answer(self, call: Call, site: str | None) -> Answer:
        match call:
            case calls.Enqueue():
                return self._launches.enqueue(
                    call, site, self._queries.backend_platform == _KEEPS_WHOLE_OFFSETS
                )
            case calls.GetReplay():
                return self._launches.replay_sources(call)
            case calls.SetArgument():
                return self._kernels.set_argument(call, site)
            case calls.NewKernel():
                return self._kernels.new_kernel(call, site)
            case calls.ListKernels():
                return self._kernels.list_kernels(call, site)
            case calls.Query():
                return self._query(call, site)
            case calls.ChoosePlatform():
                answer = self._queries.choose_platform(call)
                self._journal.backend = self._queries.backend_description
                return answer
            case calls.GetDevices():
                return Answer(queues.clGetDeviceIDs(self.target, call.device_type))
            case calls.GetFormats():
                return self._queries.formats(call)
            case calls.GetFunction():
                return self._queries.function(call)
            case calls.NewSource():
                return self.builds.new_source(call, site)
            case calls.GiveBinary():
                return self.builds.give_binary(call, site)
            case calls.LoadBinary():
                return self.builds.load_binary(call)
            case calls.Build():
                return self.builds.build(call, site)
            case calls.LinkPrograms():
                return self.builds.link(call, site)
            case calls.NewContext():
                refusals = queues.clCreateContext(
                    call.properties[::2], call.has_data_without_callback, call.device_count
                )
                return self._journal.answer_to(call, "clCreateContext", refusals, site)
            case calls.NewQueue():
                return self._new_queue(call, site)
            case calls.NewSampler():
                properties = dict(zip(call.properties[::2], call.properties[1::2], strict=True))
                refusals = images.clCreateSampler(properties)
                return self._journal.answer_to(call, call.function, refusals, site)
            case calls.Enter():
                return self._enter(call, site)
            case calls.CallExtension():
                self._journal.add_gap(
                    "The program called one of the functions that only Beignet has, such as those "
                    "for VA-API, and no host can stand in for that."
                )
                return Answer(exit_status=GAVE_UP)
            case calls.NewBuffer():
                return self._memories.new_buffer(call, site)
            case calls.NewSubBuffer():
                return self._memories.new_sub_buffer(call, site)
            case calls.NewSvm():
                return self._memories.new_svm(call, site)
            case Image():
                return self._memories.new_image(call, site)
            case calls.UseMemory():
                return self._kernels.use_memory(call, self._memories, site)
            case calls.FlushHeld():
                return self._races.note_held(call)
            case calls.Place():
                seen = self._kernels.seen.get(call.kernel)
                return self._races.number_place(call, seen.name if seen else "", site)
            case calls.Clash():
                return self._races.judge(call)
            case calls.LongChain():
                return self._races.note_long_chain()
            case calls.Command():
                return self._commands.answer(call, site)
            case calls.BackendReturned():
                return self._backend_returned(call, site)._replace(may_remember=not call.program)
            case calls.Released() if self._memories.release(call.token):
                return Answer(may_remember=False)
            case calls.Released():
                self._kernels.forget_those_of(call.token)
                self._launches.forget_replays_of(call.token)
                return self.builds.forget(call.token)
            case calls.Locate():
                return self._journal.tally.locate(call)

    def _enter(self, call: calls.Enter, site: str | None) -> Answer:
        function = call.function
        refusals = queues.clCreateSubDevices() if function == "clCreateSubDevices" else ()
        answer = self._journal.answer_to(call, function, refusals, site)
        if not answer.ends_call and function in backend_calls.UNTESTABLE_FUNCTIONS:
            return self._journal.fail_as_untestable(function)
        return answer

    def _query(self, call: calls.Query, site: str | None) -> Answer:
        is_profiling = call.function == "clGetEventProfilingInfo"
        refusals = queues.clGetEventProfilingInfo(call.was_awaited) if is_profiling else ()
        if (answer := self._journal.answer_to(call, call.function, refusals, site)).ends_call:
            return answer
        if memory := self._memories.live.get(call.token):
            return self._queries.answer(call, queries.clGetMemObjectInfo(self.target, memory))
        if not (seen := self._kernels.seen.get(call.token)):
            return self._queries.answer(call)
        if call.function == "clGetKernelArgInfo":
            status = queries.clGetKernelArgInfo([source.options for source in seen.program.sources])
            return Answer(status) if status else self._queries.answer(call)
        return self._queries.answer(call, self._kernels.answers_about(seen, call.local_bytes))

    def _new_queue(self, call: calls.NewQueue, site: str | None) -> Answer:
        if call.function == "clCreateCommandQueue":
            refusals = queues.clCreateCommandQueue(self.target, call.properties[1])
        else:
            refusals = queues.clCreateCommandQueueWithProperties(self.target, call.properties)
        answer = self._journal.answer_to(call, call.function, refusals, site)
        if not answer.ends_call and queues.is_on_device(call.properties):  # PoCL would abort.
            return self._journal.fail_as_untestable("A queue on the device")
        return answer._replace(
            reply=timing.queue_behaviour_of(self.target, queues.is_in_order(call.properties))
        )

    def _backend_returned(self, call: calls.BackendReturned, site: str | None) -> Answer:
        """Decides whose fault a host's failure is.

        Beignet is blamed only where any driver refuses.
        """
        seen, status = self._kernels.seen.get(call.kernel), named_status(call.status)
        is_misuse = call.status in (*_ANY_DRIVERS, Status.INVALID_VALUE, Status.INVALID_OPERATION)
        if call.function in FAILURES:
            if not is_misuse and (again := self.builds.try_other_language(call)):
                return Answer(reply=again)
            self.builds.backend_returned(call._replace(status=0) if is_misuse else call)
            if not is_misuse:
                return Answer()
        is_checked_by_backend = call.function in (*backend_calls.CHECKED_BY_BACKEND, *FAILURES) or (
            call.function.startswith("clSetKernelArg") and not (seen and seen.compiled)
        )
        is_optional = call.function.startswith(
            ("clCreateImage", "clCreatePipe", "clSetKernelExec", "clEnqueueNative")
        )
        if is_optional and call.status not in _ANY_DRIVERS:
            what = f" for {call.image_format}" if call.image_format else ""
            names = [call.image_format.partition("/")[0]] if call.image_format else []
            self._journal.add_untested(
                f"{call.function}: the host returned {status}{what}, which Beignet has. "
                + advice_for_missing_backend_feature(
                    names if call.status == Status.IMAGE_FORMAT_NOT_SUPPORTED else [],
                    self._settings.hidden,
                    self._journal.backend,
                )
            )
        elif call.function == "clCreateProgramWithBinary":
            self._journal.add_gap(
                "The program loads a binary that the host cannot, such as one of Beignet's own "
                "or SPIR, so it was not judged. Let the program build from source, as by moving "
                "its cache away."
            )
        elif call.status in _ANY_DRIVERS or (
            is_checked_by_backend and call.status not in _SHORTAGES
        ):
            reason = (
                f"The call is not valid OpenCL, so it returns {status}. The host made this check "
                "for Beignet."
            )
            kernel = seen.name if seen else ""
            return self._journal.add_failure(
                RefusedCall(
                    self.target, call.function, kernel, call.status, reason, site, "host-checked"
                )
            )
        else:
            self._journal.add_gap(
                f"The host's own OpenCL driver returned {status} from "
                f"{call.function}{f' for {seen.name}' if seen else ''}, which Beignet accepts. So "
                "that was not computed, and what followed may differ."
            )
        self._journal.host_fell_short = True
        return Answer()
