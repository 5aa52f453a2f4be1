"""Numbers the places in a program that make OpenCL calls, and describes them for the report."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from gensim.tools.run.layer.answers import Answer, AssignedNumber
from gensim.tools.run.layer.calls import RegisterLocation

from .native_frames import Frame, Symbols, frames_to_keep
from .numbering import Numbering

_INSTALLED_FRAME = re.compile(r"/(?:site|dist)-packages/|/lib(?:64)?/python3[.\d]*t?/")
# Matches pyopencl's stack frames. The code that it generates has file names in angle brackets.
_PYOPENCL_FRAME = re.compile(r"/pyopencl/|/pytools/|^<(?!string>|stdin>)")


def user_source_line(frames: Sequence[str]) -> str:
    """Returns the innermost stack frame that is in the user's code, as FILE:LINE.

    If all the code is in installed packages, returns the frame that called pyopencl.
    """
    callers = [frame for frame in frames if not _PYOPENCL_FRAME.search(frame)] or frames
    line = next((frame for frame in callers if not _INSTALLED_FRAME.search(frame)), callers[0])
    return os.path.relpath(line) if Path(line).is_relative_to(os.getcwd()) else line


class Locations:
    """The locations of one run. Each is a line of Python, or some frames of machine code."""

    def __init__(self) -> None:
        self._places: Numbering[str | tuple[Frame, ...]] = Numbering("")

    def register(self, call: RegisterLocation) -> Answer:
        """Returns the number of the location that a stack belongs to."""
        place = frames_to_keep(call.frames) if call.is_native else user_source_line(call.frames)
        return Answer(reply=AssignedNumber(self._places.number_of(place)))

    def describe(self, number: int, test: str | None) -> str | None:
        """Describes a location and the test that was running, once the program has ended."""
        place = self._places.values[number]
        text = place if isinstance(place, str) else self._symbols.describe(place)
        return " in ".join(filter(None, (text, test))) or None

    @cached_property
    def _symbols(self) -> Symbols:
        stacks = (place for place in self._places.values if isinstance(place, tuple))
        return Symbols(frame for stack in stacks for frame in stack)
