"""Opens the hooks' way in for a whole program. It has its own process, so no way of dying loses its calls."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Client, Listener
from typing import Any

from gensim.children import child_command
from gensim.folders import plain_temporary_folder
from gensim.programs.panel import Panel
from gensim.programs.serving import Entrance, serving

from .other_processes import unseen_processes

_SILENCE = "The program launched no kernel through pyopencl, so there is nothing to judge."


@contextmanager
def through_hooks(command: Sequence[str], panel: Panel) -> Iterator[Entrance]:
    """For `script.py ARGS` or `-m module ARGS`."""
    processes: list[str] = []

    def handle(connection: Any) -> None:
        with connection, suppress(EOFError, ConnectionError):  # The process has ended, and its calls were seen.
            while True:
                match connection.recv():
                    case str(name):
                        processes.append(name)
                        connection.send(None)
                    case call, site:
                        connection.send(panel.answer(call, site))

    key = os.urandom(16)
    with (
        plain_temporary_folder() as folder,
        Listener(f"{folder}/socket" if os.name == "posix" else None, backlog=64, authkey=key) as listener,
    ):
        child = child_command("gensim.programs.pyopencl.child", listener.address, *command)
        entrance = Entrance(child, os.environ | {"GENSIM_KEY": key.hex()}, _SILENCE)
        with serving(listener.accept, lambda: Client(listener.address).close(), handle, panel, entrance.gaps):
            yield entrance
    entrance.gaps += unseen_processes(processes)
