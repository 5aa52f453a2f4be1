"""The folders that gensim keeps its own files in."""

import os
import re
import tempfile
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    return user_cache_path("beignet-gensim") / name


def plain_temporary_folder() -> "tempfile.TemporaryDirectory[str]":
    """Makes a temporary folder whose path can stand in build options, lists and
    a socket's address.
    """
    is_plain = os.name != "posix" or re.fullmatch(
        r"[\w./+-]{1,70}", tempfile.gettempdir(), re.ASCII
    )
    return tempfile.TemporaryDirectory(prefix="gensim-", dir=None if is_plain else "/tmp")
