"""gensim table"""

from argparse import ArgumentParser, Namespace
from itertools import groupby

from device_tables import Device
from gensim.analysis.phrases import driver_runs
from gensim.driver import REFERENCE, Target, kernel_limit
from gensim.launch import Kernel, KernelSpec
from gensim.simulation import cases_of
from gensim.simulation.remedy import largest_clean_group

from . import options
from .output import Report, Table

_SAFE = "safe for all"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_driver(parser, REFERENCE)
    options.add_device(parser)
    options.add_kernel(parser, sized=())


def run(args: Namespace) -> Report:
    targets, kernels = options.targets_of(args), options.kernel_of(args).variants()
    data = [
        case.to_dict() | {"max_wg_size": kernel_limit(*case).items} for case in cases_of(targets, kernels)
    ]
    every_kernel = KernelSpec().variants()
    by_driver: dict[str, dict[Device, list[int]]] = {}
    for target in targets:
        safe = largest_clean_group(cases_of([target], every_kernel))
        by_driver.setdefault(target.driver, {})[target.device] = [*_limits(target, kernels), safe]

    labels = [*map(str, kernels), _SAFE]
    if len(by_driver) == 1:
        ((driver, rows),) = by_driver.items()
        title, table = (
            f" under Beignet {driver}",
            Table(["device", *labels], [[d, *r] for d, r in rows.items()]),
        )
    else:
        title, table = " by Beignet revision", _side_by_side(by_driver, labels)
    legend = (
        "SLM: __local memory or a barrier. Safe: runs with no hazard at either width, with or without SLM."
    )

    notes = options.count_notes(args, targets)
    released = [(target, options.release_beside(args, target)) for target in targets]
    if any(other and _limits(other, kernels) != _limits(target, kernels) for target, other in released):
        notes.append(options.release_note("has other limits"))
    return Report(data, [f"Maximum work-group size{title}", table, legend], notes=notes)


def _limits(target: Target, kernels: list[Kernel]) -> list[int]:
    return [kernel_limit(target, kernel).items for kernel in kernels]


def _side_by_side(by_driver: dict[str, dict[Device, list[int]]], labels: list[str]) -> Table:
    runs = [list(names) for _, names in groupby(by_driver, by_driver.__getitem__)]
    columns = [by_driver[names[0]] for names in runs]
    rows = [
        [device, label, *(column[device][n] if device in column else None for column in columns)]
        for device in dict.fromkeys(device for column in columns for device in column)
        for n, label in enumerate(labels)
    ]
    headers = [driver_runs(names).replace(", ", ",\n").replace(" to ", "\nto ") for names in runs]
    return Table(["device", "kernel", *headers], rows)
