"""Asks the session about a call, and does as the answer says."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import pyopencl

from gensim.opencl import Status
from gensim.programs.calls import Answer, Call, HostReturned, Query

cl: Any = pyopencl
"""The hooks reach into much that pyopencl declares no types for."""

Ask = Callable[[Call, str | None], Answer]
Replacement = tuple[Any, str, Any]
"""An object, the name of its attribute, and what that is while the hooks are on."""

_LIBRARIES = ("pyopencl", "pytools", "gensim", "contextlib")


class Line:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask
        self._remembered: dict[tuple[type, Call, str | None], Answer] = {}
        self.is_open = True
        """A module that was imported while the hooks were on may keep one of them afterwards."""

    def ask(self, call: Call) -> Answer:
        key = type(call), call, None if isinstance(call, Query) else _site()
        if not (answer := self._remembered.get(key)):
            answer = self._ask(*key[1:])
        if answer.may_remember and not answer.counter:
            self._remembered[key] = answer
        if answer.signal or answer.exit_status:
            _end_the_process(answer)
        return answer

    def allowed(self, function: str, call: Call) -> Answer:
        """Raises what pyopencl would for the status."""
        if (answer := self.ask(call)).status:
            raise error_for(function, answer.status, answer.text)
        return answer

    @contextmanager
    def calling(self, function: str, call: Call, kernel: int = 0, about: str = "") -> Iterator[Answer]:
        """Around the host's own call, whose failure is told."""
        answer = self.allowed(function, call)
        try:
            yield answer
        except cl.Error as error:
            if not answer.is_hosts and is_from_opencl(error):
                self.ask(HostReturned(function, error.code, kernel, log=about))
            raise


def is_from_opencl(error: Any) -> bool:
    return bool(error.args) and isinstance(error.args[0], cl._cl._ErrorRecord)


def error_for(function: str, status: int, message: str = "") -> Exception:
    kind = cl.LogicError if status <= Status.INVALID_VALUE else cl.RuntimeError if status < 0 else cl.Error
    # Without __init__, by which the errors of the host are noticed.
    error: Exception = kind.__new__(kind, cl._cl._ErrorRecord(msg=message, code=status, routine=function))
    return error


def _end_the_process(answer: Answer) -> None:
    sys.stdout.flush()
    if answer.signal:
        try:
            signal.signal(answer.signal, signal.SIG_DFL)  # PoCL catches SIGFPE, and Beignet does not.
            signal.raise_signal(answer.signal)
        finally:  # Only the main thread may set a handler.
            os._exit(128 + answer.signal)
    os._exit(answer.exit_status)


def _frames() -> Iterator[tuple[str, FrameType]]:
    """From the innermost outwards, each with the package that its code is in."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        is_generated = "pyopencl invoker" in frame.f_code.co_filename
        yield "pyopencl" if is_generated else (frame.f_globals.get("__name__") or "").partition(".")[0], frame
        frame = frame.f_back


def is_asked_by_pyopencl() -> bool:
    return next((package for package, _ in _frames() if package != "gensim"), "") == "pyopencl"


def _site() -> str | None:
    """The innermost line that is the program's own."""
    if frame := next((frame for package, frame in _frames() if package not in _LIBRARIES), None):
        file = frame.f_code.co_filename
        return f"{os.path.relpath(file) if file.startswith(os.getcwd() + os.sep) else file}:{frame.f_lineno}"
    return None


def constructed_by(line: Line, name: str, construct: Callable[..., Any]) -> Replacement:
    """A stand-in for one of pyopencl's native classes, whose constructors cannot be replaced in place."""
    real = getattr(cl, name)

    class StandIn(type):
        def __new__(cls, own_name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
            if not bases:
                return super().__new__(cls, own_name, bases, members)
            return type(real)(own_name, tuple(real if isinstance(base, StandIn) else base for base in bases), members)

        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            return (construct if line.is_open else real)(*args, **kwargs)

        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real)

        def __subclasscheck__(cls, other: type) -> bool:
            return issubclass(other, real)

        def __getattr__(cls, attribute: str) -> Any:
            return getattr(real, attribute)

    return cl, name, StandIn(name, (), {})
