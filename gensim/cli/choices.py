"""The drivers, devices, kernels and launches that the shared flags stand for."""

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
from device_tables.errors import must_be, point_out
from device_tables.names.revisions import DEBIAN, LAST_RELEASE
from device_tables.selection import (
    needs_debian,
    select_devices,
    select_revisions,
    select_targets,
    why_debian,
)
from device_tables.target import target_for
from gensim.launch import KernelSpec, Launch
from gensim.output.wording import listed
from gensim.readers.sizes import (
    parse_byte_counts,
    parse_bytes,
    parse_size,
    point_out_odd_global_size,
)

from .options import BYTES_HELP


class Selection(NamedTuple):
    """What the flags chose: the arguments for a public function, and the targets that they make."""

    devices: list[Device]
    drivers: list[Revision]
    targets: list[Target]


def split(values: Sequence[str] | None) -> list[str]:
    """Splits a flag's values at commas, but not at those of `bdw-gt2 (8 EUs, 3 subslices)` or of a
    pasted line of lspci.
    """
    names: list[str] = []
    for value in values or ():
        is_pasted = re.search(r"controller|corporation|: \w", value, re.IGNORECASE)
        names += (
            [value] if is_pasted else [name.strip() for name in re.split(r",(?![^()]*\))", value)]
        )
    return [name for name in names if name] or names


def forks_of(args: Namespace) -> list[Revision]:
    """Loads the files of --tables."""
    forks = [load_tables(path) for path in args.tables]
    names = [fork.name.lower() for fork in forks]
    for fork in forks:
        if names.count(fork.name.lower()) > 1:
            raise must_be(f"{fork.file}: name", "different in each --tables file", fork.name)
    return forks


def revisions_of(args: Namespace) -> list[Revision]:
    """Gives the revisions of --driver, or else the forks of --tables, or else the default."""
    forks = forks_of(args)
    chosen = select_revisions(split(args.driver) or forks or args.default_driver, forks)
    point_out_unused(forks, chosen)
    return chosen


def point_out_unused(forks: Sequence[Revision], chosen: Sequence[Revision]) -> None:
    """Says so if --tables has a fork that is not among the revisions that were asked for."""
    for fork in forks:
        if fork not in chosen:
            point_out(f"{fork.file} was not used, as its fork, {fork.name}, was not named.")


def device_names(args: Namespace) -> list[str]:
    """Gives the names of --device, or `all`."""
    return split(args.device) or ["all"]


def _revisions_for_devices(args: Namespace) -> list[Revision]:
    """Where no driver was chosen and the default lacks a GPU that was named, Debian's build."""
    chosen = revisions_of(args)
    if args.driver or args.tables or not args.device:
        return chosen
    (default,) = chosen
    for name in device_names(args):
        if needs_debian(name, default):
            point_out(f"{why_debian(name, default)}, --driver {DEBIAN}.")
            return [find_revision(DEBIAN)]
    return chosen


def selection_of(args: Namespace, real_parts: bool = False) -> Selection:
    """Reads the flags for devices and drivers. With `real_parts`, a family is its products."""
    drivers = _revisions_for_devices(args)
    devices = [
        find_device(d, args.eus, args.subslices)
        for d in select_devices(device_names(args), drivers, real_parts)
    ]
    targets = select_targets(devices, drivers)
    _point_out_counts(args, targets, real_parts)
    return Selection(devices, drivers, targets)


def only_target(args: Namespace) -> Target:
    """Reads the same flags for a command that takes one device and one driver."""
    revisions, names = _revisions_for_devices(args), device_names(args)
    if len(revisions) > 1:
        raise must_be("--driver", "one revision here", [revision.name for revision in revisions])
    if len(names) > 1:
        raise must_be("--device", "one device here", names)
    target = target_for(
        find_device(names[0], args.eus, args.subslices, driver=revisions[0]), revisions[0]
    )
    _point_out_counts(args, [target])
    return target


def kernel_of(args: Namespace) -> KernelSpec:
    """Reads the flags that describe the kernel."""
    texts = {name: text for name in BYTES_HELP if (text := getattr(args, name, None)) is not None}
    sized = {name: parse_bytes(f"--{name.replace('_', '-')}", text) for name, text in texts.items()}
    required = parse_size("--required-local", getattr(args, "required_local", None) or "")
    return KernelSpec(args.simd, args.slm, required_local=required, **sized)


def source_keywords(args: Namespace) -> dict[str, Any]:
    """The `source`, `options`, `name` and `local_args` of a public function."""
    if args.source is None and (args.kernel or args.options):
        raise InputError("--kernel and --options must come with --source FILE.cl, not alone")
    return {"source": None if args.source is None else Path(args.source), **build_keywords(args)}


def build_keywords(args: Namespace) -> dict[str, Any]:
    """Gives the `options`, `name` and `local_args` of a public function."""
    local_args = (
        None if args.local_args is None else parse_byte_counts("--local-args", args.local_args)
    )
    return {"options": args.options, "name": args.kernel, "local_args": local_args}


def launch_of(args: Namespace) -> Launch:
    """Reads --global, --local and --offset."""
    extent = parse_size("--global", args.extent)
    if extent is None:
        raise InputError("--global must be a size such as 1024 or 1920x1080, not empty")
    local = parse_size("--local", getattr(args, "local", None) or "")
    point_out_odd_global_size(args.extent, extent, local is not None)
    return Launch(extent, local, parse_size("--offset", args.offset or ""))


def under_last_release(args: Namespace, target: Target) -> Target | None:
    """The same device under the last release, if the user has not chosen a driver and it knows the
    device.
    """
    release = find_revision(LAST_RELEASE)
    is_open = not (args.driver or args.tables) and release.knows(target.device)
    return target_for(target.device, release) if is_open else None


def point_out_idle(flag: str, is_idle: object, reason: str) -> None:
    """Says that a flag was given and changes nothing, if that is so."""
    if is_idle:
        point_out(f"{flag} has no effect, as {reason}.")


def release_note(difference: str) -> str:
    """Words a note that the last release differs from the default driver in this way."""
    return f"Beignet {LAST_RELEASE}, the last release, {difference}: add --driver {LAST_RELEASE}."


def _point_out_counts(args: Namespace, targets: Sequence[Target], real_parts: bool = False) -> None:
    """Where the EU count that was used may not be the one that the user has in mind."""
    if args.eus or args.subslices:
        if never_ask := [
            target.driver for target in targets if not target.rules.asks_linux_for_eus
        ]:
            point_out(
                f"Beignet {listed(never_ask)} sizes groups by its own table, not by --eus or "
                "--subslices."
            )
        if len({target.device.key for target in targets}) > 1:
            point_out("--eus and --subslices were applied to every one of these devices.")
    for target in targets if real_parts else ():
        if flags := " or ".join(f"--eus {eus}" for eus in target.eus_of_products):
            point_out(
                f"Beignet's entry for {target.device.key} is a fallback that matches no product; "
                f"for one, add {flags}."
            )
