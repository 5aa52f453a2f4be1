"""The folders that gensim keeps its own files in."""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from .saving import save

MAX_CACHE_BYTES = 64 * 2**20
_BLOCK_BYTES = 4096
_room: dict[Path, int] = {}
"""By cache, the bytes that this process may still add before it counts again."""


def user_cache() -> Path:
    """Gives the folder of all the user's caches, which holds wherever a program then goes."""
    return user_cache_path().absolute()


def cache_folder(name: str) -> Path:
    """Gives the path of one of the folders of gensim's cache, which may not exist yet."""
    return user_cache() / "beignet-gensim" / name


def keep_in_cache(path: Path, content: bytes) -> None:
    """Saves a file in one of the cache's folders, and makes room for it. It raises if it cannot."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    cache = path.parents[1]
    _room[cache] = _room.get(cache, 0) - len(content) - _BLOCK_BYTES
    if _room[cache] < 0:
        _room[cache] = MAX_CACHE_BYTES // 8
        _trim(cache, MAX_CACHE_BYTES - _room[cache] - len(content))
    save(path, content)


def mark_used(path: Path) -> None:
    """Makes a cached file the last to be deleted."""
    with suppress(OSError):
        os.utime(path)


def _trim(cache: Path, most_bytes: int) -> None:
    """Deletes the files that were used longest ago, until the rest fit."""
    files = []
    for path in cache.glob("*/*"):
        with suppress(OSError):  # Another gensim may be trimming too.
            files.append((path.stat().st_mtime, path.stat().st_size, path))
    for _, size, path in sorted(files, reverse=True):
        if (most_bytes := most_bytes - size - _BLOCK_BYTES) < 0:
            path.unlink(missing_ok=True)


def plain_temporary_folder() -> "tempfile.TemporaryDirectory[str]":
    """Makes a temporary folder whose path is fit for build options and a socket's address."""
    is_plain = os.name != "posix" or re.fullmatch(
        r"[\w./+-]{1,70}", tempfile.gettempdir(), re.ASCII
    )
    return tempfile.TemporaryDirectory(prefix="gensim-", dir=None if is_plain else "/tmp")
