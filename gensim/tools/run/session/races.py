"""Decides which of the conflicts that the layer detects between calls are races on Beignet."""

import threading

from device_tables import Target
from gensim.driver.calls import timing
from gensim.output.wording import joined
from gensim.tools.run.findings import CallSite
from gensim.tools.run.layer.answers import Answer, CallSiteNumber
from gensim.tools.run.layer.calls import Conflict, FlushBlockedQueue, RegisterCallSite

from .call_sites import user_source_line
from .journal import Journal
from .memory_objects import MemoryObjects

# Placeholder for a call in another thread, whose call site has not been numbered yet.
_IN_ANOTHER_THREAD = CallSite("a command", "", None)


class Races:
    """Numbers the call sites that may conflict, and checks each conflict for a race."""

    def __init__(self, target: Target, journal: Journal, memories: MemoryObjects) -> None:
        self._target, self._journal, self._memories = target, journal, memories
        self._numbers, self._sites = {_IN_ANOTHER_THREAD: 0}, [_IN_ANOTHER_THREAD]
        self._lock = threading.Lock()

    def number_call_site(self, call: RegisterCallSite, kernel: str, test: str | None) -> Answer:
        """Returns the number of a call site: a function, a kernel and a source line or test."""
        line = user_source_line(call.frames) if call.frames else ""
        site = CallSite(call.function, kernel, joined(line, test or "", by=" in ") or None)
        with self._lock:
            if site not in self._numbers:
                self._numbers[site] = len(self._sites)
                self._sites.append(site)
            return Answer(reply=CallSiteNumber(self._numbers[site]))

    def check_conflict(self, call: Conflict) -> Answer:
        """Records a conflict if it is a race on Beignet. The program continues either way."""
        earlier, later = self._sites[call.earlier], self._sites[call.later]
        refusals = timing.check_clash(
            call.kind,
            self._memories[call.memory],
            has_destructor=call.has_destructor,
            keeps_order=call.keeps_order,
            has_unsubmitted=call.has_unsubmitted,
        )
        self._journal.add_race(refusals, earlier, later)
        return Answer()

    def report_possible_hang(self, call: FlushBlockedQueue) -> Answer:
        """Reports a possible hang if Beignet would block in this call until a user event is set."""
        if timing.waits_for_user_events(self._target, call.function):
            self._journal.add_untested(
                f"{call.function} was called while a command in the queue was waiting for a user "
                "event. On Beignet the call blocks until the event is set, so the program hangs "
                "unless another thread sets it. Set the event first."
            )
        return Answer()

    def report_long_event_chain(self) -> Answer:
        """Reports that a long chain of events may exhaust memory, depending on the machine."""
        self._journal.add_untested(
            f"The program chained {timing.LONGEST_CHAIN:,} events through wait lists. This "
            "revision of Beignet frees none of them while the last event is alive, so the machine "
            "may run out of memory. Call clFinish periodically, and give the next command no wait "
            "list. Debian's build (--driver debian) frees the events."
        )
        return Answer()
