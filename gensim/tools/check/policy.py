"""Decides which findings fail a check, and which are allowed (--allow) or known (--baseline)."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Literal, Protocol

from attrs import evolve, field, frozen

from device_tables.errors import either
from gensim.output.wording import joined, listed

from .codes import all_codes, codes_of

CallValues = tuple[tuple[str, str], ...]
"""The arguments that a program passed to an OpenCL call, as (name, value) pairs."""


def _sorted_values(values: CallValues) -> CallValues:
    return tuple(sorted(values))


@frozen
class Fault:
    """One finding on one GPU, in a form that can be compared between runs.

    A fault contains the values that the program chose, but no message, line number, path or
    address. Two faults are therefore equal exactly when they describe the same finding, even if
    they come from different runs or gensim releases.
    """

    call: str
    kernel: str
    gpu: str
    verdict: str
    cause: str
    """The name of the driver's check that fails, or of the driver defect."""
    values: CallValues = field(converter=_sorted_values)
    is_partial: bool = False
    """Whether the fault was read from a saved run of format 2 or 3.

    Those formats lack some of the values, and sometimes the cause.
    """
    names: tuple[str, ...] = field(default=(), eq=False)
    """The names that --allow accepts for this fault besides its codes, such as a kernel's name."""

    @property
    def codes(self) -> list[str]:
        """The codes of the kinds of finding. A launch may have several."""
        return codes_of(self.verdict, self.cause)

    def __str__(self) -> str:
        sizes = [f"{name} {value}" for name, value in self.values if name in ("global", "local")]
        return f"{joined(self.kernel or self.call, *sizes)} ({self.verdict} on {self.gpu})"

    @property
    def baseline_forms(self) -> set["Fault"]:
        """The faults that accept this one if a baseline lists them, including this one itself.

        A certain race accepts an undecided one, and a race with no hazard accepts every hazard.
        """
        return {
            evolve(self, values=tuple(pair for pair in self.values if pair[0] not in omitted))
            for omitted in ((), ("undecided",), ("undecided", "hazard"))
        }

    def covers(self, other: "Fault") -> bool:
        """Returns whether `other` is the same finding, ignoring details that this fault lacks."""
        if not self.is_partial:
            return self == other
        return (
            (self.call, self.kernel, self.gpu) == (other.call, other.kernel, other.gpu)
            and self.verdict == other.verdict
            and self.cause in ("", other.cause)
            and set(self.values) <= set(other.values)
        )


class Checkable(Protocol):
    """A checked launch, build or call, which can report its faults."""

    def faults(self, strict: bool) -> Iterable[Fault]:
        """Returns this item's faults on each GPU. Hazards count only if `strict` is true."""


Classification = Literal["passes", "allowed", "known", "fails"]
"""How a checked item counts: passing, allowed by --allow, known from the baseline, or failing."""


@frozen
class Policy:
    """The rules for which findings fail a check, as set by --strict, --allow and --baseline."""

    strict: bool = True
    allowed: Collection[str] = ()
    known: Collection[Fault] | None = None
    """The faults in the baseline, or None if there is no baseline."""

    def classification(self, *items: Checkable) -> Classification:
        """Classifies checked items together. They fail if any fault is not allowed or known."""
        faults = [fault for item in items for fault in item.faults(self.strict)]
        not_allowed = [fault for fault in faults if not self._allows(fault)]
        if not not_allowed:
            return "allowed" if faults else "passes"
        return "known" if all(map(self._is_in_baseline, not_allowed)) else "fails"

    def _allows(self, fault: Fault) -> bool:
        if any(name and name in self.allowed for name in fault.names):
            return True
        return bool(fault.codes) and all(code in self.allowed for code in fault.codes)

    @cached_property
    def _partial_baseline_faults(self) -> list[Fault]:
        return [fault for fault in self.known or () if fault.is_partial]

    def _is_in_baseline(self, fault: Fault) -> bool:
        known = self.known or ()
        return (
            fault in known
            or any(form in known for form in fault.baseline_forms)
            or any(old.covers(fault) for old in self._partial_baseline_faults)
        )

    def notes(self, items: Sequence[Checkable], gpus: Collection[str]) -> Iterator[str]:
        """Yields notes about unused --allow names, stale baseline findings and old baselines.

        A baseline finding is reported as no longer found only if its GPU is in `gpus`.
        """
        faults = {fault for item in items for fault in item.faults(strict=True)}
        names = {name for fault in faults for name in (*fault.names, *fault.codes)}
        yield from (_unused_name_note(name) for name in self.allowed if name not in names)
        found = {form for fault in faults for form in fault.baseline_forms}
        found |= {old for old in self._partial_baseline_faults if any(map(old.covers, faults))}
        if no_longer_found := [
            fault for fault in self.known or () if fault.gpu in gpus and fault not in found
        ]:
            total = len(self.known or ())
            yield (
                f"{len(no_longer_found):,} of {total:,} baseline findings no longer occur: "
                f"{listed(no_longer_found, 20)}."
            )
        if self._partial_baseline_faults:
            yield (
                "The baseline was saved before gensim 0.3.0 and lacks the details of its builds "
                "and calls, so it may hide a new finding. Update it with --save-baseline."
            )


def _unused_name_note(name: str) -> str:
    codes = all_codes()
    if name in codes:
        return f"--allow {name} has no effect, because no finding has that code."
    note = (
        f"--allow {name} has no effect, because it is not a code, and no kernel or function of "
        "that name was refused."
    )
    nearest = get_close_matches(name.lower(), codes, cutoff=0.55)
    nearest += [code for code in codes if name.lower() in code.split("-")][:3]
    return f"{note} Did you mean {either(dict.fromkeys(nearest))}?" if nearest else note
