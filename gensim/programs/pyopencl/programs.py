"""Hooks for programs: their sources, builds and binaries."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from gensim.programs.calls import Answer, Build, GiveBinary, HostReturned, LinkPrograms, LoadBinary, NewSource, Texts
from gensim.programs.host_source import source_as_given

from .devices import hosts_device_info
from .line import Line, Replacement, cl

_Native = cl._cl._Program
_hosts_build, _hosts_compile, _hosts_link, _hosts_info = _Native._build, _Native.compile, _Native.link, _Native.get_info


class Programs:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._tokens: dict[int, int] = {}
        """By each program's handle, which is given anew whenever one is built or loaded."""

    def hooks(self) -> Iterator[Replacement]:
        real_init = cl.Program.__init__

        def new(program: Any, first: Any, second: Any = None, binaries: Any = None) -> None:
            real_init(program, first, second, binaries)
            if "_source" in vars(program):
                program._source = self._line.ask(_new_source(first, os.fsdecode(second))).text or second
            elif binaries:
                self._tokens[program.int_ptr] = self._line.ask(LoadBinary(bytes(binaries[0]))).token

        def build(native: Any, options: bytes = b"", devices: Any = None) -> None:
            call = self._build_call("clBuildProgram", native, os.fsdecode(options))
            self._built(
                call.function, call, options, lambda given: _hosts_build(native, given, devices) or native, native
            )

        def compile_only(native: Any, options: bytes = b"", devices: Any = None, headers: Any = ()) -> None:
            call = self._build_call("clCompileProgram", native, os.fsdecode(options))._replace(
                header_names=tuple(name for name, _ in headers),
                headers=tuple(self._source_token(each) for _, each in headers),
            )
            self._built(
                call.function,
                call,
                options,
                lambda given: _hosts_compile(native, given, devices, headers) or native,
                native,
            )

        def link(context: Any, natives: Any, options: bytes = b"", devices: Any = None) -> Any:
            call = LinkPrograms(os.fsdecode(options), tuple(self._tokens.get(each.int_ptr, 0) for each in natives))
            return self._built(
                "clLinkProgram", call, options, lambda _: _hosts_link(context, natives, options, devices)
            )

        def info(native: Any, code: int) -> Any:
            value = _hosts_info(native, code)
            if code == cl.program_info.BINARIES and value:
                self._line.ask(GiveBinary(self._tokens.get(native.int_ptr, 0), bytes(value[0])))
            return source_as_given(value) if code == cl.program_info.SOURCE else value

        yield cl, "_PYOPENCL_NO_CACHE", True  # It would keep a binary under the name of a GPU that it is not for.
        yield cl.Program, "__init__", new
        yield _Native, "_build", build
        yield _Native, "compile", compile_only
        yield _Native, "link", staticmethod(link)
        yield _Native, "get_info", info

    def token_of(self, program: Any) -> int:
        """One that was built before the hooks is put to the session now."""
        native = program._get_prg() if isinstance(program, cl.Program) else program
        if native.int_ptr not in self._tokens:
            options = native.get_build_info(
                _hosts_info(native, cl.program_info.DEVICES)[0], cl.program_build_info.OPTIONS
            )
            self._tokens[native.int_ptr] = token = self._line.ask(
                self._build_call("clBuildProgram", native, options)
            ).token
            self._line.ask(HostReturned("clBuildProgram", 0, program=token))
        return self._tokens[native.int_ptr]

    def built_unseen(self, context: Any, texts: Texts) -> Any:
        """From pairs of a source and its options, by the host alone."""
        natives = [_Native(context, text) for text in texts[::2]]
        for native, options in zip(natives, texts[1::2], strict=True):
            (_hosts_compile if natives[1:] else _hosts_build)(native, os.fsencode(options))
        return cl.Program(_hosts_link(context, natives) if natives[1:] else natives[0])

    def _source_token(self, native: Any) -> int:
        if text := source_as_given(_hosts_info(native, cl.program_info.SOURCE)):
            return self._line.ask(_new_source(_hosts_info(native, cl.program_info.CONTEXT), text)).token
        return self._tokens.get(native.int_ptr, 0)

    def _build_call(self, function: str, native: Any, options: str) -> Build:
        variables = tuple(f"{name}={value}" for name, value in os.environ.items() if name.startswith("OCL_"))
        return Build(function, self._source_token(native), options, os.getcwd(), variables)

    def _built(
        self,
        function: str,
        call: Build | LinkPrograms,
        options: bytes,
        on_host: Callable[[bytes], Any],
        native: Any = None,
    ) -> Any:
        answer: Answer = self._line.allowed(function, call)
        status, log = 0, ""
        try:
            native = on_host(options if answer.is_hosts else os.fsencode(answer.text))
            self._tokens[native.int_ptr] = answer.token
            return native
        except cl.Error as error:
            status = 0 if answer.is_hosts else error.code
            log = "\n".join(text for _, text in native._get_build_logs()) if native else str(error)
            raise
        finally:
            self._line.ask(HostReturned(function, status, program=answer.token, log=log))


def _new_source(context: Any, text: str) -> NewSource:
    return NewSource(text.partition("\0")[0], hosts_device_info(context.devices[0], cl.device_info.EXTENSIONS))
