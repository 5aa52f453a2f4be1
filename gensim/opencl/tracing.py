"""trace(): collects a block's pyopencl launches, to judge them as `check` does."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from attrs import define, evolve, field

from gensim.analysis.check import Judgement, judge
from gensim.driver import LAST_RELEASE, Target, select_targets
from gensim.driver.target import Devices, Drivers
from gensim.launch import Kernel, KernelSpec, as_spec
from gensim.readers import LaunchRecord
from gensim.readers.files import StrPath, save_atomically

from . import require_pyopencl


@define
class Trace:
    targets: Sequence[Target]
    defaults: KernelSpec
    _counts: Counter[LaunchRecord] = field(factory=Counter, init=False)

    def add(self, record: LaunchRecord) -> None:
        self._counts[evolve(record, count=1)] += record.count

    @property
    def launches(self) -> list[LaunchRecord]:
        """Equal launches from one line are one record, with their count."""
        return [evolve(record, count=count) for record, count in self._counts.items()]

    def check(self) -> list[Judgement]:
        return judge(self.launches, self.targets, self.defaults)

    def assert_runs(self, strict: bool = False) -> None:
        """Raises AssertionError if a launch may fail, or if there was none. `strict` counts hazards too."""
        __tracebackhide__ = True
        if not self._counts:
            raise AssertionError("no kernel was launched")
        if failing := [judgement for judgement in self.check() if not judgement.passes(strict)]:
            drivers = ", ".join(dict.fromkeys(target.driver for target in self.targets))
            told = ("\n  ".join(judgement.explain()) for judgement in failing)
            raise AssertionError("\n".join([f"launches may fail under Beignet {drivers}", *told]))

    def save(self, path: StrPath) -> None:
        """As JSON Lines that `gensim check` reads."""
        save_atomically(path, "".join(saved_lines(self.launches)))


def saved_lines(records: Iterable[LaunchRecord]) -> Iterator[str]:
    return (json.dumps(record.to_saved()) + "\n" for record in records)


@contextmanager
def trace(
    devices: Devices = "all", kernel: Kernel | KernelSpec | None = None, *, driver: Drivers = LAST_RELEASE
) -> Iterator[Trace]:
    """Inside the block pyopencl runs on its own device, but reports the smallest of the targets' limits."""
    require_pyopencl()
    from .hooks import hooked

    collected = Trace(select_targets(devices, driver, real_parts=True), as_spec(kernel))
    with hooked(collected.targets, collected.defaults, collected.add):
        yield collected
