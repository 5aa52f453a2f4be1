"""Applies Beignet's checks to commands other than launches, before the backend runs them."""

from device_tables import Target
from gensim.driver.calls import queues
from gensim.driver.calls.commands import check_command, is_empty_transfer
from gensim.driver.calls.image_transfers import mapped_layout
from gensim.driver.calls.transfers import MAP_READ, unmap_event_fails
from gensim.driver.queues.memory_use import accesses_of
from gensim.tools.run.layer import calls
from gensim.tools.run.layer.answers import Answer, BackendCommand, ImageCopy

from .journal import Journal


class Commands:
    """Answers the calls that enqueue transfers, maps, markers and barriers."""

    def __init__(self, target: Target, journal: Journal) -> None:
        self._target, self._journal = target, journal

    def answer(self, call: calls.Command, site: str | None) -> Answer:
        """Checks a command, and returns instructions for running it on the backend."""
        function, command = call.function, call.transfer
        if function == "clEnqueueWaitForEvents":
            refusals = queues.clEnqueueWaitForEvents(call.has_wait_list)
        else:
            refusals = check_command(function, command, call.wait_list)
        if (answer := self._journal.check_call(call, function, refusals, site)).ends_call:
            return answer
        if function == "clEnqueueSVMUnmap" and call.has_event and unmap_event_fails(command):
            self._journal.add_untested(
                "clEnqueueSVMUnmap was passed a pointer into the middle of an allocation. On "
                "Beignet its event then fails, as does every command that waits for that event. "
                "Map the whole allocation."
            )
        copy = ImageCopy()
        if function == "clEnqueueMapImage" and not command.memory.uses_host_pointer:
            copy = ImageCopy(*mapped_layout(command), is_written_back=command.flags != MAP_READ)
        is_empty = is_empty_transfer(function, command)
        reply = BackendCommand(
            is_empty=is_empty,
            accesses=() if is_empty else tuple(accesses_of(function, command)),
            image_copy=copy,
        )
        return answer._replace(reply=reply)
