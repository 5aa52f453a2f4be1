"""Finds the GPUs that a text names, wherever they stand in it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from device_tables.models import Device, Revision

from .descriptions import OTHER_MAKERS, describe, devices_described, family_patterns
from .spelling import devices_by_name, identities_of, normalized

_ABOUT_A_GPU = re.compile(r"graphics|vga|display|mesa|\bgpu\b|gt\d")
_INTEL_ID = re.compile(
    r"(?:8086[: ](?:0x)?|intel corporation device |ven_8086&dev_)([0-9a-f]{4})\b"
)
_REFUSED_ID = re.compile(r"unknown device: ?(?:0x)?([0-9a-f]{3,4})\b")
_LOOSE_ID = re.compile(r"(?:[\[(]|\b(?:device|id|pci|chip)\b\W{0,9})0x([0-9a-f]{3,4})\b")
_NAME_START = re.compile(r"(?<![a-z])(?:u?hd|iris)")
# What precedes "HD" in another maker's product name, such as "ATI Mobility HD 4200".
_OTHER_MAKERS_PRODUCT = re.compile(
    rf"\b(?:{OTHER_MAKERS})(?:\((?:r|tm)\)|[®™])?(?: mobility| technologies| inc\.?)*[ _-]?$"
)
_IRIS = re.compile(r"iris(?:\((?:r|tm)\))? ?(?:pro|plus)?(?<! )", re.IGNORECASE)
_WORD = re.compile(r"[^\s,;:\[\]\"'`*|]+")


class Mention(NamedTuple):
    """A place where a text names a GPU."""

    kind: Literal["pci-id", "reported-name", "product", "family"]
    """From the most exact to the least. Only Beignet gives a GPU a reported name."""
    text: str
    devices: list[Device]
    """All that it may mean; none for an Intel GPU whose PCI id no revision knows."""


def mentions_in(line: str, revision: Revision) -> list[Mention]:
    """The GPUs of one line, by the most exact kind of name that the line has."""
    line = " ".join(line.split())
    # lspci's next line has the id of the board, and not of the GPU.
    if line.lower().startswith("subsystem:"):
        return []
    if found := list(pci_ids_in(line, revision)):
        return found
    family = _family(line.lower(), revision)
    found = [_within(family, mention) for mention in _names(line, revision)]
    if not found and (wanted := describe(line, revision)).brands >= {"iris"}:
        devices = devices_described(wanted, revision)
        return [Mention("product", _IRIS.findall(line)[0], devices)] if devices else []
    return found or ([family] if family else [])


def pci_ids_in(line: str, revision: Revision) -> Iterator[Mention]:
    """Finds the PCI ids of known GPUs, and those that the line shows to be an Intel GPU's."""
    index, line = devices_by_name(revision), line.lower()
    surely_a_gpu = _REFUSED_ID.findall(line) + (
        _INTEL_ID.findall(line) if _ABOUT_A_GPU.search(line) else []
    )
    without_vendor = _LOOSE_ID.findall(line)
    if without_vendor and "intel" not in line and re.search(rf"\b(?:{OTHER_MAKERS})\b", line):
        without_vendor = []
    for digits in dict.fromkeys(surely_a_gpu + _INTEL_ID.findall(line) + without_vendor):
        pci_id = f"0x{int(digits, 16):04x}"
        if pci_id in index or digits in surely_a_gpu:
            yield Mention("pci-id", pci_id, index.get(pci_id, []))


@lru_cache(maxsize=64)
def _reported_names(revision: Revision) -> frozenset[str]:
    return frozenset(normalized(name) for i in identities_of(revision) for name in i.reported_names)


def _is_beignets_own(start: str, revision: Revision) -> bool:
    """Whether the start of a name is long enough to tell, and is not also a product's start."""
    products = (normalized(name) for each in identities_of(revision) for name in each.products)
    return len(start) >= len("hdbaytr") and not any(name.startswith(start) for name in products)


def _names(line: str, revision: Revision) -> Iterator[Mention]:
    index, reported = devices_by_name(revision), _reported_names(revision)
    for start in _NAME_START.finditer(line.lower()):
        if _OTHER_MAKERS_PRODUCT.search(line[max(start.start() - 60, 0) : start.start()].lower()):
            continue
        rest, longest = line[start.start() : start.start() + 120], None
        for word in _WORD.finditer(rest):
            text = rest[: word.end()].rstrip(".…)")
            name = normalized(text)
            # "HD Graphics" alone is every generation's name, and says nothing.
            if name in reported or (name in index and name[-1].isdigit()):
                longest = Mention(
                    "reported-name" if name in reported else "product", text, index[name]
                )
            elif (whole := sorted(n for n in reported if n.startswith(name))) and _is_beignets_own(
                name, revision
            ):
                devices = list(dict.fromkeys(device for n in whole for device in index[n]))
                # A product followed by a codename is one of Beignet's names; a cut number is not a
                # name.
                longest = (
                    Mention("reported-name", text, devices) if not name[-2:].isdigit() else longest
                )
        if longest:
            yield longest


def _family(line: str, revision: Revision) -> Mention | None:
    # PoCL names a processor by its codename.
    if not _ABOUT_A_GPU.search(line) or "pthread-" in line:
        return None
    for family, names in family_patterns(revision).items():
        if match := re.search(rf"\b(?:{names})\b(?:.{{0,24}}?\b(gt[\d.]*\d))?", line):
            keys = [key for key, gpu in revision.gpus.items() if gpu.family == family]
            keys = [key for key in keys if not match[1] or key == f"{family}-{match[1]}"]
            return Mention("family", match[0], list(map(Device, keys))) if keys else None
    return None


def _within(family: Mention | None, mention: Mention) -> Mention:
    """Narrows a product that several families share.

    Mesa's GT number is not always Beignet's, and is unused.
    """
    prefix = family.devices[0].key.partition("-")[0] if family else ""
    return mention._replace(
        devices=[d for d in mention.devices if d.key.startswith(prefix)] or mention.devices
    )
