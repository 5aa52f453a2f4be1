"""Keeps results on disk, under all that decided them: the request, and the content of the included files."""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from device_tables import InputError
from gensim.saving import save

from .source import include_folders

_FORMAT = 1


def cache_folder(name: str) -> Path:
    return user_cache_path("beignet-gensim") / name


def _file_for(shelf: str, key: object) -> Path:
    return cache_folder(shelf) / f"{hashlib.sha256(json.dumps([_FORMAT, key]).encode()).hexdigest()}.json"


def _digest(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def recall(shelf: str, key: object, folder: str = ".") -> Any:
    """None if nothing is kept, or if a file that it depends on, as seen from `folder`, has changed."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        entry = json.loads(_file_for(shelf, key).read_bytes())
        if all(_digest(Path(folder, name)) == digest for name, digest in entry["files"].items()):
            return entry["value"]
    return None


def keep(shelf: str, key: object, value: object, files: Iterable[str] = (), folder: str = ".") -> None:
    """A cache that cannot be written only costs time."""
    with suppress(OSError, InputError):
        cache_folder(shelf).mkdir(parents=True, exist_ok=True, mode=0o700)
        digests = {name: _digest(Path(folder, name)) for name in files}
        save(_file_for(shelf, key), json.dumps({"files": digests, "value": value}))


def files_that_decide(make_rule: str, options: str, own_headers: Path) -> set[str]:
    """The files that clang's rule says were included, and each place where a new one would be found instead."""
    words = re.findall(r"(?:\\ |\S)+", make_rule.replace("\\\n", " "))[1:]
    names = [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words]
    included = [name for name in names if not Path(name).is_relative_to(own_headers)]
    searched = {".", *include_folders(options), *map(os.path.dirname, included)}
    spellings = {Path(n).relative_to(folder) for n in included for folder in searched if Path(n).is_relative_to(folder)}
    return {*included, *(str(Path(folder, spelling)) for folder in searched for spelling in spellings)}
