"""Starts the user's program and adopts its orphans, so that gensim can find all its processes.

This file runs as a script, the keeper, whose argument is the descriptor of a socket to gensim. The
keeper reads the command and the environment from the socket, and sends back the program's process
id and later its exit status. It exits when the program's last descendant has exited. If gensim
exits first, as when it is killed, the keeper kills all the descendants.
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
    """Runs the command that gensim sends over the socket, and reaps all its descendants."""
    os.set_inheritable(descriptor, False)
    with open(descriptor, "rb", closefd=False) as connection:
        command, environment = json.loads(connection.readline())
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        # Use a handler that does nothing, because the program would inherit SIG_IGN.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    try:
        program = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        _send_to_gensim(descriptor, error.strerror)
        return
    threading.Thread(target=_kill_all_once_closed, args=[descriptor], daemon=True).start()
    _send_to_gensim(descriptor, program.pid)
    with suppress(ChildProcessError):
        while True:
            pid, status = os.wait()
            if pid == program.pid:
                _send_to_gensim(descriptor, os.waitstatus_to_exitcode(status))


def _send_to_gensim(descriptor: int, message: int | str | None) -> None:
    with suppress(ConnectionError):
        os.write(descriptor, f"{json.dumps(message)}\n".encode())


def _kill_all_once_closed(descriptor: int) -> None:
    """Waits for gensim to close the socket, and then kills all of the keeper's children.

    This repeats until the keeper exits, because the keeper adopts the children of each process that
    it kills.
    """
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
