"""Where the parts of a session write down what they find, each thing once."""

from collections.abc import Iterable, Mapping

from device_tables import Target
from device_tables.checks import checks
from device_tables.opencl import Status
from gensim.advice.refusals import explain_refusal
from gensim.driver.calls.memory import MemoryObject
from gensim.driver.calls.refusal import Refusal, first_refusal
from gensim.tools.run.findings import CallSite, FailedBuild, Race, RefusedCall
from gensim.tools.run.layer.answers import Answer
from gensim.tools.run.layer.calls import Call

from .identity import values_of_call, values_of_refusal
from .sites import Tally


class Journal:
    """Holds a session's findings, its gaps, and what it could not test."""

    def __init__(self, target: Target, memories: Mapping[int, MemoryObject]) -> None:
        self.target, self._memories = target, memories
        self.tally = Tally()
        # Dicts, as ordered sets that several threads may add to.
        self.gaps: dict[str, None] = {}
        self.untested: dict[str, None] = {}
        self.races: dict[Race, None] = {}
        self.backend = ""
        self.host_fell_short = False
        """The program has been refused something that Beignet would have given it."""

    def add_gap(self, sentence: str) -> None:
        """Writes down that some of the program's work was not seen or not computed."""
        self.gaps[sentence] = None

    def add_untested(self, sentence: str) -> None:
        """Writes down something that the program does, and that a run cannot vouch for."""
        self.untested[sentence] = None

    def fail_as_untestable(self, what: str) -> Answer:
        """Fails a call that Beignet would carry out and that no host can."""
        self.host_fell_short = True
        self.add_untested(
            f"{what}: Beignet has it, but no host can stand in for it, so the call failed."
        )
        return Answer(Status.INVALID_OPERATION)

    def add_failure(self, failure: FailedBuild | RefusedCall) -> Answer:
        """Writes a failure down, and gives the answer that asks the layer where it came from."""
        number = self.tally.count(failure)
        return Answer(finding=number, counter=number)

    def add_race(self, refusals: Iterable[Refusal], earlier: CallSite, later: CallSite) -> None:
        """Writes a clash down if it is a race under this revision."""
        if refusal := first_refusal(self.target, later.function, refusals):
            self.races[Race(self.target, refusal.check, earlier, later)] = None

    def answer_to(
        self,
        call: Call,
        function: str,
        refusals: Iterable[Refusal],
        site: str | None,
        kernel: str = "",
    ) -> Answer:
        """Lets the call go ahead, or writes its refusal down and hands that to the program."""
        if not (refusal := first_refusal(self.target, function, refusals)):
            return Answer()
        check = checks()[refusal.check]
        assert check.is_made_by(function), f"checks.toml lacks {function} for {refusal.check}"
        reason = explain_refusal(function, refusal)
        values = values_of_call(call, self._memories) + values_of_refusal(refusal)
        answer = self.add_failure(
            RefusedCall(
                self.target, function, kernel, check.status, reason, site, refusal.check, values
            )
        )
        return answer._replace(status=check.status or 0, signal=check.signal)
