"""Opens users' files, so that every failure names the file."""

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
MAX_DOCUMENT = 10_000_000


@contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    """The file, gzipped or not, or standard input for `-`.

    An InputError inside gains the file's name.
    """
    name = "standard input" if path == "-" else file_name("path", path)
    try:
        if path == "-" and sys.stdin is None:
            raise InputError("it is closed, so there is nothing to read")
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


def without_stray_nuls(text: str) -> str:
    """Drops the NUL bytes that a crash leaves between lines, and refuses those of UTF-16."""
    if "\0" not in text:
        return text
    if re.search(r"(?:[^\0]\0{1,3}){4}", text):
        raise InputError(
            "must be UTF-8 text, not UTF-16 or binary (it is full of NUL bytes); save it as UTF-8"
        )
    return re.sub(r"(?m)^\0+|(?<!\0)\0+$", "", text)


def read_document(file: TextIO) -> str:
    """Reads a whole file that is not to be streamed, up to 10 MB."""
    text = file.read(MAX_DOCUMENT + 1)
    if len(text) > MAX_DOCUMENT:
        raise InputError("must be at most 10 MB, not larger")
    return without_stray_nuls(text)
