"""Adds the source code to the program binaries that gensim returns, and reads it back.

Each binary consists of the backend's binary, a marker, and the sources as JSON. Applications cache
binaries between runs, so the source must be stored in the binary itself.
"""

import json
import os
from collections.abc import Sequence
from typing import NamedTuple

from gensim.compiler.source import Link, Source, sources_in

MARKER = b"\0gensim sources 1\0"
UNKNOWN_BINARY = (
    "The program uses a binary that was not built under gensim and could not be loaded, so that "
    "binary was not checked. Make the program build from source, for example by moving its cache "
    "away."
)


class ParsedTrailer(NamedTuple):
    """The information that gensim appended to a program binary."""

    backend_bytes: int
    """The length of the backend's binary, which comes before the marker."""
    built_from: Source | Link
    hidden: list[str]
    """The names that were passed to --hide when the binary was built."""


def trailer_for(built_from: Source | Link, hidden: Sequence[str]) -> bytes:
    """Returns the bytes to append to the backend's binary: the marker and the sources as JSON."""
    link_options = built_from.options if isinstance(built_from, Link) else None
    sources = [source[:5] for source in sources_in(built_from)]
    return MARKER + json.dumps([hidden, sources, link_options]).encode()


def parse_trailer(binary: bytes) -> ParsedTrailer | None:
    """Parses a binary's trailer, or returns None if the binary did not come from gensim."""
    backend_binary, marker, trailer = binary.rpartition(MARKER)
    if not marker:
        return None
    # raw_decode ignores any padding that the application added to the binary.
    (hidden, entries, link_options), _ = json.JSONDecoder().raw_decode(trailer.decode("latin-1"))
    sources = tuple(
        Source(text, options, folder if os.path.isdir(folder) else ".", name, tuple(variables))
        for text, options, folder, name, variables in entries
    )
    return ParsedTrailer(
        len(backend_binary),
        sources[0] if link_options is None else Link(sources, link_options),
        hidden,
    )
