"""Opens and saves files, so that every failure names the file."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO, cast

from device_tables import InputError

StrPath = str | os.PathLike[str]

_GZIP_MAGIC = b"\x1f\x8b"
MAX_DOCUMENT = 10_000_000


@contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    """The file, gzipped or not, or standard input for `-`. An InputError inside gains the file's name."""
    name = "standard input" if path == "-" else os.fspath(path)
    try:
        with ExitStack() as stack:
            raw = (
                cast(io.BufferedReader, sys.stdin.buffer)
                if path == "-"
                else stack.enter_context(open(path, "rb"))
            )
            data = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP_MAGIC) else raw
            text = io.TextIOWrapper(data, encoding="utf-8-sig", errors="backslashreplace")
            stack.callback(text.detach)
            yield text
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name}: the gzip data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def plain(text: str) -> str:
    if "\0" in text:
        raise InputError("must be UTF-8 text, not UTF-16 or binary (it has NUL bytes); save it as UTF-8")
    return text


def read_document(file: TextIO) -> str:
    text = file.read(MAX_DOCUMENT + 1)
    if len(text) > MAX_DOCUMENT:
        raise InputError("must be at most 10 MB, not larger")
    return plain(text)


def check_writable(path: StrPath) -> None:
    """Fails before long work, rather than after it."""
    if not Path(path).parent.is_dir() or Path(path).is_dir() or not os.access(Path(path).parent, os.W_OK):
        raise InputError(f"{path}: must be a file in a folder that exists and can be written")


def save_atomically(path: StrPath, text: str) -> None:
    draft = Path(f"{path}.{os.getpid()}.tmp")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
