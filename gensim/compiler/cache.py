"""A disk cache of compiler results, which depend on the request and on the included files."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from device_tables import InputError
from gensim.system.folders import cache_folder, mark_used, save_in_cache

_FORMAT = 12


def _file_for(section: str, key: object) -> Path:
    return (
        cache_folder(section)
        / f"{hashlib.sha256(json.dumps([_FORMAT, key]).encode()).hexdigest()}.json"
    )


def _digest(path: Path) -> str | None:
    with suppress(OSError):
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
    return None


def load(section: str, key: object, folder: str = ".") -> Any:
    """Returns a cached value, or None if it is missing or a file that it depends on has changed.

    Relative file names are resolved against `folder`.
    """
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        entry = json.loads(_file_for(section, key).read_bytes())
        if all(_digest(Path(folder, name)) == digest for name, digest in entry["files"].items()):
            mark_used(_file_for(section, key))
            return entry["value"]
    return None


def digests(files: Iterable[str], folder: str = ".") -> dict[str, str | None]:
    """Returns the SHA-256 digest of each file, or None for a file that cannot be read."""
    return {name: _digest(Path(folder, name)) for name in files}


def store(
    section: str, key: object, value: object, files: Mapping[str, str | None] | None = None
) -> None:
    """Caches a value together with the digests of the `files` that it depends on.

    Does nothing if the cache cannot be written.
    """
    with suppress(OSError, InputError):
        entry = json.dumps({"files": files or {}, "value": value})
        save_in_cache(_file_for(section, key), entry.encode())


def unchanged_since(
    files: Mapping[str, str | None], included: Iterable[str], folder: str, started_ns: int
) -> bool:
    """Returns whether no file has been deleted or changed since the compiler started.

    Only then do the digests in `files` describe the text that the compiler read.
    """
    with suppress(OSError):
        present = {*included, *(name for name, digest in files.items() if digest)}
        return all(
            files[name] and Path(folder, name).stat().st_ctime_ns < started_ns for name in present
        )
    return False


def dependency_paths(included: set[str], searched: Iterable[str]) -> set[str]:
    """Returns the included files, plus every path where a new file could shadow one of them."""
    folders = {".", *searched, *map(os.path.dirname, included)}
    relative_names = {
        Path(name).relative_to(folder)
        for name in included
        for folder in folders
        if Path(name).is_relative_to(folder)
    }
    return {
        *included,
        *(
            str(Path(folder, relative_name))
            for folder in folders
            for relative_name in relative_names
        ),
    }
