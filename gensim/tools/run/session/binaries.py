"""The binaries that a program is given. Each is the host's, a mark, and then its sources as JSON.

Programs keep binaries beyond a run, so only the binary itself can lead back to its source.
"""

import json
import os
from collections.abc import Sequence
from typing import NamedTuple

from gensim.compiler.source import Link, Source, sources_in

MARK = b"\0gensim sources 1\0"


class Carried(NamedTuple):
    """What a binary that gensim handed out says of itself."""

    backend_bytes: int
    made_of: Source | Link
    hidden: list[str]
    """What --hide had when it was built."""


def trailer_for(made_of: Source | Link, hidden: Sequence[str]) -> bytes:
    """Gives what follows the host's binary: the mark, and the sources as JSON."""
    link_options = made_of.options if isinstance(made_of, Link) else None
    sources = [source[:5] for source in sources_in(made_of)]
    return MARK + json.dumps([hidden, sources, link_options]).encode()


def carried_by(binary: bytes) -> Carried | None:
    """Reads a binary's trailer, or gives None if gensim did not hand that binary out."""
    hosts, mark, trailer = binary.rpartition(MARK)
    if not mark:
        return None
    # A program may have padded it.
    (hidden, entries, link_options), _ = json.JSONDecoder().raw_decode(trailer.decode("latin-1"))
    sources = tuple(
        Source(text, options, folder if os.path.isdir(folder) else ".", name, tuple(variables))
        for text, options, folder, name, variables in entries
    )
    return Carried(
        len(hosts), sources[0] if link_options is None else Link(sources, link_options), hidden
    )
