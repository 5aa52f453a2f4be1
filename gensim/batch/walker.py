"""GPGPU_WALKER: one declaration of its bit fields, which both packs and unpacks."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attrs import field, frozen

from device_tables.errors import must_be, whole_number

MAX_THREADS = 64
DWORD = 0xFFFFFFFF
SIMD_SIZES = (8, 16, 32)


class Field(NamedTuple):
    """Where a field lies in a command: its dword, its lowest bit, and its mask before the shift."""

    name: str
    dword: int
    low: int
    mask: int

    @property
    def bits(self) -> str:
        """Its bits as Intel's manuals write them, such as 5:0."""
        high = self.low + self.mask.bit_length() - 1
        return str(high) if high == self.low else f"{high}:{self.low}"


class Walker(NamedTuple):
    """The fields of GPGPU_WALKER as they are stored.

    A maximum is a count less one, and a dimension is an exclusive end.
    """

    indirect_parameters: int = 0
    predicate: int = 0
    descriptor_offset: int = 0
    indirect_data_length: int = 0
    indirect_data_start: int = 0
    simd_size: int = 0
    depth_max: int = 0
    height_max: int = 0
    width_max: int = 0
    start_x: int = 0
    dimension_x: int = 0
    start_y: int = 0
    dimension_y: int = 0
    start_z: int = 0
    dimension_z: int = 0
    right_mask: int = 0
    bottom_mask: int = 0

    @property
    def simd(self) -> int:
        """The lanes of a thread."""
        return SIMD_SIZES[self.simd_size]

    @property
    def threads(self) -> int:
        """The threads of one group."""
        return (self.width_max + 1) * (self.height_max + 1) * (self.depth_max + 1)


# name: high bit, low bit, dword on Gen7 and 7.5, dword on Gen8 and 9
_FIELDS = {
    "indirect_parameters": (10, 10, 0, 0),
    "predicate": (8, 8, 0, 0),
    "descriptor_offset": (
        5,
        0,
        1,
        1,
    ),  # Bit 5 is from Gen7.5, which the words cannot tell from Gen7.
    "indirect_data_length": (16, 0, None, 2),
    "indirect_data_start": (31, 6, None, 3),
    "simd_size": (31, 30, 2, 4),
    "depth_max": (21, 16, 2, 4),
    "height_max": (13, 8, 2, 4),
    "width_max": (5, 0, 2, 4),
    "start_x": (31, 0, 3, 5),
    "dimension_x": (31, 0, 4, 7),
    "start_y": (31, 0, 5, 8),
    "dimension_y": (31, 0, 6, 10),
    "start_z": (31, 0, 7, 11),
    "dimension_z": (31, 0, 8, 12),
    "right_mask": (31, 0, 9, 13),
    "bottom_mask": (31, 0, 10, 14),
}
_OPCODE_AND_LENGTH = 0xFFFF00FF


@frozen
class Layout:
    """Where one generation keeps each field.

    `fields` is in `Walker`'s order; an absent one has no bits.
    """

    name: str
    header: int
    length: int
    fields: tuple[Field, ...] = field(eq=False, repr=False)

    def pack(self, walker: Walker, *, let_width_overflow: bool = False) -> tuple[int, ...]:
        """Gives a walker's dwords.

        `let_width_overflow` is Beignet 0.9's mistake: the width spills into its neighbours.
        """
        words = [self.header] + [0] * (self.length - 1)
        for (name, dword, low, mask), value in zip(self.fields, walker, strict=True):
            if value:
                if not 0 < value <= mask and not (let_width_overflow and name == "width_max"):
                    raise must_be(name, f"from 0 to {mask} on {self.name}", value)
                words[dword] |= value << low
        return tuple(words)

    def unpack(self, words: Sequence[int]) -> Walker:
        """Reads the fields out of a walker's dwords."""
        walker = Walker._make([words[dword] >> low & mask for _, dword, low, mask in self.fields])
        if walker.simd_size >= len(SIMD_SIZES):
            raise must_be("the SIMD size field", "0, 1 or 2 (SIMD8, 16 or 32)", walker.simd_size)
        return walker

    def reserved_bits(self, words: Sequence[int]) -> dict[int, int]:
        """The set bits that belong to no field, by dword."""
        left = [words[0] & ~_OPCODE_AND_LENGTH, *words[1:]]
        for _, dword, low, mask in self.fields:
            left[dword] &= ~(mask << low)
        return {dword: bits for dword, bits in enumerate(left) if bits}


def _fields(column: int) -> tuple[Field, ...]:
    def place(name: str) -> Field:
        high, low, *dwords = _FIELDS[name]
        dword = dwords[column]
        return (
            Field(name, 0, 0, 0)
            if dword is None
            else Field(name, dword, low, (2 << high - low) - 1)
        )

    return tuple(map(place, Walker._fields))


GEN7 = Layout("Gen7 and 7.5", 0x71050009, 11, _fields(0))
GEN8 = Layout("Gen8 and 9", 0x7105000D, 15, _fields(1))
_BY_HEADER = {layout.header: layout for layout in (GEN7, GEN8)}


def layout_of(words: Sequence[int]) -> Layout:
    """The layout that the header announces."""
    layout = _BY_HEADER.get(words[0] & _OPCODE_AND_LENGTH) if words else None
    if layout is None:
        expected = f"a GPGPU_WALKER header, {GEN7.header:08x} or {GEN8.header:08x}"
        raise must_be("the first word", expected, hex_dwords(words[:1]))
    if len(words) != layout.length:
        raise must_be(f"a walker of {layout.name}", f"{layout.length} words long", len(words))
    return layout


def as_words(words: str | Iterable[int]) -> tuple[int, ...]:
    """Reads dwords from numbers, or from hexadecimal text: bare, with `0x`, or as a C array."""
    if not isinstance(words, Iterable):
        raise must_be("the words", "a walker's dwords, as numbers or hexadecimal text", words)
    if not isinstance(words, str):
        return tuple(whole_number("a word", word, 0, DWORD) for word in words)
    text = re.sub(r"/\*.*?(?:\*/|\Z)|//[^\n]*|```\w*", " ", words, flags=re.DOTALL)
    array = re.fullmatch(r"[^{}]*\{([^{}]*)\}[\s;]*", text)
    tokens = (array[1] if array else text).replace(",", " ").strip().strip("[]").split()
    is_c = array and "0x" in text.lower()
    return tuple(_word(token, 10 if is_c and token.isdigit() else 16) for token in tokens)


def _word(token: str, base: int) -> int:
    digits = re.fullmatch(r"(?:0x)?([0-9a-f]{1,10})u?l{0,2}", token, re.IGNORECASE | re.ASCII)
    if not digits or int(digits[1], base) > DWORD:
        raise must_be("a word", "one to eight hexadecimal digits", token)
    return int(digits[1], base)


def hex_dwords(words: Sequence[int]) -> str:
    """Writes dwords as eight hexadecimal digits each."""
    return " ".join(f"{word:08x}" for word in words)
