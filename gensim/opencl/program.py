"""Runs a whole program under the hooks, in a process of its own, so that no way of dying loses the trace."""

import atexit
import os
import pickle
import runpy
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType

from gensim.readers import read_launches

from . import child_command, require_pyopencl
from .tracing import Trace, saved_lines


def run_traced(command: Sequence[str], trace: Trace, stdout_to_stderr: bool = False) -> int:
    """Adds the launches of `script.py ARGS` or `-m module ARGS` to `trace`, and gives its exit status."""
    require_pyopencl()
    with tempfile.TemporaryDirectory() as folder:
        settings, log = Path(folder, "settings"), Path(folder, "launches")
        settings.write_bytes(pickle.dumps((trace.targets, trace.defaults)))
        log.touch()
        # Ctrl-C stops the program, and the report still follows.
        previous = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            words = child_command(__name__, str(settings), str(log), *command)
            status = subprocess.call(words, stdout=2 if stdout_to_stderr else None)
        finally:
            signal.signal(signal.SIGINT, previous)
        for record in read_launches(log) if log.stat().st_size else ():
            trace.add(record)
    return status if status >= 0 else 128 - status


def main(settings: str, log: str, *command: str) -> None:
    """In the child: becomes the program."""
    from .hooks import hooked

    # The hooks outlast the main module, for the program's threads and exit handlers.
    stack = ExitStack()
    atexit.register(stack.close)
    file = stack.enter_context(open(log, "a", buffering=1, encoding="utf-8"))  # noqa: SIM115
    targets, defaults = pickle.loads(Path(settings).read_bytes())
    stack.enter_context(hooked(targets, defaults, lambda record: file.writelines(saved_lines([record]))))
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
