"""Starts a user's program, and adopts its orphans, so that all its processes can be found.

It runs as a script, with the descriptor of a socket. It reads the command and the environment from
that, writes the program's id and then its status, and stays until the last descendant has ended.
"""

import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36


def main(descriptor: int) -> None:
    """Runs the program that gensim names over the socket, and reaps all that it leaves."""
    os.set_inheritable(descriptor, False)
    connection = socket.socket(fileno=descriptor).makefile("rw", encoding="ascii")
    command, environment = json.loads(connection.readline())
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        # The program inherits a signal that is ignored, but no handler.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    try:
        program = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        print(json.dumps(error.strerror), file=connection, flush=True)
        return
    print(program.pid, file=connection, flush=True)
    with suppress(ChildProcessError, BrokenPipeError):
        while True:
            pid, status = os.wait()
            if pid == program.pid:
                print(os.waitstatus_to_exitcode(status), file=connection, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
