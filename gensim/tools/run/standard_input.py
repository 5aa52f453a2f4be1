"""Replays the same standard input to the program on every GPU, consuming only what it reads.

Whatever the program does not read belongs to gensim's caller, such as a shell's `while read` loop.
"""

import ctypes
import os
import select
import socket
import stat
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import IO

if sys.platform != "win32":  # `run` needs Linux, but the other commands import this module too.
    import fcntl
    import termios

_STDIN = 0
_CHUNK_BYTES = 65536
"""The default pipe capacity, so that one read() returns as much as it would without gensim."""


class StandardInput:
    """An input that every run inherits unchanged: a terminal, or the input of a single run."""

    error: OSError | None = None
    """The error that prevents later runs from receiving the same input, if any."""

    @contextmanager
    def for_one_run(self) -> Iterator[int | None]:
        """Yields the descriptor that the program should read, or None to inherit gensim's."""
        yield None


@contextmanager
def repeatable_input(runs: int) -> Iterator[StandardInput]:
    """Prepares gensim's standard input so that it can be read `runs` times."""
    mode = 0
    with suppress(OSError):  # Standard input may be closed.
        mode = os.fstat(_STDIN).st_mode if runs > 1 else 0
    with ExitStack() as files:
        if stat.S_ISREG(mode):
            yield _RewoundFile()
        elif stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            yield _RecordedStream(files, is_socket=stat.S_ISSOCK(mode))
        else:
            yield StandardInput()


class _RewoundFile(StandardInput):
    """A regular file, which each run reads from the same offset."""

    def __init__(self) -> None:
        self._start = self._furthest = os.lseek(_STDIN, 0, os.SEEK_CUR)

    @contextmanager
    def for_one_run(self) -> Iterator[None]:
        os.lseek(_STDIN, self._start, os.SEEK_SET)
        yield None
        self._furthest = max(self._furthest, os.lseek(_STDIN, 0, os.SEEK_CUR))
        os.lseek(_STDIN, self._furthest, os.SEEK_SET)


class _RecordedStream(StandardInput):
    """A pipe or socket whose data is recorded as one run reads it, and replayed to later runs.

    The stream is never read ahead of the program, because a CI job's input may never end.
    """

    def __init__(self, files: ExitStack, is_socket: bool) -> None:
        self._files, self._peek = files, _peek_at_socket if is_socket else _peek_at_pipe
        self._recording: IO[bytes] | None = None

    @contextmanager
    def for_one_run(self) -> Iterator[int]:
        reading, writing = os.pipe()
        os.set_blocking(writing, False)
        run_has_ended, end_run = os.pipe()
        feeder = threading.Thread(target=self._feed, args=[writing, run_has_ended])
        feeder.start()
        try:
            yield reading
        finally:
            os.close(end_run)
            feeder.join()
            os.close(run_has_ended)
            os.close(reading)

    def _feed(self, pipe: int, run_has_ended: int) -> None:
        """Sends the recording to the program, followed by the rest of the stream."""
        try:
            offset = 0
            while self._recording and (
                chunk := os.pread(self._recording.fileno(), _CHUNK_BYTES, offset)
            ):
                offset += _deliver(chunk, pipe, run_has_ended)
                if _is_readable(run_has_ended, seconds=0):
                    return
            while run_has_ended not in select.select([_STDIN, run_has_ended], [], [])[0]:
                if not (chunk := self._peek()):
                    return
                self._record(os.read(_STDIN, _deliver(chunk, pipe, run_has_ended)))
        except OSError as error:
            self.error = error
        finally:
            os.close(pipe)

    def _record(self, data: bytes) -> None:
        """Appends data to the recording. If that fails, the current run still gets its input."""
        try:
            while data and not self.error:
                if not self._recording:
                    file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                    self._recording = self._files.enter_context(file)
                data = data[self._recording.write(data) :]
        except OSError as error:
            self.error = error


def _deliver(chunk: bytes, pipe: int, run_has_ended: int) -> int:
    """Writes a chunk to an empty pipe, and returns how many of its bytes the program reads."""
    written, has_ended, pause = os.write(pipe, chunk), False, 0.00002
    # Linux has no event for a pipe that becomes empty, so this polls.
    while (unread := _bytes_in(pipe)) and not has_ended:
        has_ended, pause = _is_readable(run_has_ended, pause), min(2 * pause, 0.01)
    return written - unread


def _is_readable(descriptor: int, seconds: float) -> bool:
    return bool(select.select([descriptor], [], [], seconds)[0])


def _bytes_in(pipe: int) -> int:
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)


def _peek_at_socket() -> bytes:
    with socket.socket(fileno=os.dup(_STDIN)) as stream:
        return stream.recv(_CHUNK_BYTES, socket.MSG_PEEK)


def _peek_at_pipe() -> bytes:
    """Returns the next bytes of standard input. tee(2) copies them without consuming them."""
    reading, writing = os.pipe()
    try:
        count = _libc().tee(_STDIN, writing, ctypes.c_size_t(_CHUNK_BYTES), 0)
        if count < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return os.read(reading, count)
    finally:
        os.close(reading)
        os.close(writing)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)
