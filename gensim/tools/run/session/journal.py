"""Where the parts of a session write down what they find, each thing once."""

from collections.abc import Iterable

from device_tables import Target
from device_tables.checks import checks
from gensim.advice.refusals import explain_refusal
from gensim.driver.calls.refusal import Refusal, first_refusal
from gensim.tools.run.calls import Answer
from gensim.tools.run.findings import Failure, RefusedCall

from .sites import Tally


class Journal:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.tally = Tally()
        # Dicts, as ordered sets that several threads may add to.
        self.gaps: dict[str, None] = {}
        self.untested: dict[str, None] = {}

    def add_gap(self, sentence: str) -> None:
        self.gaps[sentence] = None

    def add_untested(self, sentence: str) -> None:
        self.untested[sentence] = None

    def add_failure(self, failure: Failure) -> Answer:
        """Writes a failure down, and gives the answer that asks the layer where it came from."""
        number = self.tally.count(failure)
        return Answer(finding=number, counter=number)

    def answer_to(
        self, function: str, refusals: Iterable[Refusal], site: str | None, kernel: str = ""
    ) -> Answer:
        """Lets the call go ahead, or writes its refusal down and hands that to the program."""
        if not (refusal := first_refusal(self.target, function, refusals)):
            return Answer()
        check = checks()[refusal.check]
        assert check.is_made_by(function), f"checks.toml lacks {function} for {refusal.check}"
        reason = explain_refusal(function, refusal)
        answer = self.add_failure(
            RefusedCall(self.target, function, kernel, check.status, reason, site)
        )
        return answer._replace(status=check.status or 0, signal=check.signal)
