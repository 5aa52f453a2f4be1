"""A session's commands other than launches: Beignet's checks, before the host carries them out."""

from itertools import islice
from typing import Any

from device_tables import Target
from device_tables.opencl import Status
from gensim.driver.calls import queues
from gensim.driver.calls.commands import check_command
from gensim.driver.calls.image_transfers import mapped_layout
from gensim.driver.calls.images import clCreateSampler, clCreateSamplerWithProperties
from gensim.driver.calls.refusal import Refusals
from gensim.driver.calls.transfers import MAP_READ, Transfer, mapping_of, unmap_event_fails
from gensim.output.wording import listed
from gensim.tools.run import hosts_part
from gensim.tools.run.calls import Answer, Command, FlushHeld
from gensim.tools.run.outcome import GAVE_UP

from .journal import Journal
from .memories import Memories


class Commands:
    def __init__(self, target: Target, journal: Journal, memories: Memories) -> None:
        self._target, self._journal, self._memories = target, journal, memories

    def _named_arguments(self, call: Command) -> dict[str, Any]:
        forwarded, numbers = hosts_part.FORWARDED_FUNCTIONS.get(call.function), iter(call.arguments)
        memories = self._memories
        readers = dict.fromkeys("nubga", numbers.__next__) | {
            "m": lambda: memories[next(numbers)],
            "l": lambda: tuple(memories[token] for token in numbers),
            "p": lambda: memories.pointer(*islice(numbers, 2)),
            "v": lambda: dict(zip(numbers, numbers, strict=True)),
            "t": lambda: tuple(islice(numbers, 3)),
        }
        names = forwarded.arguments.split() if forwarded else ()
        kinds = {name: hosts_part.ARGUMENT_KINDS[name] for name in names}
        return {name: readers[kind]() for name, kind in kinds.items() if kind in readers}

    def answer(self, call: Command, site: str | None) -> Answer:
        function, arguments = call.function, self._named_arguments(call)
        if function == "an extension's function":
            self._journal.add_gap(
                "The program called one of the functions that only Beignet has, such as those "
                "for VA-API, and no host can stand in for that."
            )
            return Answer(exit_status=GAVE_UP)
        answer = self._journal.answer_to(function, self._check(call, arguments), site)
        if answer.ends_call:
            return answer
        if function in hosts_part.UNTESTABLE_FUNCTIONS:
            return self.untestable(function)
        if not function.startswith("clEnqueue"):
            return answer
        it = Transfer(**arguments)
        self.check_order(function, call.passed, bool(it.blocking))
        if function == "clEnqueueSVMUnmap" and call.has_event and unmap_event_fails(it):
            self._journal.add_untested(
                "clEnqueueSVMUnmap is given a pointer into the middle of an allocation. On Beignet "
                "its event then fails, with all that waits for it. Map the whole allocation."
            )
        waits_for_all = not call.has_wait_list and ("Marker" in function or "Barrier" in function)
        is_copied = function == "clEnqueueMapImage" and not it.memory.uses_host_pointer
        return answer._replace(
            is_empty=it.is_empty and "Native" not in function and "Map" not in function,
            is_done_at_once=queues.runs_on_cpu(function),
            waits_for_all=waits_for_all,
            is_barrier=waits_for_all and "Barrier" in function,
            token=mapping_of(it) if function.startswith("clEnqueueMap") else 0,
            numbers=(*mapped_layout(it), it.flags != MAP_READ) if is_copied else (),
        )

    def _check(self, call: Command, arguments: dict[str, Any]) -> Refusals:
        match call.function:
            case "clCreateSubDevices":
                return queues.clCreateSubDevices()
            case "clCreateSampler":
                return clCreateSampler(**arguments)
            case "clCreateSamplerWithProperties":
                return clCreateSamplerWithProperties(**arguments)
            case "clEnqueueWaitForEvents":
                return queues.clEnqueueWaitForEvents(call.has_wait_list)
        return check_command(call.function, Transfer(**arguments), call.wait_list)

    def note_held(self, call: FlushHeld) -> Answer:
        if queues.waits_for_user_events(self._target, call.function):
            self._journal.add_untested(
                f"{call.function} is called while a command of the queue waits for a user event. "
                "On Beignet it returns only once that is set, so the program hangs unless another "
                "thread sets it. Set the event first."
            )
        return Answer()

    def untestable(self, what: str) -> Answer:
        self._journal.add_untested(
            f"{what}: Beignet has it, but no host can stand in for it, so the call failed."
        )
        return Answer(Status.INVALID_OPERATION)

    def check_order(
        self, function: str, passed: tuple[str, ...], is_blocking: bool = False
    ) -> None:
        """Writes it down if a command could overtake another, as the host keeps the order."""
        if earlier := [
            name for name in passed if queues.may_overtake(self._target.rules, name, is_blocking)
        ]:
            self._journal.add_untested(
                f"The order of commands: {function} uses the memory of an earlier "
                f"{listed(earlier)}, which may still be waiting for an event. By its source, this "
                "Beignet lets it overtake that, even in an in-order queue. Put the earlier "
                "command's event in its wait list. --driver debian keeps the order."
            )
