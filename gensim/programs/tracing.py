"""trace(): collects a block's pyopencl launches, to judge them as `check` does."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from attrs import evolve

from device_tables import Target
from device_tables.errors import point_out
from device_tables.revision_names import LAST_RELEASE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.analysis.judgement import Judgement
from gensim.analysis.where import on_targets
from gensim.children import require_pyopencl
from gensim.launch import Kernel, KernelSpec, as_spec
from gensim.readers import LaunchRecord
from gensim.saving import StrPath
from gensim.wording import listed

from .findings import FailedBuild
from .outcome import ProgramOutcome
from .panel import Panel
from .pyopencl.other_processes import unseen_processes
from .settings import Settings


class Trace:
    def __init__(self, targets: Sequence[Target], defaults: KernelSpec) -> None:
        self.targets, self.defaults = targets, defaults
        self.panel = Panel(targets, Settings(defaults, only_watches=True))
        self.processes: list[str] = []

    @property
    def outcome(self) -> ProgramOutcome:
        """All that has been seen so far. Its launches are not judged until its `judge` is called."""
        outcome = self.panel.outcome()
        outcome.gaps += unseen_processes(self.processes)
        return outcome

    @property
    def launches(self) -> list[LaunchRecord]:
        """Equal launches from one line are one record, with their count."""
        return self.outcome.launches

    @property
    def failed_builds(self) -> list[FailedBuild]:
        return self.outcome.failed_builds

    @property
    def vouched(self) -> list[Target]:
        """The targets whose own answer the program got for everything that it asked."""
        return self.panel.served

    def check(self) -> list[Judgement]:
        """Warns of the targets that it cannot vouch for, and of what it could not see."""
        outcome = self._judged()
        for gap in outcome.gaps:
            point_out(gap)
        return outcome.judgements

    def assert_runs(self, strict: bool = False) -> None:
        """Raises AssertionError if anything may fail, or was not seen, or nothing ran. `strict` counts hazards too."""
        __tracebackhide__ = True
        outcome = evolve(self._judged(), untested=[])
        if not outcome.exit_status(strict):
            return
        drivers = ", ".join(dict.fromkeys(target.driver for target in self.targets))
        told = [
            f"launches may fail under Beignet {drivers}" if outcome.launches else "no kernel was launched",
            *("\n  ".join(judgement.explain()) for judgement in outcome.judgements if not judgement.passes(strict)),
            *{
                str(failed.error): f"on {failed.target.device}: {failed.error}" for failed in outcome.failed_builds
            }.values(),
            *outcome.problems,
            *outcome.gaps,
        ]
        raise AssertionError("\n".join(told))

    def save(self, path: StrPath) -> None:
        """As JSON Lines that `gensim check` reads."""
        self.outcome.save(path)

    def _judged(self) -> ProgramOutcome:
        if misled := self.panel.misled:
            point_out(
                f"Nothing is vouched for on {on_targets(misled, self.targets)}. The program asked for "
                f"{listed(misled.values())}, got another answer than it would there, and may choose other sizes. Trace "
                "each of them by itself, or use `gensim run`."
            )
        outcome = self.outcome
        outcome.judge(self.defaults)
        return outcome


@contextmanager
def trace(
    devices: Devices = "all", kernel: Kernel | KernelSpec | None = None, *, driver: Drivers = LAST_RELEASE
) -> Iterator[Trace]:
    """Inside the block pyopencl computes on the host, but shows a GPU with the smallest of the targets' limits."""
    require_pyopencl()
    from .pyopencl.hooks import hooked

    collected = Trace(select_targets(devices, driver, real_parts=True), as_spec(kernel))
    with closing(collected.panel), hooked(collected.panel.answer, collected.processes.append):
        yield collected
