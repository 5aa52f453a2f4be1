"""A session's programs: their sources and binaries, and what Beignet's compiler makes of them."""

import hashlib
import os
import re
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cache
from itertools import chain

from attrs import evolve

from device_tables import GensimError, Target
from device_tables.opencl import Status, named_status
from gensim.compiler import BuildError, find_compiler
from gensim.compiler.building import build_with_log
from gensim.compiler.failures import check_options
from gensim.compiler.source import Link, Source, compiler_variables
from gensim.driver.calls import programs
from gensim.driver.calls.kernel_code import doubt_about, wrong_code
from gensim.driver.calls.options import is_opencl_2
from gensim.launch import Kernel
from gensim.output.wording import joined, listed
from gensim.system.folders import cache_folder, keep_in_cache, plain_temporary_folder
from gensim.tools.run.findings import FailedBuild
from gensim.tools.run.layer.answers import (
    Answer,
    BackendBinary,
    BackendBuild,
    BackendSource,
    BinaryTrailer,
)
from gensim.tools.run.layer.calls import (
    BackendReturned,
    Build,
    GiveBinary,
    LinkPrograms,
    LoadBinary,
    NewSource,
)
from gensim.tools.run.settings import Settings

from .backend_source import STAND_INS_FOR_CL2, differences, options_for_backend, source_for_backend
from .binaries import carried_by, trailer_for
from .hiding import advice_for_missing_backend_feature, extensions_used
from .identity import values_of_build
from .includes import has_computed_include, self_contained
from .journal import Journal
from .program import NO_KERNELS_YET, Program

FAILURES = {
    "clBuildProgram": Status.BUILD_PROGRAM_FAILURE,
    "clCompileProgram": Status.COMPILE_PROGRAM_FAILURE,
    "clLinkProgram": Status.LINK_PROGRAM_FAILURE,
}


class Builds:
    """Answers the calls that make and build programs, and keeps those programs."""

    def __init__(
        self, target: Target, journal: Journal, settings: Settings, tokens: Iterator[int]
    ) -> None:
        self._target, self._journal, self._settings = target, journal, settings
        self.programs = {0: Program()}
        """The live ones, by token."""
        self.count = 0
        """How many builds there have been."""
        self._tokens = tokens
        self._first_binaries: dict[int, Source | Link] = {}
        """By token, what a program was made of when its binary was first asked for."""
        self.under_way: dict[object, tuple[str, float]] = {}
        """What is being built and by which compiler, and since when."""
        self._abandoned, self._folders = threading.Event(), ExitStack()
        self._plain_name = cache(self._link_to)
        self._for_cl2 = STAND_INS_FOR_CL2[0]
        """The nearest language to OpenCL C 2.0 that the host has built."""
        self._tries: dict[int, tuple[Source, str]] = {}
        """By token, the source that the host is building, and its language for OpenCL C 2.0."""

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
        """Removes the links that were made for folders with spaces."""
        self._folders.close()

    def _token_of(self, program: Program, token: int = 0) -> int:
        """Keeps a program under its token, or under a new one."""
        token = token or next(self._tokens)
        self.programs[token] = program
        return token

    def forget(self, token: int) -> Answer:
        """Drops a program that has been released."""
        del self.programs[token]
        self._first_binaries.pop(token, None)
        self._tries.pop(token, None)
        return Answer(may_remember=False)

    def source_for_backend(self, text: str, program: Program) -> str:
        """Gives a source with Beignet's macros in place of the host's."""
        return source_for_backend(text, program.backend_extensions, self._settings.hidden)

    def _link_to(self, folder: str) -> str:
        link = os.path.join(self._folders.enter_context(plain_temporary_folder()), "include")
        os.symlink(folder, link)
        return link

    def options_for_backend(self, source: Source) -> str:
        """Gives a source's options as the host will take them."""
        return options_for_backend(source, self._plain_name, self._for_cl2)

    def new_source(self, call: NewSource, site: str | None) -> Answer:
        """Answers clCreateProgramWithSource."""
        program = Program(call.text, call.backend_extensions)
        text = self.source_for_backend(call.text, program)
        refusals = programs.cl_program_create_from_source(call.loses_strings)
        answer = self._journal.answer_to(call, "clCreateProgramWithSource", refusals, site)
        return answer._replace(
            reply=BackendSource(self._token_of(program), text), may_remember=False
        )

    def give_binary(self, call: GiveBinary, site: str | None) -> Answer:
        """Gives the trailer by which a binary leads back to its source."""
        made_of = self.programs[call.program].made_of
        trailer = trailer_for(made_of, self._settings.hidden) if made_of else b""
        first = self._first_binaries.setdefault(call.program, made_of) if made_of else None
        refusals = programs.check_binary(first == made_of)
        answer = self._journal.answer_to(call, "clGetProgramInfo", refusals, site)
        return answer._replace(reply=BinaryTrailer(trailer), may_remember=False)

    def load_binary(self, call: LoadBinary) -> Answer:
        """Answers clCreateProgramWithBinary."""
        if not (carried := carried_by(call.binary)):
            return Answer(reply=BackendBinary(0, len(call.binary)), may_remember=False)
        program = Program(None, call.backend_extensions, carried.made_of)
        may_have_changed = any(has_computed_include(source.text) for source in program.sources)
        if may_have_changed or set(carried.hidden) != set(self._settings.hidden):
            self._journal.add_untested(
                "The program loads a binary that was built with another --hide, or from a file "
                "that a macro names, which may have changed. Clear the program's cache."
            )
        reply = BackendBinary(self._token_of(program), carried.backend_bytes)
        return Answer(reply=reply, may_remember=False)

    def build(self, call: Build, site: str | None) -> Answer:
        """Answers clBuildProgram or clCompileProgram, with Beignet's compiler if it is there."""
        refusals = chain(
            programs.cl_program_compile(call.references, call.header_names),
            programs.check_temporary_headers(call.ignores_children)
            if call.function == "clCompileProgram"
            else (),
        )
        if (answer := self._journal.answer_to(call, call.function, refusals, site)).ends_call:
            return answer
        program = self.programs[call.program]
        source = Source(
            program.text or "",
            call.options,
            call.folder or ".",
            variables=compiler_variables(call.variables),
        )
        given: Source | Link | None
        if program.text is None:  # Beignet's binary would have come from the same source.
            given = program.made_of
            if isinstance(given, Link):
                given = given._replace(options=given.options.replace(NO_KERNELS_YET, ""))
        elif call.function == "clCompileProgram":
            texts = [self.programs[header].text or "" for header in call.headers]
            given = Link(
                (self_contained(source, dict(zip(call.header_names, texts, strict=True))),),
                NO_KERNELS_YET,
            )
            program = evolve(program, made_of=given)
        else:
            given, program = source, evolve(program, made_of=self_contained(source, {}))
        options = self.options_for_backend(source)
        self._tries[call.program] = source, self._for_cl2
        reply = BackendBuild(token=call.program, options=options)
        if not given:  # Only the host knows this binary.
            return Answer(reply=reply, may_remember=False)
        return self._built(call.function, reply, program, given, site)

    def link(self, call: LinkPrograms, site: str | None) -> Answer:
        """Answers clLinkProgram. With no compiled input, it makes no program and still succeeds."""
        inputs = [self.programs[token] for token in call.programs]
        are_compiled = [each.may_be_linked for each in inputs]
        answer = self._journal.answer_to(
            call, "clLinkProgram", programs.cl_program_link(are_compiled), site
        )
        if answer.ends_call or (inputs and not any(are_compiled)):
            return answer._replace(may_remember=False)
        # The other options only allow shortcuts, and hosts refuse some that Beignet takes.
        reply = BackendBuild(options=NO_KERNELS_YET if NO_KERNELS_YET in call.options else "")
        if not (inputs and all(are_compiled) and all(each.made_of for each in inputs)):
            return Answer(reply=reply, may_remember=False)
        made_of = Link(tuple(source for each in inputs for source in each.sources), call.options)
        program = Program(None, inputs[0].backend_extensions, made_of)
        return self._built("clLinkProgram", reply, program, made_of, site)

    def _built(
        self,
        function: str,
        reply: BackendBuild,
        program: Program,
        given: Source | Link,
        site: str | None,
    ) -> Answer:
        """Runs Beignet's compiler, keeps the program, and completes the reply."""
        program = evolve(program, kernels=None, has_failed=False)
        self.count += 1
        self.under_way[threading.get_ident()] = (
            f"{program.label} in Beignet's compiler",
            time.monotonic(),
        )
        try:
            if error := check_options(given, self._target):
                raise error
            if find_compiler():
                kernels, log = build_with_log(given, self._target, self._abandoned)
                program, reply = evolve(program, kernels=kernels), reply._replace(log=log)
                program = self._with_wrong_builds(program, kernels)
        except BuildError as error:
            if program.text is None and re.search(r"fatal error: .* file not found", error.log):
                raise GensimError(
                    f"a file that a macro named when {program.label} was built has gone"
                ) from None
            return self._failure(function, reply, program, error, site)
        finally:
            del self.under_way[threading.get_ident()]
        for source in program.sources:
            for difference in differences(source, self._target, program.label):
                self._journal.add_untested(difference)
        token = self._token_of(program, reply.token)
        self.under_way["host", token] = f"{program.label} in the host's compiler", time.monotonic()
        return Answer(reply=reply._replace(token=token), may_remember=False)

    def _with_wrong_builds(self, program: Program, kernels: dict[str, Kernel]) -> Program:
        """Notes the kernels that are built wrongly. Each is a finding once it is launched."""
        wrong = {}
        for name, kernel in kernels.items():
            if reason := wrong_code(self._target, kernel.code):
                error = BuildError(reason, is_wrong=True)
                wrong[name] = self._failed_build(program, error, None, (name,))
            if doubt := doubt_about(self._target, kernel.code):
                self._journal.add_untested(f"In {program.label}: {doubt}")
        return evolve(program, wrong_builds=wrong)

    def _failed_build(
        self, program: Program, error: BuildError, site: str | None, names: tuple[str, ...]
    ) -> FailedBuild:
        first, *others = program.sources
        kept = None if others else _kept_in_a_file(first.text)
        return FailedBuild(
            target=self._target,
            error=error,
            site=site,
            kernels=names,
            options=first.options if first.options.strip() else "",
            source_file=kept,
            variables=first.variables or (),
            values=values_of_build(program.sources),
        )

    def _failure(
        self,
        function: str,
        reply: BackendBuild,
        program: Program,
        error: BuildError,
        site: str | None,
    ) -> Answer:
        failed = self._failed_build(program, error, site, tuple(program.kernel_names))
        dies_of = (
            0
            if error.signal is None or self._settings.keep_going
            else error.signal or signal.SIGTRAP
        )
        token = self._token_of(evolve(program, has_failed=True), reply.token)
        return self._journal.add_failure(failed)._replace(
            status=FAILURES[function],
            signal=dies_of,
            reply=reply._replace(token=token, log=error.log or error.reason),
            may_remember=False,
        )

    def try_other_language(self, call: BackendReturned) -> BackendBuild | None:
        """Gives the next options for a build of OpenCL C 2.0 that the host has failed, if any."""
        source, language = self._tries.pop(call.program, (None, ""))
        if not source or not is_opencl_2(source.options):
            return None
        if not call.status:
            self._for_cl2 = language
            return None
        if not (farther := STAND_INS_FOR_CL2[STAND_INS_FOR_CL2.index(language) + 1 :]):
            return None
        self._tries[call.program] = source, farther[0]
        return BackendBuild(options=options_for_backend(source, self._plain_name, farther[0]))

    def backend_returned(self, call: BackendReturned) -> None:
        """Notes the end of the host's own build. A failure there is a gap."""
        self.under_way.pop(("host", call.program), None)
        if call.status:
            self._journal.host_fell_short = True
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
            used = [name for source in program.sources for name in extensions_used(source.text)]
            lacking = [
                name
                for name in dict.fromkeys(used)
                if name not in program.backend_extensions.split()
            ]
            self._journal.add_gap(
                joined(
                    f"The host's own compiler returned {named_status(call.status)} from "
                    f"{call.function} for {program.label}. {blame}.",
                    f"The source uses {listed(lacking)}, which the host lacks." if lacking else "",
                    advice_for_missing_backend_feature(
                        lacking, self._settings.hidden, self._journal.backend
                    ),
                    f"Its log says: {' | '.join(errors[:3])[:600] or 'nothing'}",
                )
            )


def _kept_in_a_file(text: str) -> str | None:
    """Keeps a source in the cache, or else among the temporary files."""
    name = f"{hashlib.sha256(os.fsencode(text)).hexdigest()[:12]}.cl"
    with suppress(OSError, GensimError):
        keep_in_cache(path := cache_folder("failed") / name, os.fsencode(text))
        return str(path)
    with (
        suppress(OSError),
        tempfile.NamedTemporaryFile(prefix="gensim-", suffix=".cl", delete=False) as file,
    ):
        file.write(os.fsencode(text))
        return file.name
    return None
