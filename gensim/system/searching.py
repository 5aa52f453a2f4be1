"""Searches a file of any size for a byte string."""

import mmap
from contextlib import suppress

from .saving import StrPath


def file_contains(path: StrPath, wanted: bytes) -> bool:
    """Returns whether the file contains these bytes. Returns False if it cannot be read."""
    with (
        suppress(OSError, ValueError),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content.find(wanted) >= 0
    return False
