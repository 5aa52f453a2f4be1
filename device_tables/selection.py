"""From users' lists of devices and drivers, with their families and series, to targets."""

from collections.abc import Iterable, Sequence
from typing import Any

from .errors import either, must_be, point_out
from .models import Device, Gpu, Revision
from .names.devices import devices_named, family_keys, find_device, is_key
from .names.revisions import DEBIAN, find_revision, revisions_named
from .target import Target, target_for, unsupported_error

Devices = str | Device | Iterable[str | Device]
Drivers = str | Revision | Iterable[str | Revision]


def select_revisions(drivers: Drivers, forks: Sequence[Revision] = ()) -> list[Revision]:
    """The revisions named, in the order given."""
    return list(
        dict.fromkeys(
            r for name in as_list("drivers", drivers) for r in revisions_named(name, forks)
        )
    )


def select_targets(devices: Devices, drivers: Drivers, *, real_parts: bool = False) -> list[Target]:
    """Each device under each driver that knows it.

    With `real_parts`, a family is products and not rows.
    """
    chosen = select_revisions(drivers)
    wanted = select_devices(devices, chosen, real_parts)
    return list(
        dict.fromkeys(target_for(d, known) for known in chosen for d in wanted if known.knows(d))
    )


def select_devices(
    devices: Devices, chosen: Sequence[Revision], real_parts: bool = False
) -> list[Device]:
    """The devices that the names stand for.

    Each name must mean something to one of the revisions.
    """
    wanted: list[Device] = []
    for name in as_list("devices", devices):
        meant = devices_meant(name, chosen, real_parts)
        known = [device for device in meant if any(revision.knows(device) for revision in chosen)]
        if not known:
            raise unsupported_error(chosen[-1], meant[0])
        lacking = {device.key: None for device in meant if device.key not in {d.key for d in known}}
        if lacking and isinstance(name, str) and not _is_family(name, chosen):
            point_out(
                f"{name} may also be {either(lacking)}, which Beignet "
                f"{either(revision.name for revision in chosen)} does not support."
            )
        wanted += known
    # Equal parts may have different PCI ids, which not every revision knows alike.
    return list({(device, device.since): device for device in wanted}.values())


def devices_meant(
    name: str | Device, chosen: Sequence[Revision], real_parts: bool = False
) -> list[Device]:
    """All that one name may stand for, whether or not the revisions know them."""
    if not isinstance(name, str):
        return [find_device(name)]
    # A name that a fork adds is unknown to the other revisions, so the forks read the names.
    readers = [revision for revision in chosen if revision.file] or [
        max(chosen, key=lambda r: len(r.lineage))
    ]
    meant = []
    for revision in readers:
        if real_parts and not is_key(name, revision) and (family := family_keys(name, revision)):
            meant += [part for key in family for part in real_devices(revision.gpus[key], revision)]
        else:
            meant += devices_named(name, revision)
    return meant or [find_device(name, driver=readers[-1])]


def needs_debian(name: str, default: Revision) -> bool:
    """Whether only Debian's build knows a GPU that the name may mean.

    A family, or `all`, stands for those that the default knows, if there are any.
    """
    meant, debian = devices_meant(name, [default]), find_revision(DEBIAN)
    if _is_family(name, [default]) and any(map(default.knows, meant)):
        return False
    return any(debian.knows(device) and not default.knows(device) for device in meant)


def why_debian(name: str, default: Revision) -> str:
    """Words the reason for `needs_debian`, as a sentence without its full stop."""
    knows_some = any(map(default.knows, devices_meant(name, [default])))
    what = f"every GPU that {name} may be" if knows_some else name
    return f"Beignet {default.name} does not know {what}, so this is for Debian's build"


def _is_family(name: str, chosen: Sequence[Revision]) -> bool:
    return any(family_keys(name, revision) for revision in chosen)


def real_devices(gpu: Gpu, revision: Revision) -> list[Device]:
    """The GPU's products, with their EU counts where the row's is only a fallback."""
    row = revision.rows.get(gpu.key)
    if row is None or not revision.rules.asks_linux_for_eus:
        return [Device(gpu.key)]
    return [Device(gpu.key, None if part.eus == row.eus else part.eus) for part in gpu.parts]


def as_list(what: str, one_or_many: Any) -> list[Any]:
    """Returns an argument that is one value or several as a list, which must not be empty."""
    many = isinstance(one_or_many, Iterable) and not isinstance(one_or_many, str)
    if not (listed := list(one_or_many) if many else [one_or_many]):
        raise must_be(what, "at least one", listed)
    return listed
