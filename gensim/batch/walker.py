"""Packs and unpacks GPGPU_WALKER, the GPU command that starts a launch's work-groups.

The command is a sequence of dwords (32-bit words). It specifies a range of work-group ids, the
number of threads in each work-group, and masks that turn off unused SIMD lanes. One table of bit
positions serves for both packing and unpacking.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attrs import field, frozen

from device_tables.errors import must_be, whole_number

MAX_THREADS = 64
"""The maximum number of threads in a work-group. The walker stores the count in six bits."""
DWORD = 0xFFFFFFFF
SIMD_SIZES = (8, 16, 32)


class Field(NamedTuple):
    """The position of a bit field in a command: its dword, lowest bit and unshifted mask."""

    name: str
    dword: int
    low: int
    mask: int

    @property
    def bits(self) -> str:
        """The field's bit range in the notation of Intel's manuals, such as 5:0."""
        high = self.low + self.mask.bit_length() - 1
        return str(high) if high == self.low else f"{high}:{self.low}"


class Walker(NamedTuple):
    """The raw field values of a GPGPU_WALKER command.

    A work-group's threads form a box, and `width_max`, `height_max` and `depth_max` are its sides
    minus one. Work-group ids run from `start_x` up to but excluding `dimension_x`, and likewise in
    y and z. `right_mask` selects the lanes that run in the last thread of each row, and
    `bottom_mask` selects the lanes that run in the last row of threads.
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
        """The SIMD width: the number of lanes in each thread."""
        return SIMD_SIZES[self.simd_size]

    @property
    def threads(self) -> int:
        """The number of threads in each work-group."""
        return (self.width_max + 1) * (self.height_max + 1) * (self.depth_max + 1)


# name: high bit, low bit, dword on Gen7 and 7.5, dword on Gen8 and 9
_FIELDS = {
    "indirect_parameters": (10, 10, 0, 0),
    "predicate": (8, 8, 0, 0),
    # Bit 5 exists only from Gen7.5, but the dwords do not distinguish Gen7.5 from Gen7.
    "descriptor_offset": (5, 0, 1, 1),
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
    """The positions of the walker's fields on a range of GPU generations.

    `fields` has the same order as `Walker`. A field that these generations lack has a mask of 0.
    """

    name: str
    header: int
    length: int
    fields: tuple[Field, ...] = field(eq=False, repr=False)

    def pack(self, walker: Walker, *, let_width_overflow: bool = False) -> tuple[int, ...]:
        """Encodes a walker as dwords, or raises InputError if a value does not fit its field.

        `let_width_overflow` reproduces a bug in Beignet 0.9, where a thread count that is too large
        overflows into the neighbouring bits.
        """
        words = [self.header] + [0] * (self.length - 1)
        for (name, dword, low, mask), value in zip(self.fields, walker, strict=True):
            if value:
                if not 0 < value <= mask and not (let_width_overflow and name == "width_max"):
                    raise must_be(name, f"from 0 to {mask} on {self.name}", value)
                words[dword] |= value << low
        return tuple(words)

    def unpack(self, words: Sequence[int]) -> Walker:
        """Decodes a walker's dwords into its fields."""
        walker = Walker._make([words[dword] >> low & mask for _, dword, low, mask in self.fields])
        if walker.simd_size >= len(SIMD_SIZES):
            raise must_be("the SIMD size field", "0, 1 or 2 (SIMD8, 16 or 32)", walker.simd_size)
        return walker

    def reserved_bits(self, words: Sequence[int]) -> dict[int, int]:
        """Returns the bits that are set but belong to no field, by dword index."""
        unclaimed = [words[0] & ~_OPCODE_AND_LENGTH, *words[1:]]
        for _, dword, low, mask in self.fields:
            unclaimed[dword] &= ~(mask << low)
        return {dword: bits for dword, bits in enumerate(unclaimed) if bits}


def _fields_for_layout(column: int) -> tuple[Field, ...]:
    def locate_field(name: str) -> Field:
        high, low, *dwords = _FIELDS[name]
        dword = dwords[column]
        return (
            Field(name, 0, 0, 0)
            if dword is None
            else Field(name, dword, low, (2 << high - low) - 1)
        )

    return tuple(map(locate_field, Walker._fields))


GEN7 = Layout("Gen7 and 7.5", 0x71050009, 11, _fields_for_layout(0))
GEN8 = Layout("Gen8 and 9", 0x7105000D, 15, _fields_for_layout(1))
_BY_HEADER = {layout.header: layout for layout in (GEN7, GEN8)}


def layout_of(words: Sequence[int]) -> Layout:
    """Identifies a walker's layout from its first dword, and checks the walker's length."""
    layout = _BY_HEADER.get(words[0] & _OPCODE_AND_LENGTH) if words else None
    if layout is None:
        expected = f"a GPGPU_WALKER header, {GEN7.header:08x} or {GEN8.header:08x}"
        raise must_be("the first dword", expected, hex_dwords(words[:1]))
    if len(words) != layout.length:
        raise must_be(f"a walker for {layout.name}", f"{layout.length} dwords long", len(words))
    return layout


def as_words(words: str | Iterable[int]) -> tuple[int, ...]:
    """Parses dwords from integers or from hexadecimal text: bare, with `0x`, or as a C array."""
    if not isinstance(words, Iterable):
        raise must_be("the walker's dwords", "integers or hexadecimal text", words)
    if not isinstance(words, str):
        return tuple(whole_number("a dword", word, 0, DWORD) for word in words)
    text = re.sub(r"/\*.*?(?:\*/|\Z)|//[^\n]*|```\w*", " ", words, flags=re.DOTALL)
    array = re.fullmatch(r"[^{}]*\{([^{}]*)\}[\s;]*", text)
    tokens = (array[1] if array else text).replace(",", " ").strip().strip("[]").split()
    is_c_array = array and "0x" in text.lower()
    return tuple(
        _parse_dword(token, 10 if is_c_array and token.isdigit() else 16) for token in tokens
    )


def _parse_dword(token: str, base: int) -> int:
    digits = re.fullmatch(r"(?:0x)?([0-9a-f]{1,10})u?l{0,2}", token, re.IGNORECASE | re.ASCII)
    if not digits or int(digits[1], base) > DWORD:
        raise must_be("a dword", "one to eight hexadecimal digits", token)
    return int(digits[1], base)


def hex_dwords(words: Sequence[int]) -> str:
    """Formats dwords as eight hexadecimal digits each, separated by spaces."""
    return " ".join(f"{word:08x}" for word in words)
