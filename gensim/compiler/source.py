"""What is given to the compiler: one source, or several to be linked."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from device_tables.errors import must_be
from gensim.readers.files import open_text, read_document

from .text_search import code_of

Variables = tuple[str, ...]


class Source(NamedTuple):
    """The text of a program, with all else that decides how it builds."""

    text: str
    options: str = ""
    folder: str = "."
    """Where the compiler runs, for the paths of included files."""
    name: str = ""
    """Of its file, for the log."""
    variables: Variables | None = None
    """As NAME=VALUE, those of the program that builds it. None stands for those of this process."""
    beside: str = ""
    """The folder of its file, which is searched for included files after those of the options."""


class Link(NamedTuple):
    """Sources that are each given to clCompileProgram, and then to clLinkProgram."""

    sources: tuple[Source, ...]
    options: str = ""


def sources_in(program: Source | Link) -> tuple[Source, ...]:
    """Gives a link's sources, or a source by itself."""
    return program.sources if isinstance(program, Link) else (program,)


def each_source(program: Source | Link, change: Callable[[Source], Source]) -> Source | Link:
    """Gives the program with `change` made to each of its sources."""
    return (
        program._replace(sources=tuple(map(change, program.sources)))
        if isinstance(program, Link)
        else change(program)
    )


def texts_of(program: Source | Link, included: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each source and each included file, under the name that the compiler's log has for it."""
    sources = sources_in(program)
    yield from ((source.name or "stringInput.cl", source.text) for source in sources)
    for name in sorted(included):
        with suppress(OSError):
            yield name, Path(sources[0].folder, name).read_text(encoding="utf-8", errors="replace")


class SourceLine(NamedTuple):
    """A line of a source or of an included file, under the name that the compiler gives it."""

    file: str
    number: int
    text: str
    code: str
    """The text without comments and strings."""


def lines_of(program: Source | Link, included: Iterable[str]) -> list[SourceLine]:
    """Gives the lines of the sources and their includes, numbered as the compiler numbers them,
    which a #line directive changes.
    """
    lines = []
    for file, whole in texts_of(program, included):
        number, unix = 1, whole.replace("\r\n", "\n")
        for text, code in zip(unix.split("\n"), code_of(unix).split("\n"), strict=True):
            lines.append(SourceLine(file, number, text, code))
            moved = re.match(r'\s*#\s*line (\d{1,9})(?: "(.*)")?', text)
            number, file = (int(moved[1]), moved[2] or file) if moved else (number + 1, file)
    return lines


def source_of(source: str | os.PathLike[str], options: str = "") -> Source:
    """Makes a source from text, or from the file of a `Path`, whose folder is then searched for
    included files too.
    """
    if not isinstance(options, str) or "\0" in options:
        raise must_be("options", "text such as '-DTILE=16'", options)
    if isinstance(source, str) and "\0" not in source:
        return Source(source, options)
    if not isinstance(source, os.PathLike):
        raise must_be("source", "OpenCL C text, or the Path of a file", source)
    with open_text("-" if str(source) == "-" else source) as file:
        return Source(
            read_document(file), options, name=str(source), beside=str(Path(source).parent)
        )


def include_folders(options: str) -> list[str]:
    """Gives the folders of the -I options."""
    return [
        quoted or bare for quoted, bare in re.findall(r'(?<!\S)-I\s*(?:"([^"]*)"|(\S+))', options)
    ]


def compiler_variables(environment: Iterable[str]) -> Variables:
    """Picks the variables that steer the compiler, such as OCL_SIMD_WIDTH=8."""
    return tuple(sorted(each for each in environment if re.match(r"OCL_(?!ICD)\w+=", each)))
