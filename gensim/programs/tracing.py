"""trace(): collects a block's pyopencl launches, to judge them as `check` does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from attrs import define, evolve, field

from device_tables import Target
from device_tables.errors import point_out
from device_tables.revision_names import LAST_RELEASE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.analysis.judgement import Judgement
from gensim.analysis.where import on_targets
from gensim.children import require_pyopencl
from gensim.compiler import BuildError
from gensim.launch import Kernel, KernelSpec, as_spec
from gensim.readers import LaunchRecord
from gensim.saving import StrPath
from gensim.wording import listed

from .outcome import FailedBuild, check_on, save_launches


@define
class Trace:
    targets: Sequence[Target]
    defaults: KernelSpec
    failed_builds: list[FailedBuild] = field(factory=list, init=False)
    _counts: Counter[LaunchRecord] = field(factory=Counter, init=False)
    _misled: dict[Target, dict[str, None]] = field(factory=dict, init=False)
    _processes: list[str] = field(factory=list, init=False)

    def add(self, record: LaunchRecord) -> None:
        self._counts[evolve(record, count=1)] += record.count

    def add_misled(self, target: Target, query: str) -> None:
        self._misled.setdefault(target, {})[query] = None

    def add_unbuilt(self, target: Target, error: BuildError, site: str | None) -> None:
        self.failed_builds.append(FailedBuild(target, error, site))

    def add_process(self, command: str) -> None:
        self._processes.append(command)

    @property
    def launches(self) -> list[LaunchRecord]:
        """Equal launches from one line are one record, with their count."""
        return [evolve(record, count=count) for record, count in self._counts.items()]

    @property
    def vouched(self) -> list[Target]:
        """The targets whose own answer the program got for every limit that it asked for."""
        return [target for target in self.targets if target not in self._misled]

    def why_not_vouched(self, targets: Sequence[Target]) -> str:
        queries = listed(query for target in targets for query in self._misled[target])
        return (
            f"Nothing is vouched for on {on_targets(targets, self.targets)}. The program asked for {queries}, got "
            "another answer than it would there, and may choose other sizes. Trace each of them by itself, or use "
            "`gensim run`."
        )

    @property
    def unseen_processes(self) -> str:
        """A sentence on the processes that the program started, if it did."""
        if not self._processes:
            return ""
        return (
            f"The program started other processes ({listed(self._processes)}), and no launch of theirs was seen. "
            "`gensim run` sees every process."
        )

    def check(self) -> list[Judgement]:
        """Warns of the targets and the processes that it cannot vouch for."""
        if self._misled:
            point_out(self.why_not_vouched([target for target in self.targets if target in self._misled]))
        if self._processes:
            point_out(self.unseen_processes)
        return check_on(self.launches, self.targets, self.defaults)

    def assert_runs(self, strict: bool = False) -> None:
        """Raises AssertionError if a launch or a build may fail, or if there was none. `strict` counts hazards too."""
        __tracebackhide__ = True
        if not self._counts:
            raise AssertionError(f"no kernel was launched. {self.unseen_processes}".strip(". "))
        told = ["\n  ".join(judgement.explain()) for judgement in self.check() if not judgement.passes(strict)]
        told += [f"on {failed.target.device}: {failed.error}" for failed in self.failed_builds[:1]]
        if told:
            drivers = ", ".join(dict.fromkeys(target.driver for target in self.targets))
            raise AssertionError("\n".join([f"launches may fail under Beignet {drivers}", *told]))

    def save(self, path: StrPath) -> None:
        """As JSON Lines that `gensim check` reads."""
        save_launches(self.launches, path)


@contextmanager
def trace(
    devices: Devices = "all", kernel: Kernel | KernelSpec | None = None, *, driver: Drivers = LAST_RELEASE
) -> Iterator[Trace]:
    """Inside the block pyopencl runs on its own device, but reports the smallest of the targets' limits."""
    require_pyopencl()
    from .hooks import hooked

    collected = Trace(select_targets(devices, driver, real_parts=True), as_spec(kernel))
    with hooked(collected.targets, collected.targets, collected.defaults, collected):
        yield collected
