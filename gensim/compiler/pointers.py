"""Traces where each pointer in a function of LLVM's IR comes from."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from gensim.driver.struct_layout import Scalar, Type

from .llvm_types import NAME, TypeParser

_VALUE = rf"[%@]{NAME}"
_SPACE = r"(?: addrspace\(\d\))?"
_GETELEMENTPTR = re.compile(
    rf"({_VALUE}) = getelementptr (?:inbounds )?(.+?), \2{_SPACE}\* "
    r"(.+?)((?:, i\d+ [-%\w.]+)+)(?:, !.*)?$",
    re.MULTILINE,
)
_BITCAST = re.compile(
    rf"({_VALUE}) = bitcast (.+?){_SPACE}\* ({_VALUE}) to (.+?){_SPACE}\*(?:, !.*)?$", re.MULTILINE
)
_POINTER_COPY = re.compile(
    rf"({_VALUE}) = (?:bitcast|addrspacecast|phi|select i1 [^,]+,) (.*\*.*)", re.MULTILINE
)
_OPAQUE_POINTER = re.compile(
    rf"({_VALUE}) = (?:load [^,]*|inttoptr .*)addrspace\([124]\)\*(?:,|$)", re.MULTILINE
)
_OPERAND = re.compile(rf"(?<=[*\[] )({_VALUE})(?=,| to |\)|$)")


class Address(NamedTuple):
    """A getelementptr instruction. An index that is not constant is None."""

    pointee: Type
    indices: list[int | None]


class Cast(NamedTuple):
    """A bitcast between two pointer types."""

    source: Type
    target: Type


class Pointers:
    """The pointers of one function, by the name of the value that holds each."""

    def __init__(self, signature: str, body: str, types: TypeParser) -> None:
        self.addresses: dict[str, Address] = {}
        self.casts = {
            result: Cast(types.parse(source), types.parse(target))
            for result, source, _, target in _BITCAST.findall(body)
        }
        self.bases: dict[str, list[str]] = defaultdict(list)
        """The pointers that each pointer is directly computed from."""
        for result, type_text, base, index_text in _GETELEMENTPTR.findall(body):
            operands = re.findall(r", i\d+ ([^,]+)", index_text)
            indices = [None if index.startswith("%") else int(index) for index in operands]
            self.addresses[result] = Address(types.parse(type_text), indices)
            if base.startswith("bitcast"):  # A variable is cast in a constant expression.
                self.casts[result] = Cast(Scalar(1), self.addresses[result].pointee)
            self.bases[result].append((re.findall(rf"@{NAME}", base) or [base])[0])
        for result, operands in _POINTER_COPY.findall(body):
            self.bases[result] += _OPERAND.findall(operands)
        self._derived = defaultdict(list)
        for result, bases in self.bases.items():
            for base in bases:
                self._derived[base].append(result)
        # A pointer that was loaded or made from a number may point anywhere in its address space.
        opaque = _OPAQUE_POINTER.findall(body)
        arguments = re.findall(rf"(?<!addrspace\(3\))\*[^,*]* (%{NAME})(?=[,)])", signature)
        self.shared = self.derived_from([*arguments, *opaque])
        """The pointers that may lead to memory that the host also accesses."""
        self.tables = set(re.findall(rf"addrspace\(2\)\* (@{NAME})", body))
        """The program's own variables in constant memory."""

    def derived_from(self, roots: Iterable[str]) -> set[str]:
        """Returns the roots, and every pointer that is computed from one of them."""
        found = set(stack := list(roots))
        while stack:
            new = set(self._derived.get(stack.pop(), ())) - found
            found |= new
            stack += new
        return found

    def own_objects(self) -> dict[str, set[str]]:
        """Returns the pointers into each variable, table or block of local memory."""
        roots = [root for root in self._derived if root not in self.bases]
        return {root: self.derived_from([root]) for root in roots if root not in self.shared}
