"""Handles the signals that would end gensim, so that it leaves its files whole and no others."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_held: list[list[int]] = []


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def _handling(names: tuple[str, ...], handle: Callable[[int], object]) -> Iterator[None]:
    # One that is ignored, as under nohup, stays so.
    numbers = [
        number
        for number in signal.Signals
        if number.name in names
        and _is_main_thread()
        and signal.getsignal(number) not in (signal.SIG_IGN, None)
    ]
    before = [signal.signal(number, lambda number, _: handle(number)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def exiting_on_signals() -> AbstractContextManager[None]:
    """Turns SIGTERM and SIGHUP into SystemExit, on whose way out temporary files are removed."""
    return _handling(("SIGTERM", "SIGHUP"), lambda number: sys.exit(128 + number))


@contextmanager
def holding_signals(then_deliver: bool) -> Iterator[list[int]]:
    """Collects signals in a list, in place of acting on them. Nested blocks share the list."""
    if _held or not _is_main_thread():
        yield _held[0] if _is_main_thread() else []
        return
    received: list[int] = []
    _held.append(received)
    try:
        with _handling(("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"), received.append):
            yield received
    finally:
        _held.clear()
        for number in dict.fromkeys(received) if then_deliver else ():
            signal.raise_signal(number)
