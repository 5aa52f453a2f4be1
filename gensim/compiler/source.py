"""What is given to the compiler: one source, or several to be linked."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from device_tables.errors import must_be
from gensim.readers.files import open_text, read_document

Variables = tuple[str, ...]


class Source(NamedTuple):
    text: str
    options: str = ""
    folder: str = "."
    """Where the compiler runs, for the paths of included files."""
    name: str = ""
    """Of its file, for the log."""
    variables: Variables | None = None
    """As NAME=VALUE, those of the program that builds it. None stands for those of this process."""


class Link(NamedTuple):
    """clCompileProgram for each source, then clLinkProgram."""

    sources: tuple[Source, ...]
    options: str = ""


def sources_in(program: Source | Link) -> tuple[Source, ...]:
    return program.sources if isinstance(program, Link) else (program,)


def source_of(source: str | os.PathLike[str], options: str = "") -> Source:
    """From text, or from the file of a `Path`, whose folder is then searched for included files too."""
    if not isinstance(options, str) or "\0" in options:
        raise must_be("options", "text such as '-DTILE=16'", options)
    if isinstance(source, str) and "\0" not in source:
        return Source(source, options)
    if not isinstance(source, os.PathLike):
        raise must_be("source", "OpenCL C text, or the Path of a file", source)
    with open_text("-" if str(source) == "-" else source) as file:
        # Without the last space, a quoted folder that has spaces kills Beignet's parser of options.
        return Source(read_document(file), f'{options} -I "{Path(source).parent}" ', name=str(source))


def include_folders(options: str) -> list[str]:
    return [quoted or bare for quoted, bare in re.findall(r'(?<!\S)-I\s*(?:"([^"]*)"|(\S+))', options)]


def steering(environment: Iterable[str]) -> Variables:
    """Of these NAME=VALUE, those such as OCL_SIMD_WIDTH that steer the compiler."""
    return tuple(sorted(each for each in environment if re.match(r"OCL_(?!ICD)\w+=", each)))
