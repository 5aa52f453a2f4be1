"""Notices when a traced program starts a process, whose launches the hooks cannot see."""

import inspect
import multiprocessing.util
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch

from gensim.wording import listed

# Their helpers, such as uname, ldconfig and Beignet's compiler, launch nothing.
_HARMLESS_CALLERS = ("platform", "ctypes.util", "uuid", "gensim.compiler", "multiprocessing.resource_tracker")
_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
_watchers: list[tuple[Callable[[str], None], bool]] = []


@contextmanager
def watching_for_processes(tell: Callable[[str], None], sees_forks: bool) -> Iterator[None]:
    real_spawn = multiprocessing.util.spawnv_passfds

    def spawn(path: Any, *rest: Any) -> Any:  # multiprocessing starts its workers without an audit event.
        _on_event("os.spawn", (path,))
        return real_spawn(path, *rest)

    _listen_once()
    _watchers.append(watcher := (tell, sees_forks))
    try:
        with patch.object(multiprocessing.util, "spawnv_passfds", spawn):
            yield
    finally:
        _watchers.remove(watcher)


@cache
def _listen_once() -> None:
    sys.addaudithook(_on_event)  # Python has no way to remove it again.


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watchers or (event not in _STARTS and event != "os.fork"):
        return
    frame = inspect.currentframe()
    while frame:
        if (frame.f_globals.get("__name__") or "").startswith(_HARMLESS_CALLERS):
            return
        frame = frame.f_back
    program = next((word for word in arguments if isinstance(word, str | bytes | os.PathLike)), sys.executable)
    for tell, sees_forks in _watchers:
        if event != "os.fork" or not sees_forks:
            tell(os.path.basename(os.fsdecode(program)))


def unseen_processes(names: Sequence[str]) -> list[str]:
    """The gap that they leave, if there are any."""
    gap = f"The program started other processes ({listed(names)}), and no call of theirs was seen."
    return [f"{gap} `gensim run` sees every process."] if names else []
