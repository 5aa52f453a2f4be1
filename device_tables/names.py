"""From what people type to devices and revisions."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from attrs import evolve

from .builtin import identities, revisions
from .errors import InputError, either, must_be, whole_number
from .models import MAX_EUS, MAX_SUBSLICES, Device, Identity, Revision

_NOISE = re.compile(r"\(r\)|\(tm\)|[®™\s_-]|intel|graphics")
_PCI_ID = re.compile(r"(?:(?:0x)?8086:)?(?:0x)?([0-9a-f]{4})|0x([0-9a-f]{1,3})")


def squash(name: str) -> str:
    """A device's name without what does not tell devices apart."""
    return _NOISE.sub("", name.lower())


def find_revision(name: str | Revision, forks: Iterable[Revision] = ()) -> Revision:
    if isinstance(name, Revision):
        return name
    known = (*revisions(), *forks)
    wanted = name.strip().lower() if isinstance(name, str) else ""
    for revision in known:
        if wanted in (revision.name.lower(), revision.alias, revision.commit):
            return revision
    series = [revision.name for revision in known if revision.name.startswith(f"{wanted}.")]
    everything = [f"{r.name} ({r.alias})" if r.alias else r.name for r in known]
    hint = "" if isinstance(name, str) else "; write it as text, in quotes"
    raise must_be("driver", either(series or everything), name, hint)


def identities_of(revision: Revision) -> tuple[Identity, ...]:
    """Every PCI id that can be named, with a fork's own in place of those that it redefines."""
    taken = {identity.pci_id for identity in revision.added_identities}
    return (*(i for i in identities() if i.pci_id not in taken), *revision.added_identities)


def family_keys(name: str, revision: Revision) -> list[str]:
    """The GPUs that `all`, `hsw`, `Haswell` or `gen7.5` stands for; none for any other name."""
    wanted = squash(name).replace(".", "")
    return [
        gpu.key
        for gpu in revision.gpus.values()
        if wanted in ("all", gpu.family, squash(gpu.codename), f"gen{gpu.generation:g}".replace(".", ""))
    ]


@lru_cache(maxsize=64)
def _devices_by_name(revision: Revision) -> dict[str, list[Device]]:
    index = defaultdict(list)
    for identity in identities_of(revision):
        device, other_eus = identity.device, dict(identity.product_eus)
        if identity.pci_id is not None:
            index[f"0x{identity.pci_id:04x}"].append(device)
        for name in identity.products + identity.reported_names:
            index[squash(name)].append(evolve(device, eus=other_eus.get(name, device.eus)))
    # Of the ids that share a name and a part, the one that Beignet knew first speaks for it.
    age = {known.name: position for position, known in enumerate(revisions())}
    return {
        name: list(dict.fromkeys(sorted(devices, key=lambda device: age.get(device.since or "", -1))))
        for name, devices in index.items()
    }


def devices_named(name: str, revision: Revision) -> list[Device]:
    """Every device that `name` may mean."""
    wanted = squash(name)
    for gpu in revision.gpus.values():
        model = gpu.key.removeprefix(gpu.family)
        if wanted in (squash(gpu.key), squash(gpu.codename + model)):
            return [Device(gpu.key)]
    if pci_id := _PCI_ID.fullmatch(wanted.strip("[]")):
        wanted = f"0x{int(pci_id[1] or pci_id[2], 16):04x}"
    return _devices_by_name(revision).get(wanted) or [Device(key) for key in family_keys(name, revision)]


def find_device(
    name: str | Device,
    eus: int | None = None,
    subslices: int | None = None,
    *,
    driver: str | Revision | None = None,
) -> Device:
    """The device with that key, product name, PCI id or reported name.

    `eus` and `subslices` are what Linux reports. `driver` is needed only for the names that a fork adds.
    """
    revision = revisions()[-1] if driver is None else find_revision(driver)
    device = name if isinstance(name, Device) else _only_device(name, revision)
    if eus is not None:
        device = evolve(device, eus=whole_number("eus", eus, 1, MAX_EUS))
    if subslices is not None:
        device = evolve(device, subslices=whole_number("subslices", subslices, 1, MAX_SUBSLICES))
    return device


def _only_device(name: object, revision: Revision) -> Device:
    if not isinstance(name, str):
        raise must_be("device", "a name such as 'hsw-gt2', 'HD 4600' or '0x0412'", name)
    found = devices_named(name, revision)
    if len(found) > 1:
        raise must_be("device", f"one of {either(map(_as_typed, found))}", name, ", which is ambiguous")
    if not found:
        raise must_be("device", "a known key, product or PCI id", name, _nearest(name, revision))
    return found[0]


def _as_typed(device: Device) -> str:
    return f"{device.key} --eus {device.eus} --subslices {device.subslices}" if device.eus else device.key


def _nearest(name: str, revision: Revision) -> str:
    import difflib

    spellings = {squash(n): n for i in identities_of(revision) for n in i.products + i.reported_names}
    spellings |= {squash(key): key for key in revision.gpus}
    near = difflib.get_close_matches(squash(name)[:100], spellings, cutoff=0.4)
    return f"; nearest: {', '.join(spellings[n] for n in near)}" if near else "; `gensim devices` lists them"


def lacks(revision: Revision, device: Device) -> InputError:
    """The error for a device that `revision` does not know."""
    first = next((known.name for known in revisions() if known.knows(device)), None)
    part = "this part's PCI id" if device.key in revision.rows else "it"
    hint = f"the first that knows {part} is {first}" if first else "only a fork's tables have it"
    return must_be("driver", f"one that knows {device}", revision.name, f"; {hint}")
