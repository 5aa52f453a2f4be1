"""Parses the types in LLVM's textual IR."""

import re
from collections import deque
from collections.abc import Iterable

from attrs import evolve

from gensim.driver.struct_layout import Array, Scalar, Struct, Type

NAME = r'(?:[-\w.$]+|"[^"]*")'
_TYPE_DEFINITION = re.compile(rf"^(%{NAME}) = type (.*)", re.MULTILINE)
_TOKEN = re.compile(rf"<\{{|\}}>|addrspace\(\d\)|%?{NAME}|\S")
_BITS = {"half": "16", "float": "32", "double": "64"}


class TypeParser:
    """Parses type expressions, using the type definitions of one LLVM module."""

    def __init__(self, module: str, preferred: Iterable[Struct] = ()) -> None:
        """A struct is named after the structs in `preferred` that have the same shape, if any."""
        self._preferred = list(preferred)
        self._definitions = dict(_TYPE_DEFINITION.findall(module))
        self._pointer = Scalar(8 if 'triple = "spir64' in module else 4)

    def named_types(self) -> list[Type]:
        """Returns the module's structs and unions."""
        return [self.parse(name) for name, text in self._definitions.items() if text != "opaque"]

    def parse(self, text: str, name: str = "") -> Type:
        """Parses one type. `name` is used if the type is a struct that has no name of its own."""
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
            if names := dict.fromkeys(each.name for each in self._preferred if each == parsed):
                parsed = evolve(parsed, name=" or ".join(names))
        is_pointer = False
        while tokens and tokens[0].startswith(("*", "addrspace(")):
            is_pointer = bool(tokens.popleft())
        if is_pointer:  # Do not parse the pointee, which may be the enclosing struct.
            return self._pointer
        if first in self._definitions:
            return self.parse(self._definitions[first], first.split(".")[1].strip('"'))
        bits = re.sub(r"\D", "", _BITS.get(first, first))
        return parsed or Scalar(max(int(bits or 8) // 8, 1))
