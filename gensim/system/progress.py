"""A progress bar and a status line, for work that takes long."""

import shutil
import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def with_progress(
    items: Iterable[Item], label: str, wanted: bool, total: int | None = None
) -> Iterable[Item]:
    """Draws a bar on stderr while the items are taken, if that is a terminal."""
    return (
        tqdm(items, label, total, leave=False, delay=1)
        if wanted and sys.stderr and sys.stderr.isatty()
        else items
    )


class StatusLine:
    """One line on stderr that is written over, if that is a terminal."""

    def __init__(self) -> None:
        self._shown = ""

    def show(self, text: str) -> None:
        """Replaces the line. Empty text clears it."""
        if text != self._shown and sys.stderr and sys.stderr.isatty():
            whole = "".join(filter(str.isprintable, f"gensim: {text}")) if text else ""
            line = whole[: shutil.get_terminal_size().columns - 1]
            # The cursor goes back to the start, so that the program's own output writes over the
            # line.
            print(f"\r{line}\x1b[K\r", end="", file=sys.stderr, flush=True)
        self._shown = text
