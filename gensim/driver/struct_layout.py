"""Where Beignet looks for the fields of a struct, and where C has them (llvm/llvm_passes.cpp).

Beignet pads every struct, even a packed one, and leaves out the padding at the end of an inner one.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gensim.driver.calls.memory import aligned


class Scalar(NamedTuple):
    """A number, a vector or a pointer. Each is aligned to its size."""

    size: int


class Array(NamedTuple):
    """An array, or what a pointer is indexed as."""

    element: "Type"
    length: int


class Struct(NamedTuple):
    """A struct or a union, with the fields that clang gives it."""

    name: str
    fields: tuple["Type", ...]
    is_packed: bool


Type = Scalar | Array | Struct


class Layout(NamedTuple):
    """How a type lies in memory."""

    size: int
    alignment: int
    offsets: tuple[int, ...] = ()

    @property
    def stride(self) -> int:
        """The distance between two elements of an array."""
        return aligned(self.size, self.alignment)


def layout_of(type_: Type, as_beignet: bool) -> Layout:
    """Lays a type out as C does, or as getTypeBitSize and getGEPConstOffset do."""
    match type_:
        case Scalar(size):
            return Layout(size, size)
        case Array(element, length):
            each = layout_of(element, as_beignet)
            return Layout(each.stride * (length - 1) + each.size, each.alignment)
        case Struct(_, fields, is_packed):
            size, alignment, offsets = 0, 1, []
            for field in fields:
                each = layout_of(field, as_beignet)
                step = 1 if is_packed and not as_beignet else each.alignment
                offsets.append(aligned(size, step))
                size, alignment = offsets[-1] + each.size, max(alignment, step)
            size = size if as_beignet else aligned(size, alignment)
            return Layout(size, alignment, tuple(offsets))


def structs_in(type_: Type) -> Iterator[Struct]:
    """Gives the structs that a type is or holds, the outermost first."""
    if isinstance(type_, Array):
        yield from structs_in(type_.element)
    elif isinstance(type_, Struct):
        yield type_
        for field in type_.fields:
            yield from structs_in(field)


def misplacement(pointee: Type, indices: Sequence[int | None]) -> str:
    """Tells where Beignet's address for some indices first leaves C's; empty if it never does.

    The first index is the pointer's own, and None stands for one that is not constant.
    """
    outer: Type = Array(pointee, 1)
    for index in indices:
        if isinstance(outer, Array):
            inner = outer.element
            right, wrong = (layout_of(inner, way).stride for way in (False, True))
            if index != 0 and right != wrong:
                name = next(structs_in(inner)).name
                return f"It steps {wrong} bytes from one {name} to the next, and C steps {right}."
        elif isinstance(outer, Struct) and index is not None:
            inner = outer.fields[index]
            right, wrong = (layout_of(outer, way).offsets[index] for way in (False, True))
            if right != wrong:
                return f"It takes the field at byte {right} of {outer.name} from byte {wrong}."
        else:
            break
        outer = inner
    return ""
