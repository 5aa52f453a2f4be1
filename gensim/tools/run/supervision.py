"""Runs the user's program, forwards signals to it, and terminates any leftover processes."""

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
_POLL_SECONDS = 0.025
_SECONDS_FOR_CTRL_C = 2
_SECONDS_BEFORE_KILL = 10
_SECONDS_FOR_LEFTOVERS = 1


class ProgramExit(NamedTuple):
    """The exit status of a program, and the processes that it left running."""

    status: int
    """The exit status as a shell reports it: for a fatal signal, 128 plus the signal's number."""
    leftovers: Sequence[str] = ()
    """The names of the processes that outlived the program, which gensim then terminated."""


def supervise(
    command: Sequence[str],
    environment: Mapping[str, str],
    *,
    stdin: int | None,
    stdout_to_stderr: bool,
    received: Sequence[int],
    on_poll: Callable[[list[int]], None],
) -> ProgramExit:
    """Runs a program until it exits, and forwards each signal that is appended to `received`.

    `on_poll` is called at short intervals with the process ids of the program and its descendants.
    """
    connection, keeper_socket = socket.socketpair()
    with keeper_socket:
        keeper_socket.set_inheritable(True)
        keeper_command, stdout = (
            [*_KEEPER, str(keeper_socket.fileno())],
            2 if stdout_to_stderr else None,
        )
        keeper = subprocess.Popen(keeper_command, stdin=stdin, stdout=stdout, close_fds=False)
    with connection:
        program = _Program(keeper, connection, on_poll)
        program.start(command, environment)
        forwarded_count = 0
        while not program.exits_within(_POLL_SECONDS):
            for number in received[forwarded_count:]:
                forwarded_count += 1
                program.forward_signal(number)
        status = program.next_message()
        assert isinstance(status, int)
        return ProgramExit(status if status >= 0 else 128 - status, program.terminate_leftovers())


class _Program:
    """A program started by keeper.py, which sends its pid and exit status over `connection`."""

    def __init__(
        self,
        keeper: subprocess.Popen[bytes],
        connection: socket.socket,
        on_poll: Callable[[list[int]], None],
    ) -> None:
        self._keeper, self._connection, self._on_poll = keeper, connection, on_poll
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
                    "gensim's supervising process was killed, so the program's exit status is "
                    "unknown"
                )
        message: int | str = json.loads(text)
        return message

    def _poll_until(self, seconds: float, is_done: Callable[[], object]) -> bool:
        """Polls the processes until `is_done` returns true, and returns False on a timeout.

        `is_done` must block for one polling interval, because this loop does not sleep.
        """
        deadline = time.monotonic() + seconds
        while not is_done():
            self._on_poll(self._processes.pids())
            if time.monotonic() >= deadline:
                return False
        return True

    def exits_within(self, seconds: float) -> bool:
        return self._poll_until(
            seconds, lambda: select.select([self._connection], [], [], _POLL_SECONDS)[0]
        )

    def forward_signal(self, number: int) -> None:
        # A terminal has probably sent its Ctrl-C or Ctrl-\ to the program too.
        if (
            number in (signal.SIGINT, signal.SIGQUIT)
            and _is_in_foreground()
            and self.exits_within(_SECONDS_FOR_CTRL_C)
        ):
            return
        _send_signal(number, self._processes.pids())
        if number != signal.SIGINT and not self.exits_within(_SECONDS_BEFORE_KILL):
            _send_signal(signal.SIGKILL, [self._pid])

    def terminate_leftovers(self) -> list[str]:
        """Terminates processes that outlive the program by a second, and returns their names."""

        def all_have_exited() -> bool:
            with suppress(subprocess.TimeoutExpired):
                self._keeper.wait(_POLL_SECONDS)
            return self._keeper.returncode is not None

        terminated: dict[int, str] = {}
        for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL, signal.SIGKILL):
            if self._poll_until(_SECONDS_FOR_LEFTOVERS, all_have_exited):
                break
            remaining = self._processes.pids()
            terminated = {pid: name_of(pid) for pid in remaining} | terminated
            _send_signal(number, remaining)
        return list(terminated.values())


def _is_in_foreground() -> bool:
    with suppress(OSError), open("/dev/tty", "rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _send_signal(number: int, pids: Iterable[int]) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)
