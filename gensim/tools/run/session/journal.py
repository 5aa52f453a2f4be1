"""Where the parts of a session write down what they find, each thing once."""

import signal

from device_tables import Target
from gensim.advice.refusals import explain_refusal
from gensim.driver.refusal import Refusal
from gensim.tools.run.calls import Answer
from gensim.tools.run.findings import FailedBuild, RefusedCall


class Journal:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.failed_builds: list[FailedBuild] = []
        # Dicts, as ordered sets that several threads may add to.
        self.refused_calls: dict[RefusedCall, None] = {}
        self.gaps: dict[str, None] = {}
        self.untested: dict[str, None] = {}

    def add_gap(self, sentence: str) -> None:
        self.gaps[sentence] = None

    def add_untested(self, sentence: str) -> None:
        self.untested[sentence] = None

    def add_refused(self, function: str, kernel: str, status: int | None, reason: str, site: str | None) -> None:
        self.refused_calls[RefusedCall(self.target, function, kernel, status, reason, site)] = None

    def answer_to(self, function: str, refusal: Refusal | None, site: str | None, kernel: str = "") -> Answer:
        """Lets the call go ahead, or writes its refusal down and hands that to the program."""
        if refusal is None:
            return Answer()
        self.add_refused(function, kernel, refusal.status, explain_refusal(function, refusal), site)
        return Answer(signal=signal.SIGSEGV) if refusal.status is None else Answer(refusal.status)
