"""An index of the GPUs' names that ignores how they are spelt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

from attrs import evolve

from device_tables.builtin import identities, revisions
from device_tables.models import Device, Identity, Revision

_NOISE = re.compile(r"\(r\)|\(tm\)|[®™\s_-]|intel|graphics")


def normalized(name: str) -> str:
    """A device's name without what does not tell devices apart."""
    return _NOISE.sub("", name.lower())


def identities_of(revision: Revision) -> tuple[Identity, ...]:
    """Every PCI id that can be named, with a fork's own in place of those that it redefines."""
    taken = {identity.pci_id for identity in revision.added_identities}
    return (*(i for i in identities() if i.pci_id not in taken), *revision.added_identities)


def known_pci_ids(revision: Revision) -> dict[str, str]:
    """Gives the key of the GPU for each PCI id that the revision supports, written as `0x0412`."""
    return {
        f"{identity.pci_id:#06x}": identity.device.key
        for identity in identities_of(revision)
        if identity.pci_id is not None and revision.knows(identity.device)
    }


@lru_cache(maxsize=64)
def devices_by_name(revision: Revision) -> dict[str, list[Device]]:
    """Indexes the devices by normalized product, by normalized reported name, and by PCI id written
    as `0x0412`.
    """
    index = defaultdict(list)
    for identity in identities_of(revision):
        device, other_eus = (
            evolve(identity.device, pci_id=identity.pci_id),
            dict(identity.product_eus),
        )
        if identity.pci_id is not None:
            index[f"0x{identity.pci_id:04x}"].append(device)
        for name in identity.products + identity.reported_names:
            index[normalized(name)].append(evolve(device, eus=other_eus.get(name, device.eus)))

    return {name: most_widely_known(devices) for name, devices in index.items()}


def most_widely_known(devices: Iterable[Device]) -> list[Device]:
    """Gives each part once. Of the ids that share a part, the most widely known stays."""
    known_by = _how_widely_known()
    return list(dict.fromkeys(sorted(devices, key=lambda device: -known_by[device.since])))


@cache
def _how_widely_known() -> dict[str | None, int]:
    """Counts the revisions that know the ids which each revision added, and all for a fork's."""
    counts = Counter(name for revision in revisions() for name in revision.pci_id_sources)
    return {**counts, None: len(revisions())}
