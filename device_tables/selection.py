"""Expands a user's lists of GPUs and drivers, including families and series, into targets."""

from collections.abc import Iterable, Sequence
from typing import Any

from .errors import either, must_be, warn_about_input
from .models import Device, Gpu, Revision
from .names.devices import devices_named, family_keys, find_device, is_key
from .names.revisions import DEBIAN, find_revision, revisions_named
from .target import Target, target_for, unsupported_error

Devices = str | Device | Iterable[str | Device]
Drivers = str | Revision | Iterable[str | Revision]


def select_revisions(drivers: Drivers, forks: Sequence[Revision] = ()) -> list[Revision]:
    """Returns the revisions that `drivers` names, in the order given and without duplicates."""
    return list(
        dict.fromkeys(
            revision
            for name in as_list("drivers", drivers)
            for revision in revisions_named(name, forks)
        )
    )


def select_targets(
    devices: Devices, drivers: Drivers, *, per_product: bool = False
) -> list[Target]:
    """Returns a target for each pair of a named driver and a named device that it supports.

    If `per_product` is true, a family expands to its real products instead of its table entries.
    """
    chosen = select_revisions(drivers)
    wanted = select_devices(devices, chosen, per_product)
    return list(
        dict.fromkeys(
            target_for(device, revision)
            for revision in chosen
            for device in wanted
            if revision.supports(device)
        )
    )


def select_devices(
    devices: Devices, chosen: Sequence[Revision], per_product: bool = False
) -> list[Device]:
    """Returns the named devices that at least one of the chosen revisions supports.

    Raises InputError for a name that matches no supported device.
    """
    wanted: list[Device] = []
    for name in as_list("devices", devices):
        candidates = candidate_devices(name, chosen, per_product)
        supported = [
            device for device in candidates if any(revision.supports(device) for revision in chosen)
        ]
        if not supported:
            raise unsupported_error(chosen[-1], candidates[0])
        unsupported_keys = {
            device.key: None
            for device in candidates
            if device.key not in {d.key for d in supported}
        }
        if unsupported_keys and isinstance(name, str) and not _is_family(name, chosen):
            warn_about_input(
                f"{name} may also refer to {either(unsupported_keys)}, which Beignet "
                f"{either(revision.name for revision in chosen)} does not support."
            )
        wanted += supported
    # Devices that compare equal may have different PCI ids, which different revisions support.
    return list({(device, device.since): device for device in wanted}.values())


def candidate_devices(
    name: str | Device, chosen: Sequence[Revision], per_product: bool = False
) -> list[Device]:
    """Returns every device that a name may refer to, including unsupported devices."""
    if not isinstance(name, str):
        return [find_device(name)]
    # Only a fork recognises the names that it adds, so look names up in the forks if there are any.
    lookup_revisions = [revision for revision in chosen if revision.file] or [
        max(chosen, key=lambda revision: len(revision.lineage))
    ]
    candidates = []
    for revision in lookup_revisions:
        if per_product and not is_key(name, revision) and (family := family_keys(name, revision)):
            candidates += [
                product
                for key in family
                for product in product_devices(revision.gpus[key], revision)
            ]
        else:
            candidates += devices_named(name, revision)
    return candidates or [find_device(name, driver=lookup_revisions[-1])]


def needs_debian(name: str, default: Revision) -> bool:
    """Returns whether the name may mean a GPU that Debian's build supports but `default` lacks.

    Returns False for a family, or `all`, if `default` supports any of its GPUs.
    """
    candidates, debian = candidate_devices(name, [default]), find_revision(DEBIAN)
    if _is_family(name, [default]) and any(map(default.supports, candidates)):
        return False
    return any(debian.supports(device) and not default.supports(device) for device in candidates)


def debian_fallback_reason(name: str, default: Revision) -> str:
    """Returns a sentence, without a full stop, that says why Debian's build replaces `default`."""
    supports_some = any(map(default.supports, candidate_devices(name, [default])))
    gpus = f"every GPU that {name} may refer to" if supports_some else name
    return f"Beignet {default.name} does not support {gpus}, so gensim is using Debian's build"


def _is_family(name: str, chosen: Sequence[Revision]) -> bool:
    return any(family_keys(name, revision) for revision in chosen)


def product_devices(gpu: Gpu, revision: Revision) -> list[Device]:
    """Returns a device for each of the GPU's products.

    A device has an explicit EU count if the revision gets the count from Linux and the count
    differs from the table entry.
    """
    row = revision.rows.get(gpu.key)
    if row is None or not revision.rules.asks_linux_for_eus:
        return [Device(gpu.key)]
    return [
        Device(gpu.key, None if product.eus == row.eus else product.eus) for product in gpu.parts
    ]


def as_list(subject: str, one_or_many: Any) -> list[Any]:
    """Converts one value or an iterable of values to a list. Raises InputError if it is empty."""
    is_iterable = isinstance(one_or_many, Iterable) and not isinstance(one_or_many, str)
    if not (values := list(one_or_many) if is_iterable else [one_or_many]):
        raise must_be(subject, "a list of at least one item", values)
    return values
