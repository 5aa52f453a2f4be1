"""A launch as a file or a running program tells it."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from attrs import evolve, field, frozen

from device_tables import InputError
from gensim.launch import Kernel, KernelSpec, Launch, as_list

TRACE_FORMAT = 4
MAX_DISTINCT_LAUNCHES = 200_000

Origin = Literal["user", "log", "measured", "run"]
"""Who stated a kernel's facts: the user; a call log; gensim, from a host or a compiler; or a run
that acted on them.
"""


@frozen(cache_hash=True)
class LaunchRecord:
    """A launch with its kernel's name, what is known of that kernel, and how often it came."""

    name: str
    launch: Launch
    kernel: KernelSpec = field(factory=KernelSpec)
    count: int = 1
    site: str | None = None
    """The line of the program, or the test, that made it."""
    local_args: tuple[int, ...] | None = None
    """The size of each `__local` argument, if known."""
    static_slm_bytes: int | None = None
    """The `__local` variables, by another driver's compiler.

    With it, `kernel.slm_bytes` has the arguments too.
    """
    compiled: tuple[tuple[str, Kernel], ...] = ()
    """By GPU, what Beignet's compiler made of the kernel, with the `__local` arguments added."""
    made_for: tuple[tuple[str, str], ...] = ()
    """Each device and driver whose answers the program was shown when it chose these sizes."""
    simd_is_assumed: bool = False
    status: int | None = None
    """What `gensim run` returned to the program."""
    origin: Origin = field(default="user", eq=False)

    @property
    def from_log(self) -> bool:
        """Whether it was read from an Intercept Layer log."""
        return self.origin == "log"

    def to_dict(self) -> dict[str, Any]:
        """Gives it as JSON that reads back as the same launch."""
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
        given = {
            key: value
            for key, value in extras.items()
            if value or (key == "static_slm_bytes" and value == 0)
        }
        return {"kernel": self.name, **self.launch.to_dict(), **known, **given, "count": self.count}

    def to_saved(self) -> dict[str, Any]:
        """Gives its line of a saved run."""
        line = {"gensim_trace": TRACE_FORMAT, **self.to_dict(), "site": self.site}
        ((device, driver),) = self.made_for
        return line | {"status": self.status, "device": device, "driver": driver}


class RunPart(NamedTuple):
    """What a line of a saved run has besides a launch, or a line of a baseline.

    The tool `run` reads it.
    """

    saved: dict[str, Any]

    @property
    def is_failure(self) -> bool:
        """Whether it tells of a failure, or of something that was not seen."""
        return any(
            self.saved.get(key)
            for key in ("failed_build", "refused_call", "race", "gaps", "program_status")
        )


Entry = LaunchRecord | RunPart


def check_distinct(count: int) -> None:
    """Raises InputError if there are more distinct launches than can be held."""
    if count > MAX_DISTINCT_LAUNCHES:
        raise InputError(
            f"there must be at most {MAX_DISTINCT_LAUNCHES:,} distinct launches, not more; split "
            "the file"
        )


def merged(records: Iterable[LaunchRecord]) -> list[LaunchRecord]:
    """Merges equal records of one origin, and adds up their counts."""
    counts: Counter[tuple[LaunchRecord, Origin]] = Counter()
    for record in records:
        counts[record if record.count == 1 else evolve(record, count=1), record.origin] += (
            record.count
        )
        check_distinct(len(counts))
    return [
        record if count == 1 else evolve(record, count=count)
        for (record, _), count in counts.items()
    ]
