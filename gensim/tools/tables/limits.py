"""The answer of `gensim table`."""

from collections.abc import Sequence
from itertools import groupby

from device_tables import Device, Target
from gensim.advice.remedy import largest_clean_group
from gensim.advice.where import driver_runs
from gensim.driver import kernel_work_group_size
from gensim.launch import Kernel, KernelSpec
from gensim.output.blocks import Report, Table, csv_columns
from gensim.simulation import cases_of

_SAFE = "safe for all"


_COLUMNS = """driver device eus subslices simd uses_slm max_wg_size"""


def limits_report(targets: Sequence[Target], kernels: list[Kernel]) -> Report:
    data = [
        case.to_dict() | {"max_wg_size": kernel_work_group_size(*case)}
        for case in cases_of(targets, kernels)
    ]
    every_kernel = KernelSpec().variants()
    by_driver: dict[str, dict[Device, list[int]]] = {}
    for target in targets:
        safe = largest_clean_group(cases_of([target], every_kernel))
        by_driver.setdefault(target.driver, {})[target.device] = [*limits_of(target, kernels), safe]

    labels = [*map(str, kernels), _SAFE]
    if len(by_driver) == 1:
        ((driver, rows),) = by_driver.items()
        title = f" under Beignet {driver}"
        table = Table(["device", *labels], [[device, *limits] for device, limits in rows.items()])
    else:
        title, table = " by Beignet revision", _by_revision(by_driver, labels)
    legend = (
        "SLM means that the kernel has __local memory or a barrier. A group that is safe for all "
        "runs with no hazard at either width, with or without SLM."
    )
    return Report(
        data, [f"Maximum work-group size{title}", table, legend], csv_columns(_COLUMNS, data[0])
    )


def limits_of(target: Target, kernels: list[Kernel]) -> list[int]:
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
