"""One run of the compiler in its child process, and how that run ended."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from device_tables import GensimError
from gensim.system.folders import plain_temporary_folder

from .installation import Compiler
from .llvm_text import code_of_kernels
from .source import Link, Source, sources_in

SECONDS = 300
# A source can only make the compiler fault or give up. Any other signal was sent to it.
_OWN_SIGNALS = ("SIGTRAP", "SIGABRT", "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE")
# Without the precompiled header, every log would begin with these warnings about the compiler's own
# header.
_HEADER_WARNING = re.compile(
    r"In file included from <built-in>.*\n.*ocl\.h.*warning.*macro redefined\n.*\n"
)


class Attempt(NamedTuple):
    """How one run of the compiler ended."""

    kernels: list[dict[str, Any]] | None
    """As child.py tells them, each with its `code`; or None if the build failed."""
    included: set[str]
    """The files that clang read, besides the compiler's own headers."""
    log: str = ""
    call: str = ""
    signal: int | None = None
    """The one that it died of; 0 if it ended the program by exit()."""


def attempt(
    compiler: Compiler,
    program: Source | Link,
    pci_id: int,
    precompiled: bool,
    abandoned: threading.Event | None,
    graphs: str | None = None,
) -> Attempt:
    """Runs the compiler once. For a link, it draws each function in the folder `graphs`.

    Raises GensimError if the run was cut short, which says nothing about the source.
    """
    sources = sources_in(program)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OCL_")}
    environment |= dict(variable.split("=", 1) for variable in sources[0].variables or ())
    environment |= {"OCL_OUTPUT_CFG": "1"} if graphs else {}
    with plain_temporary_folder() as root:
        installed, beside = compiler.as_installed_under(Path(root)), Path(root, "beside")
        # Beignet's options cannot spell every name, so the source's own folder is searched under
        # another.
        beside.symlink_to(os.path.abspath(sources[0].beside))
        rules = [Path(root, str(n)) for n in range(len(sources))]
        request = {
            "library": str(installed.library),
            "parent": os.getpid(),
            "pci_id": pci_id,
            "graphs": graphs,
            "link_options": program.options if isinstance(program, Link) else None,
            "sources": [
                (source.text, _options_for(source, root, rule, beside))
                for rule, source in zip(rules, sources, strict=True)
            ],
        }
        code, out, errors = _run(
            request, environment | installed.environment(precompiled), sources[0].folder, abandoned
        )
        # Clang writes no rule if an included file is missing.
        names = [
            name
            for rule in rules
            if rule.exists()
            for name in _prerequisites(os.fsdecode(rule.read_bytes()))
        ]
        modules = [each.read_text(errors="replace") for each in sorted(Path(root).glob("*.ll"))]

    def as_given(text: str) -> str:
        return text.replace(f"{installed.folder}/include/", "").replace(
            str(beside), sources[0].beside
        )

    included = {as_given(name) for name in names if not Path(name).is_relative_to(installed.folder)}
    if (
        code < 0
        and (name := signal.strsignal(-code) and signal.Signals(-code).name) not in _OWN_SIGNALS
    ):
        raise GensimError(
            f"Beignet's compiler was stopped from outside, by {name}, before it had an answer"
        )
    if code:
        return Attempt(None, included, as_given(errors).strip(), signal=max(-code, 0))
    answer = json.loads(out)
    if "cannot_load" in answer:
        reason = answer["cannot_load"].replace(str(installed.folder), str(compiler.folder))
        raise compiler.damaged(f"it does not load: {reason}; it needs zlib and libtinfo6")
    log = as_given(_HEADER_WARNING.sub("", answer.get("log") or errors)).strip()
    if kernels := answer.get("kernels"):
        codes = code_of_kernels(modules)
        kernels = [each | {"code": codes.get(each["name"], ())} for each in kernels]
    return Attempt(kernels, included, log, answer.get("call", ""))


def _options_for(source: Source, root: str, rule: Path, beside: Path) -> str:
    """Returns gensim's options followed by the program's.

    The program's must come last, because Beignet's parser has bugs at the end of the string.
    """
    own = [
        # Clang lists the included files itself, so that no macro can hide one from the cache.
        f"-isysroot {root} -dependency-file {rule} -MT kernels -sys-header-deps",
        f"-dump-opt-llvm={rule}.ll",
        # Clang searches this folder after those of -I, wherever the option stands.
        *([f"-iwithprefixbefore {beside}"] if source.beside else []),
    ]
    # Only the last -dump-opt-llvm counts, so the program's becomes a macro that parses alike.
    programs = re.sub(r"(?<!\S)-dump-opt-llvm=", "-DGENSIM_UNUSED=", source.options)
    return " ".join([*own, programs])


def intrinsics_in(
    compiler: Compiler, program: Source | Link, pci_id: int, abandoned: threading.Event | None
) -> set[str]:
    """Finds the intrinsics that LLVM hands to Beignet's back end, even if that then dies."""
    link = program if isinstance(program, Link) else Link((program,))
    with tempfile.TemporaryDirectory() as graphs:
        attempt(compiler, link, pci_id, False, abandoned, graphs)
        text = "".join(each.read_text(errors="replace") for each in Path(graphs).iterdir())
    unwrapped = text.replace("\\l...", "")
    return set(re.findall(r"@llvm\.([\w.]+?)(?:\.[ifvp]\d\w*)*\(", unwrapped))


def _run(
    request: dict[str, Any],
    environment: dict[str, str],
    folder: str,
    abandoned: threading.Event | None,
) -> tuple[int, str, str]:
    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("child.py"))]
    deadline, pipe = time.monotonic() + SECONDS, subprocess.PIPE
    # The request is a file, because a pipe that is still being filled cannot be waited on in steps.
    with tempfile.TemporaryFile() as given:
        given.write(json.dumps(request).encode())
        given.seek(0)
        # In a session of its own, Ctrl-C reaches only gensim, which then ends it.
        child = subprocess.Popen(
            command,
            stdin=given,
            stdout=pipe,
            stderr=pipe,
            env=environment,
            cwd=folder,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    with child:
        try:
            while time.monotonic() < deadline:
                if abandoned and abandoned.is_set():
                    raise GensimError("Beignet's compiler had not finished when the program ended")
                with suppress(subprocess.TimeoutExpired):
                    out, errors = child.communicate(timeout=min(SECONDS, 0.1))
                    return child.returncode, out, errors
        finally:
            child.kill()
    raise GensimError(
        f"Beignet's compiler did not finish within {SECONDS} seconds, and was stopped"
    )


def _prerequisites(make_rule: str) -> list[str]:
    words = re.findall(r"(?:\\ |\S)+", make_rule.replace("\\\n", " "))[1:]
    names = [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words]
    return [name for name in names if name != "stringInput.cl"]
