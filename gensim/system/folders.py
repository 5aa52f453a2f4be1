"""gensim's cache and temporary folders."""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from .saving import save

MAX_CACHE_BYTES = 64 * 2**20
_BLOCK_BYTES = 4096
_bytes_until_trim: dict[Path, int] = {}
"""For each cache folder, the bytes that this process may add before trimming the cache again."""


def user_cache() -> Path:
    """Returns the user's cache folder as an absolute path, which stays valid after a chdir."""
    return user_cache_path().absolute()


def cache_folder(name: str) -> Path:
    """Returns the path of a subfolder of gensim's cache. The subfolder may not exist yet."""
    return user_cache() / "beignet-gensim" / name


def save_in_cache(path: Path, content: bytes) -> None:
    """Saves a file in a subfolder of the cache, deleting old files if the cache is full.

    Raises OSError or InputError if the file cannot be written.
    """
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    cache = path.parents[1]
    _bytes_until_trim[cache] = _bytes_until_trim.get(cache, 0) - len(content) - _BLOCK_BYTES
    if _bytes_until_trim[cache] < 0:
        _bytes_until_trim[cache] = MAX_CACHE_BYTES // 8
        _trim(cache, MAX_CACHE_BYTES - _bytes_until_trim[cache] - len(content))
    save(path, content)


def mark_used(path: Path) -> None:
    """Marks a cached file as recently used, so that it is the last to be deleted."""
    with suppress(OSError):
        os.utime(path)


def _trim(cache: Path, max_bytes: int) -> None:
    """Deletes the least recently used files until the cache fits in `max_bytes`."""
    files = []
    for path in cache.glob("*/*"):
        with suppress(OSError):  # Another gensim process may have just deleted the file.
            files.append((path.stat().st_mtime, path.stat().st_size, path))
    for _, size, path in sorted(files, reverse=True):
        if (max_bytes := max_bytes - size - _BLOCK_BYTES) < 0:
            path.unlink(missing_ok=True)


def plain_temporary_folder() -> "tempfile.TemporaryDirectory[str]":
    """Creates a temporary folder whose path is short and has no special characters.

    The path can then be used in build options and as the address of a Unix socket.
    """
    is_plain = os.name != "posix" or re.fullmatch(
        r"[\w./+-]{1,70}", tempfile.gettempdir(), re.ASCII
    )
    return tempfile.TemporaryDirectory(prefix="gensim-", dir=None if is_plain else "/tmp")
