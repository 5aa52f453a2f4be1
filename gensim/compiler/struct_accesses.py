"""Finds the struct accesses for which Beignet computes a different address than C does.

Beignet applies its own layout when it turns each getelementptr instruction into arithmetic. LLVM
both creates and removes such instructions while it optimises, so this module reads the IR of the
last pass before that step. By then every function has been inlined.
"""

from collections.abc import Iterable, Iterator

from gensim.driver.struct_layout import (
    Array,
    Scalar,
    Struct,
    Type,
    describe_layout_mismatch,
    first_scalar,
    is_misplaced,
    layout_of,
    structs_in,
)

from .llvm_ir import functions_in
from .llvm_types import TypeParser
from .pointers import Address, Pointers

PRINTING_OPTIONS = "-mllvm -print-after=strip-dead-prototypes -mllvm -print-after=constprop"
"""The first pass prints the whole module with its types, and the second prints each function."""


def misplaced_structs(modules: Iterable[str]) -> list[Struct]:
    """Returns the structs in these modules that Beignet lays out differently from C."""
    types = (each for module in modules for each in TypeParser(module).named_types())
    return [struct for each in types for struct in structs_in(each) if is_misplaced(struct)]


def struct_mismatches(printed: str, declared: list[Struct]) -> dict[str, tuple[str, ...]]:
    """Describes each function's accesses to structs that use the wrong bytes.

    `printed` is the compiler's output under PRINTING_OPTIONS. `declared` has the structs under the
    names that they had before linking, which merges them with others of the same shape.
    """
    types = TypeParser(printed, declared)
    last_printed = {name: (signature, body) for name, signature, body in functions_in(printed)}
    return {name: _mismatches_in(*function, types) for name, function in last_printed.items()}


def _mismatches_in(signature: str, body: str, types: TypeParser) -> tuple[str, ...]:
    pointers = Pointers(signature, body, types)
    found = [
        describe_layout_mismatch(*address)
        for name, address in pointers.addresses.items()
        if name in pointers.shared
    ]
    for root, names in pointers.own_objects().items():
        found += _mismatches_in_own_object(pointers, root, names)
    return tuple(dict.fromkeys(filter(None, found)))


def _mismatches_in_own_object(pointers: Pointers, root: str, names: set[str]) -> Iterator[str]:
    """Describes the accesses that disagree with a copy or initialiser, which use C's layout.

    Without those, a field is written and read at the same wrong address, which is harmless.
    """
    copied = [each for name in sorted(names) for each in _types_accessed_as_bytes(pointers, name)]
    structs = [struct for each in copied for struct in structs_in(each) if is_misplaced(struct)]
    is_cast_to_struct = any(
        _contains_misplaced_struct(cast.target) and not _contains_misplaced_struct(cast.source)
        for name, cast in pointers.casts.items()
        if name in names
    )
    spans_elements = any(
        isinstance(each, Array)
        or layout_of(each, as_beignet=True).stride < layout_of(each, as_beignet=False).size
        for each in filter(_contains_misplaced_struct, copied)
    )
    within = None if is_cast_to_struct or spans_elements else structs
    for name, address in pointers.addresses.items():
        if name in names:
            yield describe_layout_mismatch(*address, within=within)
    if root in pointers.tables:  # The compiler stores a constant table in Beignet's layout.
        for struct in structs:
            for index in range(len(struct.fields)):
                yield describe_layout_mismatch(struct, [0, index])


def _contains_misplaced_struct(type_: Type) -> bool:
    return any(map(is_misplaced, structs_in(type_)))


def _types_accessed_as_bytes(pointers: Pointers, name: str) -> Iterator[Type]:
    """Yields the types that this pointer accesses as raw bytes, instead of field by field.

    LLVM turns a copy into casts and byte offsets from the start of the copied struct or array.
    """
    cast, address = pointers.casts.get(name), pointers.addresses.get(name)
    is_wider = (
        cast and layout_of(cast.target, as_beignet=False).size > first_scalar(cast.source).size
    )
    is_offset = address and isinstance(address.pointee, Scalar) and address.indices != [0]
    stack, seen = [name] if is_wider or is_offset else [], set()
    while stack:
        seen.add(current := stack.pop())
        if cast := pointers.casts.get(current):
            yield cast.source
        address = pointers.addresses.get(current)
        if address and not isinstance(address.pointee, Scalar):
            yield _outermost_type_at(address)
        else:
            stack += set(pointers.bases.get(current, ())) - seen


def _outermost_type_at(address: Address) -> Type:
    """Returns the largest aggregate or scalar that starts at an address."""
    outermost = current = address.pointee
    for index in address.indices[1:]:
        if isinstance(current, Scalar):
            break
        current = current.element if isinstance(current, Array) else current.fields[index or 0]
        outermost = outermost if index == 0 else current
    return outermost
