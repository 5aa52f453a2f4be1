"""The observations that a cross-check collects from a device, and the file that stores them."""

import json
from typing import BinaryIO

from attrs import asdict, field, frozen

from device_tables import InputError
from device_tables.errors import must_be
from gensim.launch import Launch
from gensim.readers.files import MAX_DOCUMENT_LENGTH, open_text, read_document
from gensim.readers.structuring import structure_json
from gensim.system.saving import StrPath, check_replaceable, save

FORMAT = 1
VECTOR_TYPES = ("char", "short", "int", "long", "float", "double", "half")


@frozen
class DeviceReport:
    """The properties that an OpenCL device reports. A value is None if it was not observed."""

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
    """The preferred work-group size multiple that clinfo reports for its own test kernel."""
    vector_widths: dict[str, int] = field(factory=dict)

    @property
    def has_limits(self) -> bool:
        """Whether the report includes a maximum work-group size or maximum work-item sizes."""
        return self.max_work_group_size is not None or self.max_work_item_sizes is not None

    @property
    def is_beignet(self) -> bool:
        """Whether the driver is Beignet, according to the version string or else the platform."""
        if self.version:
            return "beignet" in self.version.lower()
        return "intel gen ocl" in self.platform.lower()


@frozen
class LaunchReport:
    """The result of one launch of a probe kernel. The counts refer to distinct work-items."""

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
        """The global size, local size and offset that were requested."""
        return Launch(self.global_size, self.local_size, self.offset)


@frozen
class KernelReport:
    """One build of a probe kernel, with its limits and the results of its launches."""

    asked_simd: int | None
    """The SIMD width requested through OCL_SIMD_WIDTH, or None if no width was requested."""
    uses_slm: bool
    max_wg_size: int
    preferred_multiple: int
    launches: tuple[LaunchReport, ...]


@frozen
class SizeTiming:
    """The duration of a launch at one local size, by event profiling and by the host's clock."""

    local_size: int
    items: int
    event_seconds: float
    host_seconds: float


@frozen
class Timing:
    """The timing results for every local size. Each time is the median of `rounds` launches."""

    mads_per_item: int
    rounds: int
    warm_up_launches: int
    settled: bool
    sizes: tuple[SizeTiming, ...]


@frozen
class Observations:
    """Everything that a cross-check observed on one device."""

    device: DeviceReport
    kernels: tuple[KernelReport, ...] = ()
    left_out: tuple[str, ...] = ()
    """Sentences that describe which tests were skipped, and why."""
    timing: Timing | None = None

    @property
    def nothing_ran(self) -> bool:
        """Whether the driver accepted launches but executed no work-items at all."""
        accepted = [
            launch for kernel in self.kernels for launch in kernel.launches if launch.status == 0
        ]
        return bool(accepted) and not any(launch.executed or launch.outside for launch in accepted)


def check_observations_path(path: StrPath) -> None:
    """Raises InputError if `path` cannot be written, or is a file other than a cross-check."""
    check_replaceable(path, "a saved cross-check", _is_cross_check)


def _is_cross_check(file: BinaryIO) -> bool:
    data = json.loads(file.read(MAX_DOCUMENT_LENGTH))
    return isinstance(data, dict) and data.get("gensim_crosscheck") == FORMAT


def save_observations(observations: Observations, path: StrPath) -> None:
    """Saves observations as JSON, for `crosscheck --save`."""
    check_observations_path(path)
    save(path, json.dumps({"gensim_crosscheck": FORMAT, **asdict(observations)}, indent=1) + "\n")


def load_observations(path: StrPath) -> Observations:
    """Loads the observations from a file that `crosscheck --save` wrote."""
    with open_text(path) as file:
        text = read_document(file)
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"expected a file written by `crosscheck --save`, but found broken JSON ({error})"
            ) from None
        if not isinstance(data, dict) or "gensim_crosscheck" not in data:
            raise InputError(
                "expected a file written by `crosscheck --save`, not other JSON. For clinfo's "
                "JSON, use --clinfo"
            )
        if data["gensim_crosscheck"] != FORMAT:
            raise must_be(
                "gensim_crosscheck",
                f"{FORMAT}, the format that this gensim reads",
                data["gensim_crosscheck"],
            )
        observations = structure_json(Observations, data)
        if not any(kernel.launches for kernel in observations.kernels):
            raise InputError("a saved cross-check must contain at least one launch")
        return observations
