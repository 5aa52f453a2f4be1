"""Passes each process's trace to the race detector, and turns its results into findings."""

from typing import NamedTuple

from attrs import define, evolve

from device_tables import Target
from gensim.driver.queues.callbacks import RaceFinder
from gensim.driver.queues.detector import LONGEST_CHAIN, Conflict
from gensim.driver.queues.trace import MemoryAccess
from gensim.output.wording import counted
from gensim.tools.run.findings import CallSite, Race
from gensim.tools.run.layer.answers import Answer, AssignedNumber, TraceState
from gensim.tools.run.layer.calls import ReadTrace, RegisterCallSite
from gensim.tools.run.layer.trace_file import records_in

from .locations import Locations
from .numbering import Numbering


class _Site(NamedTuple):
    function: str
    kernel: str = ""
    location: int = 0
    test: str | None = None


@define
class _Process:
    finder: RaceFinder
    position: int = 0
    """How much of its trace has been read."""


class Races:
    """Numbers the program's call sites, and reads the traces that refer to them."""

    def __init__(self, target: Target, locations: Locations) -> None:
        self._target, self._locations = target, locations
        self._sites = Numbering(_Site(""))  # No site has the number 0.
        self._processes: dict[str, _Process] = {}

    def number_call_site(self, call: RegisterCallSite, kernel: str, test: str | None) -> Answer:
        """Returns the number of a call site: a function, a kernel, a location and a test."""
        site = _Site(call.function, kernel, call.location, test)
        return Answer(reply=AssignedNumber(self._sites.number_of(site)))

    def read_trace(self, call: ReadTrace) -> Answer:
        """Reads part of a trace, apart from any records that have been read already."""
        if call.path not in self._processes:
            finder = RaceFinder(self._target, lambda site: self._sites.values[site].function)
            self._processes[call.path] = _Process(finder)
        process = self._processes[call.path]
        unread = call.records[process.position - call.start :]
        for record, offset in records_in(unread):
            process.finder.read(record, process.position + offset)
        process.position += len(unread)
        detector = process.finder.without_callbacks
        state = TraceState(
            detector.is_promised_complete(call.event), detector.has_unawaited_commands
        )
        return Answer(reply=state, is_cacheable=False)

    def findings(self) -> list[Race]:
        """Returns the races of all the processes."""
        races = (
            self._race(conflict, access)
            for process in list(self._processes.values())
            for conflict, access in list(process.finder.races.items())
        )
        return list(dict.fromkeys(races))

    def undecided(self) -> list[Race]:
        """Returns the races that only a wait for a callback would prevent."""
        races = (
            evolve(self._race(conflict), is_undecided=True)
            for process in list(self._processes.values())
            for conflict in process.finder.undecided
        )
        return list(dict.fromkeys(races))

    def untested(self) -> list[str]:
        """Returns a message for each outcome that depends on something that gensim cannot see."""
        finders = [process.finder for process in list(self._processes.values())]
        messages = [
            f"{self._call_site(site)} was called while a command in the queue was waiting for "
            "a user event. On Beignet the call blocks until the event is set, so the program hangs "
            "unless another thread sets it. Set the event first."
            for finder in finders
            for site in finder.without_callbacks.blocked_calls
        ]
        if any(finder.without_callbacks.has_long_chain for finder in finders):
            messages.append(
                f"The program chained {LONGEST_CHAIN:,} events through wait lists. This revision "
                "of Beignet frees none of them while the last event is alive, so the machine may "
                "run out of memory. Call clFinish periodically, and give the next command no wait "
                "list. Debian's build frees the events."
            )
        return list(dict.fromkeys(messages))

    def _call_site(self, number: int) -> CallSite:
        function, kernel, location, test = self._sites.values[number]
        return CallSite(function, kernel, self._locations.describe(location, test))

    def _race(self, conflict: Conflict, access: MemoryAccess | None = None) -> Race:
        earlier, later = self._call_site(conflict.earlier), self._call_site(conflict.later)
        memory = _describe(access, earlier.kernel) if access else ""
        return Race(self._target, conflict.check, earlier, later, conflict.hazard, memory)


def _describe(access: MemoryAccess, kernel: str) -> str:
    """Describes the memory that the earlier command of a race accesses."""
    size = f"{counted(access.end - access.start, 'byte')} of " if access.end > access.start else ""
    if access.argument:
        return f"{size}argument {access.argument - 1} of {kernel}"
    return size + ("a memory object" if access.buffer else "host memory")
