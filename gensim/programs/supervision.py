"""Runs a user's program so that signals reach it, the report outlives it, and none of it is left running."""

import os
import secrets
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from device_tables import InputError

_SECONDS_FOR_CTRL_C = 2
_SECONDS_TO_END = 10
_SECONDS_FOR_LEFTOVERS = 1


class Ending(NamedTuple):
    status: int
    """As a shell gives it: 128 plus the number of a signal."""
    interruption: int | None
    """The signal that gensim itself was sent."""
    leftovers: int
    """The processes that outlived the program, and were ended."""


def supervise(command: Sequence[str], environment: Mapping[str, str], stdout_to_stderr: bool) -> Ending:
    # A mark in the environment finds the program's descendants, even those that have left its process group.
    mark = f"GENSIM_PROGRAM_{secrets.token_hex(8)}"
    with _catching_signals() as received:
        try:
            program = subprocess.Popen(
                command, env={**environment, mark: "1"}, stdout=2 if stdout_to_stderr else None, close_fds=False
            )
        except OSError as error:
            raise InputError(f"cannot start {command[0]}: {error.strerror}") from None
        waiter = threading.Thread(target=program.wait)
        waiter.start()
        passed_on = 0
        while waiter.is_alive():
            waiter.join(0.05)
            for number in received[passed_on:]:
                passed_on += 1
                _pass_on(number, program.pid, mark, waiter)
        leftovers = _end_leftovers(mark)
    status = program.returncode if program.returncode >= 0 else 128 - program.returncode
    return Ending(status or (128 + received[0] if received else 0), received[0] if received else None, leftovers)


@contextmanager
def _catching_signals() -> Iterator[list[int]]:
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    known = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if is_main and hasattr(signal, name)]
    # One that is ignored, as under nohup, stays so.
    numbers = [number for number in known if signal.getsignal(number) not in (signal.SIG_IGN, None)]
    before = [signal.signal(number, lambda number, _: received.append(number)) for number in numbers]
    try:
        yield received
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def _pass_on(number: int, pid: int, mark: str, waiter: threading.Thread) -> None:
    if number == signal.SIGINT and _is_in_foreground():  # The terminal has probably sent it to the program too.
        waiter.join(_SECONDS_FOR_CTRL_C)
    if waiter.is_alive():
        _send(number, {pid, *_marked(mark)})
    if number != signal.SIGINT:
        waiter.join(_SECONDS_TO_END)
        if waiter.is_alive():
            _send(signal.SIGKILL, {pid})


def _is_in_foreground() -> bool:
    with suppress(OSError), open("/dev/tty", "rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _marked(mark: str) -> set[int]:
    found = set()
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if mark.encode() in environment.read_bytes():
                found.add(int(environment.parent.name))
    return found


def _send(number: int, pids: set[int]) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


def _end_leftovers(mark: str) -> int:
    """Helpers often end a moment after their program, so they get that moment."""
    ended: set[int] = set()
    for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        deadline = time.monotonic() + _SECONDS_FOR_LEFTOVERS
        while (left := _marked(mark)) and time.monotonic() < deadline:
            time.sleep(0.02)
        if not left:
            break
        _send(number, left)
        ended |= left
    return len(ended)
