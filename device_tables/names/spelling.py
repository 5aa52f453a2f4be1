"""An index of GPU names that ignores differences in spelling."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

from attrs import evolve

from device_tables.builtin import identities, revisions
from device_tables.models import Device, Identity, Revision

_NOISE = re.compile(r"\(r\)|\(tm\)|[®™\s_-]|intel|graphics")


def normalized(name: str) -> str:
    """Returns a name in lower case without separators, trademarks, "Intel" or "Graphics"."""
    return _NOISE.sub("", name.lower())


def identities_of(revision: Revision) -> tuple[Identity, ...]:
    """Returns the built-in PCI ids plus those of a fork, which override the built-in entries."""
    overridden = {identity.pci_id for identity in revision.added_identities}
    return (
        *(identity for identity in identities() if identity.pci_id not in overridden),
        *revision.added_identities,
    )


def known_pci_ids(revision: Revision) -> dict[str, str]:
    """Maps each PCI id that the revision supports, written like `0x0412`, to its GPU's key."""
    return {
        f"{identity.pci_id:#06x}": identity.device.key
        for identity in identities_of(revision)
        if identity.pci_id is not None and revision.supports(identity.device)
    }


@lru_cache(maxsize=64)
def devices_by_name(revision: Revision) -> dict[str, list[Device]]:
    """Maps each normalised product name, reported name and PCI id (`0x0412`) to its devices."""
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

    return {name: deduplicate_devices(devices) for name, devices in index.items()}


def deduplicate_devices(devices: Iterable[Device]) -> list[Device]:
    """Removes duplicate devices, keeping the one whose PCI id the most revisions support."""
    support_counts = _support_counts()
    return list(dict.fromkeys(sorted(devices, key=lambda device: -support_counts[device.since])))


@cache
def _support_counts() -> dict[str | None, int]:
    """Maps a revision's name to the number of revisions that support the PCI ids that it added.

    The key None is for a fork's PCI ids, which count as supported by every revision.
    """
    counts = Counter(name for revision in revisions() for name in revision.pci_id_sources)
    return {**counts, None: len(revisions())}
