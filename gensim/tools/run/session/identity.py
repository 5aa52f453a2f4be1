"""What a program chose for a call or a build, apart from all that chance or the machine chose.

These values are part of a finding's identity, so users' baselines hold their names.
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
from gensim.output.wording import show
from gensim.tools.check.policy import Values
from gensim.tools.run.layer import calls

_MEMORY_TOKENS = {"parent", "buffer"}
# Other tokens, addresses, the host's answers, the data itself, and what a finding has elsewhere.
_NOT_CHOSEN = set(
    """kernel program programs headers token memories arguments place_in_page properties folder
    variables options builds references backend_status required_local local_bytes log status holds
    is_given function name was_awaited wait_list has_wait_list has_event text backend_extensions
    backend_names device_count loses_strings ignores_children""".split()
)


def values_of_call(call: calls.Call, memories: Mapping[int, MemoryObject]) -> Values:
    """Gives a call's arguments that are not 0, with each memory object as its size and place."""
    return tuple(_values_in(call._asdict(), memories, ""))


def _values_in(
    fields: Mapping[str, Any], memories: Mapping[int, MemoryObject], prefix: str
) -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if name in _NOT_CHOSEN or not value or value is NULL_TRIPLE:
            continue
        if isinstance(value, MemoryObject) or name in _MEMORY_TOKENS:
            memory = value if isinstance(value, MemoryObject) else memories.get(value)
            about = {"bytes": memory.size, "origin": memory.origin} if memory else {}
            yield from _values_in(about, memories, f"{prefix}{name}.")
        elif hasattr(value, "_asdict"):
            inner = "" if name == "transfer" else f"{name}."
            yield from _values_in(value._asdict(), memories, prefix + inner)
        else:
            yield prefix + name, _as_text(value)


def _as_text(value: object) -> str:
    if not isinstance(value, tuple):
        return str(value).lower() if isinstance(value, bool) else str(value)
    is_size = all(isinstance(each, int) for each in value)
    return show(value) if is_size else " ".join(map(_as_text, value))


def values_of_refusal(refusal: Refusal) -> Values:
    """Gives what a check found wrong. Its limit follows from the GPU, or from an address."""
    given = refusal.given if isinstance(refusal.given, tuple) else (refusal.given,)
    return () if refusal.given is None else (("given", " ".join(map(str, given))),)


def values_of_build(sources: tuple[Source, ...]) -> Values:
    """Gives a digest of the sources' code, and those -D options whose names that code has.

    Comments, spacing and the paths of included files do not count. Nor does a macro's value,
    unless it is a word such as `double`: a number or a path may be a seed, a time or a folder.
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
