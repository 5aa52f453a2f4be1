"""Extracts the values that identify a failing call or build from one run to the next.

Only values that the program chose are used, not values that depend on chance or on the machine.
Users' baselines store the names of these values, so the names must not change.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from gensim.compiler import Source
from gensim.compiler.text_search import without_comments
from gensim.driver.calls.memory import MemoryObject
from gensim.driver.calls.refusal import Refusal
from gensim.driver.calls.transfers import NULL_TRIPLE
from gensim.output.wording import format_size
from gensim.tools.check.policy import CallValues
from gensim.tools.run.layer import calls

_MEMORY_TOKENS = {"parent", "buffer"}
# Call fields that do not identify a finding: object tokens, addresses, the backend's answers, data
# contents, and values that the finding stores elsewhere.
_IGNORED_FIELDS = set(
    """kernel program programs headers token memories arguments place_in_page properties folder
    variables options builds references backend_status required_local local_bytes log status holds
    is_given function name was_awaited wait_list has_wait_list has_event text backend_extensions
    backend_names device_count loses_strings ignores_children host_origin
    is_queue_released""".split()
)


def values_of_call(call: calls.Call, memories: Mapping[int, MemoryObject]) -> CallValues:
    """Returns a call's non-zero arguments. A memory object appears as its size and origin."""
    return tuple(_flatten_fields(call._asdict(), memories, ""))


def _flatten_fields(
    fields: Mapping[str, Any], memories: Mapping[int, MemoryObject], prefix: str
) -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if name in _IGNORED_FIELDS or not value or value is NULL_TRIPLE:
            continue
        if isinstance(value, MemoryObject) or name in _MEMORY_TOKENS:
            memory = value if isinstance(value, MemoryObject) else memories.get(value)
            extent = {"bytes": memory.size, "origin": memory.origin} if memory else {}
            yield from _flatten_fields(extent, memories, f"{prefix}{name}.")
        elif hasattr(value, "_asdict"):
            inner = "" if name == "transfer" else f"{name}."
            yield from _flatten_fields(value._asdict(), memories, prefix + inner)
        else:
            yield prefix + name, _as_text(value)


def _as_text(value: object) -> str:
    if not isinstance(value, tuple):
        return str(value).lower() if isinstance(value, bool) else str(value)
    is_size = all(isinstance(item, int) for item in value)
    return format_size(value) if is_size else " ".join(map(_as_text, value))


def values_of_refusal(refusal: Refusal) -> CallValues:
    """Returns the offending value of a refusal.

    The limit is left out, because it depends on the GPU or on an address.
    """
    given = refusal.given if isinstance(refusal.given, tuple) else (refusal.given,)
    return () if refusal.given is None else (("given", " ".join(map(str, given))),)


def values_of_build(sources: tuple[Source, ...]) -> CallValues:
    """Returns a digest of the sources' code, and the -D macros that the code mentions.

    Comments, spacing and the paths of included files are ignored. A macro's value is kept only if
    it is a word such as `double`, because a number or a path may be a seed, a time or a folder.
    """
    text = re.sub(r"(?m)^\s*#\s*line\b.*", "", "\n".join(source.text for source in sources))
    words = re.findall(r"\w+|\S", without_comments(text))
    options = " ".join(source.options for source in sources)
    macros = [
        name + value
        for name, value in re.findall(r"(?<!\S)-D *(\w+)(=[A-Za-z_]+\d{0,2}(?!\S))?", options)
        if name in words
    ]
    digest = hashlib.sha256(os.fsencode(" ".join(words))).hexdigest()[:12]
    return ("source", digest), ("macros", " ".join(sorted(set(macros))))
