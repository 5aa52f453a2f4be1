"""A session's commands other than launches: Beignet's checks, before the host carries them out."""

from typing import Any

from device_tables import Target
from gensim.driver.calls import queues
from gensim.driver.calls.commands import check_command, does_nothing
from gensim.driver.calls.image_transfers import mapped_layout
from gensim.driver.calls.transfers import MAP_READ, NULL_TRIPLE, Transfer, unmap_event_fails
from gensim.output.wording import listed
from gensim.tools.run import calls
from gensim.tools.run.answers import Answer, HostCommand, ImageCopy

from .journal import Journal
from .memories import Memories


class Commands:
    """Answers transfers, maps, markers and barriers."""

    def __init__(self, target: Target, journal: Journal, memories: Memories) -> None:
        self._target, self._journal, self._memories = target, journal, memories

    def answer(self, call: calls.Command, site: str | None) -> Answer:
        """Checks a command, and says how the host is to carry it out."""
        function, command = call.function, self._with_objects(call.transfer)
        if function == "clEnqueueWaitForEvents":
            refusals = queues.clEnqueueWaitForEvents(call.has_wait_list)
        else:
            refusals = check_command(function, command, call.wait_list)
        if (answer := self._journal.answer_to(call, function, refusals, site)).ends_call:
            return answer
        self.check_order(function, call.passed, command.blocking)
        if function == "clEnqueueSVMUnmap" and call.has_event and unmap_event_fails(command):
            self._journal.add_untested(
                "clEnqueueSVMUnmap is given a pointer into the middle of an allocation. On Beignet "
                "its event then fails, with all that waits for it. Map the whole allocation."
            )
        copy = ImageCopy()
        if function == "clEnqueueMapImage" and not command.memory.uses_host_pointer:
            copy = ImageCopy(*mapped_layout(command), is_written_back=command.flags != MAP_READ)
        reply = HostCommand(
            is_empty=does_nothing(function, command),
            is_done_at_once=queues.runs_on_cpu(function),
            waits_for_all=queues.waits_for_all(function, call.has_wait_list),
            is_barrier=queues.is_barrier(function, call.has_wait_list),
            image_copy=copy,
        )
        return answer._replace(reply=reply)

    def _with_objects(self, given: calls.Transfer) -> Transfer:
        """Gives the arguments with the objects that their tokens stand for."""
        memories = self._memories
        arguments: dict[str, Any] = given._asdict() | {
            "memory": memories[given.memory],
            "source": memories[given.source],
            "destination": memories[given.destination],
            "memories": tuple(memories[token] for token in given.memories),
            "pointer": memories.pointer(given.pointer),
            "source_pointer": memories.pointer(given.source_pointer),
            "origin": given.origin or NULL_TRIPLE,
            "source_origin": given.source_origin or NULL_TRIPLE,
            "region": given.region or NULL_TRIPLE,
        }
        return Transfer(**arguments)

    def note_held(self, call: calls.FlushHeld) -> Answer:
        """Writes it down if Beignet would wait in the call for the user event."""
        if queues.waits_for_user_events(self._target, call.function):
            self._journal.add_untested(
                f"{call.function} is called while a command of the queue waits for a user event. "
                "On Beignet it returns only once that is set, so the program hangs unless another "
                "thread sets it. Set the event first."
            )
        return Answer()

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
