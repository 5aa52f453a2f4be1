"""Saves files atomically, so that a failure never leaves a partly written file."""

import os
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from device_tables.errors import InputError, file_name

StrPath = str | os.PathLike[str]


def check_writable(path: StrPath) -> None:
    """Raises InputError if `path` cannot be written. Call it before starting long work."""
    name = file_name("path", path)
    if name == "-":
        raise InputError(
            "'-' is not accepted as an output file; use /dev/stdout for standard output"
        )
    file = Path(os.path.realpath(name))
    if not name or name.endswith(os.sep) or file.is_dir():
        raise InputError(f"{name or 'the output path'}: must be a file, not a folder")
    if os.path.exists(name) and not os.access(name, os.W_OK):
        raise InputError(f"{name}: the file is read-only")
    if not _is_stream(name) and not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        raise InputError(f"{name}: the file's folder does not exist or is not writable")


def save(path: StrPath, content: str | bytes) -> None:
    """Writes a file atomically, or raises InputError.

    A symlink is followed, and an existing file keeps its permissions. A pipe or device is written
    to directly.
    """
    check_writable(path)
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if _is_stream(os.fspath(path)):
            with open(path, "ab") as stream:
                stream.write(data)
        else:
            _replace_atomically(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def check_replaceable(path: StrPath, kind: str, is_of_kind: Callable[[BinaryIO], bool]) -> None:
    """Raises InputError unless the file is writable, and is new, empty or of the given kind.

    If a user forgets that a flag takes a file name, the flag consumes the next argument, which may
    be one of the user's own files.
    """
    check_writable(path)
    if has_content(path):
        with suppress(OSError, ValueError, RecursionError), open(path, "rb") as file:
            if is_of_kind(file):
                return
        raise InputError(
            f"{path}: this file is not {kind}, so gensim will not replace it. Choose another "
            "name, or delete the file first"
        )


def has_content(path: StrPath) -> bool:
    """Returns whether saving to this path would replace any data."""
    return os.path.isfile(path) and not _is_stream(os.fspath(path)) and os.path.getsize(path) > 0


def _is_stream(name: str) -> bool:
    # When the shell redirects output, /dev/stdout resolves to a regular file that is still open, so
    # the file must not be replaced.
    is_open_file = os.path.abspath(name).startswith(("/dev/std", "/dev/fd/"))
    return os.path.exists(name) and (is_open_file or not os.path.isfile(name))


def _replace_atomically(file: Path, data: bytes) -> None:
    temporary = file.with_name(f".gensim-{secrets.token_hex(8)}.tmp")
    try:
        temporary.write_bytes(data)
        if file.exists():
            shutil.copymode(file, temporary)
        temporary.replace(file)
    finally:
        temporary.unlink(missing_ok=True)
