"""What came of running a program, and the exit status that follows from it."""

from __future__ import annotations

import json
import signal
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from attrs import define, field

from device_tables import InputError, Revision, Target, find_revision
from device_tables.errors import whole_number
from device_tables.target import target_of
from gensim.compiler.errors import BuildError
from gensim.output.wording import counted
from gensim.readers import LaunchRecord
from gensim.readers.record import TRACE_FORMAT
from gensim.system.saving import StrPath, save
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Judgement

from .findings import FailedBuild, RefusedCall
from .supervision import Ending

_SUMMARY = ("gaps", "untested", "notes", "program_status", "was_strict")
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
        """The program's own if it failed; else 1 for a finding, 2 if something was not seen, and otherwise 0."""
        findings = [
            *(judgement for judgement in self.judgements if judgement.fails(strict, allowed)),
            *(build for build in self.failed_builds if not build.is_excused(allowed)),
            *(call for call in self.refused_calls if not call.is_excused(allowed)),
        ]
        is_incomplete = self.gaps or not self.judgements or (strict and self.untested)
        return self.program_status or (1 if findings else 2 if is_incomplete else 0)

    def add(self, other: ProgramOutcome, name_target: bool = False) -> None:
        """Takes in another run's outcome. With `name_target`, its gaps and notes say which GPU they are about."""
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
            name = {128 + number: f" ({number.name})" for number in signal.Signals}.get(ending.status, "")
            self.notes.append(f"The program ended with status {ending.status}{name}, so later launches may be missing.")
        if ending.opencl_leftovers:
            self.gaps.append(
                f"The program left {counted(ending.opencl_leftovers, 'process')} running with OpenCL loaded, which "
                "gensim ended, so later calls are missing. Let the program wait for its children."
            )
        if ending.other_leftovers:
            self.untested.append(
                f"The program left {counted(ending.other_leftovers, 'process')} running, which gensim ended before "
                "any use of OpenCL."
            )

    def judge(self) -> None:
        """Judges each launch on the target that it was made for."""
        made_for = {pair for record in self.launches for pair in record.made_for}
        if targets := [t for t in self.targets if (str(t.device), t.driver) in made_for]:
            devices, drivers = [t.device for t in targets], [t.revision for t in targets]
            self.judgements = check(self.launches, devices, driver=drivers, progress=True)

    def save(self, path: StrPath) -> None:
        """As JSON Lines, on which `gensim check` ends as the run did.

        All but the launches is under the key `run`: a summary on the first line, and each failure on a line of its own.
        """

        lines = [record.to_saved() for record in self.launches] or [{"gensim_trace": TRACE_FORMAT}]
        lines[0]["run"] = {"targets": list(map(_named, self.targets))} | {key: getattr(self, key) for key in _SUMMARY}
        failures = [
            *(
                {"failed_build": build._asdict() | {"target": _named(build.target), "error": build.error.to_dict()}}
                for build in self.failed_builds
            ),
            *({"refused_call": call._asdict() | {"target": _named(call.target)}} for call in self.refused_calls),
        ]
        lines += [{"gensim_trace": TRACE_FORMAT, "run": failure} for failure in failures]
        save(path, "".join(json.dumps(line) + "\n" for line in lines))

    @classmethod
    def from_saved(cls, part: Mapping[str, Any], forks: Sequence[Revision] = ()) -> ProgramOutcome:
        """What one line has under the key `run`."""

        def target(named: Sequence[str]) -> Target:
            return target_of(named[0], find_revision(named[1], forks))

        try:
            if build := part.get("failed_build"):
                own = {"target": target(build["target"]), "error": BuildError(**build["error"])}
                return cls(failed_builds=[FailedBuild(**build | own | {"kernels": tuple(build["kernels"])})])
            if call := part.get("refused_call"):
                return cls(refused_calls=[RefusedCall(**call | {"target": target(call["target"])})])
            texts: dict[str, Any] = {key: list(map(str, part[key])) for key in ("gaps", "untested", "notes")}
            status = whole_number("program_status", part["program_status"], 0, 2**32)
            return cls(
                list(map(target, part["targets"])), **texts, program_status=status, was_strict=bool(part["was_strict"])
            )
        except (LookupError, TypeError, AttributeError):
            raise InputError("the key run of a saved file must be as gensim wrote it, not changed") from None


def _named(target: Target) -> list[str]:
    return [str(target.device), target.driver]
