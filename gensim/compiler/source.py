"""The compiler's input: one source, or several sources to be linked."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from device_tables.errors import must_be
from gensim.readers.files import open_text, read_document

from .text_search import without_comments_or_strings

Variables = tuple[str, ...]


class Source(NamedTuple):
    """OpenCL C source text, with the options and environment that affect how it builds."""

    text: str
    options: str = ""
    folder: str = "."
    """The compiler's working folder, against which relative include paths are resolved."""
    name: str = ""
    """The name of the source file, to show in the build log."""
    variables: Variables | None = None
    """The building program's OCL_ variables, as NAME=VALUE. None means use this process's."""
    file_folder: str = ""
    """The folder of the source file, which is searched for includes after the -I folders."""


class Link(NamedTuple):
    """Sources that are compiled separately with clCompileProgram, then linked by clLinkProgram."""

    sources: tuple[Source, ...]
    options: str = ""


def sources_in(program: Source | Link) -> tuple[Source, ...]:
    """Returns the sources of a `Link`, or a tuple of the single `Source`."""
    return program.sources if isinstance(program, Link) else (program,)


def map_sources(program: Source | Link, change: Callable[[Source], Source]) -> Source | Link:
    """Returns a copy of the program with `change` applied to each source."""
    return (
        program._replace(sources=tuple(map(change, program.sources)))
        if isinstance(program, Link)
        else change(program)
    )


def file_texts(program: Source | Link, included: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yields the name and text of each source and included file, named as in the build log."""
    sources = sources_in(program)
    yield from ((source.name or "stringInput.cl", source.text) for source in sources)
    for name in sorted(included):
        with suppress(OSError):
            yield name, Path(sources[0].folder, name).read_text(encoding="utf-8", errors="replace")


class SourceLine(NamedTuple):
    """A line of a source or included file, with the file name and number that the compiler uses."""

    file: str
    number: int
    text: str
    code: str
    """The text of the line without its comments and string literals."""


def source_lines(program: Source | Link, included: Iterable[str]) -> list[SourceLine]:
    """Returns the lines of the sources and their included files.

    File names and line numbers follow #line directives, as they do in the compiler.
    """
    lines = []
    for file, content in file_texts(program, included):
        number, normalised = 1, content.replace("\r\n", "\n")
        for text, code in zip(
            normalised.split("\n"), without_comments_or_strings(normalised).split("\n"), strict=True
        ):
            lines.append(SourceLine(file, number, text, code))
            directive = re.match(r'\s*#\s*line (\d{1,9})(?: "(.*)")?', text)
            number, file = (
                (int(directive[1]), directive[2] or file) if directive else (number + 1, file)
            )
    return lines


def load_source(source: str | os.PathLike[str], options: str = "") -> Source:
    """Returns a `Source` made from OpenCL C text, or read from a `Path`.

    For a `Path`, the file's folder is also searched for included files.
    """
    if not isinstance(options, str) or "\0" in options:
        raise must_be("options", "text such as '-DTILE=16'", options)
    if isinstance(source, str) and "\0" not in source:
        return Source(source, options)
    if not isinstance(source, os.PathLike):
        raise must_be("source", "OpenCL C text, or the Path of a file", source)
    with open_text("-" if str(source) == "-" else source) as file:
        return Source(
            read_document(file), options, name=str(source), file_folder=str(Path(source).parent)
        )


def include_folders(options: str) -> list[str]:
    """Returns the folders that the -I options name."""
    return [
        quoted or unquoted
        for quoted, unquoted in re.findall(r'(?<!\S)-I\s*(?:"([^"]*)"|(\S+))', options)
    ]


def compiler_variables(environment: Iterable[str]) -> Variables:
    """Returns the environment variables that affect the compiler, such as OCL_SIMD_WIDTH=8."""
    return tuple(
        sorted(variable for variable in environment if re.match(r"OCL_(?!ICD)\w+=", variable))
    )
