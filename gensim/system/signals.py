"""Handles termination signals, so that gensim leaves no partial or temporary files behind."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_deferred_signals: list[list[int]] = []


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def _temporary_handler(names: tuple[str, ...], handle: Callable[[int], object]) -> Iterator[None]:
    # Leave ignored signals ignored, such as SIGHUP under nohup.
    numbers = [
        number
        for number in signal.Signals
        if number.name in names
        and _is_main_thread()
        and signal.getsignal(number) not in (signal.SIG_IGN, None)
    ]
    previous_handlers = [
        signal.signal(number, lambda number, _: handle(number)) for number in numbers
    ]
    try:
        yield
    finally:
        for number, handler in zip(numbers, previous_handlers, strict=True):
            signal.signal(number, handler)


def exiting_on_signals() -> AbstractContextManager[None]:
    """Turns SIGTERM and SIGHUP into SystemExit, so that temporary files are cleaned up."""
    return _temporary_handler(("SIGTERM", "SIGHUP"), lambda number: sys.exit(128 + number))


@contextmanager
def deferring_signals(then_deliver: bool) -> Iterator[list[int]]:
    """Defers termination signals inside a `with` block, and yields the list of those received.

    If `then_deliver` is true, the signals are raised again when the block ends. Nested blocks share
    the outermost block's list.
    """
    if _deferred_signals or not _is_main_thread():
        yield _deferred_signals[0] if _is_main_thread() else []
        return
    received: list[int] = []
    _deferred_signals.append(received)
    try:
        with _temporary_handler(("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"), received.append):
            yield received
    finally:
        _deferred_signals.clear()
        for number in dict.fromkeys(received) if then_deliver else ():
            signal.raise_signal(number)
