"""Opens users' input files, and adds the file's name to every error."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO, cast

from device_tables import InputError
from device_tables.errors import file_name
from gensim.system.saving import StrPath

_GZIP_MAGIC = b"\x1f\x8b"
MAX_DOCUMENT_LENGTH = 10_000_000


@contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    """Opens a text file, which may be gzipped, or standard input if `path` is `-`.

    An InputError raised inside the `with` block is prefixed with the file's name.
    """
    name = "standard input" if path == "-" else file_name("path", path)
    try:
        if path == "-" and sys.stdin is None:
            raise InputError("the stream is closed, so there is nothing to read")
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
        raise InputError(f"{name}: the gzip data is damaged or truncated ({error})") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def without_stray_nuls(text: str) -> str:
    """Removes the NUL bytes that a crash can leave between the lines of a log.

    Raises InputError if the NUL bytes suggest UTF-16 or binary data.
    """
    if "\0" not in text:
        return text
    if re.search(r"(?:[^\0]\0{1,3}){4}", text):
        raise InputError(
            "the file has many NUL bytes, so it looks like UTF-16 or binary; save it as UTF-8"
        )
    return re.sub(r"(?m)^\0+|(?<!\0)\0+$", "", text)


def read_document(file: TextIO) -> str:
    """Reads a whole file into memory. Raises InputError if it is larger than 10 MB."""
    text = file.read(MAX_DOCUMENT_LENGTH + 1)
    if len(text) > MAX_DOCUMENT_LENGTH:
        raise InputError("the file is larger than the limit of 10 MB")
    return without_stray_nuls(text)
