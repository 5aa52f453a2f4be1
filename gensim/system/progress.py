"""A progress bar and a status line for slow operations."""

import shutil
import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def with_progress(
    items: Iterable[Item], label: str, enabled: bool, total: int | None = None
) -> Iterable[Item]:
    """Wraps `items` in a progress bar on stderr, if `enabled` is true and stderr is a terminal."""
    return (
        tqdm(items, label, total, leave=False, delay=1)
        if enabled and sys.stderr and sys.stderr.isatty()
        else items
    )


class StatusLine:
    """A status line on stderr that is updated in place. It is shown only on a terminal."""

    def __init__(self) -> None:
        self._shown = ""

    def show(self, text: str) -> None:
        """Replaces the text of the status line. An empty string clears the line."""
        if text != self._shown and sys.stderr and sys.stderr.isatty():
            message = "".join(filter(str.isprintable, f"gensim: {text}")) if text else ""
            line = message[: shutil.get_terminal_size().columns - 1]
            # Return the cursor to the start, so that the program's output overwrites this line.
            print(f"\r{line}\x1b[K\r", end="", file=sys.stderr, flush=True)
        self._shown = text
