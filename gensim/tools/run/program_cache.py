"""The folder that a program gets as XDG_CACHE_HOME: the user's cache, less its OpenCL binaries.

Programs keep binaries under the GPU's name, so those of a run would be mixed up with real ones.
The folder has a link to each of the user's others. Its path lasts, as tools write it into files.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gensim.system.folders import plain_temporary_folder, users_cache
from gensim.system.searching import file_has

from .session.binaries import MARK

if sys.platform != "win32":  # `run` needs Linux, but the other commands load this file too.
    import fcntl

_NAME = "beignet-gensim-programs"
# darktable's thumbnails stay out too, as a run may paint them with Beignet's mistakes.
_WITH_BINARIES = (_NAME, "pyopencl", "opencv", "darktable")


@contextmanager
def program_cache() -> Iterator[Path]:
    """Gives the folder. When the last run that uses it ends, the user's cache gets what is new."""
    users = users_cache()
    try:
        (own := users / _NAME).mkdir(parents=True, exist_ok=True, mode=0o700)
        _link_all(users, own)
    except OSError:  # The user has no cache that can be written.
        with plain_temporary_folder() as folder:
            _link_all(users, Path(folder))
            yield Path(folder)
        return
    lock = os.open(own, os.O_RDONLY)
    try:
        if _take_if_unused(lock):
            _delete_binaries(own)  # An earlier run may have been killed.
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield own
    finally:
        if _take_if_unused(lock):
            _delete_binaries(own)
            _hand_over(own, users)
        os.close(lock)


def _take_if_unused(lock: int) -> bool:
    """Takes the lock for this run alone, unless another holds it, as each does while it lasts."""
    fcntl.flock(lock, fcntl.LOCK_UN)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _delete_binaries(own: Path) -> None:
    for name in _WITH_BINARIES:
        shutil.rmtree(own / name, ignore_errors=True)


def _link_all(users: Path, own: Path) -> None:
    for link in own.iterdir():
        if not link.exists():
            link.unlink(missing_ok=True)
    for entry in users.glob("*"):
        if entry.name not in _WITH_BINARIES:
            with suppress(FileExistsError):
                (own / entry.name).symlink_to(entry)


def _hand_over(own: Path, users: Path) -> None:
    """Moves each new entry to the user's cache, unless it holds a binary of a run."""
    for entry in own.glob("*"):
        if entry.name in _WITH_BINARIES:
            continue
        if not (entry.is_symlink() or (users / entry.name).exists() or _holds_binary(entry)):
            with suppress(OSError):  # It then stays where later runs find it.
                entry.symlink_to(entry.rename(users / entry.name))


def _holds_binary(entry: Path) -> bool:
    return any(file_has(path, MARK) for path in (entry, *entry.rglob("*")) if path.is_file())
