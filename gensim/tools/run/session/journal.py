"""The journal, in which a session's call handlers record their findings without duplicates."""

from collections.abc import Iterable, Mapping

from device_tables import Target
from device_tables.checks import checks
from device_tables.opencl import Status
from gensim.advice.refusals import explain_refusal
from gensim.driver.calls.memory import MemoryObject
from gensim.driver.calls.refusal import Refusal, first_refusal
from gensim.tools.run.backend_calls import MISSING_OBJECT_CHECKS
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
        self.backend_failed = False
        """Whether the backend has failed, or cannot run, a call that Beignet accepts."""

    def add_gap(self, message: str) -> None:
        """Records, under "Not checked", that some of the work was not observed or executed."""
        self.gaps[message] = None

    def add_untested(self, message: str) -> None:
        """Records, under "Not tested", a way in which the program may differ on Beignet."""
        self.untested[message] = None

    def fail_as_untestable(self, feature: str) -> Answer:
        """Returns an error for a feature that Beignet supports but no backend can emulate."""
        self.backend_failed = True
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
        if isinstance(failure, RefusedCall) and self._may_follow_from_backend(failure.check):
            self.add_untested(
                f"{failure.subject} would fail on Beignet ({failure.check}), but it may have been "
                "given a missing object only because the backend failed an earlier call."
            )
            return Answer()
        number = self.tally.count(failure)
        return Answer(finding=number, counter=number)

    def check_call(
        self,
        call: Call,
        function: str,
        refusals: Iterable[Refusal],
        site: str | None,
        kernel: str = "",
    ) -> Answer:
        """Returns an answer that lets the call proceed, unless one of `refusals` applies.

        The first refusal that applies is recorded, and the answer carries its error code or signal.
        """
        if not (refusal := first_refusal(self.target, function, refusals)):
            return Answer()
        check = checks()[refusal.check]
        assert check.applies_to(function), f"checks.toml lacks {function} for {refusal.check}"
        reason = explain_refusal(function, refusal)
        values = values_of_call(call, self._memories) + values_of_refusal(refusal)
        answer = self.add_failure(
            RefusedCall(
                self.target, function, kernel, check.status, reason, site, refusal.check, values
            )
        )
        if check.signal and self._may_follow_from_backend(refusal.check):
            return Answer(Status.INVALID_MEM_OBJECT)  # Let the program carry on, or fall back.
        return answer._replace(status=check.status or 0, signal=check.signal)

    def _may_follow_from_backend(self, check: str) -> bool:
        return self.backend_failed and check in MISSING_OBJECT_CHECKS
