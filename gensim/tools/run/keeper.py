"""Starts a user's program, and adopts its orphans, so that all its processes can be found.

It runs as a script, with the descriptor of a socket. It reads the command and the environment from
that, writes the program's id and then its status, and stays until the last descendant has ended.
If gensim goes first, as when it is killed, the keeper kills them all.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def main(descriptor: int) -> None:
    """Runs the program that gensim names over the socket, and reaps all that it leaves."""
    os.set_inheritable(descriptor, False)
    with open(descriptor, "rb", closefd=False) as connection:
        command, environment = json.loads(connection.readline())
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        # The program inherits a signal that is ignored, but no handler.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    try:
        program = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        _tell(descriptor, error.strerror)
        return
    threading.Thread(target=_kill_all_once_closed, args=[descriptor], daemon=True).start()
    _tell(descriptor, program.pid)
    with suppress(ChildProcessError):
        while True:
            pid, status = os.wait()
            if pid == program.pid:
                _tell(descriptor, os.waitstatus_to_exitcode(status))


def _tell(descriptor: int, word: int | str | None) -> None:
    with suppress(ConnectionError):
        os.write(descriptor, f"{json.dumps(word)}\n".encode())


def _kill_all_once_closed(descriptor: int) -> None:
    """Kills the keeper's children over and over, as it adopts theirs, until the keeper ends."""
    with suppress(ConnectionError):
        os.read(descriptor, 1)
    while True:
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                    os.kill(int(stat.parent.name), signal.SIGKILL)
        time.sleep(0.05)


if __name__ == "__main__":
    main(int(sys.argv[1]))
