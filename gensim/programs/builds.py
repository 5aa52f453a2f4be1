"""Answers the layer's questions about programs: sources, binaries, and what Beignet's compiler makes of them.

Each `on_` method is a topic that layer.c asks about. A program's token is 0 if its source is unknown.
"""

import hashlib
import os
import signal
from typing import NamedTuple

from device_tables import Target
from gensim.compiler import BuildError, build, cache, find_compiler
from gensim.compiler.source import Link, Source, sources_in, steering
from gensim.launch import Kernel

from . import shown
from .includes import self_contained
from .numbering import Numbering
from .outcome import FailedBuild
from .wire import ONCE, Answer, Head, number, site_of

_CL_BUILD_PROGRAM_FAILURE, _CL_COMPILE_PROGRAM_FAILURE, _CL_LINK_PROGRAM_FAILURE = -11, -15, -17
_NO_KERNELS_YET = "-create-library"


class Program(NamedTuple):
    text: str | None = None
    """As it was given to clCreateProgramWithSource."""
    hosts_extensions: str = ""
    made_of: Source | Link | None = None
    """What was compiled, with its included files as they were then."""
    kernels: tuple[tuple[str, Kernel, object], ...] = ()
    """With each kernel's `__local` arguments, which two equal kernels may differ in."""

    @property
    def sources(self) -> tuple[Source, ...]:
        return sources_in(self.made_of) if self.made_of else ()


class Builds:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.failed: list[FailedBuild] = []
        self._programs: Numbering[Program] = Numbering()

    def program(self, token: bytes) -> Program:
        return self._programs.at(token) if number(token) else Program()

    def for_host(self, text: str, program: Program) -> str:
        return shown.with_beignets_macros(text, self.target, program.hosts_extensions)

    def on_new_source(self, hosts_extensions: bytes, *strings: bytes) -> Answer:
        text = os.fsdecode(b"".join(string.partition(b"\0")[0] for string in strings))
        program = Program(text, os.fsdecode(hosts_extensions))
        return ONCE, [self._programs.number_of(program), text, self.for_host(text, program)]

    def on_new_binary(self, token: bytes, binary: bytes) -> Answer:
        """Programs cache their binaries, so the link to the source has to outlast this run."""
        if (program := self.program(token)).made_of:
            link_options = program.made_of.options if isinstance(program.made_of, Link) else None
            kept = [program.hosts_extensions, program.sources, link_options]
            cache.keep("programs", hashlib.sha256(binary).hexdigest(), kept)
        return ONCE, [0]

    def on_old_binary(self, binary: bytes) -> Answer:
        if not (kept := cache.recall("programs", hashlib.sha256(binary).hexdigest())):
            return ONCE, [0]
        hosts_extensions, entries, link_options = kept
        sources = tuple(
            Source(text, options, folder if os.path.isdir(folder) else ".", name, tuple(variables))
            for text, options, folder, name, variables in entries
        )
        made_of = sources[0] if link_options is None else Link(sources, link_options)
        return ONCE, [self._programs.number_of(Program(None, hosts_extensions, made_of))]

    def on_build(self, token: bytes, options: bytes, test: bytes, folder: bytes, environment: bytes) -> Answer:
        program = self.program(token)
        if program.text is not None:
            source = _source(program.text, options, folder, environment)
            program = program._replace(made_of=self_contained(source, {}))
            return self._built(program, source, _CL_BUILD_PROGRAM_FAILURE, test)
        if isinstance(made_of := program.made_of, Link):
            made_of = made_of._replace(options=made_of.options.replace(_NO_KERNELS_YET, ""))
        try:
            return ONCE, [0, self._token_with_kernels(program, made_of) if made_of else 0]
        except BuildError as error:
            # Unless it killed the compiler, a file that it names through a macro may have gone.
            return self._failure(program, error, _CL_BUILD_PROGRAM_FAILURE, test) if error.signal else (ONCE, [0, 0])

    def on_compile(
        self, token: bytes, options: bytes, test: bytes, folder: bytes, environment: bytes, *headers: bytes
    ) -> Answer:
        """The headers come as a name and a token each."""
        if (program := self.program(token)).text is None:
            return ONCE, [0, 0]
        pairs = zip(headers[::2], headers[1::2], strict=True)
        embedded = {os.fsdecode(name): self.program(header).text or "" for name, header in pairs}
        made_of = Link(
            (self_contained(_source(program.text, options, folder, environment), embedded),), _NO_KERNELS_YET
        )
        return self._built(program._replace(made_of=made_of), made_of, _CL_COMPILE_PROGRAM_FAILURE, test)

    def on_link(self, options: bytes, test: bytes, *tokens: bytes) -> Answer:
        inputs = list(map(self.program, tokens))
        if not inputs or not all(each.made_of for each in inputs):
            return ONCE, [0, 0]
        made_of = Link(tuple(source for each in inputs for source in each.sources), os.fsdecode(options))
        return self._built(Program(None, inputs[0].hosts_extensions, made_of), made_of, _CL_LINK_PROGRAM_FAILURE, test)

    def _built(self, program: Program, given: Source | Link, failure: int, test: bytes) -> Answer:
        try:
            return ONCE, [0, self._token_with_kernels(program, given)]
        except BuildError as error:
            return self._failure(program, error, failure, test)

    def _token_with_kernels(self, program: Program, given: Source | Link) -> int:
        kernels = build(given, self.target) if find_compiler() else {}
        built = tuple((name, kernel, kernel.local_args) for name, kernel in kernels.items())
        return self._programs.number_of(program._replace(kernels=built))

    def _failure(self, program: Program, error: BuildError, status: int, test: bytes) -> Answer:
        self.failed.append(FailedBuild(self.target, error, site_of(test)))
        head = ONCE if error.signal is None else Head(signal=error.signal or signal.SIGTRAP)
        return head, [status, self._programs.number_of(program._replace(made_of=None, kernels=())), error.log]


def _source(text: str, options: bytes, folder: bytes, environment: bytes) -> Source:
    variables = steering(os.fsdecode(environment).split("\0"))
    return Source(text, os.fsdecode(options), os.fsdecode(folder) or ".", variables=variables)
