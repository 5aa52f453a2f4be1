"""The server that the layer connects to.

It provides a socket for the layer's calls, and a shared file in which the layer counts the calls
that it answers from its cache.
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

from .answers import Answer, TraceState
from .calls import Call, MemoryReleased
from .protocol import COUNTER_COUNT, MemoryLookup, decode_call, encode_answer, read_message
from .trace_file import unsent_records

_SECONDS_TO_FINISH = 5
# When the layer cannot send a call, it reports a problem by creating a folder with one of these
# names.
_MARKER_MESSAGES = {
    "gave-up": (
        "gensim's OpenCL layer had to end a process, because the layer ran out of memory or lost "
        "its connection to gensim."
    ),
    "stuck-callback": (
        "An event's callback had not returned 10 seconds after the program waited for that event "
        "or its queue, so gensim stopped waiting for it. On Beignet such a wait can hang. Do not "
        "wait for an event while holding a lock that its callback needs."
    ),
    "no-loader": (
        "A process is linked directly to an OpenCL driver, such as Beignet's libcl.so, so its "
        "calls were not checked. Link it to the OpenCL loader with -lOpenCL."
    ),
    "other-loader": (
        "A process had a second OpenCL loader that did not load gensim's layer, so calls through "
        "that loader were not checked. Import the library that includes the loader before "
        "creating the first context."
    ),
}


def _was_terminated_by_program(running_file: Path) -> bool:
    """Returns whether the program itself sent a process SIGTERM, other than through `timeout`.

    `running_file` is the file that the process left behind, which process.c describes.
    """
    return running_file.read_bytes() not in (b"", b"timeout")


class LayerServer:
    """A context manager that answers the layer's calls during one run of a program.

    `gaps`, `repeats` and `interrupted_pids` are complete only after the context has exited.
    """

    def __init__(
        self, library: Path, answer: Callable[[Call, str | None], Answer], memory_of: MemoryLookup
    ) -> None:
        self._library, self._answer, self._memory_of = library, answer, memory_of
        self._handlers: set[threading.Thread] = set()
        self._is_closing = threading.Event()
        self.callers: dict[Executable, str] = {}
        """The command line of each process that has connected to the server."""
        self.gaps: list[str] = []
        """Messages about calls that were lost or that bypassed the layer."""
        self.repeats: dict[int, int] = {}
        """The number of calls that the layer answered from its cache, by counter index."""
        self.interrupted_pids: set[int] = set()
        """The ids of the processes that ended abnormally and may have lost work."""

    def __enter__(self) -> "LayerServer":
        self._resources = ExitStack()
        self._folder = Path(self._resources.enter_context(plain_temporary_folder()))
        with open(self._folder / "repeats", "wb") as file:
            file.truncate(8 * COUNTER_COUNT)
        self._socket = self._resources.enter_context(socket.socket(socket.AF_UNIX))
        self._socket.bind(str(self._folder / "socket"))
        self._socket.listen(socket.SOMAXCONN)
        self._listener = threading.Thread(target=self._accept_connections, daemon=True)
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self._finish_calls()
            self.gaps += [
                text for name, text in _MARKER_MESSAGES.items() if (self._folder / name).exists()
            ]
            busy_pids = self.read_traces()
            for file in self._folder.glob("running-*"):
                if (pid := int(file.suffix[1:])) in busy_pids or not _was_terminated_by_program(
                    file
                ):
                    self.interrupted_pids.add(pid)
            counts = array("Q", (self._folder / "repeats").read_bytes())
            self.repeats = {counter: count for counter, count in enumerate(counts) if count}

    def read_traces(self) -> set[int]:
        """Passes on the records that have not been sent, while no process is making a call.

        Returns the ids of the processes that have not waited for all their commands.
        """
        busy_pids = set()
        for file in sorted(self._folder.glob("trace-*")):
            state = self._answer(unsent_records(file), None).reply
            if isinstance(state, TraceState) and state.has_unawaited_commands:
                busy_pids.add(int(file.suffix[1:]))
        return busy_pids

    @property
    def variables(self) -> dict[str, str]:
        """The environment variables that make a program load the layer and find this server."""

        # If this gensim runs under another gensim, drop the outer layer. Otherwise it would answer
        # the same calls a second time.
        def with_layer_first(variable: str) -> str:
            outer_layer = os.environ.get("GENSIM_LAYER")
            names = [
                name
                for name in os.environ.get(variable, "").split(":")
                if name not in ("", outer_layer)
            ]
            return ":".join([str(self._library), *names])

        sanitizer = os.environ.get("ASAN_OPTIONS", "")
        return {
            "OPENCL_LAYERS": with_layer_first("OPENCL_LAYERS"),
            # Preloading lets the layer distinguish _exit() from being killed. AddressSanitizer
            # refuses to load after a preloaded library unless its check is turned off.
            "LD_PRELOAD": with_layer_first("LD_PRELOAD"),
            "ASAN_OPTIONS": f"verify_asan_link_order=0:{sanitizer}".removesuffix(":"),
            "GENSIM_SESSION": str(self._folder),
            "GENSIM_LAYER": str(self._library),
        }

    def _accept_connections(self) -> None:
        while not self._is_closing.is_set():
            try:
                connection, _ = self._socket.accept()
                handler = threading.Thread(target=self._handle, args=[connection], daemon=True)
                self._handlers.add(handler)
                handler.start()
            except Exception as error:
                if not self._is_closing.wait(0.05):
                    self.gaps.append(
                        f"gensim could not accept a connection from the layer ({error!r}), so "
                        "later calls may be missing."
                    )

    def _handle(self, connection: socket.socket) -> None:
        try:
            with connection, connection.makefile("rb") as incoming:
                pid, uid, _ = struct.unpack(
                    "3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
                )
                self.callers.setdefault(executable_of(pid), command_of(pid))
                if uid != os.geteuid():
                    raise PermissionError("the call came from another user's process")
                # The process ended before it read the answer. No call is lost.
                with suppress(ConnectionError):
                    while message := read_message(incoming):
                        call, test = decode_call(message, self._memory_of)
                        answer = self._answer(call, test)
                        if not isinstance(call, MemoryReleased):
                            connection.sendall(encode_answer(answer))
        except Exception as error:
            self.gaps.append(
                f"A call was lost on its way to gensim ({error!r}), so later calls are missing."
            )
        finally:
            self._handlers.discard(threading.current_thread())

    def _finish_calls(self) -> None:
        self._is_closing.set()
        self._socket.shutdown(socket.SHUT_RDWR)
        self._listener.join(_SECONDS_TO_FINISH)
        deadline = time.monotonic() + _SECONDS_TO_FINISH
        for handler in filter(threading.Thread.is_alive, list(self._handlers)):
            handler.join(max(deadline - time.monotonic(), 0))
        if self._handlers:
            self.gaps.append(
                "A process was still making calls after the program ended, so those calls were "
                "not checked."
            )
