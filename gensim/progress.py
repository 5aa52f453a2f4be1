"""A progress bar for work that takes more than a second."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], label: str, wanted: bool, total: int | None = None) -> Iterable[Item]:
    """The bar is drawn on stderr, and only if that is a terminal."""
    if not (wanted and sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, label, total, leave=False, delay=1)
