"""Runs a user's program so that signals reach it, and none of it is left running."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from device_tables import InputError

from .processes import libraries_of, marked_by

_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_FOR_CTRL_C = 2
_SECONDS_TO_END = 10
_SECONDS_FOR_LEFTOVERS = 1


class Ending(NamedTuple):
    status: int
    """As a shell gives it: 128 plus the number of a signal."""
    opencl_leftovers: int = 0
    other_leftovers: int = 0
    """These two are the processes that outlived the program, and were ended."""


def supervise(
    command: Sequence[str],
    environment: Mapping[str, str],
    stdout_to_stderr: bool,
    received: Sequence[int],
    meanwhile: Callable[[int], None],
) -> Ending:
    """Passes on the signals that come into `received`, and often calls `meanwhile` with the
    program's id.
    """
    # A mark in the environment finds the program's descendants, even those that have left its
    # process group.
    mark = f"GENSIM_PROGRAM_{os.urandom(8).hex()}"
    try:
        program = subprocess.Popen(
            command,
            env={**environment, mark: "1"},
            stdout=2 if stdout_to_stderr else None,
            close_fds=False,
        )
    except OSError as error:
        raise InputError(f"cannot start {command[0]}: {error.strerror}") from None
    waiter = threading.Thread(target=program.wait)
    waiter.start()
    passed_on = 0
    while waiter.is_alive():
        meanwhile(program.pid)
        for number in received[passed_on:]:
            passed_on += 1
            _pass_on(number, program.pid, mark, waiter)
        waiter.join(_SECONDS_BETWEEN_LOOKS)
    leftovers = list(_end_leftovers(mark).values())
    status = program.returncode if program.returncode >= 0 else 128 - program.returncode
    return Ending(status, leftovers.count(True), leftovers.count(False))


def _pass_on(number: int, pid: int, mark: str, waiter: threading.Thread) -> None:
    if (
        number == signal.SIGINT and _is_in_foreground()
    ):  # The terminal has probably sent it to the program too.
        waiter.join(_SECONDS_FOR_CTRL_C)
    if waiter.is_alive():
        _send(number, {pid, *marked_by(mark)})
    if number != signal.SIGINT:
        waiter.join(_SECONDS_TO_END)
        if waiter.is_alive():
            _send(signal.SIGKILL, {pid})


def _is_in_foreground() -> bool:
    with suppress(OSError), open("/dev/tty", "rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _send(number: int, pids: set[int]) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


def _end_leftovers(mark: str) -> dict[int, bool]:
    """Ends the processes that outlive a program by over a moment, and tells which had OpenCL
    loaded.
    """
    ended: dict[int, bool] = {}
    for name in ("SIGTERM", "SIGKILL", "SIGKILL"):
        deadline = time.monotonic() + _SECONDS_FOR_LEFTOVERS
        while (left := marked_by(mark)) and time.monotonic() < deadline:
            time.sleep(0.02)
        if not left:
            break
        ended = {
            pid: any("libOpenCL" in path for path in libraries_of(pid)) for pid in left
        } | ended
        _send(signal.Signals[name], left)
    return ended
