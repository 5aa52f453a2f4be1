"""Reads what each kernel does from the LLVM text that Beignet's clang makes of a source."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gensim.driver.struct_layout import Array, Scalar, Struct, Type, misplacement, structs_in
from gensim.launch import KernelCode

_NAME = r'(?:[-\w.$]+|"[^"]*")'
_TYPE_DEFINITION = re.compile(rf"^(%{_NAME}) = type (.*)", re.MULTILINE)
_FUNCTION = re.compile(rf"^define [^@\n]*@({_NAME})(.*?)$(.*?)^}}", re.MULTILINE | re.DOTALL)
_CALL = re.compile(rf"\bcall [^@\n]*@({_NAME})\(")
_ADDRESSING = re.compile(
    r"= getelementptr (?:inbounds )?([^\n%]*%.+?), \1(?: addrspace\((\d)\))?\* "
    r".+?((?:, i\d+ [-%\w.]+)+)(?:, !.*)?$",
    re.MULTILINE,
)
_TOKEN = re.compile(rf"<\{{|\}}>|addrspace\(\d\)|%?{_NAME}|\S")
_BITS = {"half": "16", "float": "32", "double": "64"}
_PRIVATE, _CONSTANT, _LOCAL = "", "2", "3"
_REQUIRED_SIZE = "intel_reqd_sub_group_size"


class _Misread(NamedTuple):
    space: str
    pointee: Type
    words: str


class _Function(NamedTuple):
    head: str
    calls: list[str]
    misreads: list[_Misread]
    by_value: list[Struct]


class _Types:
    """The types of one module."""

    def __init__(self, module: str) -> None:
        self._definitions = dict(_TYPE_DEFINITION.findall(module))
        self._pointer = Scalar(8 if 'triple = "spir64' in module else 4)

    def parse(self, text: str, name: str = "") -> Type:
        return self._taken_from(deque(_TOKEN.findall(text)), name)

    def _taken_from(self, tokens: deque[str], name: str = "") -> Type:
        first = tokens.popleft()
        found: Type | None = None
        if first in ("[", "<"):
            length, _ = int(tokens.popleft()), tokens.popleft()
            element, _ = self._taken_from(tokens), tokens.popleft()
            found = Array(element, length)
            if first == "<" and isinstance(element, Scalar):
                found = Scalar(element.size * (4 if length == 3 else length))
        elif first in ("{", "<{"):
            fields = []
            while tokens[0] not in ("}", "}>"):
                fields.append(self._taken_from(tokens))
                if tokens[0] == ",":
                    tokens.popleft()
            tokens.popleft()
            found = Struct(name or "a struct", tuple(fields), first == "<{")
        is_pointer = False
        while tokens and tokens[0].startswith(("*", "addrspace(")):
            is_pointer = bool(tokens.popleft())
        if is_pointer:  # What it points to may be the struct that is being read.
            return self._pointer
        if first in self._definitions:
            return self.parse(self._definitions[first], first.split(".")[1].strip('"'))
        bits = re.sub(r"\D", "", _BITS.get(first, first))
        return found or Scalar(max(int(bits or 8) // 8, 1))


def _functions_in(module: str) -> Iterator[tuple[str, _Function]]:
    types = _Types(module)
    for name, head, body in _FUNCTION.findall(module):
        misreads = []
        for type_text, space, index_text in dict.fromkeys(_ADDRESSING.findall(body)):
            given = re.findall(r", i\d+ ([^,]+)", index_text)
            indices = [None if each.startswith("%") else int(each) for each in given]
            if words := misplacement(pointee := types.parse(type_text), indices):
                misreads.append(_Misread(space, pointee, words))
        by_value = re.findall(rf"(%{_NAME})\* byval", head)
        structs = [each for text in by_value for each in structs_in(types.parse(text))]
        yield name, _Function(head, _CALL.findall(body), misreads, structs)


def _demangled(symbol: str) -> tuple[str, str]:
    """Gives a function's name, and the codes of its parameters if it is overloaded."""
    found = re.fullmatch(r"_Z(\d+)(.*)", symbol)
    name, codes = (found[2][: int(found[1])], found[2][int(found[1]) :]) if found else (symbol, "")
    return re.sub("^__gen_ocl_internal_(?:fastpath_)?", "", name), codes


def _is_shared_with_host(misread: _Misread, kernel: _Function) -> bool:
    """Memory that only kernels see is written as wrongly as it is read, which does no harm."""
    if misread.space == _PRIVATE:
        return any(each in kernel.by_value for each in structs_in(misread.pointee))
    if misread.space == _CONSTANT:
        return f"addrspace({_CONSTANT})" in kernel.head
    return misread.space != _LOCAL


def code_of_kernels(modules: Iterable[str]) -> dict[str, KernelCode]:
    """Tells of each kernel of a program, by name. A linked program has several modules."""
    functions = {name: each for module in modules for name, each in _functions_in(module)}
    called = {symbol for each in functions.values() for symbol in each.calls} - functions.keys()
    builtins = {_demangled(symbol)[0] for symbol in called if not symbol.startswith("llvm.")}
    if any(f"!{_REQUIRED_SIZE}" in each.head for each in functions.values()):
        builtins.add(_REQUIRED_SIZE)

    def code_of(kernel: str) -> KernelCode:
        reached = [kernel]
        for name in reached:
            calls = functions[name].calls if name in functions else ()
            reached += [each for each in dict.fromkeys(calls) if each not in reached]
        misreads = (
            misread.words
            for name in reached
            if name in functions
            for misread in functions[name].misreads
            if _is_shared_with_host(misread, functions[kernel])
        )
        overloads = (_demangled(symbol) for symbol in reached if symbol in called)
        return KernelCode(
            builtins=tuple(sorted(builtins)),
            on_longs=tuple(sorted({name for name, codes in overloads if codes[:1] in ("l", "m")})),
            misreads=tuple(dict.fromkeys(misreads)),
        )

    return {name: code_of(name) for name, each in functions.items() if "!kernel_arg" in each.head}
