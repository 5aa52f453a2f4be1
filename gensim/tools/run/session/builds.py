"""A session's programs: their sources and binaries, and what Beignet's compiler makes of them."""

import hashlib
import os
import re
import signal
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from functools import cache
from typing import NamedTuple

from device_tables import GensimError, Target
from gensim.compiler import BuildError, build, find_compiler
from gensim.compiler import cache as disk
from gensim.compiler.failures import check_options
from gensim.compiler.source import Link, Source, sources_in, steering
from gensim.compiler.text_search import kernel_names
from gensim.driver.opencl import Status, named_status
from gensim.launch import Kernel
from gensim.output.wording import listed
from gensim.system.folders import cache_folder, plain_temporary_folder
from gensim.system.saving import save
from gensim.tools.run.calls import (
    Answer,
    Build,
    GiveBinary,
    HostReturned,
    LinkPrograms,
    LoadBinary,
    NewSource,
)
from gensim.tools.run.findings import FailedBuild

from .host_source import differences, options_for_host, source_for_host
from .includes import self_contained
from .journal import Journal

FAILURES = {
    "clBuildProgram": Status.BUILD_PROGRAM_FAILURE,
    "clCompileProgram": Status.COMPILE_PROGRAM_FAILURE,
    "clLinkProgram": Status.LINK_PROGRAM_FAILURE,
}
_NO_KERNELS_YET = "-create-library"


class Program(NamedTuple):
    text: str | None = None
    """As it was given to clCreateProgramWithSource."""
    hosts_extensions: str = ""
    made_of: Source | Link | None = None
    """What was compiled, with its included files as they were then."""
    kernels: dict[str, Kernel] | None = None
    """None unless Beignet's compiler has built it."""
    has_failed: bool = False

    @property
    def sources(self) -> tuple[Source, ...]:
        return sources_in(self.made_of) if self.made_of else ()

    @property
    def kernel_names(self) -> list[str]:
        return list(
            self.kernels or (name for source in self.sources for name in kernel_names(source.text))
        )

    @property
    def label(self) -> str:
        return listed(self.kernel_names, 3) or "a program"


class Builds:
    def __init__(self, target: Target, journal: Journal, keep_going: bool) -> None:
        self._target, self._journal, self._keep_going = target, journal, keep_going
        self.programs = [Program()]
        """By token."""
        self.under_way: dict[object, tuple[str, float]] = {}
        """What is being built and by which compiler, and since when."""
        self._lock, self._abandoned, self._folders = (
            threading.Lock(),
            threading.Event(),
            ExitStack(),
        )
        self._plain_name = cache(self._link_to)

    @property
    def longest_under_way(self) -> str:
        """The build that has been running longest, in words; empty if none is."""
        if not (builds := list(self.under_way.values())):
            return ""
        what, since = min(builds, key=lambda build: build[1])
        return f"building {what} for {time.monotonic() - since:.0f} s"

    def abandon(self) -> None:
        """Stops the compilers, whose answers no one waits for any more."""
        self._abandoned.set()

    def close(self) -> None:
        self._folders.close()

    def _token_of(self, program: Program) -> int:
        with self._lock:
            self.programs.append(program)
            return len(self.programs) - 1

    def _link_to(self, folder: str) -> str:
        link = os.path.join(self._folders.enter_context(plain_temporary_folder()), "include")
        os.symlink(folder, link)
        return link

    def options_for_host(self, source: Source) -> str:
        return options_for_host(source, self._plain_name)

    def new_source(self, call: NewSource) -> Answer:
        token = self._token_of(Program(call.text, call.hosts_extensions))
        return Answer(
            token=token, text=source_for_host(call.text, call.hosts_extensions), may_remember=False
        )

    def give_binary(self, call: GiveBinary) -> Answer:
        """Programs cache their binaries, so the link to the source has to outlast this run."""
        if (program := self.programs[call.program]).made_of:
            link_options = program.made_of.options if isinstance(program.made_of, Link) else None
            kept = [
                program.hosts_extensions,
                [source[:5] for source in program.sources],
                link_options,
            ]
            disk.keep("programs", hashlib.sha256(call.binary).hexdigest(), kept)
        return Answer(may_remember=False)

    def load_binary(self, call: LoadBinary) -> Answer:
        if not (kept := disk.recall("programs", hashlib.sha256(call.binary).hexdigest())):
            return Answer(may_remember=False)
        hosts_extensions, entries, link_options = kept
        sources = tuple(
            Source(text, options, folder if os.path.isdir(folder) else ".", name, tuple(variables))
            for text, options, folder, name, variables in entries
        )
        made_of = sources[0] if link_options is None else Link(sources, link_options)
        return Answer(
            token=self._token_of(Program(None, hosts_extensions, made_of)), may_remember=False
        )

    def build(self, call: Build, site: str | None) -> Answer:
        program = self.programs[call.program]
        source = Source(
            program.text or "", call.options, call.folder or ".", variables=steering(call.variables)
        )
        given: Source | Link | None
        if (
            program.text is None
        ):  # It is a binary, and Beignet's would have had to be built from the same source.
            given = program.made_of
            if isinstance(given, Link):
                given = given._replace(options=given.options.replace(_NO_KERNELS_YET, ""))
        elif call.function == "clCompileProgram":
            texts = [self.programs[header].text or "" for header in call.headers]
            given = Link(
                (self_contained(source, dict(zip(call.header_names, texts, strict=True))),),
                _NO_KERNELS_YET,
            )
            program = program._replace(made_of=given)
        else:
            given, program = source, program._replace(made_of=self_contained(source, {}))
        answer = (
            self._built(call.function, program, given, site)
            if given
            else Answer(may_remember=False)
        )
        return answer if answer.status else answer._replace(text=self.options_for_host(source))

    def link(self, call: LinkPrograms, site: str | None) -> Answer:
        inputs = [self.programs[token] for token in call.programs]
        if not inputs or not all(each.made_of for each in inputs):
            return Answer(may_remember=False)
        made_of = Link(tuple(source for each in inputs for source in each.sources), call.options)
        return self._built(
            "clLinkProgram", Program(None, inputs[0].hosts_extensions, made_of), made_of, site
        )

    def _built(
        self, function: str, program: Program, given: Source | Link, site: str | None
    ) -> Answer:
        program = program._replace(kernels=None, has_failed=False)
        self.under_way[threading.get_ident()] = (
            f"{program.label} in Beignet's compiler",
            time.monotonic(),
        )
        try:
            if error := check_options(given, self._target):
                raise error
            program = program._replace(
                kernels=build(given, self._target, self._abandoned) if find_compiler() else None
            )
        except BuildError as error:
            if program.text is None and re.search(r"fatal error: .* file not found", error.log):
                raise GensimError(
                    f"a file that a macro named when {program.label} was built has gone"
                ) from None
            return self._failure(function, program, error, site)
        finally:
            del self.under_way[threading.get_ident()]
        for source in program.sources:
            for difference in differences(source, program.hosts_extensions, program.label):
                self._journal.add_untested(difference)
        token = self._token_of(program)
        self.under_way["host", token] = f"{program.label} in the host's compiler", time.monotonic()
        return Answer(token=token, may_remember=False)

    def _failure(
        self, function: str, program: Program, error: BuildError, site: str | None
    ) -> Answer:
        first, *others = program.sources
        kept = None if others else _kept_in_a_file(first.text)
        names = tuple(program.kernel_names)
        failed = FailedBuild(
            target=self._target,
            error=error,
            site=site,
            kernels=names,
            options=first.options.strip(),
            source_file=kept,
            variables=first.variables or (),
        )
        dies_of = 0 if error.signal is None or self._keep_going else error.signal or signal.SIGTRAP
        token = self._token_of(program._replace(has_failed=True))
        return self._journal.add_failure(failed)._replace(
            status=FAILURES[function],
            signal=dies_of,
            token=token,
            text=error.log or error.reason,
            may_remember=False,
        )

    def host_returned(self, call: HostReturned) -> None:
        self.under_way.pop(("host", call.program), None)
        if call.status:
            program = self.programs[call.program]
            errors = [
                line for line in call.log.splitlines() if "error" in line.lower()
            ] or call.log.splitlines()
            blame = (
                "Beignet's compiler builds it, so the fault is the host's"
                if program.kernels is not None
                else (
                    "Beignet's compiler has not seen it, so the fault may be the host's or the "
                    "source's"
                )
            )
            self._journal.add_gap(
                f"The host's own compiler returned {named_status(call.status)} from "
                f"{call.function} for {program.label}. {blame}. Its log says: "
                f"{' | '.join(errors[:3])[:600] or 'nothing'}"
            )


def _kept_in_a_file(text: str) -> str | None:
    """Keeps a source in the cache, or else among the temporary files."""
    name = f"{hashlib.sha256(os.fsencode(text)).hexdigest()[:12]}.cl"
    with suppress(OSError, GensimError):
        cache_folder("failed").mkdir(parents=True, exist_ok=True, mode=0o700)
        save(path := cache_folder("failed") / name, os.fsencode(text))
        return str(path)
    with (
        suppress(OSError),
        tempfile.NamedTemporaryFile(prefix="gensim-", suffix=".cl", delete=False) as file,
    ):
        file.write(os.fsencode(text))
        return file.name
    return None
