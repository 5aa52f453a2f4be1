"""Which findings count against a program, and which are excused."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, Protocol

from attrs import field, frozen

from gensim.output.wording import counted, joined, listed

Values = tuple[tuple[str, str], ...]
"""What a program chose for a call, as pairs of a name and a value."""


def _in_order(values: Values) -> Values:
    return tuple(sorted(values))


@frozen
class Fault:
    """One finding on one GPU, as data.

    It has what the program chose, and no sentence, line, path or address. So two are equal just
    if they are the same finding, whatever run or release they come from.
    """

    call: str
    kernel: str
    gpu: str
    verdict: str
    cause: str
    """The name of the check that fails, or of the driver's mistake."""
    values: Values = field(converter=_in_order)
    is_partial: bool = False
    """It comes from a file of format 2 or 3, which lacks some values, and perhaps the cause."""
    names: tuple[str, ...] = field(default=(), eq=False)
    """Those by which it can be allowed. Only a refusal has any."""

    def __str__(self) -> str:
        sizes = [f"{name} {value}" for name, value in self.values if name in ("global", "local")]
        return f"{joined(self.kernel or self.call, *sizes)} ({self.verdict} on {self.gpu})"

    def covers(self, other: "Fault") -> bool:
        """Whether the other is the same finding, as far as this one tells."""
        if not self.is_partial:
            return self == other
        return (
            (self.call, self.kernel, self.gpu) == (other.call, other.kernel, other.gpu)
            and self.verdict == other.verdict
            and self.cause in ("", other.cause)
            and set(self.values) <= set(other.values)
        )


class Judged(Protocol):
    """Anything that may be a finding: a launch, a build or a call."""

    def faults(self, strict: bool) -> Iterable[Fault]:
        """Gives what is wrong with it on each GPU. Hazards count only if `strict`."""


Standing = Literal["passes", "allowed", "known", "fails"]


@frozen
class Policy:
    """The user's choices of --strict, --allow and --baseline."""

    strict: bool = True
    allowed: Collection[str] = ()
    known: Collection[Fault] | None = None
    """The faults of the baseline, if there is one."""

    def standing(self, *judged: Judged) -> Standing:
        """Tells how a finding counts. It fails unless each of its faults is allowed or known."""
        faults = [fault for each in judged for fault in each.faults(self.strict)]
        left = [f for f in faults if not any(name and name in self.allowed for name in f.names)]
        if not left:
            return "allowed" if faults else "passes"
        return "known" if all(map(self._knows, left)) else "fails"

    @cached_property
    def _partly_known(self) -> list[Fault]:
        return [fault for fault in self.known or () if fault.is_partial]

    def _knows(self, fault: Fault) -> bool:
        return fault in (self.known or ()) or any(old.covers(fault) for old in self._partly_known)

    def notes(self, judged: Sequence[Judged], gpus: Collection[str]) -> Iterator[str]:
        """Points out the excuses that nothing on these GPUs needed."""
        faults = {fault for each in judged for fault in each.faults(strict=True)}
        names = {name for fault in faults for name in fault.names}
        if idle := [name for name in self.allowed if name not in names]:
            yield f"--allow matches no refusal for {listed(idle)}."
        found = faults | {old for old in self._partly_known if any(map(old.covers, faults))}
        if gone := [
            fault for fault in self.known or () if fault.gpu in gpus and fault not in found
        ]:
            total = counted(len(self.known or ()), "finding")
            yield f"No longer found, of the baseline's {total}: {listed(gone, 20)}."
        if self._partly_known:
            yield (
                "The baseline is older than 0.3.0 and lacks the values of its builds and calls, "
                "so it may excuse a new finding. Renew it with --save-baseline."
            )
