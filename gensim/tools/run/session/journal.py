"""The journal, in which a session's call handlers record their findings without duplicates."""

from collections.abc import Iterable, Mapping

from device_tables import Target
from device_tables.checks import checks
from device_tables.opencl import Status
from gensim.advice.refusals import explain_refusal
from gensim.driver.calls.memory import MemoryObject
from gensim.driver.calls.refusal import Refusal, refusals_that_apply
from gensim.tools.run.backend_calls import checks_that_may_follow
from gensim.tools.run.findings import FailedBuild, RefusedCall
from gensim.tools.run.layer.answers import Answer
from gensim.tools.run.layer.calls import Call

from .identity import values_of_call, values_of_refusal
from .locations import Locations
from .tally import Tally


class Journal:
    """A session's findings, and its messages about what was not checked or not tested."""

    def __init__(self, target: Target, memories: Mapping[int, MemoryObject]) -> None:
        self.target, self._memories = target, memories
        self.locations = Locations()
        self.tally = Tally(self.locations)
        # These dicts serve as ordered sets that several threads can add to.
        self.gaps: dict[str, None] = {}
        self.untested: dict[str, None] = {}
        self.backend = ""
        self._consequences: set[str] = set()
        """The checks that may fail only because the backend failed an earlier call."""

    @property
    def backend_failed(self) -> bool:
        """Whether the backend has failed, or cannot run, a call that Beignet accepts."""
        return bool(self._consequences)

    def note_backend_failure(self, function: str) -> None:
        """Notes that the program lacks the result of a call that Beignet would have run."""
        self._consequences |= checks_that_may_follow(function)

    def add_gap(self, message: str) -> None:
        """Records, under "Not checked", that some of the work was not observed or executed."""
        self.gaps[message] = None

    def add_untested(self, message: str) -> None:
        """Records, under "Not tested", a way in which the program may differ on Beignet."""
        self.untested[message] = None

    def fail_as_untestable(self, function: str, feature: str) -> Answer:
        """Returns an error for a feature that Beignet supports but no backend can emulate."""
        self.note_backend_failure(function)
        self.add_untested(
            f"{feature} is supported by Beignet, but no backend can emulate it, so gensim made "
            "the call fail."
        )
        return Answer(Status.INVALID_OPERATION)

    def add_failure(self, failure: FailedBuild | RefusedCall) -> Answer:
        """Records a failed build or a refused call.

        The returned answer asks gensim's OpenCL layer, which runs inside the program, to report
        where in the program the call was made.
        """
        if isinstance(failure, RefusedCall) and self._may_follow_from_backend(failure):
            self.note_backend_failure(failure.function)
            self.add_gap(
                f"{failure.subject} would fail on Beignet ({failure.check}), but it may have been "
                "given a missing object only because the backend failed an earlier call."
            )
            return Answer()
        number = self.tally.count(failure)
        return Answer(findings=(number,), counter=number)

    def check_call(
        self,
        call: Call,
        function: str,
        refusals: Iterable[Refusal],
        site: str | None,
        kernel: str = "",
    ) -> Answer:
        """Returns an answer that lets the call proceed, unless one of `refusals` applies.

        Each refusal that applies is recorded. One that only causes wrong data lets the call go on
        to later checks, so accepting it does not hide them.
        """
        answer = Answer()
        for refusal in refusals_that_apply(self.target, function, refusals):
            check = checks()[refusal.check]
            assert check.applies_to(function), f"checks.toml lacks {function} for {refusal.check}"
            reason = explain_refusal(function, refusal)
            values = values_of_call(call, self._memories) + values_of_refusal(refusal)
            recorded = self.add_failure(
                RefusedCall(
                    self.target, function, kernel, check.status, reason, site, refusal.check, values
                )
            )
            answer = recorded._replace(findings=answer.findings + recorded.findings)
            if check.signal and refusal.check in self._consequences:
                # Let the program carry on, or fall back.
                return answer._replace(status=Status.INVALID_MEM_OBJECT)
            answer = answer._replace(status=check.status or 0, signal=check.signal)
        return answer

    def _may_follow_from_backend(self, failure: RefusedCall) -> bool:
        # Of all missing objects, only a context causes this error.
        is_about_context = failure.status == Status.INVALID_CONTEXT
        return ("no-context" if is_about_context else failure.check) in self._consequences
