"""Infers the GPU family from the model number of an Intel processor."""

import re
from typing import NamedTuple

from device_tables.errors import either

_PROCESSOR = re.compile(
    r"^[jnz]\d{4}[a-z]?$|\b(?:[im][3579][ -]\d{1,5}[a-z]?\d{0,2}[a-z]{0,2}\d?"
    r"|(?:celeron|pentium|atom|xeon)(?:\(r\)|\(tm\)|cpu|silver|gold|processor|x[357]-|\s)*"
    r"[a-z]?\d?-?\d{3,5}[a-z]?(?: ?v\d)?)\b",
    re.IGNORECASE,
)
_FAMILIES_BY_MODEL = {
    r"i\d[ -]3\d{3}\D*$|e3-12\d\d\w? ?v2": ("ivb",),
    r"i\d[ -]4\d{3}\D*$|e3-12\d\d\w? ?v3": ("hsw",),
    r"[im]\d[ -]5[\dy]\d\d\D*$|e3-12\d\d\w? ?v4": ("bdw",),
    r"[im]\d[ -]6[\dy]\d\d\D*$|e3-1\d{3}\w? ?v5": ("skl",),
    r"[im]\d[ -]7[\dy]\d\d\D*$|e3-1\d{3}\w? ?v6": ("kbl",),
    r"[im]\d[ -]8\d{3}\D*$": ("kbl", "cfl", "aml"),
    r"i\d[ -]9\d{3}\D*$": ("cfl",),
    r"i\d[ -]10\d{3}\D*$": ("cml", "aml"),
    r"\b(?:j[12]\d|n2[89]|n35|z3[67]|e38)\d\d": ("byt",),
    r"\b(?:[jn]3[017]|z8\d)\d\d": ("chv",),
    r"\b(?:[jn](?:3[34]|42)|e39)\d\d": ("bxt",),
    r"\b[jn](?:4[01]|50)\d\d": ("glk",),
}


class Processor(NamedTuple):
    """A processor that a text mentions, and the GPU families that it may contain."""

    name: str
    families: tuple[str, ...]
    """The possible GPU families. It is empty if the model number implies no supported family."""

    @property
    def is_unsupported(self) -> bool:
        """Whether this is a Core processor from before Ivy Bridge or after Comet Lake."""
        return not self.families and self.name[0] in "iI"

    @property
    def advice(self) -> str:
        """The message for a user who gave this processor's name instead of a GPU's name."""
        return f"{self.name} is a processor. {self.gpu_hint}"

    @property
    def gpu_hint(self) -> str:
        """Sentences that name the processor's likely GPU family and say how to identify the GPU."""
        family = (
            f"Its GPU, if it has one, is in the family {either(self.families)}."
            if self.families
            else "The processor is not from a family whose GPU Beignet supports."
        )
        return f"{family} `lspci -nn | grep -E 'VGA|Display'` shows the GPU's PCI id."


def processor_in(text: str) -> Processor | None:
    """Returns the first Intel processor whose model number is in the text, or None."""
    match = _PROCESSOR.search(text)
    if not match:
        return None
    matching_families = (
        families
        for model, families in _FAMILIES_BY_MODEL.items()
        if re.search(model, match[0].lower())
    )
    return Processor(match[0], next(matching_families, ()))
