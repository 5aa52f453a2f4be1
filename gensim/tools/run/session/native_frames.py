"""Describes where a C or C++ call came from, with the help of binutils.

The layer sends each frame as four fields with spaces between them: 1 for the program itself or 0
for a library, the call's address within the file, the exported symbol or nothing, and the file.
"""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_TOOL_SECONDS = 60
_SYSTEM_HEADER = re.compile(r"^/(?:usr|opt)/(?:.*/)?include/|/include/(?:CL|boost|c\+\+)/")
_LIBRARY_NAMESPACES = ("cl::", "boost::", "std::", "__gnu_cxx::")
_OPERATOR = re.compile(r"\boperator\b(?:\(\)|[^(]+)")
_BRACKETS = re.compile(r"\([^()]*\)|<[^<>]*>|\[[^][]*\]")


class Binary(NamedTuple):
    """An executable or a shared library, as it was while the program ran."""

    path: str
    modified: int

    @classmethod
    def at(cls, path: str) -> "Binary":
        """Returns the file that is at this path now."""
        return cls(path, os.stat(path).st_mtime_ns if os.path.exists(path) else 0)


class Frame(NamedTuple):
    """A call instruction in machine code."""

    is_in_program: bool
    address: int
    symbol: str
    binary: Binary


class _Source(NamedTuple):
    function: str
    line: str
    """FILE:LINE, or empty without debug information."""

    @property
    def is_in_header(self) -> bool:
        """Whether this code comes from a library's headers, although it is in the program."""
        return bool(
            _SYSTEM_HEADER.search(self.line) or self.function.startswith(_LIBRARY_NAMESPACES)
        )


def frames_to_keep(texts: Sequence[str]) -> tuple[Frame, ...]:
    """Returns the innermost frame, its library's nearest exported one, and the program's own."""
    frames = [
        Frame(is_in_program == "1", int(address, 16), symbol, Binary.at(path))
        for is_in_program, address, symbol, path in (text.split(" ", 3) for text in texts)
    ]
    exported = [frame for frame in frames if frame.symbol and frame.binary == frames[0].binary]
    in_library = [frame for frame in frames[:1] + exported[:1] if not frame.is_in_program]
    # The innermost of these may be in a library's headers, as with Boost.Compute. The last frame is
    # _start. Dropping duplicates stops a recursive function from having countless locations.
    own = dict.fromkeys(frame for frame in frames[:-1] if frame.is_in_program)
    return (*in_library, *own) or tuple(frames[:1])


class Symbols:
    """Describes stacks. It reads each file once, when a description first needs that file."""

    def __init__(self, frames: Iterable[Frame]) -> None:
        self._addresses: dict[Binary, set[int]] = defaultdict(set)
        for frame in frames:
            self._addresses[frame.binary].add(frame.address)
        self._sources: dict[Binary, dict[int, list[_Source]]] = {}

    def describe(self, stack: Sequence[Frame]) -> str:
        """Describes a stack from `frames_to_keep`: its place in a library, then in the program."""
        library = [frame for frame in stack if not frame.is_in_program]
        program = [frame for frame in stack if frame.is_in_program]
        parts = [self._in_library(library)] if library else []
        return " called from ".join(parts + ([self._in_program(program)] if program else []))

    def _in_library(self, frames: list[Frame]) -> str:
        innermost, name = frames[0], os.path.basename(frames[0].binary.path)
        function, line = self._sources_of(innermost)[0]
        if line:
            return f"{shortened_path(line)} ({function} in {name})"
        if not function and (caller := self._sources_of(frames[-1])[0].function):
            function = f"under {caller}"
        return _without_line(innermost, function)

    def _in_program(self, frames: list[Frame]) -> str:
        sources = [(frame, source) for frame in frames for source in self._sources_of(frame)]
        frame, own = next((each for each in sources if not each[1].is_in_header), sources[0])
        if own.line:
            return f"{shortened_path(own.line)} ({own.function})"
        return _without_line(frame, own.function)

    def _sources_of(self, frame: Frame) -> list[_Source]:
        """Returns the frame's function, followed by the functions into which that was inlined."""
        if frame.binary not in self._sources:
            self._sources[frame.binary] = _look_up(frame.binary, self._addresses[frame.binary])
        if sources := self._sources[frame.binary].get(frame.address):
            return sources
        demangled = frame.symbol.startswith("_Z") and _output_of("c++filt", frame.symbol).strip()
        return [_Source(_bare_name(demangled or frame.symbol), "")]


def shortened_path(path: str) -> str:
    """Returns a path relative to the working directory, if the path is inside that directory."""
    return os.path.normpath(path).removeprefix(os.path.join(os.getcwd(), ""))


def _without_line(frame: Frame, function: str) -> str:
    place = f"{os.path.basename(frame.binary.path)}+{frame.address:#x}"
    return f"{place} ({function})" if function else place


def _look_up(binary: Binary, addresses: set[int]) -> dict[int, list[_Source]]:
    if binary != Binary.at(binary.path):  # It was rebuilt or deleted during the run.
        return {}
    # In a stripped file, addr2line would name the nearest exported function instead.
    has_names = " .symtab " in _output_of("readelf", "--sections", "--wide", binary.path)
    output = _output_of("addr2line", "-afiCe", binary.path, *map(hex, addresses))
    found = {}
    for address, lines in re.findall(r"(?m)^(0x\w+)\n((?:(?!0x).*\n.*\n)+)", output):
        sources = [
            _Source(_bare_name(function), line if re.fullmatch(r"[^?].*:[1-9]\d*", line) else "")
            for function, line in re.findall(r"(.*)\n(.*?)(?: \(discriminator \d+\))?\n", lines)
        ]
        if sources[0].line or (has_names and sources[0].function != "??"):
            found[int(address, 16)] = sources
    return found


def _bare_name(function: str) -> str:
    """Removes the return type, the template arguments and the parameters from a C++ name."""
    # An operator's name may contain brackets and spaces, so set it aside.
    operator = found[0].strip() if (found := _OPERATOR.search(function)) else "operator"
    function = _OPERATOR.sub("operator", function, count=1)
    while (shorter := _BRACKETS.sub("", function)) != function:
        function = shorter
    name = re.sub(r"(?: const| volatile| &+)+", "", function).strip().rpartition(" ")[2]
    return re.sub(r"\boperator\b", lambda _: operator, name.removeprefix("::"), count=1)


def _output_of(*command: str) -> str:
    """Returns a tool's output, or nothing if it is not installed. It downloads no debug files."""
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TOOL_SECONDS,
            env=os.environ | {"DEBUGINFOD_URLS": ""},
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
