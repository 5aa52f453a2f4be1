"""A session's races: the clashes that the layer finds, of which Beignet gets some wrong."""

import threading

from device_tables import Target
from gensim.driver.calls import timing
from gensim.output.wording import joined
from gensim.tools.run.findings import CallSite
from gensim.tools.run.layer.answers import Answer, NumberedPlace
from gensim.tools.run.layer.calls import Clash, FlushHeld, Place

from .journal import Journal
from .memories import Memories
from .sites import users_line

_IN_ANOTHER_THREAD = CallSite("a command", "", None)  # Its call had not yet been given a number.


class Races:
    """Numbers the calls that may clash, and judges their clashes."""

    def __init__(self, target: Target, journal: Journal, memories: Memories) -> None:
        self._target, self._journal, self._memories = target, journal, memories
        self._numbers, self._sites = {_IN_ANOTHER_THREAD: 0}, [_IN_ANOTHER_THREAD]
        self._lock = threading.Lock()

    def number_place(self, call: Place, kernel: str, test: str | None) -> Answer:
        """Gives the same number to each call of a function and a kernel from one line."""
        line = users_line(call.frames) if call.frames else ""
        site = CallSite(call.function, kernel, joined(line, test or "", by=" in ") or None)
        with self._lock:
            if site not in self._numbers:
                self._numbers[site] = len(self._sites)
                self._sites.append(site)
            return Answer(reply=NumberedPlace(self._numbers[site]))

    def judge(self, call: Clash) -> Answer:
        """Holds a clash against the rules. The program goes on either way."""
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

    def note_held(self, call: FlushHeld) -> Answer:
        """Writes it down if Beignet would wait in the call for a user event."""
        if timing.waits_for_user_events(self._target, call.function):
            self._journal.add_untested(
                f"{call.function} is called while a command of the queue waits for a user event. "
                "On Beignet it returns only once that is set, so the program hangs unless another "
                "thread sets it. Set the event first."
            )
        return Answer()

    def note_long_chain(self) -> Answer:
        """Writes it down that the revision may run out of memory, which depends on the machine."""
        self._journal.add_untested(
            f"A chain of {timing.LONGEST_CHAIN:,} events, each in the next one's wait list. This "
            "Beignet frees none of them while the last one lives, so the machine may run out of "
            "memory. Now and then call clFinish, and give the next command no wait list. Debian's "
            "build frees them: --driver debian."
        )
        return Answer()
