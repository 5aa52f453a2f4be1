"""The line between the layer and gensim: a socket, and a file in which the layer counts repeated questions.

A message is a row of fields. A field is its length in 8 bytes, its bytes, and one to eight NULs up to a multiple
of 8. Numbers are 64 bits wide, in the machine's byte order. A question's first field is its topic, and an answer's
is its `Head`.
"""

import os
import socket
import socketserver
import struct
import tempfile
import threading
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

COUNTERS = 2**18

Field = bytes | str | int | Sequence[int]


class Head(NamedTuple):
    exit_status: int = 0
    signal: int = 0
    """With either of these, the layer ends the program."""
    may_remember: bool = True
    counter: int = 0
    """Where the layer counts the repeats that it answers from memory."""


Answer = tuple[Head, Sequence[Field]]
ONCE = Head(may_remember=False)


def numbers(field: bytes) -> tuple[int, ...]:
    return tuple(array("Q", field))


def number(field: bytes) -> int:
    return int.from_bytes(field, "little")


def site_of(test: bytes) -> str | None:
    """pytest's name for the running test, without the stage that it is in."""
    return os.fsdecode(test).removesuffix(" (call)") or None


def _packed(field: Field) -> bytes:
    if isinstance(field, str):
        data = os.fsencode(field)
    elif isinstance(field, bytes):
        data = field
    else:
        data = array("Q", [n % 2**64 for n in ([field] if isinstance(field, int) else field)]).tobytes()
    return struct.pack("Q", len(data)) + data + bytes(8 - len(data) % 8)


def _fields(message: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(message):
        (size,) = struct.unpack_from("Q", message, at)
        yield message[at + 8 : at + 8 + size]
        at += 16 + size // 8 * 8


def is_own_user(connection: socket.socket) -> bool:
    _, uid, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(uid == os.geteuid())


@contextmanager
def serving(answer: Callable[[str, list[bytes]], Answer]) -> Iterator[Path]:
    """Answers in threads, and gives the folder for GENSIM_SESSION, which only this user can enter."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            # A program may die in the middle of its question, or before it has read the answer.
            with suppress(ConnectionError, struct.error):
                if is_own_user(self.request) and (fields := list(_fields(self.rfile.read()))):
                    head, values = answer(os.fsdecode(fields[0]), fields[1:])
                    self.wfile.write(b"".join(map(_packed, [head, *values])))

    class Server(socketserver.ThreadingUnixStreamServer):
        daemon_threads, request_queue_size = True, socket.SOMAXCONN

    # A socket's path is limited to 107 bytes.
    parent = None if len(os.fsencode(tempfile.gettempdir())) < 80 else "/tmp"
    with (
        tempfile.TemporaryDirectory(prefix="gensim-", dir=parent) as folder,
        Server(f"{folder}/socket", Handler) as server,
    ):
        with open(f"{folder}/repeats", "wb") as file:
            file.truncate(8 * COUNTERS)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield Path(folder)
        finally:
            server.shutdown()


def repeats_in(folder: Path) -> Sequence[int]:
    return array("Q", (folder / "repeats").read_bytes())
