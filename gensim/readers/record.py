"""Records of kernel launches, read from a file or observed in a running program."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from attrs import evolve, field, frozen

from device_tables import InputError
from gensim.launch import Kernel, KernelSpec, Launch, as_list

TRACE_FORMAT = 5
MAX_DISTINCT_LAUNCHES = 200_000

Origin = Literal["user", "log", "measured", "run"]
"""The source of a record's kernel properties.

"user" means that the user wrote them, and "log" that they come from a call log. "measured" means
that gensim obtained them from a backend or a compiler. "run" means that `gensim run` also used them
to decide the launch's result.
"""


@frozen(cache_hash=True)
class LaunchRecord:
    """A launch, with its kernel's name and known properties, and how many times it occurred."""

    name: str
    launch: Launch
    kernel: KernelSpec = field(factory=KernelSpec)
    count: int = 1
    site: str | None = None
    """The source line or test that made the launch."""
    local_args: tuple[int, ...] | None = None
    """The size in bytes of each `__local` argument, if known."""
    static_slm_bytes: int | None = None
    """The bytes of `__local` variables, as reported by another driver's compiler.

    When this is set, `kernel.slm_bytes` also includes any known `__local` arguments.
    """
    compiled: tuple[tuple[str, Kernel], ...] = ()
    """Pairs of a GPU key and the kernel as Beignet compiles it, with `__local` arguments added."""
    made_for: tuple[tuple[str, str], ...] = ()
    """The (device, driver) pairs that gensim was simulating when the program chose these sizes."""
    simd_is_assumed: bool = False
    status: int | None = None
    """The error code that `gensim run` returned to the program for this launch."""
    origin: Origin = field(default="user", eq=False)

    @property
    def from_log(self) -> bool:
        """Whether the launch was read from an Intercept Layer log."""
        return self.origin == "log"

    def to_dict(self) -> dict[str, Any]:
        """Returns the record as a JSON object that `read_launches` can read back."""
        known = self.kernel.known()
        if "required_local" in known:
            known["required_local"] = as_list(self.kernel.required_local)
        gpus_by_kernel: dict[Kernel, list[str]] = {}
        for key, kernel in self.compiled:
            gpus_by_kernel.setdefault(kernel, []).append(key)
        extras = {
            "local_args": as_list(self.local_args),
            "static_slm_bytes": self.static_slm_bytes,
            "simd_is_assumed": self.simd_is_assumed,
            "compiled": [
                {"devices": keys} | kernel.to_dict() for kernel, keys in gpus_by_kernel.items()
            ],
        }
        present = {
            key: value
            for key, value in extras.items()
            if value or (key == "static_slm_bytes" and value == 0)
        }
        return {
            "kernel": self.name,
            **self.launch.to_dict(),
            **known,
            **present,
            "count": self.count,
        }

    def to_saved(self) -> dict[str, Any]:
        """Returns the JSON object that represents this launch in a saved run."""
        line = {"gensim_trace": TRACE_FORMAT, **self.to_dict(), "site": self.site}
        ((device, driver),) = self.made_for
        return line | {"status": self.status, "device": device, "driver": driver}


class SavedRunEntry(NamedTuple):
    """A record in a saved run or a baseline that is not a launch, such as a failed build.

    The package `gensim.tools.run` interprets the data.
    """

    saved: dict[str, Any]

    @property
    def is_failure(self) -> bool:
        """Whether this entry records a failure, or something that the run could not check."""
        return any(
            self.saved.get(key)
            for key in ("failed_build", "refused_call", "race", "gaps", "program_status")
        )


Entry = LaunchRecord | SavedRunEntry


def check_distinct_limit(count: int) -> None:
    """Raises InputError if `count` exceeds the limit on distinct launches."""
    if count > MAX_DISTINCT_LAUNCHES:
        raise InputError(
            f"there are more than {MAX_DISTINCT_LAUNCHES:,} distinct launches, which is the limit; "
            "split the file"
        )


def merge_records(records: Iterable[LaunchRecord]) -> list[LaunchRecord]:
    """Merges equal records that have the same origin, and adds up their counts."""
    counts: Counter[tuple[LaunchRecord, Origin]] = Counter()
    for record in records:
        counts[record if record.count == 1 else evolve(record, count=1), record.origin] += (
            record.count
        )
        check_distinct_limit(len(counts))
    return [
        record if count == 1 else evolve(record, count=count)
        for (record, _), count in counts.items()
    ]
