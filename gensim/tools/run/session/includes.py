"""Inlines a source's included files, so that it can be rebuilt after they change or vanish."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gensim.compiler.source import Source, include_folders
from gensim.compiler.text_search import STRING_OR_COMMENT

# Comments and strings are matched so that an #include inside them is skipped.
_INCLUDE = re.compile(
    rf"""^[ \t]*#[ \t]*include[ \t]*(?P<mark>["<])(?P<name>[^">\n]+)[">]"""
    rf"|{STRING_OR_COMMENT.pattern}",
    re.MULTILINE | re.DOTALL,
)
_PRAGMA_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
_MAX_CHARACTERS = 2**24


def inline_includes(source: Source, embedded: Mapping[str, str]) -> Source:
    """Returns a source with each #include replaced by the contents of the included file.

    `embedded` maps the names of the headers passed to clCompileProgram to their text. An #include
    is left unchanged if its file is not found, or is named by a macro.
    """
    search_path = [Path(source.folder, folder) for folder in include_folders(source.options)]
    guard_numbers: dict[str, int] = {}
    characters_left = _MAX_CHARACTERS

    def find(name: str, folders: list[Path]) -> tuple[str, str]:
        for folder in folders:
            with suppress(OSError):
                return str(folder / name), os.fsdecode((folder / name).read_bytes())
        return (name, embedded[name]) if name in embedded else ("", "")

    def expanded(text: str, path: str, parents: tuple[str, ...]) -> str:
        def replace_include(match: re.Match[str]) -> str:
            nonlocal characters_left
            including_folder = [Path(source.folder, path).parent] if match["mark"] == '"' else []
            file, content = (
                find(match["name"], including_folder + search_path) if match["name"] else ("", "")
            )
            if not file or (characters_left := characters_left - len(content)) < 0:
                return match[0]
            if (real_path := os.path.realpath(file)) in parents:
                # The file includes itself, and its include guard would skip all its content.
                return ""
            content, is_once = _PRAGMA_ONCE.subn("", content.removeprefix("\ufeff"))
            content = (
                f"#line 1 {json.dumps(file)}\n{expanded(content, file, (*parents, real_path))}\n\n"
            )
            if is_once:
                guard = f"GENSIM_INCLUDED_{guard_numbers.setdefault(real_path, len(guard_numbers))}"
                content = f"#ifndef {guard}\n#define {guard}\n{content}#endif\n"
            line = text.count("\n", 0, match.start()) + 1
            return f"{content}#line {line} {json.dumps(path)}\n"

        return _INCLUDE.sub(replace_include, text)

    return source._replace(text=expanded(source.text, "stringInput.cl", ()))


def has_computed_include(text: str) -> bool:
    """Returns whether a source has an #include of a macro, which cannot be inlined."""
    return bool(re.search(r"^[ \t]*#[ \t]*include[ \t]+\w", text, re.MULTILINE))
