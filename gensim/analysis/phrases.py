"""Short names for sets of kernels, devices and drivers, and commands to paste."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import groupby

from device_tables import Device, revisions
from gensim.launch import Kernel, Launch
from gensim.simulation import Case
from gensim.sizes import show


def kernel_condition(some: Collection[Kernel], judged: Collection[Kernel]) -> str:
    """What sets `some` kernels apart from the others judged, as in "at SIMD8 with SLM"; empty if nothing."""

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
    """The devices by name, in the order judged. In a long list a family that is all there is `hsw-*`."""
    chosen, names = set(some), []
    families = defaultdict(list)
    for device in dict.fromkeys(judged):
        families[device.key.partition("-")[0]].append(device)
    for family, members in families.items():
        present = [str(device) for device in members if device in chosen]
        whole = len(present) == len(members) and len({device.key for device in members}) > 1
        names += [f"{family}-*"] if whole and len(chosen) > 6 else present
    return ", ".join(names)


def driver_runs(names: Collection[str]) -> str:
    """The drivers by name, with "first to last" only for an unbroken stretch of Beignet's history."""
    history = [revision.name for revision in revisions()]
    runs = [list(run) for inside, run in groupby(history, names.__contains__) if inside]
    stretches = [f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs]
    return ", ".join(stretches + [fork for fork in dict.fromkeys(names) if fork not in history])


def dispatch_command(case: Case, launch: Launch) -> str:
    target, kernel = case
    words = ["gensim", "dispatch", *target.flags(), "--simd", str(kernel.simd), *["--slm"] * kernel.uses_slm]
    usual = Kernel(kernel.simd)
    for name in ("slm_bytes", "curbe_bytes", "scratch_bytes"):
        if getattr(kernel, name) != getattr(usual, name):
            words += [f"--{name.replace('_', '-')}", str(getattr(kernel, name))]
    sizes = {"required-local": kernel.required_local} | launch.to_dict()
    words += [word for name, size in sizes.items() if size for word in (f"--{name}", show(size))]
    return shlex.join(words)
