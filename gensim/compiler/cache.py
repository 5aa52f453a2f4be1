"""Keeps results on disk, under all that decided them: the request, and the included files."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from device_tables import InputError
from gensim.system.folders import cache_folder, keep_in_cache, mark_used

_FORMAT = 7


def _file_for(shelf: str, key: object) -> Path:
    return (
        cache_folder(shelf)
        / f"{hashlib.sha256(json.dumps([_FORMAT, key]).encode()).hexdigest()}.json"
    )


def _digest(path: Path) -> str | None:
    with suppress(OSError):
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
    return None


def recall(shelf: str, key: object, folder: str = ".") -> Any:
    """Gives a kept value, unless a file that it depends on, as seen from `folder`, has changed."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        entry = json.loads(_file_for(shelf, key).read_bytes())
        if all(_digest(Path(folder, name)) == digest for name, digest in entry["files"].items()):
            mark_used(_file_for(shelf, key))
            return entry["value"]
    return None


def digests(files: Iterable[str], folder: str = ".") -> dict[str, str | None]:
    """Gives each file's checksum, or None for one that is not there."""
    return {name: _digest(Path(folder, name)) for name in files}


def keep(
    shelf: str, key: object, value: object, files: Mapping[str, str | None] | None = None
) -> None:
    """Keeps a value, with the digests of the `files` that it depends on, if the cache can be
    written.
    """
    with suppress(OSError, InputError):
        entry = json.dumps({"files": files or {}, "value": value})
        keep_in_cache(_file_for(shelf, key), entry.encode())


def are_as_read(
    files: Mapping[str, str | None], included: Iterable[str], folder: str, began_ns: int
) -> bool:
    """Whether the digests are of what a compile read: no file has gone, or been saved, since it
    began.
    """
    with suppress(OSError):
        present = {*included, *(name for name, digest in files.items() if digest)}
        return all(
            files[name] and Path(folder, name).stat().st_ctime_ns < began_ns for name in present
        )
    return False


def files_that_decide(included: set[str], searched: Iterable[str]) -> set[str]:
    """The included files, and each place where a new one would be found instead."""
    folders = {".", *searched, *map(os.path.dirname, included)}
    spellings = {
        Path(n).relative_to(folder)
        for n in included
        for folder in folders
        if Path(n).is_relative_to(folder)
    }
    return {
        *included,
        *(str(Path(folder, spelling)) for folder in folders for spelling in spellings),
    }
