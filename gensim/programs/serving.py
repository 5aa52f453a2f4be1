"""What the two ways in share: a thread that takes connections, and one for each, all ended with the program."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from attrs import define, field

from .panel import Panel

Connection = TypeVar("Connection")
_SECONDS_TO_FINISH = 5


@define
class Entrance:
    """A way in that is open for one run of a program."""

    command: Sequence[str]
    environment: Mapping[str, str]
    silence: str
    """What it means if no call comes."""
    look: Callable[[int], None] = lambda program: None
    """It is given the program's process id often, to look for processes that get past this way in."""
    gaps: list[str] = field(factory=list)
    repeats: Mapping[int, int] = field(factory=dict)
    """By counter, the launches that it answered from memory."""
    cut_short: int = 0
    """How many processes did not end in the ordinary way. These three are complete once it has closed."""


WayIn = Callable[[Panel], AbstractContextManager[Entrance]]


@contextmanager
def serving(
    accept: Callable[[], Connection],
    wake: Callable[[], None],
    handle: Callable[[Connection], None],
    panel: Panel,
    gaps: list[str],
) -> Iterator[None]:
    """`wake` makes a waiting `accept` return or raise. Whatever goes wrong with a connection is added to `gaps`."""
    handlers: set[threading.Thread] = set()
    is_over = threading.Event()

    def guarded(connection: Connection) -> None:
        try:
            handle(connection)
        except Exception as error:
            gaps.append(f"A call was lost on its way to gensim ({error!r}), so what followed it is missing.")
        finally:
            handlers.discard(threading.current_thread())

    def take_connections() -> None:
        while not is_over.is_set():
            try:
                handler = threading.Thread(target=guarded, args=[accept()], daemon=True)
                handlers.add(handler)
                handler.start()
            except Exception as error:
                if not is_over.wait(0.05):
                    gaps.append(f"gensim could not take a call ({error!r}), so what followed it may be missing.")

    listener = threading.Thread(target=take_connections, daemon=True)
    listener.start()
    try:
        yield
    finally:
        is_over.set()
        wake()
        listener.join(_SECONDS_TO_FINISH)
        panel.abandon()
        deadline = time.monotonic() + _SECONDS_TO_FINISH
        for handler in filter(threading.Thread.is_alive, list(handlers)):
            handler.join(max(deadline - time.monotonic(), 0))
        if any(map(threading.Thread.is_alive, list(handlers))):
            gaps.append("A process was still making calls when the program had ended, so those are missing.")
