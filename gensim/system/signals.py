"""Holds back the signals that would end gensim, so that a report and its file outlive them."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_held: list[list[int]] = []


@contextmanager
def holding_signals(then_deliver: bool) -> Iterator[list[int]]:
    """Gives the list of those received. Inside another such block, it gives that block's."""
    is_main = threading.current_thread() is threading.main_thread()
    if _held or not is_main:
        yield _held[0] if is_main else []
        return
    received: list[int] = []
    # One that is ignored, as under nohup, stays so.
    numbers = [
        number
        for number in signal.Signals
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP")
        and signal.getsignal(number) not in (signal.SIG_IGN, None)
    ]
    before = [
        signal.signal(number, lambda number, _: received.append(number)) for number in numbers
    ]
    _held.append(received)
    try:
        yield received
    finally:
        _held.clear()
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
        for held in dict.fromkeys(received) if then_deliver else ():
            signal.raise_signal(held)
