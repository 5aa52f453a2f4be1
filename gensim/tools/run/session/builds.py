"""Tracks a session's OpenCL programs, and builds them with Beignet's compiler."""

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
from device_tables.opencl import Status, format_error_code
from gensim.compiler import BuildError, find_compiler
from gensim.compiler.building import build_with_log
from gensim.compiler.failures import check_options
from gensim.compiler.source import Link, Source, compiler_variables
from gensim.driver.calls import programs
from gensim.driver.calls.miscompilations import describe_miscompilation, describe_unchecked_builtins
from gensim.driver.calls.options import is_opencl_2
from gensim.launch import Kernel
from gensim.output.wording import joined, listed
from gensim.system.folders import cache_folder, plain_temporary_folder, save_in_cache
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
    GetBinaryTrailer,
    LinkPrograms,
    LoadBinary,
    NewSource,
)
from gensim.tools.run.settings import Settings

from .backend_source import (
    CL2_SUBSTITUTES,
    options_for_backend,
    source_for_backend,
    untested_differences,
)
from .binaries import UNKNOWN_BINARY, parse_trailer, trailer_for
from .hiding import advice_for_missing_backend_feature, extensions_used
from .identity import values_of_build
from .includes import has_computed_include, inline_includes
from .journal import Journal
from .program import CREATE_LIBRARY, Program

BUILD_ERROR_CODES = {
    "clBuildProgram": Status.BUILD_PROGRAM_FAILURE,
    "clCompileProgram": Status.COMPILE_PROGRAM_FAILURE,
    "clLinkProgram": Status.LINK_PROGRAM_FAILURE,
}


class Builds:
    """Answers the calls that create, build and link OpenCL programs, and tracks the programs."""

    def __init__(
        self, target: Target, journal: Journal, settings: Settings, tokens: Iterator[int]
    ) -> None:
        self._target, self._journal, self._settings = target, journal, settings
        self.programs = {0: Program()}
        """The live programs, by token (the number by which the layer identifies an object)."""
        self.count = 0
        """The number of builds so far."""
        self._tokens = tokens
        self._sources_at_first_request: dict[int, Source | Link] = {}
        """The sources of each program when its binary was first requested, by token."""
        self.in_progress: dict[object, tuple[str, float]] = {}
        """The description and start time of each build in progress."""
        self._abandoned, self._folders = threading.Event(), ExitStack()
        self._link_without_spaces = cache(self._link_to)
        self._cl2_substitute = CL2_SUBSTITUTES[0]
        """The closest version to OpenCL C 2.0 that the backend has managed to build."""
        self._backend_attempts: dict[int, tuple[Source, str]] = {}
        """For each backend build, by token: the source and the version tried for OpenCL C 2.0."""

    @property
    def longest_in_progress(self) -> str:
        """A description of the longest-running build, or empty if no build is in progress."""
        if not (builds := list(self.in_progress.values())):
            return ""
        description, started = min(builds, key=lambda build: build[1])
        return f"building {description} for {time.monotonic() - started:.0f} s"

    def abandon(self) -> None:
        """Stops the running compilers, because no process is waiting for their results."""
        self._abandoned.set()

    def close(self) -> None:
        """Removes the symbolic links that were made for include folders with spaces."""
        self._folders.close()

    def _store(self, program: Program, token: int = 0) -> int:
        """Stores a program and returns its token. If `token` is 0, a new token is allocated."""
        token = token or next(self._tokens)
        self.programs[token] = program
        return token

    def forget(self, token: int) -> Answer:
        """Forgets a program that the application has released."""
        del self.programs[token]
        self._sources_at_first_request.pop(token, None)
        self._backend_attempts.pop(token, None)
        return Answer(is_cacheable=False)

    def source_for_backend(self, text: str, program: Program) -> str:
        """Returns a source with the backend's predefined macros replaced by Beignet's."""
        return source_for_backend(text, program.backend_extensions, self._settings.hidden)

    def _link_to(self, folder: str) -> str:
        link = os.path.join(self._folders.enter_context(plain_temporary_folder()), "include")
        os.symlink(folder, link)
        return link

    def options_for_backend(self, source: Source) -> str:
        """Returns a source's build options in a form that the backend accepts."""
        return options_for_backend(source, self._link_without_spaces, self._cl2_substitute)

    def new_source(self, call: NewSource, site: str | None) -> Answer:
        """Answers clCreateProgramWithSource."""
        program = Program(call.text, call.backend_extensions)
        text = self.source_for_backend(call.text, program)
        refusals = programs.cl_program_create_from_source(call.loses_strings)
        answer = self._journal.check_call(call, "clCreateProgramWithSource", refusals, site)
        return answer._replace(reply=BackendSource(self._store(program), text), is_cacheable=False)

    def get_binary(self, call: GetBinaryTrailer, site: str | None) -> Answer:
        """Answers a request for a program's binary with a trailer that contains its sources."""
        built_from = self.programs[call.program].built_from
        trailer = trailer_for(built_from, self._settings.hidden) if built_from else b""
        first = (
            self._sources_at_first_request.setdefault(call.program, built_from)
            if built_from
            else None
        )
        refusals = programs.check_binary(first == built_from)
        answer = self._journal.check_call(call, "clGetProgramInfo", refusals, site)
        return answer._replace(reply=BinaryTrailer(trailer), is_cacheable=False)

    def load_binary(self, call: LoadBinary) -> Answer:
        """Answers clCreateProgramWithBinary."""
        if not (trailer := parse_trailer(call.binary)):
            if status := programs.cl_program_create_from_binary(call.binary):
                # Not a finding: the binary is probably the backend's own, from the program's cache.
                self._journal.note_backend_failure("clCreateProgramWithBinary")
                self._journal.add_gap(UNKNOWN_BINARY)
                return Answer(status, is_cacheable=False)
            return Answer(reply=BackendBinary(0, len(call.binary)), is_cacheable=False)
        program = Program(None, call.backend_extensions, trailer.built_from, loaded_with="")
        may_have_changed = any(has_computed_include(source.text) for source in program.sources)
        if may_have_changed or set(trailer.hidden) != set(self._settings.hidden):
            self._journal.add_untested(
                "The program loads a binary that was built with different --hide options, or from "
                "a file that is included through a macro and may have changed. Clear the "
                "program's cache."
            )
        reply = BackendBinary(self._store(program), trailer.backend_bytes)
        return Answer(reply=reply, is_cacheable=False)

    def build(self, call: Build, site: str | None) -> Answer:
        """Answers clBuildProgram or clCompileProgram, using Beignet's compiler if installed."""
        refusals = chain(
            programs.cl_program_compile(call.references, call.header_names),
            programs.check_temporary_headers(call.ignores_children)
            if call.function == "clCompileProgram"
            else (),
        )
        if (answer := self._journal.check_call(call, call.function, refusals, site)).ends_call:
            return answer
        program = self.programs[call.program]
        source = Source(
            program.text or "",
            call.options,
            call.folder or ".",
            variables=compiler_variables(call.variables),
        )
        compiler_input: Source | Link | None
        if program.text is None:  # Created from a binary, so compile the sources stored in it.
            compiler_input, program = program.built_from, evolve(program, loaded_with=call.options)
            if isinstance(compiler_input, Link):
                compiler_input = compiler_input._replace(
                    options=compiler_input.options.replace(CREATE_LIBRARY, "")
                )
        elif call.function == "clCompileProgram":
            texts = [self.programs[header].text or "" for header in call.headers]
            compiler_input = Link(
                (inline_includes(source, dict(zip(call.header_names, texts, strict=True))),),
                CREATE_LIBRARY,
            )
            program = evolve(program, built_from=compiler_input)
        else:
            compiler_input, program = (
                source,
                evolve(program, built_from=inline_includes(source, {})),
            )
        options = self.options_for_backend(source)
        self._backend_attempts[call.program] = source, self._cl2_substitute
        reply = BackendBuild(token=call.program, options=options)
        if not compiler_input:  # The binary did not come from gensim, so its source is unknown.
            return Answer(reply=reply, is_cacheable=False)
        return self._compile_with_beignet(call.function, reply, program, compiler_input, site)

    def link(self, call: LinkPrograms, site: str | None) -> Answer:
        """Answers clLinkProgram. If no input is compiled, it succeeds but creates no program."""
        inputs = [self.programs[token] for token in call.programs]
        are_compiled = [linked.may_be_linked for linked in inputs]
        answer = self._journal.check_call(
            call, "clLinkProgram", programs.cl_program_link(are_compiled), site
        )
        if answer.ends_call or (inputs and not any(are_compiled)):
            return answer._replace(is_cacheable=False)
        # Drop the other link options. They only permit optimisations, and backends reject some that
        # Beignet accepts.
        reply = BackendBuild(options=CREATE_LIBRARY if CREATE_LIBRARY in call.options else "")
        if not (inputs and all(are_compiled) and all(linked.built_from for linked in inputs)):
            return Answer(reply=reply, is_cacheable=False)
        built_from = Link(
            tuple(source for linked in inputs for source in linked.sources), call.options
        )
        program = Program(None, inputs[0].backend_extensions, built_from)
        return self._compile_with_beignet("clLinkProgram", reply, program, built_from, site)

    def _compile_with_beignet(
        self,
        function: str,
        reply: BackendBuild,
        program: Program,
        compiler_input: Source | Link,
        site: str | None,
    ) -> Answer:
        """Runs Beignet's compiler, stores the program, and returns the completed answer."""
        program = evolve(program, kernels=None, has_failed=False)
        self.count += 1
        self.in_progress[threading.get_ident()] = (
            f"{program.label} in Beignet's compiler",
            time.monotonic(),
        )
        try:
            if error := check_options(compiler_input, self._target):
                raise error
            if find_compiler():
                kernels, log = build_with_log(compiler_input, self._target, self._abandoned)
                program, reply = evolve(program, kernels=kernels), reply._replace(log=log)
                program = self._with_wrong_builds(program, kernels)
        except BuildError as error:
            if program.text is None and re.search(r"fatal error: .* file not found", error.log):
                raise GensimError(
                    f"the source of {program.label} uses #include with a macro, and the included "
                    "file no longer exists"
                ) from None
            return self._answer_failed_build(function, reply, program, error, site)
        finally:
            del self.in_progress[threading.get_ident()]
        for source in program.sources:
            for difference in untested_differences(source, self._target, program.label):
                self._journal.add_untested(difference)
        token = self._store(program, reply.token)
        self.in_progress["backend", token] = (
            f"{program.label} in the backend's compiler",
            time.monotonic(),
        )
        return Answer(reply=reply._replace(token=token), is_cacheable=False)

    def _with_wrong_builds(self, program: Program, kernels: dict[str, Kernel]) -> Program:
        """Records the miscompiled kernels. Each becomes a finding only when it is launched."""
        wrong = {}
        for name, kernel in kernels.items():
            if reason := describe_miscompilation(self._target, kernel.code):
                error = BuildError(reason, is_wrong=True)
                wrong[name] = self._failed_build(program, error, None, (name,))
            if doubt := describe_unchecked_builtins(self._target, kernel.code):
                self._journal.add_untested(f"In {program.label}: {doubt}")
        return evolve(program, wrong_builds=wrong)

    def _failed_build(
        self, program: Program, error: BuildError, site: str | None, names: tuple[str, ...]
    ) -> FailedBuild:
        first, *others = program.sources
        source_file = None if others else _save_source(first.text)
        return FailedBuild(
            target=self._target,
            error=error,
            site=site,
            kernels=names,
            options=first.options if first.options.strip() else "",
            source_file=source_file,
            variables=first.variables or (),
            values=values_of_build(program.sources),
        )

    def _answer_failed_build(
        self,
        function: str,
        reply: BackendBuild,
        program: Program,
        error: BuildError,
        site: str | None,
    ) -> Answer:
        failed = self._failed_build(program, error, site, tuple(program.kernel_names))
        fatal_signal = (
            0
            if error.signal is None or self._settings.keep_going
            else error.signal or signal.SIGTRAP
        )
        token = self._store(evolve(program, has_failed=True), reply.token)
        return self._journal.add_failure(failed)._replace(
            status=BUILD_ERROR_CODES[function],
            signal=fatal_signal,
            reply=reply._replace(token=token, log=error.log or error.reason),
            is_cacheable=False,
        )

    def try_other_language(self, call: BackendReturned) -> BackendBuild | None:
        """Returns options to retry a failed OpenCL C 2.0 build with another language version.

        Returns None if the build succeeded on the backend, is not OpenCL C 2.0, or has no version
        left to try.
        """
        source, language = self._backend_attempts.pop(call.program, (None, ""))
        if not source or not is_opencl_2(source.options):
            return None
        if not call.status:
            self._cl2_substitute = language
            return None
        if not (remaining := CL2_SUBSTITUTES[CL2_SUBSTITUTES.index(language) + 1 :]):
            return None
        self._backend_attempts[call.program] = source, remaining[0]
        return BackendBuild(
            options=options_for_backend(source, self._link_without_spaces, remaining[0])
        )

    def backend_returned(self, call: BackendReturned) -> None:
        """Records that the backend finished a build, and reports a failure as "Not checked"."""
        self.in_progress.pop(("backend", call.program), None)
        if call.status:
            self._journal.note_backend_failure(call.function)
            program = self.programs[call.program]
            errors = [
                line for line in call.log.splitlines() if "error" in line.lower()
            ] or call.log.splitlines()
            blame = (
                "Beignet's compiler builds this source, so the backend is at fault"
                if program.kernels is not None
                else (
                    "Beignet's compiler was not run, so either the backend or the source may be "
                    "at fault"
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
                    f"The backend's compiler returned {format_error_code(call.status)} from "
                    f"{call.function} for {program.label}. {blame}.",
                    f"The source uses {listed(lacking)}, which the backend lacks."
                    if lacking
                    else "",
                    advice_for_missing_backend_feature(
                        lacking, self._settings.hidden, self._journal.backend
                    ),
                    f"Build log: {' | '.join(errors[:3])[:600] or '(empty)'}",
                )
            )


def _save_source(text: str) -> str | None:
    """Saves a source in gensim's cache, or else in a temporary file, and returns the path."""
    name = f"{hashlib.sha256(os.fsencode(text)).hexdigest()[:12]}.cl"
    with suppress(OSError, GensimError):
        save_in_cache(path := cache_folder("failed") / name, os.fsencode(text))
        return str(path)
    with (
        suppress(OSError),
        tempfile.NamedTemporaryFile(prefix="gensim-", suffix=".cl", delete=False) as file,
    ):
        file.write(os.fsencode(text))
        return file.name
    return None
