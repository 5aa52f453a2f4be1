"""From what people type to devices."""

import difflib
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from attrs import evolve

from device_tables.builtin import revisions
from device_tables.errors import InputError, either, must_be
from device_tables.front_end import labels
from device_tables.models import Device, Revision

from .descriptions import describe, devices_described
from .mentions import pci_ids_in
from .processors import processor_in
from .revisions import DEBIAN, find_revision
from .spelling import devices_by_name, identities_of, normalized

_PCI_ID = r"(?:(?:0x)?8086:)?(?:0x)?([0-9a-f]{4})|0x([0-9a-f]{1,3})"
_WITH_COUNTS = r"(.+)\((?:(\d{1,9})eus?)?,?(?:(\d{1,9})subslices?)?\)"
# These are whole names of some GPUs, but people and other drivers use them for many more.
_ONLY_A_BRAND = {"hd", "uhd", "hdfamily"}


def is_key(name: str, revision: Revision) -> bool:
    """Whether the name is that of a row, such as `hsw-gt2`, however it is spelt."""
    return normalized(name) in map(normalized, revision.gpus)


def family_keys(name: str, revision: Revision) -> list[str]:
    """The GPUs that `all`, `hsw`, `hsw-*`, `Haswell` or `gen7.5` stands for; none for any other
    name.
    """
    wanted = normalized(name).replace(".", "").removesuffix("*")
    return [
        gpu.key
        for gpu in revision.gpus.values()
        if wanted
        in ("all", gpu.family, normalized(gpu.codename), f"gen{gpu.generation:g}".replace(".", ""))
    ]


def devices_named(name: str, revision: Revision) -> list[Device]:
    """Gives every device that a name may mean; none if it is unknown or contradicts itself.

    It may be partial, or stand inside other text, such as a line of lspci.
    """
    return list(_devices_named(name, revision))


@cache
def _devices_named(name: str, revision: Revision) -> Sequence[Device]:
    wanted, index = normalized(name), devices_by_name(revision)
    if keys := [key for key in revision.gpus if wanted == normalized(key)]:
        return [Device(keys[0])]
    if family := family_keys(name, revision):
        return list(map(Device, family))
    if (label := re.fullmatch(_WITH_COUNTS, wanted)) and (label[2] or label[3]):
        eus, subslices = (int(count) if count else None for count in label.group(2, 3))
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
    # An id is exact. Others name its GPU in their own ways, so only another generation is an error.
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
    """The device with that key, product name, PCI id or reported name.

    `eus` and `subslices` are what Linux reports. `driver` is needed only for the names that a fork
    adds.
    """
    revision = revisions()[-1] if driver is None else find_revision(driver)
    device = name if isinstance(name, Device) else _only_device(name, revision)
    counts: dict[str, Any] = {
        what: count for what, count in (("eus", eus), ("subslices", subslices)) if count is not None
    }
    return evolve(device, **counts) if counts else device


def _only_device(name: object, revision: Revision) -> Device:
    if not isinstance(name, str):
        raise must_be("device", "a name such as 'hsw-gt2', 'HD 4600' or '0x0412'", name)
    found = devices_named(name, revision)
    if not found:
        raise _unknown(name, revision)

    # Comet Lake reuses Coffee Lake's product names, which is no ambiguity while their figures are
    # the same.
    def differs(device: Device) -> bool:
        same_row = revision.rows.get(device.key) == revision.rows.get(found[0].key)
        return device.since != DEBIAN or (revision.knows(device) and not same_row)

    if any(map(differs, found[1:])):
        raise must_be("device", f"one of {either(found)}", name, ", which is ambiguous")
    return found[0]


def _unknown(name: str, revision: Revision) -> InputError:
    description = describe(name, revision)
    if description.is_foreign:
        hint = f". It has Intel's from Ivy Bridge to Comet Lake; {labels().to_list_gpus} lists them"
        return must_be("device", "one that Beignet supports", name, hint)
    if processor := processor_in(name):
        return must_be("device", "a GPU", name, f". {processor.advice}")
    if description.models and not description.is_intel:
        hint = (
            ". Other makers use the same model numbers. If this is an Intel GPU, give its name "
            f"alone, such as 'HD 520'; {labels().to_list_gpus} lists them"
        )
        return must_be("device", "an Intel GPU", name, hint)
    spellings = {
        normalized(n): n for i in identities_of(revision) for n in i.products + i.reported_names
    }
    spellings |= {normalized(key): key for key in revision.gpus}
    near = [
        n for n in spellings if any(re.fullmatch(rf"\D*{model}", n) for model in description.models)
    ]
    near += difflib.get_close_matches(normalized(name)[:100], spellings, cutoff=0.6)
    hint = (
        f"nearest: {', '.join(dict.fromkeys(spellings[n] for n in near))}"
        if near
        else f"{labels().to_list_gpus} lists them"
    )
    return must_be("device", "a known key, product or PCI id", name, f"; {hint}")
