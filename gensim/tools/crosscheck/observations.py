"""What a real machine answered, and the file in which a cross-check saves it."""

import json
from typing import BinaryIO

from attrs import asdict, field, frozen

from device_tables import InputError
from device_tables.errors import must_be
from gensim.launch import Launch
from gensim.readers.files import MAX_DOCUMENT, open_text, read_document
from gensim.readers.structuring import structured
from gensim.system.saving import StrPath, check_replaceable, save

FORMAT = 1
VECTOR_TYPES = ("char", "short", "int", "long", "float", "double", "half")


@frozen
class DeviceReport:
    """What a device says of itself. None is what could not be seen."""

    platform: str = ""
    name: str = ""
    version: str = ""
    driver_version: str = ""
    compute_units: int | None = None
    max_clock_mhz: int | None = None
    max_work_group_size: int | None = None
    max_work_item_sizes: tuple[int, ...] | None = None
    local_mem_bytes: int | None = None
    preferred_multiple: int | None = None
    """Of a kernel of clinfo's own."""
    vector_widths: dict[str, int] = field(factory=dict)

    @property
    def has_limits(self) -> bool:
        """Whether any limit on a group was seen."""
        return self.max_work_group_size is not None or self.max_work_item_sizes is not None

    @property
    def is_beignet(self) -> bool:
        """Whether its version names Beignet, or else its platform does."""
        if self.version:
            return "beignet" in self.version.lower()
        return "intel gen ocl" in self.platform.lower()


@frozen
class LaunchReport:
    """One launch of the marking kernel. The counts are of distinct work-items."""

    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    offset: tuple[int, ...] | None
    ending: str
    status: int | None = None
    executed: int = 0
    dropped: int = 0
    duplicated: int = 0
    outside: int = 0
    wrong_ids: int = 0
    local_seen: tuple[int, ...] | None = None

    @property
    def launch(self) -> Launch:
        """The sizes that were asked for."""
        return Launch(self.global_size, self.local_size, self.offset)


@frozen
class KernelReport:
    """One build of the marking kernel: its limits, and the launches that were tried."""

    asked_simd: int | None
    """What OCL_SIMD_WIDTH was set to."""
    uses_slm: bool
    max_wg_size: int
    preferred_multiple: int
    launches: tuple[LaunchReport, ...]


@frozen
class SizeTiming:
    """How long a launch took at one local size, by its event and by the host's clock."""

    local_size: int
    items: int
    event_seconds: float
    host_seconds: float


@frozen
class Timing:
    """Medians over `rounds` launches of each size."""

    mads_per_item: int
    rounds: int
    warm_up_launches: int
    settled: bool
    sizes: tuple[SizeTiming, ...]


@frozen
class Observations:
    """All that a machine answered."""

    device: DeviceReport
    kernels: tuple[KernelReport, ...] = ()
    left_out: tuple[str, ...] = ()
    """What was not run, and why."""
    timing: Timing | None = None

    @property
    def nothing_ran(self) -> bool:
        """Launches were accepted, and not one work-item of any ran."""
        accepted = [
            launch for kernel in self.kernels for launch in kernel.launches if launch.status == 0
        ]
        return bool(accepted) and not any(launch.executed or launch.outside for launch in accepted)


def check_observations_path(path: StrPath) -> None:
    """Raises InputError unless a cross-check can be saved there without destroying another file."""
    check_replaceable(path, "a saved cross-check", _is_cross_check)


def _is_cross_check(file: BinaryIO) -> bool:
    data = json.loads(file.read(MAX_DOCUMENT))
    return isinstance(data, dict) and data.get("gensim_crosscheck") == FORMAT


def save_observations(observations: Observations, path: StrPath) -> None:
    """Writes the file of `crosscheck --save`."""
    check_observations_path(path)
    save(path, json.dumps({"gensim_crosscheck": FORMAT, **asdict(observations)}, indent=1) + "\n")


def load_observations(path: StrPath) -> Observations:
    """Reads the file of `crosscheck --save`."""
    with open_text(path) as file:
        text = read_document(file)
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"must be a file of `crosscheck --save`, not broken JSON ({error})"
            ) from None
        if not isinstance(data, dict) or "gensim_crosscheck" not in data:
            raise InputError(
                "must be a file of `crosscheck --save`, not other JSON; clinfo's goes to --clinfo"
            )
        if data["gensim_crosscheck"] != FORMAT:
            raise must_be(
                "gensim_crosscheck",
                f"{FORMAT}, the format that this gensim reads",
                data["gensim_crosscheck"],
            )
        observations = structured(Observations, data)
        if not any(kernel.launches for kernel in observations.kernels):
            raise InputError("must have at least one launch, not none")
        return observations
