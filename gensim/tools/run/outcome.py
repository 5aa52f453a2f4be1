"""What came of running a program, and the exit status that follows from it."""

import signal
from collections.abc import Collection, Sequence

from attrs import asdict, define, field, fields_dict

from device_tables import InputError, Target
from device_tables.checks import checks
from device_tables.errors import point_out
from gensim.output.wording import counted, listed
from gensim.readers import LaunchRecord
from gensim.system.saving import StrPath
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Judgement
from gensim.tools.check.policy import Fault, Judged, Policy

from .baseline import known_faults, write_baseline
from .findings import FailedBuild, Failure, Race, RefusedCall
from .saved_run import BaselineLine, Part, Summary, write_run
from .supervision import Ending

GAVE_UP = 125
"""The status with which a process is ended when one of its calls cannot be judged."""


@define(repr=False)
class ProgramOutcome:
    """All that was found while a program ran, on one GPU or on several."""

    targets: list[Target] = field(factory=list)
    """Those for which the program was run."""
    launches: list[LaunchRecord] = field(factory=list)
    judgements: list[Judgement] = field(factory=list)
    failed_builds: list[FailedBuild] = field(factory=list)
    refused_calls: list[RefusedCall] = field(factory=list)
    races: list[Race] = field(factory=list)
    gaps: list[str] = field(factory=list)
    """What could not be seen or judged."""
    untested: list[str] = field(factory=list)
    """Where the program was not given all that Beignet would give it."""
    notes: list[str] = field(factory=list)
    program_status: int = 0
    """The first that was not 0, unless that may be the host's fault and a later one is not."""
    was_strict: bool = True
    """It is saved, so that `check` ends as the run did."""
    host_fell_short: bool = False
    """In the run that `program_status` is from, the host had failed a call that Beignet accepts."""

    def __repr__(self) -> str:
        return (
            f"<exit status {self.exit_status()}: "
            f"{counted(len(self.judgements), 'distinct launch')}>"
        )

    def __str__(self) -> str:
        reasons = [str(each) for each in self.judgements if not each.passes()]
        reasons += [f"{each.subject}: {each.reason}" for each in self.failures]
        return "\n".join([*reasons, *self.gaps, *self.untested, *self.notes]) or "Nothing fails."

    @property
    def judged(self) -> list[Judged]:
        """All that may be a finding."""
        return [*self.judgements, *self.failures]

    @property
    def failures(self) -> list[Failure]:
        """The findings that are no launch's verdict."""
        return [*self.failed_builds, *self.refused_calls, *self.races]

    @property
    def is_of_a_program(self) -> bool:
        """Whether it comes from a run, saved or not, and not from a list of launches."""
        return bool(self.failures) or any(each.record.made_for for each in self.judgements)

    @property
    def problems(self) -> list[str]:
        """The refused calls, in words."""
        return list(dict.fromkeys(f"{call.function}: {call.reason}" for call in self.refused_calls))

    @property
    def fully_checked_gpus(self) -> set[str]:
        """The GPUs on which the absence of a finding shows that it was fixed."""
        is_unsettled = any(judgement.is_unsettled for judgement in self.judgements)
        if self.program_status or self.gaps or self.untested or is_unsettled:
            return set()
        checked = (target for judgement in self.judgements for target, _ in judgement.cases)
        return {str(target.device) for target in checked}

    def exit_status(
        self, strict: bool = True, allowed: Collection[str] = (), baseline: StrPath | None = None
    ) -> int:
        """Gives the status of the command, with its flags --strict, --allow and --baseline."""
        known = None if baseline is None else known_faults(baseline, self.targets)
        return self.status_under(Policy(strict, allowed, known))

    def status_under(self, policy: Policy) -> int:
        """Gives the program's own status if it failed, 1 for a finding, 2 if incomplete, or 0."""
        has_finding = any(policy.standing(each) == "fails" for each in self.judged)
        if self.program_status:
            return 2 if self.host_fell_short and not has_finding else self.program_status
        if has_finding:
            return 1
        is_unsettled = self.untested or any(judgement.is_unsettled for judgement in self.judgements)
        return 2 if self.gaps or not self.judgements or (policy.strict and is_unsettled) else 0

    def add(self, other: "ProgramOutcome", name_target: bool = False) -> None:
        """Takes in another run's outcome.

        With `name_target`, its gaps and notes say which GPU they are about.
        """
        prefix = f"On {other.targets[0].device}: " if name_target else ""
        self.targets += [target for target in other.targets if target not in self.targets]
        self.launches += other.launches
        self.failed_builds += other.failed_builds
        self.refused_calls += other.refused_calls
        self.races += other.races
        self.gaps = list(dict.fromkeys([*self.gaps, *(prefix + gap for gap in other.gaps)]))
        self.untested = list(dict.fromkeys(self.untested + other.untested))
        self.notes = list(dict.fromkeys([*self.notes, *(prefix + note for note in other.notes)]))
        # A failure that is the program's own outranks one that may be the host's.
        outranks = self.host_fell_short and not other.host_fell_short
        if other.program_status and (not self.program_status or outranks):
            self.program_status, self.host_fell_short = other.program_status, other.host_fell_short

    def add_ending(self, ending: Ending) -> None:
        """Takes in how the program ended, and any processes that it left running."""
        if ending.status and not (self.gaps and ending.status == GAVE_UP):
            self.program_status = self.program_status or ending.status
            name = {128 + number: f" ({number.name})" for number in signal.Signals}.get(
                ending.status, ""
            )
            cause = " after the host had failed it" if self.host_fell_short else ""
            self.notes.append(
                f"The program ended with status {ending.status}{name}{cause}, so later launches "
                "may be missing."
            )
        if ending.leftovers:
            self.gaps.append(
                f"The program left {counted(len(ending.leftovers), 'process')} running "
                f"({listed(ending.leftovers)}), which gensim ended, so later calls may be "
                "missing. Let the program wait for its children, or end them."
            )

    def judge(self) -> None:
        """Judges each launch on the target that it was made for."""
        made_for = {pair for record in self.launches for pair in record.made_for}
        if targets := [t for t in self.targets if (str(t.device), t.driver) in made_for]:
            devices, drivers = [t.device for t in targets], [t.revision for t in targets]
            self.judgements = check(self.launches, devices, driver=drivers, progress=True)

    def save(self, path: StrPath) -> None:
        """Writes the file on which `gensim check` ends as the run did."""
        summary = Summary(**{name: getattr(self, name) for name in fields_dict(Summary)})
        write_run(path, summary, self.launches, self.failures)

    def save_baseline(self, path: StrPath) -> None:
        """Writes the findings alone, for `exit_status(baseline=path)` in a later run.

        If the file is already a baseline, it keeps the findings that this run could have missed.
        """
        gpus, saw_calls = self.fully_checked_gpus, self.is_of_a_program

        def was_checked(fault: Fault) -> bool:
            # A list of launches has no builds and no other calls.
            needs_program = fault.is_partial or fault.cause == "build" or fault.cause in checks()
            return fault.gpu in gpus and (saw_calls or not needs_program)

        kept, removed = write_baseline(path, self.judged, was_checked)
        if removed:
            point_out(
                f"Removed {counted(len(removed), 'finding')} from {path} that this run did not "
                f"find: {listed(removed)}."
            )
        if kept:
            point_out(
                f"{path} keeps {counted(len(kept), 'earlier finding')}, because this run did not "
                f"check everything on {listed(sorted({fault.gpu for fault in kept}))}. To start "
                "afresh, delete the file."
            )

    @classmethod
    def from_saved(cls, parts: Sequence[Part]) -> "ProgramOutcome":
        """Gives all that saved runs have besides their launches."""
        outcome = cls()
        for part in parts:
            if isinstance(part, FailedBuild):
                outcome.failed_builds.append(part)
            elif isinstance(part, RefusedCall):
                outcome.refused_calls.append(part)
            elif isinstance(part, Race):
                outcome.races.append(part)
            elif isinstance(part, BaselineLine):
                raise InputError("a baseline has no launches to judge; give it to --baseline")
            else:
                outcome.add(cls(**asdict(part, recurse=False)))
        return outcome
