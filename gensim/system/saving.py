"""The one way in which gensim writes a file: whole, or not at all."""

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
    """Fails before long work, rather than after it."""
    name = file_name("path", path)
    if name == "-":
        raise InputError(
            "a file to write must have a name, not -; for standard output, give /dev/stdout"
        )
    file = Path(os.path.realpath(name))
    if not name or name.endswith(os.sep) or file.is_dir():
        raise InputError(f"{name or 'the file to write'}: must be a file, not a folder")
    if os.path.exists(name) and not os.access(name, os.W_OK):
        raise InputError(f"{name}: must be a file that can be written, not a read-only one")
    if not _is_stream(name) and not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        raise InputError(f"{name}: must be a file in a folder that exists and can be written")


def save(path: StrPath, content: str | bytes) -> None:
    """Writes a file. A symlink is followed, a pipe or a device is written to, and a file keeps its
    mode.
    """
    check_writable(path)
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if _is_stream(os.fspath(path)):
            with open(path, "ab") as stream:
                stream.write(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def check_replaceable(path: StrPath, kind: str, is_of_kind: Callable[[BinaryIO], bool]) -> None:
    """Raises InputError unless the file is writable, and is new, empty or of the given kind.

    A flag that the user mistakes for a switch takes the next word, which may name their own work.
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
    # /dev/stdout leads to a plain file when the shell redirects it, and that file is still in use.
    is_open_file = os.path.abspath(name).startswith(("/dev/std", "/dev/fd/"))
    return os.path.exists(name) and (is_open_file or not os.path.isfile(name))


def _replace(file: Path, data: bytes) -> None:
    draft = file.with_name(f".gensim-{secrets.token_hex(8)}.tmp")
    try:
        draft.write_bytes(data)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
