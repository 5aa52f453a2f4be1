"""Serves the layer: a socket for its calls, and a file in which it counts the launches that it
remembers.
"""

import os
import socket
import struct
import threading
import time
from array import array
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from gensim.system.folders import plain_temporary_folder
from gensim.tools.run.processes import Executable, command_of, executable_of

from .answers import Answer
from .calls import Call
from .protocol import COUNTERS, MemoryLookup, next_message, packed_answer, unpacked_call

_SECONDS_TO_FINISH = 5
# The layer leaves these marks where it cannot call.
_MARKS = {
    "gave-up": (
        "The layer had to end a process, as it ran out of memory or lost its line to gensim."
    ),
    "no-loader": (
        "A process is linked to an OpenCL driver itself, such as Beignet's libcl.so, so its calls "
        "were not seen. Link it to the loader, with -lOpenCL."
    ),
    "other-loader": (
        "A process had another OpenCL loader that did not take gensim's layer, so calls through "
        "it were not seen. Import the library that brings it before the first context is made."
    ),
}


def _has_lost_work(running_file: Path) -> bool:
    """Tells by the file that a process left whether it was more than an idle child that the program
    had no more use for. process.c describes the file.
    """
    content = running_file.read_bytes()
    is_busy, terminator = any(content[:8]), content[8:].rstrip(b"\0")
    return is_busy or terminator in (b"", b"timeout")


class LayerServer:
    """Answers the calls of one run of a program, while it is open as a context manager."""

    def __init__(
        self, library: Path, answer: Callable[[Call, str | None], Answer], memory_of: MemoryLookup
    ) -> None:
        self._library, self._answer, self._memory_of = library, answer, memory_of
        self._handlers: set[threading.Thread] = set()
        self._is_over = threading.Event()
        self.callers: dict[Executable, str] = {}
        """The processes whose calls have come, with their command lines."""
        self.gaps: list[str] = []
        """What went wrong on the way. This and the next two are complete once it has closed."""
        self.repeats: dict[int, int] = {}
        """By counter, how many launches the layer answered from its memory."""
        self.cut_short: set[int] = set()
        """The processes that ended before their time."""

    def __enter__(self) -> "LayerServer":
        self._resources = ExitStack()
        self._folder = Path(self._resources.enter_context(plain_temporary_folder()))
        with open(self._folder / "repeats", "wb") as file:
            file.truncate(8 * COUNTERS)
        self._socket = self._resources.enter_context(socket.socket(socket.AF_UNIX))
        self._socket.bind(str(self._folder / "socket"))
        self._socket.listen(socket.SOMAXCONN)
        self._listener = threading.Thread(target=self._take_connections, daemon=True)
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self._finish_calls()
            self.gaps += [gap for name, gap in _MARKS.items() if (self._folder / name).exists()]
            left = self._folder.glob("running-*")
            self.cut_short = {int(file.suffix[1:]) for file in left if _has_lost_work(file)}
            counts = array("Q", (self._folder / "repeats").read_bytes())
            self.repeats = {counter: count for counter, count in enumerate(counts) if count}

    @property
    def variables(self) -> dict[str, str]:
        """The environment variables that make a program load the layer, and lead it here."""

        # Under another gensim, that one's layer would answer these calls a second time.
        def in_front(variable: str) -> str:
            outer = os.environ.get("GENSIM_LAYER")
            names = [
                name for name in os.environ.get(variable, "").split(":") if name not in ("", outer)
            ]
            return ":".join([str(self._library), *names])

        sanitizer = os.environ.get("ASAN_OPTIONS", "")
        return {
            "OPENCL_LAYERS": in_front("OPENCL_LAYERS"),
            # This lets the layer tell _exit() from a kill. AddressSanitizer would refuse to follow
            # it.
            "LD_PRELOAD": in_front("LD_PRELOAD"),
            "ASAN_OPTIONS": f"verify_asan_link_order=0:{sanitizer}".removesuffix(":"),
            "GENSIM_SESSION": str(self._folder),
            "GENSIM_LAYER": str(self._library),
        }

    def _take_connections(self) -> None:
        while not self._is_over.is_set():
            try:
                connection, _ = self._socket.accept()
                handler = threading.Thread(target=self._handle, args=[connection], daemon=True)
                self._handlers.add(handler)
                handler.start()
            except Exception as error:
                if not self._is_over.wait(0.05):
                    self.gaps.append(
                        f"gensim could not take a call ({error!r}), so what followed it may be "
                        "missing."
                    )

    def _handle(self, connection: socket.socket) -> None:
        try:
            with connection, connection.makefile("rb") as incoming:
                pid, uid, _ = struct.unpack(
                    "3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
                )
                self.callers.setdefault(executable_of(pid), command_of(pid))
                if uid != os.geteuid():
                    raise PermissionError("it came from another user's process")
                with suppress(ConnectionError):  # The process has ended, but its call was seen.
                    while message := next_message(incoming):
                        answer = self._answer(*unpacked_call(message, self._memory_of))
                        connection.sendall(packed_answer(answer))
        except Exception as error:
            self.gaps.append(
                f"A call was lost on its way to gensim ({error!r}), so what followed it is missing."
            )
        finally:
            self._handlers.discard(threading.current_thread())

    def _finish_calls(self) -> None:
        self._is_over.set()
        self._socket.shutdown(socket.SHUT_RDWR)
        self._listener.join(_SECONDS_TO_FINISH)
        deadline = time.monotonic() + _SECONDS_TO_FINISH
        for handler in filter(threading.Thread.is_alive, list(self._handlers)):
            handler.join(max(deadline - time.monotonic(), 0))
        if self._handlers:
            self.gaps.append(
                "A process was still making calls when the program had ended, so those are missing."
            )
