"""Gives each of a program's runs the same standard input."""

import os
import select
import stat
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial

_STDIN, _CHUNK_BYTES, _SECONDS_TO_NOTICE_THE_END = 0, 2**16, 0.05

InputForOneRun = Callable[[], AbstractContextManager[int | None]]
"""Gives the descriptor that a run is to read, or None for gensim's own."""


@contextmanager
def repeated_input(runs: int) -> Iterator[InputForOneRun]:
    """Prepares to read a file or a pipe once for each run. A terminal is left as it is."""
    mode = 0
    with suppress(OSError):
        mode = os.fstat(_STDIN).st_mode if runs > 1 else 0
    if stat.S_ISREG(mode):
        yield partial(_rewound, os.lseek(_STDIN, 0, os.SEEK_CUR))
    elif stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
        with tempfile.TemporaryFile("a+b") as copy:
            yield partial(_replayed, copy.fileno())
    else:
        yield nullcontext


def _rewound(start: int) -> AbstractContextManager[None]:
    os.lseek(_STDIN, start, os.SEEK_SET)
    return nullcontext()


@contextmanager
def _replayed(copy: int) -> Iterator[int]:
    reading, writing = os.pipe()
    is_over = threading.Event()
    feeder = threading.Thread(target=_feed, args=[writing, copy, is_over])
    feeder.start()
    try:
        yield reading
    finally:
        is_over.set()
        feeder.join()
        os.close(reading)


def _feed(pipe: int, copy: int, is_over: threading.Event) -> None:
    """Sends what earlier runs were sent, and then what comes next, which it adds to the copy.

    It does not read to the end first, as a CI job's input may never end.
    """
    os.set_blocking(pipe, False)
    sent = 0
    try:
        while not is_over.is_set():
            if chunk := os.pread(copy, _CHUNK_BYTES, sent):
                if select.select([], [pipe], [], _SECONDS_TO_NOTICE_THE_END)[1]:
                    sent += os.write(pipe, chunk)
            elif select.select([_STDIN], [], [], _SECONDS_TO_NOTICE_THE_END)[0]:
                if not (chunk := os.read(_STDIN, _CHUNK_BYTES)):
                    return
                os.write(copy, chunk)
    finally:
        os.close(pipe)
