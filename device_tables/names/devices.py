"""Resolves a GPU name that a user types to a `Device`."""

import difflib
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from attrs import evolve

from device_tables.builtin import revisions
from device_tables.errors import InputError, either, must_be, short_repr
from device_tables.labels import labels
from device_tables.models import Device, Revision

from .descriptions import describe, devices_described
from .mentions import pci_ids_in
from .processors import processor_in
from .revisions import DEBIAN, find_revision
from .spelling import devices_by_name, identities_of, normalized

_PCI_ID = r"(?:(?:0x)?8086:)?(?:0x)?([0-9a-f]{4})|0x([0-9a-f]{1,3})"
_WITH_COUNTS = r"(.+)\((?:(\d{1,9})eus?)?,?(?:(\d{1,9})subslices?)?\)"
# These are the complete names of some GPUs, but people and other drivers use them for many more.
_ONLY_A_BRAND = {"hd", "uhd", "hdfamily"}


def is_key(name: str, revision: Revision) -> bool:
    """Returns whether the name is the key of a table entry, such as `hsw-gt2`, in any spelling."""
    return normalized(name) in map(normalized, revision.gpus)


def family_keys(name: str, revision: Revision) -> list[str]:
    """Returns the keys of the GPUs in a named family, or an empty list for any other name.

    A family can be written as `hsw`, `hsw-*`, `Haswell`, `gen7.5` or `all`.
    """
    wanted = normalized(name).replace(".", "").removesuffix("*")
    return [
        gpu.key
        for gpu in revision.gpus.values()
        if wanted
        in ("all", gpu.family, normalized(gpu.codename), f"gen{gpu.generation:g}".replace(".", ""))
    ]


def devices_named(name: str, revision: Revision) -> list[Device]:
    """Returns every device that a name may refer to. An unknown or contradictory name has none.

    The name may be partial, or be embedded in other text, such as a line of lspci output.
    """
    return list(_devices_named(name, revision))


@cache
def _devices_named(name: str, revision: Revision) -> Sequence[Device]:
    wanted, index = normalized(name), devices_by_name(revision)
    if keys := [key for key in revision.gpus if wanted == normalized(key)]:
        return [Device(keys[0])]
    if family := family_keys(name, revision):
        return list(map(Device, family))
    if (with_counts := re.fullmatch(_WITH_COUNTS, wanted)) and (with_counts[2] or with_counts[3]):
        eus, subslices = (int(count) if count else None for count in with_counts.group(2, 3))
        named = devices_named(name.rpartition("(")[0], revision)
        return list(dict.fromkeys(find_device(device, eus, subslices) for device in named))
    if pci_id := re.fullmatch(_PCI_ID, wanted.strip("[]")):
        wanted = f"0x{int(pci_id[1] or pci_id[2], 16):04x}"
    if wanted in index and wanted not in _ONLY_A_BRAND:
        return index[wanted]
    description = describe(name, revision)
    described = devices_described(description, revision)
    # Other makers use the same device ids, so an id needs Intel's vendor id or Intel's name.
    is_intel = description.is_intel or "8086" in name or "intel corporation device" in name.lower()
    if not is_intel or not (by_id := list(pci_ids_in(name, revision))):
        return described
    # Trust the PCI id. Other tools have their own names for a GPU, so the rest of the text
    # contradicts the id only if it describes a different generation.
    devices = list(dict.fromkeys(device for mention in by_id for device in mention.devices))
    generations = {revision.gpus[device.key].generation for device in described}
    agrees = all(revision.gpus[device.key].generation in generations for device in devices)
    return devices if agrees or not described else []


def find_device(
    name: str | Device,
    eus: int | None = None,
    subslices: int | None = None,
    *,
    driver: str | Revision | None = None,
) -> Device:
    """Returns the device that a GPU's name identifies.

    Args:
        name: A key ("hsw-gt2"), a product name ("HD 4600"), a PCI id ("0x0412"), a name that
            Beignet reports, a line of lspci output, or a `Device`.
        eus: The number of EUs that Linux reports. The default depends on the name.
        subslices: The number of subslices that Linux reports. The default depends on the name.
        driver: The revision in which to look up the name. It is needed only for names that a fork
            adds.

    Returns:
        A `Device`, which is accepted wherever a GPU's name is.

    Raises:
        InputError: If the name is unknown or ambiguous, the driver is unknown, or a count is out of
            range.

    Examples:
        >>> find_device("HD 4600")
        Device(key='hsw-gt2', eus=None, subslices=None)
        >>> print(find_device("HD 405"))
        chv (16 EUs, 2 subslices)
    """
    revision = revisions()[-1] if driver is None else find_revision(driver)
    device = name if isinstance(name, Device) else _only_device(name, revision)
    counts: dict[str, Any] = {
        field: count
        for field, count in (("eus", eus), ("subslices", subslices))
        if count is not None
    }
    return evolve(device, **counts) if counts else device


def _only_device(name: object, revision: Revision) -> Device:
    """Returns the one device that a name refers to, or raises InputError."""
    if not isinstance(name, str):
        raise must_be("device", "a name such as 'hsw-gt2', 'HD 4600' or '0x0412'", name)
    found = devices_named(name, revision)
    if not found:
        raise _unknown_device_error(name, revision)

    # Comet Lake reuses Coffee Lake's product names. Such a name is ambiguous only if the two table
    # entries differ.
    def differs(device: Device) -> bool:
        same_row = revision.rows.get(device.key) == revision.rows.get(found[0].key)
        return device.since != DEBIAN or (revision.supports(device) and not same_row)

    if any(map(differs, found[1:])):
        raise must_be("device", f"one of {either(found)}", name, ", which is ambiguous")
    return found[0]


def _unknown_device_error(name: str, revision: Revision) -> InputError:
    """Returns the error for a name that matches no device, with the most relevant hint."""
    description = describe(name, revision)
    list_hint = f"{labels().to_list_gpus} lists the supported GPUs"
    if description.is_unsupported:
        return InputError(
            f"Beignet does not support {short_repr(name)}. It supports Intel's GPUs from Ivy "
            f"Bridge to Comet Lake; {labels().to_list_gpus} lists them"
        )
    if processor := processor_in(name):
        return InputError(
            f"{short_repr(processor.name)} is a processor. Give its GPU's name, such as 'HD 4400'. "
            f"{processor.gpu_hint}"
        )
    if description.models and not description.is_intel:
        return InputError(
            f"{short_repr(name)} may not be an Intel GPU, because other makers use the same model "
            f"numbers. If it is an Intel GPU, give only its name, such as 'HD 520'; {list_hint}"
        )
    spellings = {
        normalized(spelling): spelling
        for identity in identities_of(revision)
        for spelling in identity.products + identity.reported_names
    }
    spellings |= {normalized(key): key for key in revision.gpus}
    closest = [
        n for n in spellings if any(re.fullmatch(rf"\D*{model}", n) for model in description.models)
    ]
    closest += difflib.get_close_matches(normalized(name)[:100], spellings, cutoff=0.6)
    hint = (
        f"nearest: {', '.join(dict.fromkeys(spellings[n] for n in closest))}"
        if closest
        else list_hint
    )
    return must_be("device", "a known key, product name or PCI id", name, f"; {hint}")
