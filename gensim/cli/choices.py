"""Converts the values of the shared flags into drivers, devices, kernels and launches."""

import re
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from device_tables import (
    Device,
    InputError,
    Revision,
    Target,
    find_device,
    find_revision,
    load_tables,
)
from device_tables.errors import must_be, warn_about_input
from device_tables.names.revisions import DEBIAN, LAST_RELEASE
from device_tables.selection import (
    debian_fallback_reason,
    needs_debian,
    select_devices,
    select_revisions,
    select_targets,
)
from device_tables.target import target_for
from gensim.launch import KernelSpec, Launch
from gensim.output.wording import listed
from gensim.readers.sizes import (
    parse_byte_counts,
    parse_bytes,
    parse_size,
    warn_if_odd_global_size,
)

from .options import BYTES_HELP


class Selection(NamedTuple):
    """The devices and drivers that the flags select, and the (driver, device) pairs to simulate."""

    devices: list[Device]
    drivers: list[Revision]
    targets: list[Target]


def split_names(values: Sequence[str] | None) -> list[str]:
    """Splits a flag's values at commas and returns the resulting names.

    Commas inside parentheses, as in `bdw-gt2 (8 EUs, 3 subslices)`, and commas in a pasted line of
    lspci output are not separators.
    """
    names: list[str] = []
    for value in values or ():
        is_pasted = re.search(r"controller|corporation|: \w", value, re.IGNORECASE)
        names += (
            [value] if is_pasted else [name.strip() for name in re.split(r",(?![^()]*\))", value)]
        )
    return [name for name in names if name] or names


def forks_of(args: Namespace) -> list[Revision]:
    """Loads the Beignet forks that the --tables files describe."""
    forks = [load_tables(path) for path in args.tables]
    names = [fork.name.lower() for fork in forks]
    for fork in forks:
        if names.count(fork.name.lower()) > 1:
            raise must_be(f"{fork.file}: name", "different in each --tables file", fork.name)
    return forks


def revisions_of(args: Namespace) -> list[Revision]:
    """Returns the revisions named by --driver, else the forks from --tables, else the default."""
    forks = forks_of(args)
    chosen = select_revisions(split_names(args.driver) or forks or args.default_driver, forks)
    warn_about_unused_forks(forks, chosen)
    return chosen


def warn_about_unused_forks(forks: Sequence[Revision], chosen: Sequence[Revision]) -> None:
    """Warns about each fork from --tables that is not among the chosen revisions."""
    for fork in forks:
        if fork not in chosen:
            warn_about_input(
                f"{fork.file} was not used, because its fork '{fork.name}' was not selected."
            )


def device_names(args: Namespace) -> list[str]:
    """Returns the names given with --device, or `["all"]` if there are none."""
    return split_names(args.device) or ["all"]


def _revisions_for_devices(args: Namespace) -> list[Revision]:
    """Returns the revisions to simulate for the GPUs named by --device.

    The commands that study the driver default to a revision from 2014. If that does not support a
    named GPU, they use Debian's build instead.
    """
    chosen = revisions_of(args)
    if args.driver or args.tables or not args.device:
        return chosen
    (default,) = chosen
    for name in device_names(args):
        if needs_debian(name, default):
            warn_about_input(f"{debian_fallback_reason(name, default)} (--driver {DEBIAN}).")
            return [find_revision(DEBIAN)]
    return chosen


def selection_of(args: Namespace, per_product: bool = False) -> Selection:
    """Returns the devices and drivers that --device, --driver and related flags select.

    With `per_product`, a family name selects real GPU models rather than Beignet's table entries.
    """
    drivers = _revisions_for_devices(args)
    devices = [
        find_device(device, args.eus, args.subslices)
        for device in select_devices(device_names(args), drivers, per_product)
    ]
    targets = select_targets(devices, drivers)
    _warn_about_eu_counts(args, targets, per_product)
    return Selection(devices, drivers, targets)


def only_target(args: Namespace) -> Target:
    """Returns the one (driver, device) pair that the flags select, or raises InputError."""
    revisions, names = _revisions_for_devices(args), device_names(args)
    if len(revisions) > 1:
        raise must_be(
            "--driver",
            "a single revision for this command",
            [revision.name for revision in revisions],
        )
    if len(names) > 1:
        raise must_be("--device", "a single GPU for this command", names)
    target = target_for(
        find_device(names[0], args.eus, args.subslices, driver=revisions[0]), revisions[0]
    )
    _warn_about_eu_counts(args, [target])
    return target


def kernel_of(args: Namespace) -> KernelSpec:
    """Returns the kernel properties given by --simd, --slm and the other kernel flags."""
    texts = {name: text for name in BYTES_HELP if (text := getattr(args, name, None)) is not None}
    byte_counts = {
        name: parse_bytes(f"--{name.replace('_', '-')}", text) for name, text in texts.items()
    }
    required_local = parse_size("--required-local", getattr(args, "required_local", None) or "")
    return KernelSpec(args.simd, args.slm, required_local=required_local, **byte_counts)


def source_keywords(args: Namespace) -> dict[str, Any]:
    """Returns --source and its build flags as keyword arguments for `check` and similar APIs."""
    if args.source is None and (args.kernel or args.options):
        raise InputError("--kernel and --options require --source FILE.cl")
    return {"source": None if args.source is None else Path(args.source), **build_keywords(args)}


def build_keywords(args: Namespace) -> dict[str, Any]:
    """Returns --options, --kernel and --local-args as keyword arguments for the public API."""
    local_args = (
        None if args.local_args is None else parse_byte_counts("--local-args", args.local_args)
    )
    return {"options": args.options, "name": args.kernel, "local_args": local_args}


def launch_of(args: Namespace) -> Launch:
    """Returns the launch described by --global, --local and --offset."""
    global_size = parse_size("--global", args.global_size)
    if global_size is None:
        raise InputError("--global is empty. Give a size such as 1024 or 1920x1080")
    local = parse_size("--local", getattr(args, "local", None) or "")
    warn_if_odd_global_size(args.global_size, global_size, local is not None)
    return Launch(global_size, local, parse_size("--offset", args.offset or ""))


def under_last_release(args: Namespace, target: Target) -> Target | None:
    """Returns the target's device under Beignet's last release, for comparison.

    Returns None if the user chose a driver, or if the last release does not support the device.
    """
    release = find_revision(LAST_RELEASE)
    can_compare = not (args.driver or args.tables) and release.supports(target.device)
    return target_for(target.device, release) if can_compare else None


def warn_if_no_effect(flag: str, has_no_effect: object, reason: str) -> None:
    """Warns that `flag` has no effect, and explains why, if `has_no_effect` is true."""
    if has_no_effect:
        warn_about_input(f"{flag} has no effect, because {reason}.")


def release_note(difference: str) -> str:
    """Formats a note on how Beignet's last release differs from the command's default driver."""
    return (
        f"Beignet {LAST_RELEASE}, the last release, {difference}. "
        f"Add --driver {LAST_RELEASE} for details."
    )


def _warn_about_eu_counts(
    args: Namespace, targets: Sequence[Target], per_product: bool = False
) -> None:
    """Warns when the simulated number of execution units (EUs) may not be what the user meant."""
    if args.eus or args.subslices:
        if table_only_drivers := [
            target.driver for target in targets if not target.rules.asks_linux_for_eus
        ]:
            warn_about_input(
                f"Beignet {listed(table_only_drivers)} sizes work-groups from its built-in "
                "device table, not from --eus or --subslices."
            )
        if len({target.device.key for target in targets}) > 1:
            warn_about_input("--eus and --subslices were applied to every selected GPU.")
    for target in targets if per_product else ():
        if flags := " or ".join(f"--eus {eus}" for eus in target.eus_of_products):
            warn_about_input(
                f"Beignet's fallback EU count for {target.device.key} matches no real "
                f"GPU. To simulate a real GPU, add {flags}."
            )
