"""What came of running a program, under `run` or under `trace`."""

import json
import signal
from collections.abc import Iterable
from typing import NamedTuple

from attrs import define, field

from device_tables import Target
from device_tables.errors import point_out
from gensim.analysis.check import check
from gensim.analysis.judgement import Judgement
from gensim.compiler import BuildError
from gensim.launch import KernelSpec
from gensim.readers import LaunchRecord
from gensim.saving import StrPath, save
from gensim.wording import counted

from .supervision import Ending


class FailedBuild(NamedTuple):
    target: Target
    error: BuildError
    site: str | None


def save_launches(records: Iterable[LaunchRecord], path: StrPath) -> None:
    """As JSON Lines that `gensim check` reads."""
    save(path, "".join(json.dumps(record.to_saved()) + "\n" for record in records))


def check_on(
    records: Iterable[LaunchRecord], targets: Iterable[Target], kernel: KernelSpec | None = None
) -> list[Judgement]:
    targets = list(targets)
    return check(records, [t.device for t in targets], kernel, driver=[t.revision for t in targets], progress=True)


@define
class ProgramOutcome:
    targets: list[Target] = field(factory=list)
    """Those for which the program was run."""
    launches: list[LaunchRecord] = field(factory=list)
    judgements: list[Judgement] = field(factory=list)
    failed_builds: list[FailedBuild] = field(factory=list)
    problems: list[str] = field(factory=list)
    """Failures that are no launch's verdict."""
    gaps: list[str] = field(factory=list)
    """Why launches may be missing."""
    notes: list[str] = field(factory=list)
    program_status: int = 0
    """The first that was not 0."""

    def add_ending(self, ending: Ending, on: str) -> None:
        self.program_status = self.program_status or ending.status
        if ending.interruption:
            name = signal.Signals(ending.interruption).name
            self.notes.append(f"gensim was sent {name} and passed it on, so later launches are missing.")
        elif ending.status:
            names = {128 + number: f" ({number.name})" for number in signal.Signals}
            self.notes.append(
                f"The program ended with status {ending.status}{names.get(ending.status, '')}{on}, so later launches "
                "may be missing."
            )
        if ending.leftovers:
            self.notes.append(f"The program left {counted(ending.leftovers, 'process')} running, which gensim ended.")

    def save(self, path: StrPath) -> None:
        save_launches(self.launches, path)
        if self.failed_builds or self.problems:
            point_out("The saved file has only the launches, so `gensim check` will not report the other failures.")
