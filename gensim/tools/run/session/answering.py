"""Answers a program's OpenCL calls as Beignet would on one GPU, and records the findings."""

from collections.abc import Mapping
from itertools import count

from attrs import evolve

from device_tables import GensimError, Target
from device_tables.opencl import Status, format_error_code
from gensim.compiler import INSTALL_ADVICE, find_compiler
from gensim.driver.calls import images, queries, queues
from gensim.driver.calls.memory import Image, MemoryObject
from gensim.readers.record import LaunchRecord, merge_records
from gensim.tools.check.codes import INVALID_CALL
from gensim.tools.run import backend_calls
from gensim.tools.run.findings import FailedBuild, RefusedCall
from gensim.tools.run.layer import calls
from gensim.tools.run.layer.answers import Answer
from gensim.tools.run.layer.calls import Call
from gensim.tools.run.outcome import EXIT_CANNOT_CHECK, ProgramOutcome
from gensim.tools.run.settings import Settings

from .binaries import UNKNOWN_BINARY
from .builds import BUILD_ERROR_CODES, Builds
from .commands import Commands
from .created_kernels import Kernels
from .hiding import advice_for_missing_backend_feature
from .journal import Journal
from .launches import Launches
from .memory_objects import MemoryObjects
from .queries import Queries
from .races import Races

# PoCL was observed to pass all 64 bits of a global offset to the kernel. A GPU driver may keep only
# 32 bits.
_PLATFORM_WITH_64_BIT_OFFSETS = "Portable Computing Language"
# Every driver returns these error codes for an unset kernel argument or an invalid handle.
_ERRORS_ON_EVERY_DRIVER = (
    Status.INVALID_KERNEL_ARGS,
    Status.INVALID_DEVICE,
    Status.INVALID_CONTEXT,
    Status.INVALID_COMMAND_QUEUE,
    Status.INVALID_PROGRAM,
    Status.INVALID_KERNEL,
    Status.INVALID_EVENT_WAIT_LIST,
)
_ERRORS_FOR_A_MISSING_FORMAT = (Status.IMAGE_FORMAT_NOT_SUPPORTED, Status.INVALID_OPERATION)
_RESOURCE_ERRORS = (
    Status.MEM_OBJECT_ALLOCATION_FAILURE,
    Status.OUT_OF_RESOURCES,
    Status.OUT_OF_HOST_MEMORY,
)


class Session:
    """Routes each OpenCL call of one run to its handler, and collects the findings."""

    def __init__(self, target: Target, settings: Settings) -> None:
        self.target, self._settings = target, settings
        self.error: GensimError | None = None
        """The error that makes the whole run impossible, such as a missing backend, if any."""
        live: dict[int, MemoryObject] = {}
        self._journal = journal = Journal(target, live)
        self._queries = Queries(target, settings)
        tokens = count(1)
        self._memories = MemoryObjects(target, journal, tokens, live)
        self._commands = Commands(target, journal)
        self._races = Races(target, journal.locations)
        self.builds = Builds(target, journal, settings, tokens)
        self._kernels = Kernels(target, settings.flags, journal, self.builds, tokens)
        self._launches = Launches(target, settings.flags, journal, self.builds, self._kernels)

    def answer(self, call: Call, site: str | None = None) -> Answer:
        """Answers a call that was made at `site`, a source line or a test.

        If answering raises an exception, the report lists it under "Not checked", and the layer
        ends the calling process.
        """
        try:
            answer = self._answer(call, site)
        except Exception as error:
            if isinstance(call, calls.ChoosePlatform) and isinstance(error, GensimError):
                self.error = error
            cause = (
                error if isinstance(error, GensimError) else f"gensim itself failed with {error!r}"
            )
            self._journal.add_gap(
                f"A call could not be checked, so later calls are missing: {cause}."
            )
            answer = Answer(exit_status=EXIT_CANNOT_CHECK, is_cacheable=False)
        return answer

    def memory_of(self, token: int) -> MemoryObject:
        """Returns the memory object that has this token, or NO_MEMORY."""
        return self._memories[token]

    @property
    def backend(self) -> str:
        """The backend's platform name and version, or empty until the backend is chosen."""
        return self._journal.backend

    def close(self) -> None:
        """Removes the session's temporary folders."""
        self.builds.close()

    def outcome(self, repeats: Mapping[int, int] | None = None) -> ProgramOutcome:
        """Returns everything that the session recorded. The launches are not checked yet.

        `repeats` maps each counter to the number of launches that the layer answered from its
        cache. Raises `self.error` if the program could not be run at all.
        """
        if self.error:
            raise self.error
        journal, tally, repeats = self._journal, self._journal.tally, repeats or {}
        launches = merge_records(
            evolve(record, count=times)
            for record, times in tally.counts_by_site(LaunchRecord, repeats)
        )
        outcome = ProgramOutcome(
            targets=[self.target],
            launches=launches,
            failed_builds=[build for build, _ in tally.counts_by_site(FailedBuild, repeats)],
            refused_calls=[call for call, _ in tally.counts_by_site(RefusedCall, repeats)],
            races=self._races.findings(),
            undecided_races=self._races.undecided(),
            gaps=list(journal.gaps),
            untested=[*journal.untested, *self._races.untested()],
            host_fell_short=journal.backend_failed,
        )
        outcome.gaps += [
            f"A process ended while it was building {description}."
            for description, _ in list(self.builds.in_progress.values())
        ]
        if self.builds.count and not find_compiler():
            width = "" if self._settings.flags.simd else " at SIMD16"
            outcome.untested.append(
                f"Without Beignet's compiler, every kernel was assumed to build{width}, and its "
                f"arguments were checked only by the backend. To get the compiler, "
                f"{INSTALL_ADVICE}."
            )
        return outcome

    def _answer(self, call: Call, site: str | None) -> Answer:
        match call:
            case calls.Enqueue():
                return self._launches.enqueue(
                    call, site, self._queries.backend_platform == _PLATFORM_WITH_64_BIT_OFFSETS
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
            case calls.GetBinaryTrailer():
                return self.builds.get_binary(call, site)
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
                return self._journal.check_call(call, "clCreateContext", refusals, site)
            case calls.NewQueue():
                return self._new_queue(call, site)
            case calls.NewSampler():
                properties = dict(zip(call.properties[::2], call.properties[1::2], strict=True))
                refusals = images.clCreateSampler(properties)
                return self._journal.check_call(call, call.function, refusals, site)
            case calls.CheckFunction():
                return self._enter(call, site)
            case calls.CallExtension():
                self._journal.add_gap(
                    "The program called a Beignet-specific extension function, such as a VA-API "
                    "function, which no backend can emulate."
                )
                return Answer(exit_status=EXIT_CANNOT_CHECK)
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
            case calls.RegisterLocation():
                return self._journal.locations.register(call)
            case calls.RegisterCallSite():
                kernel = self._kernels.by_token.get(call.kernel)
                return self._races.number_call_site(call, kernel.name if kernel else "", site)
            case calls.ReadTrace():
                return self._races.read_trace(call)
            case calls.Command():
                return self._commands.answer(call, site)
            case calls.BackendReturned():
                return self._backend_returned(call, site)._replace(is_cacheable=not call.program)
            case calls.MemoryReleased():
                self._memories.release(call.token)
                return Answer()
            case calls.Released() if self._memories.release(call.token):
                return Answer(is_cacheable=False)
            case calls.Released():
                self._kernels.forget_kernels_of(call.token)
                self._launches.forget_replays_of(call.token)
                return self.builds.forget(call.token)
            case calls.LocateFinding():
                return self._journal.tally.locate(call)

    def _enter(self, call: calls.CheckFunction, site: str | None) -> Answer:
        function = call.function
        refusals = queues.clCreateSubDevices() if function == "clCreateSubDevices" else ()
        answer = self._journal.check_call(call, function, refusals, site)
        if not answer.ends_call and function in backend_calls.UNTESTABLE_FUNCTIONS:
            return self._journal.fail_as_untestable(function, function)
        return answer

    def _query(self, call: calls.Query, site: str | None) -> Answer:
        refusals = (
            queues.clGetEventProfilingInfo(call.was_awaited, call.is_queue_released)
            if call.function == "clGetEventProfilingInfo"
            else ()
        )
        if (answer := self._journal.check_call(call, call.function, refusals, site)).ends_call:
            return answer
        if memory := self._memories.live.get(call.token):
            return self._queries.answer(call, queries.clGetMemObjectInfo(self.target, memory))
        if not (kernel := self._kernels.by_token.get(call.token)):
            return self._queries.answer(call)
        if call.function == "clGetKernelArgInfo":
            status = queries.clGetKernelArgInfo(kernel.program.build_options)
            return Answer(status) if status else self._queries.answer(call)
        return self._queries.answer(call, self._kernels.work_group_info(kernel, call.local_bytes))

    def _new_queue(self, call: calls.NewQueue, site: str | None) -> Answer:
        if call.function == "clCreateCommandQueue":
            refusals = queues.clCreateCommandQueue(self.target, call.properties[1])
        else:
            refusals = queues.clCreateCommandQueueWithProperties(self.target, call.properties)
        answer = self._journal.check_call(call, call.function, refusals, site)
        # Creating a device-side queue would make PoCL abort.
        if not answer.ends_call and queues.is_on_device(call.properties):
            return self._journal.fail_as_untestable(call.function, "A device-side queue")
        return answer

    def _backend_returned(self, call: calls.BackendReturned, site: str | None) -> Answer:
        """Handles a call that failed on the backend, or a build that the backend finished.

        A failure counts as a finding only if every driver, including Beignet, would refuse the
        call. Other failures are reported as limitations of the backend.
        """
        kernel, status = self._kernels.by_token.get(call.kernel), format_error_code(call.status)
        is_misuse = call.status in (
            *_ERRORS_ON_EVERY_DRIVER,
            Status.INVALID_VALUE,
            Status.INVALID_OPERATION,
        )
        if call.function in BUILD_ERROR_CODES:
            if not is_misuse and (retry := self.builds.try_other_language(call)):
                return Answer(reply=retry)
            self.builds.backend_returned(call._replace(status=0) if is_misuse else call)
            if not is_misuse:
                return Answer()
        is_checked_by_backend = call.function in (
            *backend_calls.CHECKED_BY_BACKEND,
            *BUILD_ERROR_CODES,
        ) or (call.function.startswith("clSetKernelArg") and not (kernel and kernel.compiled))
        is_optional = call.function.startswith(
            ("clCreateImage", "clCreatePipe", "clSetKernelExec", "clEnqueueNative")
        )
        if is_optional and call.status not in _ERRORS_ON_EVERY_DRIVER:
            self._journal.add_untested(self._missing_feature_message(call))
        elif call.function == "clCreateProgramWithBinary":
            self._journal.add_gap(UNKNOWN_BINARY)
        elif call.status in _ERRORS_ON_EVERY_DRIVER or (
            is_checked_by_backend and call.status not in _RESOURCE_ERRORS
        ):
            reason = (
                f"The call is not valid OpenCL, so it returns {status}. This error code came "
                "from the backend, because gensim does not simulate Beignet's own check."
            )
            kernel_name = kernel.name if kernel else ""
            return self._journal.add_failure(
                RefusedCall(
                    self.target,
                    call.function,
                    kernel_name,
                    call.status,
                    reason,
                    site,
                    INVALID_CALL,
                )
            )
        else:
            self._journal.add_gap(
                f"The backend returned {status} from "
                f"{call.function}{f' for {kernel.name}' if kernel else ''}, but Beignet accepts "
                "this call. The call was not executed, so the rest of the run may differ."
            )
        self._journal.note_backend_failure(call.function)
        return Answer()

    def _missing_feature_message(self, call: calls.BackendReturned) -> str:
        subject, names = call.image_format, []
        if call.extension and call.status != Status.IMAGE_FORMAT_NOT_SUPPORTED:
            subject, names = f"an image that needs {call.extension}", [call.extension]
        elif call.image_format and call.status in _ERRORS_FOR_A_MISSING_FORMAT:
            names = [call.image_format.partition("/")[0]]
        advice = advice_for_missing_backend_feature(
            names, self._settings.hidden, self._journal.backend
        )
        return (
            f"{call.function}: the backend returned {format_error_code(call.status)}"
            f"{f' for {subject}' if subject else ''}, but Beignet accepts this call. {advice}"
        )
