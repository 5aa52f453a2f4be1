"""Which findings count against a program, and which are excused."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal, Protocol

from attrs import field, frozen

from gensim.output.wording import counted, listed


@frozen
class Fault:
    """One finding on one GPU. Two are equal if they are the same, whatever line they come from."""

    subject: str
    """The kernel or the call, with a launch's sizes."""
    gpu: str
    fate: str
    cause: str
    names: tuple[str, ...] = field(eq=False)
    """Those by which it can be allowed. Only a refusal has any."""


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
        return "known" if all(fault in (self.known or ()) for fault in left) else "fails"

    def notes(self, judged: Sequence[Judged], gpus: Collection[str]) -> Iterator[str]:
        """Points out the excuses that nothing on these GPUs needed."""
        faults = {fault for each in judged for fault in each.faults(strict=True)}
        names = {name for fault in faults for name in fault.names}
        if idle := [name for name in self.allowed if name not in names]:
            yield f"--allow matches no refusal for {listed(idle)}."
        if gone := [f for f in self.known or () if f.gpu in gpus and f not in faults]:
            told = listed((f"{f.subject} ({f.fate} on {f.gpu})" for f in gone), 20)
            yield (
                f"No longer found, of the baseline's {counted(len(self.known or ()), 'finding')}: "
                f"{told}."
            )
