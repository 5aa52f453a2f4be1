"""Reads a partial name, such as "Haswell Iris Pro", and finds every GPU that it could be.

Each word that is understood narrows down the GPUs. So a name with words missing means more GPUs,
never a different one, and a contradiction means none. Other words are ignored only if the name
clearly identifies an Intel GPU, because other makers use the same model numbers.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from attrs import evolve

from device_tables.models import Device, Gpu, Identity, Revision

from .spelling import identities_of, most_widely_known

# What lspci and Mesa call a family, besides its codename.
_OTHER_FAMILY_NAMES = {
    "ivb": r"3rd gen core",
    "byt": r"z36xxx|valleyview",
    "hsw": r"4th gen(?:eration)? core|crystal ?well|crw",
    "chv": r"braswell|cherry ?trail|x5-e8000|bsw",
    "bxt": r"apollo ?lake|apl|n3350/pentium",
    "cfl": r"whiskey ?lake|whl",
}
OTHER_MAKERS = r"amd|ati|radeon|firepro|nvidia|geforce|nouveau"
# Other makers, and Intel's GPUs before and after Beignet's, which share the names HD, UHD and Iris.
_FOREIGN = re.compile(
    rf"\b(?:{OTHER_MAKERS}|gma|arc|xe|g[147]|sandy ?bridge|2nd gen\w* core"
    r"|(?:iron|cannon|ice|tiger|rocket|jasper|elkhart|alder|raptor|meteor|arrow|lunar) ?lake"
    r"|ilk|snb|cnl|icl|tgl|rkl|jsl|ehl|adl|rpl|mtl|arl|lnl|gen-?(?:[456]|1\d))\b"
)
_BRAND = re.compile(r"\b(?:(u?hd)|(iris) ?(pro|plus)?)(?![a-z])")
_NO_MODEL = r"(?![\w.:]| ?(?:[mg]i?b|mhz|eus?)\b)"
_MODEL_AFTER_BRAND = re.compile(
    rf"(?:\bu?hd|\biris(?: ?pro| ?plus)?|graphics)[ -]?(p?\d+){_NO_MODEL}"
)
_LONE_MODEL = re.compile(rf"(?<![\w.\[/-])(p?\d{{3,4}}){_NO_MODEL}")
_LEVEL = re.compile(r"\bgt(\d(?:\.5)?)")
_GENERATION = re.compile(r"\bgen-?([789](?:\.5)?)\b")
# Words that may accompany a bare model number, besides the brands and the names of families.
_NEUTRAL_WORDS = (
    r"\b(?:intel|corporation|integrated|graphics|family|i?gpu|device|pci|chip|id)(?![a-z])"
    r"|\b(?:desktop|mobile|i915|(?:core )?i[357]-\d{4,5}[a-z]{0,2})\b"
    r"|\bgt\d(?:\.5|[ef])?\b|\bgen-?\d\b|\bp(?=\d{3})|\b0x[0-9a-f]+\b"
)
# "HD" or "Graphics" alone is not enough: there is a Radeon HD 5500.
_ONLY_INTELS_BRANDS = r"\bu?hd ?graphics|\biris(?: ?pro| ?plus| graphics)+"


class Description(NamedTuple):
    """What a name says of a GPU. A set is empty where it says nothing."""

    brands: frozenset[str]
    """Among hd, uhd, iris, pro and plus."""
    models: frozenset[str]
    families: frozenset[str]
    levels: frozenset[str]
    """The numbers after GT."""
    generations: frozenset[float]
    is_foreign: bool
    """It names a GPU that is none of Beignet's."""
    is_intel: bool
    """Nothing in it could belong to another maker's product name."""


def family_patterns(revision: Revision) -> dict[str, str]:
    """Gives for each family a pattern for its names in lower case."""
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
    """Picks out of a name, or of a pasted line, the words that tell GPUs apart."""
    text = " ".join(re.sub(r"\((?:r|tm)\)|[®™_]", " ", name.lower()).split())
    text = re.sub(r"\baml-(?:kbl|cfl)\b", "aml", text)  # Mesa adds the family that it comes from.
    patterns = family_patterns(revision)
    return Description(
        brands=_brands_in(text),
        models=_models_in(text),
        families=frozenset(
            key for key, names in patterns.items() if re.search(rf"\b(?:{names})\b", text)
        ),
        levels=frozenset(_LEVEL.findall(text)),
        generations=frozenset(map(float, _GENERATION.findall(text))),
        is_foreign=bool(_FOREIGN.search(text)),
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
    brand = rf"{_ONLY_INTELS_BRANDS}|{intel}(?: gt\d)?\W+(?:u?hd|iris|graphics)"
    without_intels_models = re.sub(rf"(?:{brand})[ -]?p?\d+", " ", text)
    return bool(re.search(f"{intel}|{brand}", text)) and not _models_in(without_intels_models)


def _brands_in(text: str) -> frozenset[str]:
    return frozenset(word for words in _BRAND.findall(text) for word in words if word)


def devices_described(wanted: Description, revision: Revision) -> list[Device]:
    """Gives every device of which all of the description is true; none if it says nothing."""
    # A GT number alone is more likely a misspelt key.
    says_enough = wanted.brands or wanted.models or wanted.families or wanted.generations
    if wanted.is_foreign or not wanted.is_intel or not says_enough:
        return []
    return most_widely_known(
        device
        for identity in identities_of(revision)
        for device in _fitting(wanted, identity, revision.gpus[identity.device.key])
    )


def _fitting(wanted: Description, identity: Identity, gpu: Gpu) -> Iterator[Device]:
    names = " ".join([gpu.key, *identity.products, *identity.reported_names]).lower()
    levels = set(_LEVEL.findall(names))
    if "1.5" in levels and identity.device.eus == 24:  # All but Beignet call this part GT2.
        levels.add("2")
    # Kaby Lake and later are also called Gen9.5.
    generations = {gpu.generation, *([9.5] if gpu.generation == 9 else [])}
    if (
        wanted.families <= {gpu.family}
        and wanted.levels <= levels
        and wanted.generations <= generations
    ):
        for name in identity.products + identity.reported_names:
            models = set(_MODEL_AFTER_BRAND.findall(name.lower()))
            if wanted.brands <= _brands_in(name.lower()) and wanted.models <= models:
                eus = dict(identity.product_eus).get(name, identity.device.eus)
                yield evolve(identity.device, eus=eus, pci_id=identity.pci_id)
