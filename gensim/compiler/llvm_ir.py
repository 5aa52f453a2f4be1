"""Scans a program's LLVM IR for the constructs that Beignet may compile incorrectly."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gensim.driver.struct_layout import (
    Array,
    Scalar,
    Struct,
    Type,
    describe_layout_mismatch,
    structs_in,
)
from gensim.launch import KernelCode

_NAME = r'(?:[-\w.$]+|"[^"]*")'
_TYPE_DEFINITION = re.compile(rf"^(%{_NAME}) = type (.*)", re.MULTILINE)
_FUNCTION = re.compile(rf"^define [^@\n]*@({_NAME})(.*?)$(.*?)^}}", re.MULTILINE | re.DOTALL)
_CALL = re.compile(rf"\bcall [^@\n]*@({_NAME})\(")
_GETELEMENTPTR = re.compile(
    r"= getelementptr (?:inbounds )?([^\n%]*%.+?), \1(?: addrspace\((\d)\))?\* "
    r".+?((?:, i\d+ [-%\w.]+)+)(?:, !.*)?$",
    re.MULTILINE,
)
_TOKEN = re.compile(rf"<\{{|\}}>|addrspace\(\d\)|%?{_NAME}|\S")
_BITS = {"half": "16", "float": "32", "double": "64"}
_PRIVATE, _CONSTANT, _LOCAL = "", "2", "3"
_REQUIRED_SUB_GROUP_SIZE = "intel_reqd_sub_group_size"


class _Misread(NamedTuple):
    """An access to a struct for which Beignet computes a different address than C does."""

    address_space: str
    pointee: Type
    description: str


class _Function(NamedTuple):
    """The signature, calls and struct accesses of one function in the LLVM IR."""

    signature: str
    calls: list[str]
    struct_mismatches: list[_Misread]
    structs_by_value: list[Struct]


class _TypeParser:
    """Parses type expressions, using the type definitions of one LLVM module."""

    def __init__(self, module: str) -> None:
        self._definitions = dict(_TYPE_DEFINITION.findall(module))
        self._pointer = Scalar(8 if 'triple = "spir64' in module else 4)

    def parse(self, text: str, name: str = "") -> Type:
        return self._parse_tokens(deque(_TOKEN.findall(text)), name)

    def _parse_tokens(self, tokens: deque[str], name: str = "") -> Type:
        first = tokens.popleft()
        parsed: Type | None = None
        if first in ("[", "<"):
            length, _ = int(tokens.popleft()), tokens.popleft()
            element, _ = self._parse_tokens(tokens), tokens.popleft()
            parsed = Array(element, length)
            if first == "<" and isinstance(element, Scalar):
                parsed = Scalar(element.size * (4 if length == 3 else length))
        elif first in ("{", "<{"):
            fields = []
            while tokens[0] not in ("}", "}>"):
                fields.append(self._parse_tokens(tokens))
                if tokens[0] == ",":
                    tokens.popleft()
            tokens.popleft()
            parsed = Struct(name or "a struct", tuple(fields), first == "<{")
        is_pointer = False
        while tokens and tokens[0].startswith(("*", "addrspace(")):
            is_pointer = bool(tokens.popleft())
        if is_pointer:  # Do not parse the pointee, which may be the enclosing struct.
            return self._pointer
        if first in self._definitions:
            return self.parse(self._definitions[first], first.split(".")[1].strip('"'))
        bits = re.sub(r"\D", "", _BITS.get(first, first))
        return parsed or Scalar(max(int(bits or 8) // 8, 1))


def _functions_in(module: str) -> Iterator[tuple[str, _Function]]:
    types = _TypeParser(module)
    for name, signature, body in _FUNCTION.findall(module):
        struct_mismatches = []
        for type_text, address_space, index_text in dict.fromkeys(_GETELEMENTPTR.findall(body)):
            operands = re.findall(r", i\d+ ([^,]+)", index_text)
            indices = [None if index.startswith("%") else int(index) for index in operands]
            if description := describe_layout_mismatch(pointee := types.parse(type_text), indices):
                struct_mismatches.append(_Misread(address_space, pointee, description))
        structs_by_value = re.findall(rf"(%{_NAME})\* byval", signature)
        structs = [struct for text in structs_by_value for struct in structs_in(types.parse(text))]
        yield name, _Function(signature, _CALL.findall(body), struct_mismatches, structs)


def _demangled(symbol: str) -> tuple[str, str]:
    """Returns a function's name and, if it is overloaded, its mangled parameter types."""
    match = re.fullmatch(r"_Z(\d+)(.*)", symbol)
    name, parameters = (
        (match[2][: int(match[1])], match[2][int(match[1]) :]) if match else (symbol, "")
    )
    return re.sub("^__gen_ocl_internal_(?:fastpath_)?", "", name), parameters


def _is_shared_with_host(misread: _Misread, kernel: _Function) -> bool:
    """Returns whether a misplaced struct access is to memory that the host also uses.

    Memory that only kernels use is written and read at the same wrong address, which is harmless.
    """
    if misread.address_space == _PRIVATE:
        return any(struct in kernel.structs_by_value for struct in structs_in(misread.pointee))
    if misread.address_space == _CONSTANT:
        return f"addrspace({_CONSTANT})" in kernel.signature
    return misread.address_space != _LOCAL


def analyse_kernels(modules: Iterable[str]) -> dict[str, KernelCode]:
    """Returns the built-in calls and misplaced struct accesses of each kernel, by kernel name.

    A linked program has several modules.
    """
    functions = {name: function for module in modules for name, function in _functions_in(module)}
    called = {
        symbol for function in functions.values() for symbol in function.calls
    } - functions.keys()
    builtins = {_demangled(symbol)[0] for symbol in called if not symbol.startswith("llvm.")}
    if any(f"!{_REQUIRED_SUB_GROUP_SIZE}" in function.signature for function in functions.values()):
        builtins.add(_REQUIRED_SUB_GROUP_SIZE)

    def analyse_kernel(kernel: str) -> KernelCode:
        reached = [kernel]
        for name in reached:
            calls = functions[name].calls if name in functions else ()
            reached += [callee for callee in dict.fromkeys(calls) if callee not in reached]
        struct_mismatches = (
            misread.description
            for name in reached
            if name in functions
            for misread in functions[name].struct_mismatches
            if _is_shared_with_host(misread, functions[kernel])
        )
        overloads = (_demangled(symbol) for symbol in reached if symbol in called)
        return KernelCode(
            builtins=tuple(sorted(builtins)),
            builtins_on_64_bit_ints=tuple(
                sorted({name for name, parameters in overloads if parameters[:1] in ("l", "m")})
            ),
            struct_mismatches=tuple(dict.fromkeys(struct_mismatches)),
        )

    return {
        name: analyse_kernel(name)
        for name, function in functions.items()
        if "!kernel_arg" in function.signature
    }
