"""Parses a partial name, such as "Haswell Iris Pro", and finds every GPU that matches it.

Each recognised word narrows down the set of GPUs. So omitting a word matches more GPUs, never a
different GPU, and a contradictory name matches none. Unrecognised words are ignored only if the
name clearly identifies an Intel GPU, because other makers use the same model numbers.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from attrs import evolve

from device_tables.models import Device, Gpu, Identity, Revision

from .spelling import deduplicate_devices, identities_of

# The names that lspci and Mesa use for a family, other than its codename.
_OTHER_FAMILY_NAMES = {
    "ivb": r"3rd gen core",
    "byt": r"z36xxx|valleyview",
    "hsw": r"4th gen(?:eration)? core|crystal ?well|crw",
    "chv": r"braswell|cherry ?trail|x5-e8000|bsw",
    "bxt": r"apollo ?lake|apl|n3350/pentium",
    "cfl": r"whiskey ?lake|whl",
}
OTHER_MAKERS = r"amd|ati|radeon|firepro|nvidia|geforce|nouveau"
UNSUPPORTED_FAMILIES = (
    r"sandy ?bridge|2nd gen\w* core"
    r"|(?:iron|cannon|ice|tiger|rocket|jasper|elkhart|alder|raptor|meteor|arrow|lunar) ?lake"
)
"""The names of Intel's families before Ivy Bridge and after Comet Lake."""
UNSUPPORTED_MODELS = r"hd(?: graphics)? ?(?:2000|p?3000)|uhd(?: graphics)? ?p?7[0-7]0"
# GPUs that Beignet does not support but that may also be called HD, UHD or Iris: other makers'
# GPUs, and older or newer Intel GPUs.
_UNSUPPORTED_GPU = re.compile(
    rf"\b(?:{OTHER_MAKERS}|gma|arc|xe|g[147]|{UNSUPPORTED_FAMILIES}|{UNSUPPORTED_MODELS}"
    r"|ilk|snb|cnl|icl|tgl|rkl|jsl|ehl|adl|rpl|mtl|arl|lnl|gen-?(?:[456]|1\d))\b"
)
_BRAND = re.compile(r"\b(?:(u?hd)|(iris) ?(pro|plus)?)(?![a-z])")
# A number is not a model number if it is part of a longer token or is followed by a unit.
_END_OF_MODEL = r"(?![\w.:]| ?(?:[mg]i?b|mhz|eus?)\b)"
_MODEL_AFTER_BRAND = re.compile(
    rf"(?:\bu?hd|\biris(?: ?pro| ?plus)?|graphics)[ -]?(p?\d+){_END_OF_MODEL}"
)
_LONE_MODEL = re.compile(rf"(?<![\w.\[/-])(p?\d{{3,4}}){_END_OF_MODEL}")
_LEVEL = re.compile(r"\bgt(\d(?:\.5)?)")
_GENERATION = re.compile(r"\bgen-?([789](?:\.5)?)\b")
# Words that may accompany a bare model number, besides the brands and the names of families.
_NEUTRAL_WORDS = (
    r"\b(?:intel|corporation|integrated|graphics|family|i?gpu|device|pci|chip|id)(?![a-z])"
    r"|\b(?:desktop|mobile|i915|(?:core )?i[357]-\d{4,5}[a-z]{0,2})\b"
    r"|\bgt\d(?:\.5|[ef])?\b|\bgen-?\d\b|\bp(?=\d{3})|\b0x[0-9a-f]+\b"
)
# "HD" or "Graphics" alone is not enough: there is a Radeon HD 5500.
_INTEL_ONLY_BRANDS = r"\bu?hd ?graphics|\biris(?: ?pro| ?plus| graphics)+"


class Description(NamedTuple):
    """The details that a name specifies about a GPU. An empty set means unspecified."""

    brands: frozenset[str]
    """The brand words in the name: any of hd, uhd, iris, pro and plus."""
    models: frozenset[str]
    families: frozenset[str]
    levels: frozenset[str]
    """The GT levels in the name, such as "2" for GT2."""
    generations: frozenset[float]
    is_unsupported: bool
    """Whether the name refers to another maker's GPU, or to an Intel GPU that Beignet lacks."""
    is_intel: bool
    """Whether the name is clearly Intel's, and could not be another maker's product name."""


def family_patterns(revision: Revision) -> dict[str, str]:
    """Returns, for each GPU family, a regular expression that matches its lower-case names."""
    codenames = {gpu.family: gpu.codename.lower() for gpu in revision.gpus.values()}
    return {
        family: "|".join(
            [
                family,
                re.escape(codename).replace(r"\ ", " ?"),
                _OTHER_FAMILY_NAMES.get(family, family),
            ]
        )
        for family, codename in codenames.items()
    }


def describe(name: str, revision: Revision) -> Description:
    """Extracts the words that distinguish GPUs from a name or a pasted line."""
    text = " ".join(re.sub(r"\((?:r|tm)\)|[®™_]", " ", name.lower()).split())
    # Mesa's names for Amber Lake include the family that the GPU derives from.
    text = re.sub(r"\baml-(?:kbl|cfl)\b", "aml", text)
    patterns = family_patterns(revision)
    return Description(
        brands=_brands_in(text),
        models=_models_in(text),
        families=frozenset(
            key for key, names in patterns.items() if re.search(rf"\b(?:{names})\b", text)
        ),
        levels=frozenset(_LEVEL.findall(text)),
        generations=frozenset(map(float, _GENERATION.findall(text))),
        is_unsupported=bool(_UNSUPPORTED_GPU.search(text)),
        is_intel=_identifies_intel(text, "|".join(patterns.values())),
    )


def _models_in(text: str) -> frozenset[str]:
    # A pasted line has a colon, and many numbers that are not model numbers.
    lone_models = [] if ":" in text else _LONE_MODEL.findall(text)
    return frozenset([*_MODEL_AFTER_BRAND.findall(text), *lone_models])


def _identifies_intel(text: str, families: str) -> bool:
    """Returns whether the words around each model number, if any, are Intel's."""
    known_words = rf"\b(?:{families})\b|{_BRAND.pattern}|{_NEUTRAL_WORDS}"
    if not re.search(r"[^\W\d]", re.sub(known_words, " ", text)):
        return True
    intel = rf"\b(?:intel(?: corporation)?|(?:0x|ven )?8086|{families})\b"
    brand = rf"{_INTEL_ONLY_BRANDS}|{intel}(?: gt\d)?\W+(?:u?hd|iris|graphics)"
    without_intel_models = re.sub(rf"(?:{brand})[ -]?p?\d+", " ", text)
    return bool(re.search(f"{intel}|{brand}", text)) and not _models_in(without_intel_models)


def _brands_in(text: str) -> frozenset[str]:
    return frozenset(word for words in _BRAND.findall(text) for word in words if word)


def devices_described(description: Description, revision: Revision) -> list[Device]:
    """Returns every device that matches the whole description. A vague description matches none."""
    # A GT number alone is more likely a misspelt key.
    is_specific = (
        description.brands or description.models or description.families or description.generations
    )
    if description.is_unsupported or not description.is_intel or not is_specific:
        return []
    return deduplicate_devices(
        device
        for identity in identities_of(revision)
        for device in _matching_devices(description, identity, revision.gpus[identity.device.key])
    )


def _matching_devices(description: Description, identity: Identity, gpu: Gpu) -> Iterator[Device]:
    """Yields a device for each name of this PCI id that matches the description."""
    names = " ".join([gpu.key, *identity.products, *identity.reported_names]).lower()
    levels = set(_LEVEL.findall(names))
    if "1.5" in levels and identity.device.eus == 24:  # Only Beignet calls this GT2 product GT1.5.
        levels.add("2")
    # Kaby Lake and later are also called Gen9.5.
    generations = {gpu.generation, *([9.5] if gpu.generation == 9 else [])}
    if (
        description.families <= {gpu.family}
        and description.levels <= levels
        and description.generations <= generations
    ):
        for name in identity.products + identity.reported_names:
            models = set(_MODEL_AFTER_BRAND.findall(name.lower()))
            if description.brands <= _brands_in(name.lower()) and description.models <= models:
                eus = dict(identity.product_eus).get(name, identity.device.eus)
                yield evolve(identity.device, eus=eus, pci_id=identity.pci_id)
