"""Runs a user's program so that signals reach it, and none of it is left running."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from device_tables import GensimError, InputError

from .processes import Descendants, name_of

_KEEPER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py"))]
_SECONDS_BETWEEN_LOOKS = 0.025
_SECONDS_FOR_CTRL_C = 2
_SECONDS_TO_END = 10
_SECONDS_FOR_LEFTOVERS = 1


class Ending(NamedTuple):
    """How a program ended."""

    status: int
    """As a shell gives it: 128 plus the number of a signal."""
    leftovers: Sequence[str] = ()
    """The names of the processes that outlived the program, and were ended."""


def supervise(
    command: Sequence[str],
    environment: Mapping[str, str],
    *,
    stdin: int | None,
    stdout_to_stderr: bool,
    received: Sequence[int],
    look: Callable[[list[int]], None],
) -> Ending:
    """Runs a program to its end, and passes on the signals that come into `received`.

    `look` is often given the ids of the program's processes.
    """
    connection, keepers_end = socket.socketpair()
    with keepers_end:
        keepers_end.set_inheritable(True)
        words, stdout = [*_KEEPER, str(keepers_end.fileno())], 2 if stdout_to_stderr else None
        keeper = subprocess.Popen(words, stdin=stdin, stdout=stdout, close_fds=False)
    with connection:
        program = _Program(keeper, connection, look)
        program.start(command, environment)
        passed_on = 0
        while not program.ends_within(_SECONDS_BETWEEN_LOOKS):
            for number in received[passed_on:]:
                passed_on += 1
                program.pass_on(number)
        status = program.next_message()
        assert isinstance(status, int)
        return Ending(status if status >= 0 else 128 - status, program.end_leftovers())


class _Program:
    """A program under keeper.py, which tells of it over `connection`."""

    def __init__(
        self,
        keeper: subprocess.Popen[bytes],
        connection: socket.socket,
        look: Callable[[list[int]], None],
    ) -> None:
        self._keeper, self._connection, self._look = keeper, connection, look
        self._processes = Descendants(keeper.pid)

    def start(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self._connection.sendall(
            json.dumps([list(map(os.fspath, command)), dict(environment)]).encode() + b"\n"
        )
        if isinstance(answer := self.next_message(), str):
            self._keeper.wait()
            raise InputError(f"cannot start {command[0]}: {answer}")
        self._pid = answer

    def next_message(self) -> int | str:
        with self._connection.makefile("rb", buffering=0) as incoming:
            if not (text := incoming.readline()):
                raise GensimError(
                    "the process that watched the program was killed, so its end was not seen"
                )
        word: int | str = json.loads(text)
        return word

    def _waits(self, seconds: float, is_over: Callable[[], object]) -> bool:
        """Keeps looking until `is_over`, which waits for one interval, or until the time is up."""
        deadline = time.monotonic() + seconds
        while not is_over():
            self._look(self._processes.now())
            if time.monotonic() >= deadline:
                return False
        return True

    def ends_within(self, seconds: float) -> bool:
        return self._waits(
            seconds, lambda: select.select([self._connection], [], [], _SECONDS_BETWEEN_LOOKS)[0]
        )

    def pass_on(self, number: int) -> None:
        # A terminal has probably sent its Ctrl-C or Ctrl-\ to the program too.
        if (
            number in (signal.SIGINT, signal.SIGQUIT)
            and _is_in_foreground()
            and self.ends_within(_SECONDS_FOR_CTRL_C)
        ):
            return
        _send(number, self._processes.now())
        if number != signal.SIGINT and not self.ends_within(_SECONDS_TO_END):
            _send(signal.SIGKILL, [self._pid])

    def end_leftovers(self) -> list[str]:
        """Ends the processes that outlive the program by over a moment, and gives their names."""

        def all_have_ended() -> bool:
            with suppress(subprocess.TimeoutExpired):
                self._keeper.wait(_SECONDS_BETWEEN_LOOKS)
            return self._keeper.returncode is not None

        ended: dict[int, str] = {}
        for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL, signal.SIGKILL):
            if self._waits(_SECONDS_FOR_LEFTOVERS, all_have_ended):
                break
            left = self._processes.now()
            ended = {pid: name_of(pid) for pid in left} | ended
            _send(number, left)
        return list(ended.values())


def _is_in_foreground() -> bool:
    with suppress(OSError), open("/dev/tty", "rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _send(number: int, pids: Iterable[int]) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)
