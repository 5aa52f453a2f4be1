"""The process of a traced program: it puts the hooks on, and then becomes that program."""

import atexit
import os
import runpy
import sys
import threading
from contextlib import ExitStack
from multiprocessing.connection import Client
from pathlib import Path
from types import ModuleType
from typing import Any

from gensim.programs.outcome import GAVE_UP

from .hooks import hooked


def main(address: str, *command: str) -> None:
    key, own = bytes.fromhex(os.environ.pop("GENSIM_KEY")), threading.local()

    def send(message: object) -> Any:
        try:
            # Each thread has a connection of its own, and so has each process that is forked.
            if getattr(own, "pid", None) != os.getpid():
                own.pid, own.connection = os.getpid(), Client(address, authkey=key)
            own.connection.send(message)
            return own.connection.recv()
        except (OSError, EOFError):
            print("gensim: the hooks cannot reach gensim, so the program cannot go on", file=sys.stderr, flush=True)
            os._exit(GAVE_UP)
        except BaseException:  # After Ctrl-C, say, the next call would get this one's answer.
            own.pid = None
            raise

    # The hooks outlast the main module, for the program's threads and exit handlers.
    stack = ExitStack()
    atexit.register(stack.close)
    stack.enter_context(hooked(lambda call, site: send((call, site)), send, sees_forks=True))
    try:
        if command[0] == "-m":
            sys.argv, sys.path[0] = list(command[1:]), os.getcwd()
            runpy.run_module(command[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv, sys.path[0] = list(command), os.path.dirname(os.path.realpath(command[0]))
            # Not runpy.run_path, which takes __main__ away again before exit handlers run.
            script = sys.modules["__main__"] = ModuleType("__main__")
            script.__file__ = os.path.abspath(command[0])
            exec(compile(Path(command[0]).read_bytes(), script.__file__, "exec"), vars(script))
    except (Exception, KeyboardInterrupt) as error:
        # The traceback starts at the program, as it would without us.
        frames = error.__traceback__
        while frames and (frames.tb_frame.f_globals is globals() or frames.tb_frame.f_globals is vars(runpy)):
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(130 if isinstance(error, KeyboardInterrupt) else 1)
