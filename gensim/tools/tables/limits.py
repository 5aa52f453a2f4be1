"""Computes each GPU's maximum work-group sizes, and builds the report of `gensim table`."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from device_tables import Device, Target
from device_tables.names.revisions import REFERENCE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.advice.case_descriptions import describe_drivers
from gensim.advice.workarounds import explain_unsafe_targets, largest_safe_group_size
from gensim.driver import kernel_work_group_size
from gensim.launch import Kernel, KernelSpec, as_spec
from gensim.output.blocks import Block, Report, Table, csv_columns
from gensim.simulation import cases_of

_SAFE_HEADER = "safe for all"
_COLUMNS = """driver device eus subslices simd uses_slm max_wg_size"""


class Limits(NamedTuple):
    """The maximum work-group sizes of one GPU under one driver, as `table` returns them.

    Attributes:
        device: The GPU.
        driver: The name of the revision of Beignet.
        max_wg_size: The value of CL_KERNEL_WORK_GROUP_SIZE, keyed by `(simd, uses_slm)`.
        safe_for_all: The largest work-group that runs without a hazard at both SIMD widths, with
            or without shared local memory (SLM).
    """

    device: Device
    driver: str
    max_wg_size: dict[tuple[int, bool], int]
    safe_for_all: int

    def __repr__(self) -> str:
        return (
            f"<{self.device}, Beignet {describe_drivers([self.driver])}, safe for all "
            f"{self.safe_for_all}>"
        )


def table(
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = REFERENCE,
) -> list[Limits]:
    """Returns the maximum work-group sizes of each GPU under each driver.

    Args:
        devices: One or more GPUs or families, such as "HD 4600", "hsw" or "all".
        kernel: The known kernel properties. By default, limits are returned for both SIMD widths,
            with and without shared local memory (SLM).
        driver: One or more revisions of Beignet, or forks from `load_tables`. The default is
            "patch", the 2014 commit a1ebbf7d, which supports only Ivy Bridge, Bay Trail and
            Haswell.

    Returns:
        One `Limits` for each driver and each selected GPU that the driver supports.

    Raises:
        InputError: If a GPU or driver is unknown, or no selected driver supports a named GPU.

    Examples:
        >>> (limits,) = table("ivb-gt1")
        >>> limits.max_wg_size[16, False], limits.max_wg_size[16, True], limits.safe_for_all
        (1024, 512, 256)
    """
    return [
        _limits_for(target, as_spec(kernel).variants())
        for target in select_targets(devices, driver)
    ]


def _limits_for(target: Target, kernels: list[Kernel]) -> Limits:
    limits = {
        (kernel.simd, kernel.uses_slm): kernel_work_group_size(target, kernel) for kernel in kernels
    }
    return Limits(
        target.device,
        target.driver,
        limits,
        largest_safe_group_size(cases_of([target], KernelSpec().variants())),
    )


def limits_report(targets: Sequence[Target], kernels: list[Kernel]) -> Report:
    """Returns a table of each target's limits. JSON and CSV have one record for each limit."""
    data = []
    by_driver: dict[str, dict[Device, list[int]]] = defaultdict(dict)
    for target in targets:
        row = _limits_for(target, kernels)
        by_driver[row.driver][row.device] = [*row.max_wg_size.values(), row.safe_for_all]
        for case in cases_of([target], kernels):
            limit = row.max_wg_size[case.kernel.simd, case.kernel.uses_slm]
            data.append(case.to_dict() | {"max_wg_size": limit, "safe_for_all": row.safe_for_all})

    labels = [*map(str, kernels), _SAFE_HEADER]
    if len(by_driver) == 1:
        ((driver, rows),) = by_driver.items()
        title = f" under Beignet {describe_drivers([driver])}"
        shown = Table(["device", *labels], [[device, *limits] for device, limits in rows.items()])
    else:
        title, shown = " by Beignet revision", _by_revision(by_driver, labels)
    legend = (
        "SLM means that the kernel uses __local memory or a barrier. 'Safe for all' is the largest "
        "work-group that runs without a hazard at both SIMD widths, with or without SLM."
    )
    columns = [*csv_columns(_COLUMNS, data[0]), "safe_for_all"]
    blocks: list[Block] = [f"Maximum work-group size{title}", shown, legend]
    return Report(data, blocks, columns, notes=explain_unsafe_targets(targets))


def max_wg_sizes_of(target: Target, kernels: list[Kernel]) -> list[int]:
    """Returns the maximum work-group size of each kernel on the target."""
    return [kernel_work_group_size(target, kernel) for kernel in kernels]


def _by_revision(by_driver: dict[str, dict[Device, list[int]]], labels: list[str]) -> Table:
    """Returns a table with one row per GPU and range of revisions that have the same limits."""
    rows = []
    for device in dict.fromkeys(device for limits in by_driver.values() for device in limits):
        device_limits = {
            driver: limits[device] for driver, limits in by_driver.items() if device in limits
        }
        rows += [
            [device, describe_drivers(list(names)), *values]
            for values, names in groupby(device_limits, device_limits.__getitem__)
        ]
    return Table(["device", "Beignet", *(label.replace(", ", ",\n") for label in labels)], rows)
