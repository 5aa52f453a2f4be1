"""Finds GPU names and PCI ids anywhere in free text, such as a pasted log."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from device_tables.models import Device, Revision

from .descriptions import (
    OTHER_MAKERS,
    UNSUPPORTED_FAMILIES,
    UNSUPPORTED_MODELS,
    describe,
    devices_described,
    family_patterns,
)
from .spelling import devices_by_name, identities_of, normalized

_ABOUT_A_GPU = re.compile(r"graphics|vga|display|mesa|\bgpu\b|gt\d")
_INTEL_ID = re.compile(
    r"(?:8086[: ](?:0x)?|intel corporation device |ven_8086&dev_)([0-9a-f]{4})\b"
)
_UNKNOWN_DEVICE_ID = re.compile(r"unknown device: ?(?:0x)?([0-9a-f]{3,4})\b")
_ID_WITHOUT_VENDOR = re.compile(r"(?:[\[(]|\b(?:device|id|pci|chip)\b\W{0,9})0x([0-9a-f]{3,4})\b")
_NAME_START = re.compile(r"(?<![a-z])(?:u?hd|iris)")
# What precedes "HD" in another maker's product name, such as "ATI Mobility HD 4200".
_OTHER_MAKERS_PRODUCT = re.compile(
    rf"\b(?:{OTHER_MAKERS})(?:\((?:r|tm)\)|[®™])?(?: mobility| technologies| inc\.?)*[ _-]?$"
)
_IRIS = re.compile(r"iris(?:\((?:r|tm)\))? ?(?:pro|plus)?(?<! )", re.IGNORECASE)
_TRADEMARK = re.compile(r"\((?:r|tm)\)|[®™]", re.IGNORECASE)
_UNSUPPORTED_PRODUCT = re.compile(
    rf"\b(?:{UNSUPPORTED_MODELS}|iris xe|xe graphics|intel arc|arc (?:pro )?[ab]\d{{2,3}}m?"
    r"|(?:uhd|iris plus)(?: graphics)? g[147]|gma ?x?\d{3,4}\w*)\b",
    re.IGNORECASE,
)
_UNSUPPORTED_FAMILY = re.compile(rf"\b(?:{UNSUPPORTED_FAMILIES})\b", re.IGNORECASE)
_WORD = re.compile(r"[^\s,;:\[\]\"'`*|]+")


class Mention(NamedTuple):
    """One reference to a GPU in a text."""

    kind: Literal["pci-id", "reported-name", "product", "family"]
    """The kind of name, from most to least exact. Only Beignet uses the reported names."""
    text: str
    devices: list[Device]
    """Every device that the text may refer to. It is empty for an unsupported Intel GPU."""


def mentions_in(line: str, revision: Revision) -> list[Mention]:
    """Returns the GPUs that a line mentions, using only the most exact kind of name in the line."""
    line = " ".join(line.split())
    # lspci's Subsystem line has the id of the board, not of the GPU.
    if line.lower().startswith("subsystem:"):
        return []
    if found := list(pci_ids_in(line, revision)):
        return found
    if unsupported := list(_unsupported_products(line)):
        # The line may compare an unsupported GPU with a supported one.
        return unsupported + mentions_in(
            _UNSUPPORTED_PRODUCT.sub("", _without_trademarks(line)), revision
        )
    family = _family_mention(line.lower(), revision)
    found = [_narrow_to_family(family, mention) for mention in _name_mentions(line, revision)]
    if not found and (description := describe(line, revision)).brands >= {"iris"}:
        devices = devices_described(description, revision)
        return [Mention("product", _IRIS.findall(line)[0], devices)] if devices else []
    return found or ([family] if family else _unsupported_family(line))


def _follows_other_maker(line: str, position: int) -> bool:
    return bool(_OTHER_MAKERS_PRODUCT.search(line[max(position - 60, 0) : position].lower()))


def _is_about_a_gpu(line: str) -> bool:
    # PoCL's CPU device, "pthread-...", includes the processor's codename.
    return bool(_ABOUT_A_GPU.search(line.lower())) and "pthread-" not in line


def _without_trademarks(line: str) -> str:
    return _TRADEMARK.sub("", line)


def _unsupported_products(line: str) -> Iterator[Mention]:
    for match in _UNSUPPORTED_PRODUCT.finditer(line := _without_trademarks(line)):
        if not _follows_other_maker(line, match.start()):
            yield Mention("product", match[0], [])


def _unsupported_family(line: str) -> list[Mention]:
    match = _UNSUPPORTED_FAMILY.search(line) if _is_about_a_gpu(line) else None
    return [Mention("family", match[0], [])] if match else []


def pci_ids_in(line: str, revision: Revision) -> Iterator[Mention]:
    """Yields each PCI id in the line that is a known GPU's, or is clearly an Intel GPU's."""
    index, line = devices_by_name(revision), line.lower()
    definite_gpu_ids = _UNKNOWN_DEVICE_ID.findall(line) + (
        _INTEL_ID.findall(line) if _ABOUT_A_GPU.search(line) else []
    )
    without_vendor = _ID_WITHOUT_VENDOR.findall(line)
    if without_vendor and "intel" not in line and re.search(rf"\b(?:{OTHER_MAKERS})\b", line):
        without_vendor = []
    for digits in dict.fromkeys(definite_gpu_ids + _INTEL_ID.findall(line) + without_vendor):
        pci_id = f"0x{int(digits, 16):04x}"
        if pci_id in index or digits in definite_gpu_ids:
            yield Mention("pci-id", pci_id, index.get(pci_id, []))


@lru_cache(maxsize=64)
def _reported_names(revision: Revision) -> frozenset[str]:
    return frozenset(
        normalized(name) for identity in identities_of(revision) for name in identity.reported_names
    )


def _is_reported_name_prefix(prefix: str, revision: Revision) -> bool:
    """Returns whether a truncated name can only be the start of a name that Beignet reports.

    The prefix must be long enough to be distinctive, and must not also start a product name.
    """
    products = (
        normalized(name) for identity in identities_of(revision) for name in identity.products
    )
    return len(prefix) >= len("hdbaytr") and not any(name.startswith(prefix) for name in products)


def _name_mentions(line: str, revision: Revision) -> Iterator[Mention]:
    """Yields the longest product name or reported name at each HD, UHD or Iris in the line."""
    index, reported = devices_by_name(revision), _reported_names(revision)
    for start in _NAME_START.finditer(line.lower()):
        if _follows_other_maker(line, start.start()):
            continue
        rest, longest = line[start.start() : start.start() + 120], None
        for word in _WORD.finditer(rest):
            text = rest[: word.end()].rstrip(".…)")
            name = normalized(text)
            # "HD Graphics" alone is used in every generation, so it does not identify a GPU.
            if name in reported or (name in index and name[-1].isdigit()):
                longest = Mention(
                    "reported-name" if name in reported else "product", text, index[name]
                )
            elif (
                completions := sorted(n for n in reported if n.startswith(name))
            ) and _is_reported_name_prefix(name, revision):
                devices = list(dict.fromkeys(device for n in completions for device in index[n]))
                # A product name followed by a codename is a reported name. Text that ends in a
                # number, which may be truncated, does not count as one.
                longest = (
                    Mention("reported-name", text, devices) if not name[-2:].isdigit() else longest
                )
        if longest:
            yield longest


def _family_mention(line: str, revision: Revision) -> Mention | None:
    """Returns the GPU family that a line about a GPU mentions, if any."""
    if not _is_about_a_gpu(line):
        return None
    for family, names in family_patterns(revision).items():
        if match := re.search(rf"\b(?:{names})\b(?:.{{0,24}}?\b(gt[\d.]*\d))?", line):
            keys = [key for key, gpu in revision.gpus.items() if gpu.family == family]
            keys = [key for key in keys if not match[1] or key == f"{family}-{match[1]}"]
            return Mention("family", match[0], list(map(Device, keys))) if keys else None
    return None


def _narrow_to_family(family: Mention | None, mention: Mention) -> Mention:
    """Narrows a product name that several families share to the family mentioned in the line.

    The GT number is ignored, because Mesa's numbers sometimes differ from Beignet's.
    """
    prefix = family.devices[0].key.partition("-")[0] if family else ""
    return mention._replace(
        devices=[d for d in mention.devices if d.key.startswith(prefix)] or mention.devices
    )
