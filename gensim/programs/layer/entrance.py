"""Opens the layer's way in: a socket for its calls, and a file in which it counts the launches that it remembers."""

import os
import socket
import struct
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from device_tables import GensimError
from gensim.folders import plain_temporary_folder
from gensim.programs.panel import Panel
from gensim.programs.serving import Entrance, WayIn, serving
from gensim.programs.settings import PLATFORM_CHOICES

from .library import layer_in, try_loader
from .lookout import Lookout
from .protocol import COUNTERS, packed_answer, unpacked_call

_SILENCE = (
    "The program never loaded gensim's OpenCL layer. It made no OpenCL call, or it clears its environment, or it has a "
    "loader of its own that is too old for layers."
)


@contextmanager
def through_layer(command: Sequence[str]) -> Iterator[WayIn]:
    with plain_temporary_folder() as folder:
        library = layer_in(Path(folder))
        yield partial(_open, command, library, try_loader(library))


def _answer(panel: Panel, lookout: Lookout, connection: socket.socket) -> None:
    with connection, connection.makefile("rb") as incoming:
        pid, uid, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        lookout.callers.add(pid)
        if uid != os.geteuid():
            raise PermissionError("it came from another user's process")
        answer = panel.answer(*unpacked_call(incoming.read()))
        with suppress(ConnectionError):  # The process has ended meanwhile, but its call was seen.
            connection.sendall(packed_answer(answer))


@contextmanager
def _open(command: Sequence[str], library: Path, lack: str | None, panel: Panel) -> Iterator[Entrance]:
    """`lack` is what the system's loader needs. A program may bring its own, so it is told only if no call comes."""
    with plain_temporary_folder() as folder, socket.socket(socket.AF_UNIX) as server:
        environment = {name: value for name, value in os.environ.items() if name not in PLATFORM_CHOICES}
        # Under another gensim, that one's layer would answer these calls a second time.
        outer = environment.get("GENSIM_LAYER")
        others = [name for name in environment.get("OPENCL_LAYERS", "").split(":") if name and name != outer]
        environment |= {
            "OPENCL_LAYERS": ":".join([str(library), *others]),
            "GENSIM_SESSION": folder,
            "GENSIM_LAYER": str(library),
        }
        lookout = Lookout(library)
        entrance = Entrance(command, environment, _SILENCE, lookout.look)
        with open(f"{folder}/repeats", "wb") as file:
            file.truncate(8 * COUNTERS)
        server.bind(f"{folder}/socket")
        server.listen(socket.SOMAXCONN)
        wake = partial(server.shutdown, socket.SHUT_RDWR)
        with serving(lambda: server.accept()[0], wake, partial(_answer, panel, lookout), panel, entrance.gaps):
            yield entrance

        if lack and not panel.was_asked:
            raise GensimError(lack)
        entrance.gaps += lookout.gaps() if panel.was_asked else []
        if os.path.exists(f"{folder}/gave-up"):
            entrance.gaps.append("The layer had to end a process, as it ran out of memory or lost its line to gensim.")
        entrance.cut_short = len(list(Path(folder).glob("running-*")))
        counts = Path(folder, "repeats").read_bytes().rstrip(b"\0")
        entrance.repeats = dict(enumerate(array("Q", counts + bytes(-len(counts) % 8))))
