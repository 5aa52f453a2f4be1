"""What came of running a program, and the exit status that follows from it."""

import signal
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from attrs import asdict, define, field, fields_dict

from device_tables import Revision, Target
from gensim.output.wording import counted
from gensim.readers import LaunchRecord
from gensim.system.saving import StrPath
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Judgement

from .findings import FailedBuild, RefusedCall
from .saved_run import Summary, read_parts, write_run
from .supervision import Ending

GAVE_UP = 125
"""The status with which a process is ended when one of its calls cannot be judged."""


@define
class ProgramOutcome:
    targets: list[Target] = field(factory=list)
    """Those for which the program was run."""
    launches: list[LaunchRecord] = field(factory=list)
    judgements: list[Judgement] = field(factory=list)
    failed_builds: list[FailedBuild] = field(factory=list)
    refused_calls: list[RefusedCall] = field(factory=list)
    gaps: list[str] = field(factory=list)
    """What could not be seen or judged."""
    untested: list[str] = field(factory=list)
    """Where the program was not given all that Beignet would give it."""
    notes: list[str] = field(factory=list)
    program_status: int = 0
    """The first that was not 0."""
    was_strict: bool = False
    """It is saved, so that a run that failed under --strict does not pass when it is checked."""

    @property
    def problems(self) -> list[str]:
        """The refused calls, in words."""
        return list(dict.fromkeys(f"{call.function}: {call.reason}" for call in self.refused_calls))

    def exit_status(self, strict: bool = False, allowed: Collection[str] = ()) -> int:
        """The program's own if it failed; else 1 for a finding, 2 if something was not seen, and
        otherwise 0.
        """
        findings = [
            *(judgement for judgement in self.judgements if judgement.fails(strict, allowed)),
            *(build for build in self.failed_builds if not build.is_excused(allowed)),
            *(call for call in self.refused_calls if not call.is_excused(allowed)),
        ]
        is_incomplete = self.gaps or not self.judgements or (strict and self.untested)
        return self.program_status or (1 if findings else 2 if is_incomplete else 0)

    def add(self, other: "ProgramOutcome", name_target: bool = False) -> None:
        """Takes in another run's outcome.

        With `name_target`, its gaps and notes say which GPU they are about.
        """
        prefix = f"On {other.targets[0].device}: " if name_target else ""
        self.targets += [target for target in other.targets if target not in self.targets]
        self.launches += other.launches
        self.failed_builds += other.failed_builds
        self.refused_calls += other.refused_calls
        self.gaps = list(dict.fromkeys([*self.gaps, *(prefix + gap for gap in other.gaps)]))
        self.untested = list(dict.fromkeys(self.untested + other.untested))
        self.notes = list(dict.fromkeys([*self.notes, *(prefix + note for note in other.notes)]))
        self.program_status = self.program_status or other.program_status
        self.was_strict |= other.was_strict

    def add_ending(self, ending: Ending) -> None:
        if ending.status and not (self.gaps and ending.status == GAVE_UP):
            self.program_status = self.program_status or ending.status
            name = {128 + number: f" ({number.name})" for number in signal.Signals}.get(
                ending.status, ""
            )
            self.notes.append(
                f"The program ended with status {ending.status}{name}, so later launches may be "
                "missing."
            )
        if ending.opencl_leftovers:
            self.gaps.append(
                f"The program left {counted(ending.opencl_leftovers, 'process')} running with "
                "OpenCL loaded, which gensim ended, so later calls are missing. Let the program "
                "wait for its children."
            )
        if ending.other_leftovers:
            self.untested.append(
                f"The program left {counted(ending.other_leftovers, 'process')} running, which "
                "gensim ended before any use of OpenCL."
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
        write_run(path, summary, self.launches, [*self.failed_builds, *self.refused_calls])

    @classmethod
    def from_saved(
        cls, saved: Sequence[Mapping[str, Any]], forks: Sequence[Revision] = ()
    ) -> "ProgramOutcome":
        """Gives all that saved runs have besides their launches."""
        outcome = cls()
        for part in read_parts(saved, forks):
            if isinstance(part, FailedBuild):
                outcome.failed_builds.append(part)
            elif isinstance(part, RefusedCall):
                outcome.refused_calls.append(part)
            else:
                outcome.add(cls(**asdict(part, recurse=False)))
        return outcome
