"""Finds the struct accesses for which Beignet computes a different address than C does.

Beignet applies its own layout when it turns each getelementptr instruction into arithmetic. LLVM
both creates and removes such instructions while it optimises, so this module reads the IR of the
last pass before that step. By then every function has been inlined.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from gensim.driver.struct_layout import Struct, describe_layout_mismatch, is_misplaced, structs_in

from .llvm_ir import FUNCTION
from .llvm_types import NAME, TypeParser

PRINTING_OPTIONS = "-mllvm -print-after=strip-dead-prototypes -mllvm -print-after=constprop"
"""The first pass prints the whole module with its types, and the second prints each function."""

_VALUE = rf"[%@]{NAME}"
_GETELEMENTPTR = re.compile(
    rf"({_VALUE}) = getelementptr (?:inbounds )?(.+?), \2(?: addrspace\(\d\))?\* "
    r"(.+?)((?:, i\d+ [-%\w.]+)+)(?:, !.*)?$",
    re.MULTILINE,
)
_POINTER_COPY = re.compile(
    rf"({_VALUE}) = (?:bitcast|addrspacecast|phi|select i1 [^,]+,) (.*\*.*)", re.MULTILINE
)
_STRUCT_ARGUMENT = re.compile(rf"(%{NAME})(?: addrspace\([12]\))?\*[^,*]* (%{NAME})(?=[,)])")
_OPAQUE_POINTER = re.compile(
    rf"({_VALUE}) = (?:load [^,]*|inttoptr .*)addrspace\([124]\)\*(?:,|$)", re.MULTILINE
)
_OPERAND = re.compile(rf"(?<=[*\[] )({_VALUE})(?=,| to |\)|$)")


def misplaced_structs(modules: Iterable[str]) -> list[Struct]:
    """Returns the structs in these modules that Beignet lays out differently from C."""
    types = (each for module in modules for each in TypeParser(module).named_types())
    return [struct for each in types for struct in structs_in(each) if is_misplaced(struct)]


def struct_mismatches(printed: str, declared: list[Struct]) -> dict[str, tuple[str, ...]]:
    """Describes each function's misplaced accesses to memory that it shares with the host.

    `printed` is the compiler's output under PRINTING_OPTIONS. `declared` has the structs under the
    names that they had before linking, which merges them with others of the same shape.
    """
    types = TypeParser(printed, declared)
    last_printed = {name: (signature, body) for name, signature, body in FUNCTION.findall(printed)}
    return {name: _mismatches_in(*function, types) for name, function in last_printed.items()}


def _mismatches_in(signature: str, body: str, types: TypeParser) -> tuple[str, ...]:
    own = _own_pointers(signature, body)
    from_host = {
        struct
        for type_name, argument in _STRUCT_ARGUMENT.findall(signature)
        if re.search(rf"{re.escape(argument)}\b", body)
        for struct in structs_in(types.parse(type_name))
    }
    found = []
    for result, type_text, _, index_text in _GETELEMENTPTR.findall(body):
        pointee, operands = types.parse(type_text), re.findall(r", i\d+ ([^,]+)", index_text)
        indices = [None if index.startswith("%") else int(index) for index in operands]
        # The kernel's own memory is written and read at the same wrong address, which is harmless.
        # But a whole struct that is copied to or from the host's memory has C's layout inside it.
        if result not in own:
            found.append(describe_layout_mismatch(pointee, indices))
        else:
            found.append(describe_layout_mismatch(pointee, indices, within=from_host))
    return tuple(dict.fromkeys(filter(None, found)))


def _own_pointers(signature: str, body: str) -> set[str]:
    """Returns the pointers that can lead only to the kernel's variables or to local memory."""
    derived = defaultdict(list)
    for result, _, base, _ in _GETELEMENTPTR.findall(body):
        derived[(re.findall(rf"@{NAME}", base) or [base])[0]].append(result)
    for result, operands in _POINTER_COPY.findall(body):
        for operand in _OPERAND.findall(operands):
            derived[operand].append(result)

    def reachable(roots: Iterable[str]) -> set[str]:
        found = set(stack := list(roots))
        while stack:
            new = set(derived.get(stack.pop(), ())) - found
            found |= new
            stack += new
        return found

    # A pointer that was loaded from memory or made from a number may point anywhere in its space.
    opaque = _OPAQUE_POINTER.findall(body)
    arguments = re.findall(rf"(?<!addrspace\(3\))\*[^,*]* (%{NAME})(?=[,)])", signature)
    every_pointer = {result for results in derived.values() for result in results}
    return every_pointer - reachable([*arguments, *opaque])
