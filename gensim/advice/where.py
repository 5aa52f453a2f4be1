"""Says briefly on which kernels, devices and drivers something happens, and gives commands."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from device_tables import Device, Target, revisions
from gensim.launch import Kernel, Launch
from gensim.output.wording import joined, show
from gensim.simulation import Case


@lru_cache(maxsize=256)
def where(some: tuple[Case, ...], judged: tuple[Case, ...]) -> str:
    """What sets `some` cases apart from all that were judged, as in "hsw-* at SIMD8 under 0.9"."""
    chosen, kernels_on = _kernels_by_target(some), _kernels_by_target(judged)
    drivers_of = defaultdict(list)
    for target in filter(chosen.__contains__, kernels_on):
        drivers_of[target.device, kernel_condition(chosen[target], kernels_on[target])].append(
            target.driver
        )
    devices_of = defaultdict(list)
    for (device, condition), drivers in drivers_of.items():
        knowing = [target.driver for target in kernels_on if target.device == device]
        devices_of[condition, "" if drivers == knowing else f"under {driver_runs(drivers)}"].append(
            device
        )

    everyone = [target.device for target in kernels_on]
    always = "for any kernel" if any(condition for condition, _ in devices_of) else ""

    def names(devices: list[Device]) -> str:
        return (
            "all these GPUs"
            if set(devices) == set(everyone) and len(devices) > 3
            else device_list(devices, everyone)
        )

    return "; ".join(
        joined(names(devices), condition or always, under)
        for (condition, under), devices in devices_of.items()
    )


def on_targets(some: Iterable[Target], judged: Iterable[Target]) -> str:
    """Says on which of the judged targets something happens, whatever the kernel."""
    return where(
        *(tuple(Case(target, Kernel()) for target in targets) for targets in (some, judged))
    )


def scope(targets: Sequence[Target]) -> str:
    """The drivers and devices that an answer holds for."""
    devices = [target.device for target in targets]
    return (
        f"Beignet {driver_runs([target.driver for target in targets])} on "
        f"{device_list(devices, devices)}"
    )


def _kernels_by_target(cases: Iterable[Case]) -> dict[Target, list[Kernel]]:
    kernels: dict[Target, list[Kernel]] = {}
    for target, kernel in cases:
        kernels.setdefault(target, []).append(kernel)
    return kernels


def kernel_condition(some: Collection[Kernel], judged: Collection[Kernel]) -> str:
    """What sets `some` kernels apart from the others judged, as in "at SIMD8 with SLM"; empty if
    nothing.
    """

    def phrase(simd: int | None, uses_slm: bool | None) -> str:
        slm = {None: "", True: "with SLM", False: "without SLM"}[uses_slm]
        return f"at SIMD{simd} {slm}".strip() if simd else slm

    left, phrases = set(some), []
    broad = [(None, None), (8, None), (16, None), (None, True), (None, False)]
    for simd, uses_slm in [*broad, *((kernel.simd, kernel.uses_slm) for kernel in judged)]:
        matching = {k for k in judged if simd in (None, k.simd) and uses_slm in (None, k.uses_slm)}
        if matching & left and matching <= set(some):
            phrases.append(phrase(simd, uses_slm))
            left -= matching
    return " or ".join(phrases)


def device_list(some: Iterable[Device], judged: Iterable[Device]) -> str:
    """The devices by name, in the order judged.

    In a long list a family that is all there is `hsw-*`.
    """
    chosen, names = set(some), []
    families = defaultdict(list)
    for device in dict.fromkeys(judged):
        families[device.key.partition("-")[0]].append(device)
    for family, members in families.items():
        present = [str(device) for device in members if device in chosen]
        whole = len(present) == len(members) and len({device.key for device in members}) > 1
        names += [f"{family}-*"] if whole and len(chosen) > 3 else present
    return ", ".join(names)


def driver_runs(names: Collection[str]) -> str:
    """The drivers by name, with "first to last" only for an unbroken part of Beignet's history."""
    history = {revision.name: revision.title for revision in revisions()}
    runs = [
        [history[name] for name in run]
        for inside, run in groupby(history, names.__contains__)
        if inside
    ]
    spans = [f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs]
    return ", ".join(spans + [fork for fork in dict.fromkeys(names) if fork not in history])


def dispatch_command(case: Case, launch: Launch) -> str:
    """Gives the `gensim dispatch` command that shows this launch in this case."""
    target, kernel = case
    words = ["gensim", "dispatch", *target.flags(), "--simd", str(kernel.simd)]
    if kernel.uses_slm:
        words.append("--slm")
    usual = Kernel(kernel.simd)
    for name in ("slm_bytes", "curbe_bytes", "scratch_bytes"):
        if getattr(kernel, name) != getattr(usual, name):
            words += [f"--{name.replace('_', '-')}", str(getattr(kernel, name))]
    sizes = {"required-local": kernel.required_local} | launch.to_dict()
    words += [word for name, size in sizes.items() if size for word in (f"--{name}", show(size))]
    return shlex.join(words)
