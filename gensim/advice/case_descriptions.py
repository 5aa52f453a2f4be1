"""Formats short descriptions of sets of kernels, GPUs and drivers, and builds example commands."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from device_tables import Device, Target, revisions
from gensim.launch import Kernel, Launch
from gensim.output.wording import format_size, joined
from gensim.simulation import Case


@lru_cache(maxsize=256)
def describe_cases(subset: tuple[Case, ...], checked: tuple[Case, ...]) -> str:
    """Describes a subset of the checked cases briefly, as in "hsw-* at SIMD8 under 0.9".

    The kernel and the driver are mentioned only where they distinguish the subset from the other
    cases.
    """
    subset_kernels, checked_kernels = _kernels_by_target(subset), _kernels_by_target(checked)
    drivers_of = defaultdict(list)
    for target in filter(subset_kernels.__contains__, checked_kernels):
        drivers_of[
            target.device, kernel_condition(subset_kernels[target], checked_kernels[target])
        ].append(target.driver)
    devices_of = defaultdict(list)
    for (device, condition), drivers in drivers_of.items():
        supporting_drivers = [
            target.driver for target in checked_kernels if target.device == device
        ]
        devices_of[
            condition, "" if drivers == supporting_drivers else f"under {describe_drivers(drivers)}"
        ].append(device)

    all_devices = [target.device for target in checked_kernels]
    any_kernel = "for any kernel" if any(condition for condition, _ in devices_of) else ""

    def names(devices: list[Device]) -> str:
        return (
            "all these GPUs"
            if set(devices) == set(all_devices) and len(devices) > 3
            else device_list(devices, all_devices)
        )

    return "; ".join(
        joined(names(devices), condition or any_kernel, driver_phrase)
        for (condition, driver_phrase), devices in devices_of.items()
    )


def describe_target_subset(subset: Iterable[Target], checked: Iterable[Target]) -> str:
    """Describes a subset of the checked targets by GPU and driver, without mentioning kernels."""
    return describe_cases(
        *(tuple(Case(target, Kernel()) for target in targets) for targets in (subset, checked))
    )


def describe_targets(targets: Sequence[Target]) -> str:
    """Describes the drivers and GPUs that a report covers, as in "Beignet 1.3.2 on hsw-gt2"."""
    devices = [target.device for target in targets]
    return (
        f"Beignet {describe_drivers([target.driver for target in targets])} on "
        f"{device_list(devices, devices)}"
    )


def _kernels_by_target(cases: Iterable[Case]) -> dict[Target, list[Kernel]]:
    kernels: dict[Target, list[Kernel]] = {}
    for target, kernel in cases:
        kernels.setdefault(target, []).append(kernel)
    return kernels


def kernel_condition(subset: Collection[Kernel], checked: Collection[Kernel]) -> str:
    """Describes a subset of the checked kernels, as in "at SIMD8 with SLM".

    Returns "" if the subset contains all the checked kernels.
    """

    def phrase(simd: int | None, uses_slm: bool | None) -> str:
        slm = {None: "", True: "with SLM", False: "without SLM"}[uses_slm]
        return f"at SIMD{simd} {slm}".strip() if simd else slm

    undescribed, phrases = set(subset), []
    broad_conditions = [(None, None), (8, None), (16, None), (None, True), (None, False)]
    for simd, uses_slm in [
        *broad_conditions,
        *((kernel.simd, kernel.uses_slm) for kernel in checked),
    ]:
        matching = {k for k in checked if simd in (None, k.simd) and uses_slm in (None, k.uses_slm)}
        if matching & undescribed and matching <= set(subset):
            phrases.append(phrase(simd, uses_slm))
            undescribed -= matching
    return " or ".join(phrases)


def device_list(subset: Iterable[Device], checked: Iterable[Device]) -> str:
    """Formats the names of a subset of the checked GPUs, in the order in which they were checked.

    If there are more than three GPUs, a complete family is shortened to a pattern such as `hsw-*`.
    """
    chosen, names = set(subset), []
    families = defaultdict(list)
    for device in dict.fromkeys(checked):
        families[device.key.partition("-")[0]].append(device)
    for family, members in families.items():
        present = [str(device) for device in members if device in chosen]
        is_whole_family = (
            len(present) == len(members) and len({device.key for device in members}) > 1
        )
        names += [f"{family}-*"] if is_whole_family and len(chosen) > 3 else present
    return ", ".join(names)


def describe_drivers(names: Collection[str], conjunction: str = "and") -> str:
    """Formats a list of drivers, shortening three or more consecutive revisions to "A to B"."""
    history = {revision.name: revision.title for revision in revisions()}
    runs = [
        [history[name] for name in run]
        for inside, run in groupby(history, names.__contains__)
        if inside
    ]
    spans = [span for run in runs for span in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else run)]
    *first, last = spans + [fork for fork in dict.fromkeys(names) if fork not in history] or [""]
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def dispatch_command(case: Case, launch: Launch) -> str:
    """Returns the `gensim dispatch` command line that simulates this launch in this case."""
    target, kernel = case
    words = ["gensim", "dispatch", *target.flags(), "--simd", str(kernel.simd)]
    if kernel.uses_slm:
        words.append("--slm")
    default_kernel = Kernel(kernel.simd)
    for name in ("slm_bytes", "curbe_bytes", "scratch_bytes"):
        if getattr(kernel, name) != getattr(default_kernel, name):
            words += [f"--{name.replace('_', '-')}", str(getattr(kernel, name))]
    sizes = {"required-local": kernel.required_local} | launch.to_dict()
    words += [
        word for name, size in sizes.items() if size for word in (f"--{name}", format_size(size))
    ]
    return shlex.join(words)
