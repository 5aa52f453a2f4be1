"""table(): each GPU's limits, and the answer of `gensim table`."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from device_tables import Device, Target
from device_tables.names.revisions import REFERENCE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.advice.remedy import largest_clean_group, why_nothing_is_safe
from gensim.advice.where import driver_runs
from gensim.driver import kernel_work_group_size
from gensim.launch import Kernel, KernelSpec, as_spec
from gensim.output.blocks import Block, Report, Table, csv_columns
from gensim.simulation import cases_of

_SAFE = "safe for all"
_COLUMNS = """driver device eus subslices simd uses_slm max_wg_size"""


class Limits(NamedTuple):
    """A row of the table."""

    device: Device
    driver: str
    max_wg_size: dict[tuple[int, bool], int]
    """By the SIMD width, and by whether the kernel uses SLM."""
    safe_for_all: int
    """The largest group that runs with no hazard at either width, with or without SLM."""

    def __repr__(self) -> str:
        return (
            f"<{self.device}, Beignet {driver_runs([self.driver])}, safe for all "
            f"{self.safe_for_all}>"
        )


def table(
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = REFERENCE,
) -> list[Limits]:
    """Gives the limits of each GPU under each driver."""
    return [_row(target, as_spec(kernel).variants()) for target in select_targets(devices, driver)]


def _row(target: Target, kernels: list[Kernel]) -> Limits:
    limits = {(each.simd, each.uses_slm): kernel_work_group_size(target, each) for each in kernels}
    return Limits(
        target.device,
        target.driver,
        limits,
        largest_clean_group(cases_of([target], KernelSpec().variants())),
    )


def limits_report(targets: Sequence[Target], kernels: list[Kernel]) -> Report:
    """Shows each target's limits. JSON and CSV have a record for each figure of the table."""
    data = []
    by_driver: dict[str, dict[Device, list[int]]] = defaultdict(dict)
    for target in targets:
        row = _row(target, kernels)
        by_driver[row.driver][row.device] = [*row.max_wg_size.values(), row.safe_for_all]
        for case in cases_of([target], kernels):
            limit = row.max_wg_size[case.kernel.simd, case.kernel.uses_slm]
            data.append(case.to_dict() | {"max_wg_size": limit, "safe_for_all": row.safe_for_all})

    labels = [*map(str, kernels), _SAFE]
    if len(by_driver) == 1:
        ((driver, rows),) = by_driver.items()
        title = f" under Beignet {driver_runs([driver])}"
        shown = Table(["device", *labels], [[device, *limits] for device, limits in rows.items()])
    else:
        title, shown = " by Beignet revision", _by_revision(by_driver, labels)
    legend = (
        "SLM means that the kernel has __local memory or a barrier. A group that is safe for all "
        "runs with no hazard at either width, with or without SLM."
    )
    columns = [*csv_columns(_COLUMNS, data[0]), "safe_for_all"]
    blocks: list[Block] = [f"Maximum work-group size{title}", shown, legend]
    return Report(data, blocks, columns, notes=why_nothing_is_safe(targets))


def limits_of(target: Target, kernels: list[Kernel]) -> list[int]:
    """Gives each kernel's largest group on the target."""
    return [kernel_work_group_size(target, kernel) for kernel in kernels]


def _by_revision(by_driver: dict[str, dict[Device, list[int]]], labels: list[str]) -> Table:
    """A line for each device and each run of revisions that give it the same limits."""
    rows = []
    for device in dict.fromkeys(device for limits in by_driver.values() for device in limits):
        own = {driver: limits[device] for driver, limits in by_driver.items() if device in limits}
        rows += [
            [device, driver_runs(list(names)), *same]
            for same, names in groupby(own, own.__getitem__)
        ]
    return Table(["device", "Beignet", *(label.replace(", ", ",\n") for label in labels)], rows)
