"""Puts a source's included files into its text, so that it can be built again after they have
changed or gone.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gensim.compiler.source import Source, include_folders
from gensim.compiler.text_search import STRING_OR_COMMENT

# Comments and strings are matched only to be passed over.
_INCLUDE = re.compile(
    rf"""^[ \t]*#[ \t]*include[ \t]*(?P<mark>["<])(?P<name>[^">\n]+)[">]"""
    rf"|{STRING_OR_COMMENT.pattern}",
    re.MULTILINE | re.DOTALL,
)
_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
_MAX_CHARACTERS = 2**24


def self_contained(source: Source, embedded: Mapping[str, str]) -> Source:
    """Puts a source's included files into it.

    `embedded` are the headers given to clCompileProgram. A file that is named by a macro, or not
    found, is left.
    """
    searched = [Path(source.folder, folder) for folder in include_folders(source.options)]
    numbers: dict[str, int] = {}
    room = _MAX_CHARACTERS

    def find(name: str, folders: list[Path]) -> tuple[str, str]:
        for folder in folders:
            with suppress(OSError):
                return str(folder / name), os.fsdecode((folder / name).read_bytes())
        return (name, embedded[name]) if name in embedded else ("", "")

    def expanded(text: str, path: str, parents: tuple[str, ...]) -> str:
        def in_place(found: re.Match[str]) -> str:
            nonlocal room
            beside = [Path(source.folder, path).parent] if found["mark"] == '"' else []
            file, content = find(found["name"], beside + searched) if found["name"] else ("", "")
            if not file or (room := room - len(content)) < 0:
                return found[0]
            if (
                identity := os.path.realpath(file)
            ) in parents:  # Its guard would leave nothing of it.
                return ""
            content, is_once = _ONCE.subn("", content.removeprefix("\ufeff"))
            content = (
                f"#line 1 {json.dumps(file)}\n{expanded(content, file, (*parents, identity))}\n\n"
            )
            if is_once:
                guard = f"GENSIM_INCLUDED_{numbers.setdefault(identity, len(numbers))}"
                content = f"#ifndef {guard}\n#define {guard}\n{content}#endif\n"
            line = text.count("\n", 0, found.start()) + 1
            return f"{content}#line {line} {json.dumps(path)}\n"

        return _INCLUDE.sub(in_place, text)

    return source._replace(text=expanded(source.text, "stringInput.cl", ()))


def has_computed_include(text: str) -> bool:
    """Whether a macro names a file that the source includes, which is then left where it is."""
    return bool(re.search(r"^[ \t]*#[ \t]*include[ \t]+\w", text, re.MULTILINE))
