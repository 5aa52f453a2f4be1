"""Compares Beignet's layout of a struct (from llvm/llvm_passes.cpp) with the layout in C.

Beignet pads every struct, even a packed struct, and omits the padding at the end of a nested
struct. A kernel can therefore access different bytes from the host program.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from attrs import field, frozen

from gensim.driver.calls.memory import aligned


class Scalar(NamedTuple):
    """A number, vector or pointer type, whose alignment equals its size."""

    size: int


class Array(NamedTuple):
    """An array type. Indexing a pointer is also treated as indexing an array."""

    element: "Type"
    length: int


@frozen
class Struct:
    """A struct or union type, with the fields that clang generates for it."""

    name: str = field(eq=False)
    fields: tuple["Type", ...]
    is_packed: bool


Type = Scalar | Array | Struct


class Layout(NamedTuple):
    """The size, alignment and field offsets of a type, in bytes."""

    size: int
    alignment: int
    offsets: tuple[int, ...] = ()

    @property
    def stride(self) -> int:
        """The distance in bytes between consecutive array elements of this type."""
        return aligned(self.size, self.alignment)


def layout_of(type_: Type, as_beignet: bool) -> Layout:
    """Computes a type's layout by the rules of C, or by Beignet's rules if `as_beignet` is true.

    Beignet's rules are in its functions getTypeBitSize and getGEPConstOffset.
    """
    match type_:
        case Scalar(size):
            return Layout(size, size)
        case Array(element, length):
            member = layout_of(element, as_beignet)
            return Layout(member.stride * (length - 1) + member.size, member.alignment)
        case Struct(_, fields, is_packed):
            size, alignment, offsets = 0, 1, []
            for each in fields:
                member = layout_of(each, as_beignet)
                step = 1 if is_packed and not as_beignet else member.alignment
                offsets.append(aligned(size, step))
                size, alignment = offsets[-1] + member.size, max(alignment, step)
            size = size if as_beignet else aligned(size, alignment)
            return Layout(size, alignment, tuple(offsets))


def is_misplaced(struct: Struct) -> bool:
    """Returns whether Beignet and C disagree about a field's offset or about the array stride."""
    in_c, in_beignet = (layout_of(struct, as_beignet) for as_beignet in (False, True))
    return (in_c.offsets, in_c.stride) != (in_beignet.offsets, in_beignet.stride)


def first_scalar(type_: Type) -> Scalar:
    """Returns the scalar at the start of a type."""
    if isinstance(type_, Struct):
        return first_scalar(type_.fields[0]) if type_.fields else Scalar(0)
    return first_scalar(type_.element) if isinstance(type_, Array) else type_


def structs_in(type_: Type) -> Iterator[Struct]:
    """Yields the type itself if it is a struct, and then every struct nested within it."""
    if isinstance(type_, Array):
        yield from structs_in(type_.element)
    elif isinstance(type_, Struct):
        yield type_
        for each in type_.fields:
            yield from structs_in(each)


def describe_layout_mismatch(
    pointee: Type, indices: Sequence[int | None], within: Collection[Struct] | None = None
) -> str:
    """Describes the first difference between Beignet's and C's address for a memory access.

    `indices` are the indices of an LLVM getelementptr instruction: the first applies to the pointer
    itself, and None means an index that is not constant. Returns "" if the addresses agree.
    If `within` is given, only the differences inside those structs count.
    """
    outer: Type = Array(pointee, 1)
    counts, error, descriptions = within is None, 0, []
    for index in indices:
        counts = counts or outer in (within or ())
        if isinstance(outer, Array):
            inner = outer.element
            in_c, in_beignet = (layout_of(inner, as_beignet).stride for as_beignet in (False, True))
            if counts and index != 0 and in_c != in_beignet:
                descriptions.append(
                    f"Beignet places {next(structs_in(inner)).name} elements {in_beignet} bytes "
                    f"apart, but C places them {in_c} bytes apart."
                )
                if index is None:
                    return descriptions[0]
                error += index * (in_beignet - in_c)
        elif isinstance(outer, Struct) and index is not None:
            inner = outer.fields[index]
            in_c, in_beignet = (
                layout_of(outer, as_beignet).offsets[index] for as_beignet in (False, True)
            )
            if counts and in_c != in_beignet:
                descriptions.append(
                    f"A field of {outer.name} is at byte {in_c} in C, but at byte {in_beignet} in "
                    "Beignet."
                )
                error += in_beignet - in_c
        else:
            break
        outer = inner
    return descriptions[0] if error else ""  # Two differences can cancel each other.
