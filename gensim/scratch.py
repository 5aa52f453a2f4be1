"""Temporary folders whose paths can stand in build options, in lists parted by colons, and in a socket's address."""

import os
import re
import tempfile


def plain_temporary_folder() -> "tempfile.TemporaryDirectory[str]":
    """Only this user can enter it."""
    is_plain = os.name != "posix" or re.fullmatch(r"[\w./+-]{1,70}", tempfile.gettempdir(), re.ASCII)
    return tempfile.TemporaryDirectory(prefix="gensim-", dir=None if is_plain else "/tmp")
