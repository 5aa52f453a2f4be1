"""Looks for bytes in a file of any size."""

import mmap
from contextlib import suppress

from .saving import StrPath


def file_has(path: StrPath, wanted: bytes) -> bool:
    """Whether the file can be read, and has these bytes."""
    with (
        suppress(OSError, ValueError),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content.find(wanted) >= 0
    return False
