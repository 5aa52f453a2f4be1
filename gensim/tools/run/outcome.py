"""The outcome of running a program under gensim, and the exit status that it implies."""

import signal
from collections.abc import Collection, Sequence

from attrs import asdict, define, field, fields_dict

from device_tables import InputError, Target
from device_tables.checks import checks
from device_tables.errors import warn_about_input
from gensim.output.wording import counted, listed
from gensim.readers import LaunchRecord
from gensim.system.saving import StrPath
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Judgement
from gensim.tools.check.policy import Checkable, Fault, Policy

from .baseline import read_known_faults, write_baseline
from .findings import FailedBuild, Failure, Race, RefusedCall, undecided_race_messages
from .saved_run import BaselineLine, SavedEntry, Summary, write_run
from .supervision import ProgramExit

EXIT_CANNOT_CHECK = 125
"""The exit status with which gensim ends a process when one of its calls cannot be checked."""


@define(repr=False)
class ProgramOutcome:
    """The results of running a program with `run`, on one or more simulated GPUs.

    Call `exit_status` to learn whether the program passed, and print the outcome to see why. The
    backend is the real OpenCL driver that computed the program's results.

    Attributes:
        targets: The GPUs on which the program ran, each paired with a revision of Beignet.
        launches: The distinct kernel launches that the program made, with their counts.
        judgements: The results of checking the launches, as `check` returns them.
        failed_builds: The builds that Beignet's compiler rejects, crashes on or miscompiles.
        refused_calls: The other calls that return an error, crash or corrupt data on Beignet.
        races: The pairs of calls that go wrong on Beignet if the earlier command is slow.
        gaps: Messages about the work that gensim could not observe or check. The report lists
            them under "Not checked".
        untested: Messages about the ways in which the program might behave differently on
            Beignet, such as an image format that the backend lacks. The report lists them under
            "Not tested".
        notes: Informative messages, which do not affect the exit status.
        program_status: The program's first non-zero exit status, or 0. A failure that the backend
            may have caused is replaced by a later failure that the backend did not cause.
        was_strict: Whether hazards and untested behaviour counted as failures. It is saved, so
            that `gensim check` returns the same exit status as the run.
        host_fell_short: Whether the backend failed a call that Beignet accepts, in the run that
            `program_status` comes from.
        undecided_races: The pairs of calls that race unless the program waits for a callback,
            which gensim cannot see. The report lists them under "Not tested".
    """

    targets: list[Target] = field(factory=list)
    launches: list[LaunchRecord] = field(factory=list)
    judgements: list[Judgement] = field(factory=list)
    failed_builds: list[FailedBuild] = field(factory=list)
    refused_calls: list[RefusedCall] = field(factory=list)
    races: list[Race] = field(factory=list)
    gaps: list[str] = field(factory=list)
    untested: list[str] = field(factory=list)
    notes: list[str] = field(factory=list)
    program_status: int = 0
    was_strict: bool = True
    host_fell_short: bool = False
    undecided_races: list[Race] = field(factory=list)

    def __repr__(self) -> str:
        return (
            f"<exit status {self.exit_status()}: "
            f"{counted(len(self.judgements), 'distinct launch')}>"
        )

    def __str__(self) -> str:
        reasons = [str(judgement) for judgement in self.judgements if not judgement.passes()]
        reasons += [f"{failure.subject}: {failure.reason}" for failure in self.failures]
        untested = self.untested_under(Policy())
        return "\n".join([*reasons, *self.gaps, *untested, *self.notes]) or "Nothing failed."

    @property
    def judged(self) -> list[Checkable]:
        """Every result that can be a finding: the checked launches and the other failures."""
        return [*self.judgements, *self.failures]

    @property
    def acceptable(self) -> list[Checkable]:
        """Every result that --allow or a baseline can accept, including the undecided races."""
        return [*self.judged, *self.undecided_races]

    @property
    def failures(self) -> list[Failure]:
        """The findings other than launches: failed builds, refused calls and races."""
        return [*self.failed_builds, *self.refused_calls, *self.races]

    @property
    def is_of_a_program(self) -> bool:
        """Whether this outcome comes from a live or saved run, rather than a list of launches."""
        return bool(self.failures) or any(
            judgement.record.made_for for judgement in self.judgements
        )

    @property
    def problems(self) -> list[str]:
        """One message for each distinct refused call, with its function and the reason."""
        return list(dict.fromkeys(f"{call.function}: {call.reason}" for call in self.refused_calls))

    @property
    def fully_checked_gpus(self) -> set[str]:
        """The GPUs that were checked completely, so that a finding absent there is fixed."""
        is_undetermined = any(judgement.is_unsettled for judgement in self.judgements)
        if self.program_status or self.gaps or self.untested or is_undetermined:
            return set()
        checked = (target for judgement in self.judgements for target, _ in judgement.cases)
        return {str(target.device) for target in checked}

    def exit_status(
        self, strict: bool = True, allowed: Collection[str] = (), baseline: StrPath | None = None
    ) -> int:
        """Returns the exit status that `gensim run` would return for this outcome.

        Args:
            strict: Whether hazards and untested behaviour count as failures, as with --strict.
            allowed: The codes of the findings to accept, and the names of the kernels and OpenCL
                functions whose refusals are expected, as with --allow.
            baseline: The path of a baseline or a saved run whose findings are ignored, as with
                --baseline.

        Returns:
            The program's exit status if it failed, or else 1 if there is a finding, 2 if the run
            was incomplete or launched no kernel, and 0 otherwise. If the program failed after the
            backend had failed a call that Beignet accepts, and there is no finding, it is 2.

        Raises:
            InputError: If the baseline cannot be read.
        """
        known = None if baseline is None else read_known_faults(baseline, self.targets)
        return self.status_under(Policy(strict, allowed, known))

    def status_under(self, policy: Policy) -> int:
        """Returns the exit status of this outcome under a policy.

        Args:
            policy: The user's choices of --strict, --allow and --baseline.

        Returns:
            The exit status, as described for `exit_status`.
        """
        has_finding = any(policy.classification(result) == "fails" for result in self.judged)
        if self.program_status:
            return 2 if self.host_fell_short and not has_finding else self.program_status
        if has_finding:
            return 1
        is_incomplete = self.untested_under(policy) or any(
            judgement.is_unsettled for judgement in self.judgements
        )
        return 2 if self.gaps or not self.judgements or (policy.strict and is_incomplete) else 0

    def untested_under(self, policy: Policy) -> list[str]:
        """Returns the messages that the report lists under "Not tested".

        Args:
            policy: The user's choices of --strict, --allow and --baseline.

        Returns:
            The messages in `untested`, and one for each kind of undecided race that the policy does
            not accept.
        """
        races = [race for race in self.undecided_races if policy.classification(race) == "fails"]
        return [*self.untested, *undecided_race_messages(races)]

    def add(self, other: "ProgramOutcome", name_target: bool = False) -> None:
        """Merges the outcome of another run into this outcome, except for its `judgements`.

        Args:
            other: The outcome to merge.
            name_target: Whether to prefix the gaps and notes of `other` with the name of its GPU.
        """
        prefix = f"On {other.targets[0].device}: " if name_target else ""
        self.targets += [target for target in other.targets if target not in self.targets]
        self.launches += other.launches
        self.failed_builds += other.failed_builds
        self.refused_calls += other.refused_calls
        self.races += other.races
        self.undecided_races += other.undecided_races
        self.gaps = list(dict.fromkeys([*self.gaps, *(prefix + gap for gap in other.gaps)]))
        self.untested = list(dict.fromkeys(self.untested + other.untested))
        self.notes = list(dict.fromkeys([*self.notes, *(prefix + note for note in other.notes)]))
        # Prefer a failure of the program itself to a failure that the backend may have caused.
        outranks = self.host_fell_short and not other.host_fell_short
        if other.program_status and (not self.program_status or outranks):
            self.program_status, self.host_fell_short = other.program_status, other.host_fell_short

    def add_ending(self, ending: ProgramExit) -> None:
        """Records the program's exit status, and any processes that it left running.

        Args:
            ending: The exit status, and the names of the processes that gensim had to terminate.
        """
        if ending.status and not (self.gaps and ending.status == EXIT_CANNOT_CHECK):
            self.program_status = self.program_status or ending.status
            name = {128 + number: f" ({number.name})" for number in signal.Signals}.get(
                ending.status, ""
            )
            cause = " after a backend failure" if self.host_fell_short else ""
            self.notes.append(
                f"The program exited with status {ending.status}{name}{cause}, so later launches "
                "may be missing."
            )
        if ending.leftovers:
            self.gaps.append(
                f"The program left {counted(len(ending.leftovers), 'process')} running "
                f"({listed(ending.leftovers)}), which gensim terminated, so later calls may be "
                "missing. Make the program wait for its child processes or terminate them."
            )

    def judge(self) -> None:
        """Checks each launch on the GPU and driver that it ran on, and fills in `judgements`."""
        made_for = {pair for record in self.launches for pair in record.made_for}
        if targets := [t for t in self.targets if (str(t.device), t.driver) in made_for]:
            devices, drivers = [t.device for t in targets], [t.revision for t in targets]
            self.judgements = check(self.launches, devices, driver=drivers, progress=True)

    def save(self, path: StrPath) -> None:
        """Saves the run as JSON Lines, from which `gensim check` reproduces its findings.

        Args:
            path: The file to write.

        Raises:
            InputError: If the file cannot be written, or has content that is not a saved run.
        """
        summary = Summary(**{name: getattr(self, name) for name in fields_dict(Summary)})
        write_run(path, summary, self.launches, [*self.failures, *self.undecided_races])

    def save_baseline(self, path: StrPath) -> None:
        """Saves the findings as a baseline, for `exit_status(baseline=path)` in a later run.

        If the file is already a baseline, it keeps the findings that this run could have missed.

        Args:
            path: The file to write.

        Raises:
            InputError: If the file cannot be written, or has content that is not a baseline.
        """
        gpus, saw_calls = self.fully_checked_gpus, self.is_of_a_program

        def was_checked(fault: Fault) -> bool:
            # A list of launches has no builds and no other calls.
            needs_program = fault.is_partial or fault.cause == "build" or fault.cause in checks()
            return fault.gpu in gpus and (saw_calls or not needs_program)

        kept, removed = write_baseline(path, self.acceptable, was_checked)
        if removed:
            warn_about_input(
                f"Removed {counted(len(removed), 'finding')} from {path} that this run did not "
                f"reproduce: {listed(removed)}."
            )
        if kept:
            warn_about_input(
                f"{path} keeps {counted(len(kept), 'earlier finding')}, because this run did not "
                f"check everything on {listed(sorted({fault.gpu for fault in kept}))}. To start "
                "afresh, delete the file."
            )

    @classmethod
    def from_saved(cls, parts: Sequence[SavedEntry]) -> "ProgramOutcome":
        """Builds an outcome from the summaries and failures of saved runs.

        Args:
            parts: The entries of the saved runs other than their launches.

        Returns:
            The merged outcome, without launches or judgements.

        Raises:
            InputError: If an entry comes from a baseline rather than a saved run.
        """
        outcome = cls()
        for part in parts:
            if isinstance(part, FailedBuild):
                outcome.failed_builds.append(part)
            elif isinstance(part, RefusedCall):
                outcome.refused_calls.append(part)
            elif isinstance(part, Race):
                (outcome.undecided_races if part.is_undecided else outcome.races).append(part)
            elif isinstance(part, BaselineLine):
                raise InputError("a baseline has no launches to check; pass it to --baseline")
            else:
                outcome.add(cls(**asdict(part, recurse=False)))
        return outcome
