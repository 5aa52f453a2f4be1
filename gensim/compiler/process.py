"""Runs the compiler once in a child process, and collects the result."""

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
from gensim.launch import KernelCode
from gensim.system.folders import plain_temporary_folder

from .gen_ir import may_write, split_ir
from .installation import Compiler
from .llvm_ir import analyse_kernels
from .source import Link, Source, sources_in
from .struct_accesses import PRINTING_OPTIONS, misplaced_structs, struct_mismatches

SECONDS = 300
# A source can only make the compiler fault or abort. Any other signal came from outside.
_CRASH_SIGNALS = ("SIGTRAP", "SIGABRT", "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE")
# Without the precompiled header, every log starts with these warnings about Beignet's ocl.h.
_HEADER_WARNING = re.compile(
    r"In file included from <built-in>.*\n.*ocl\.h.*warning.*macro redefined\n.*\n"
)


class Attempt(NamedTuple):
    """The result of one run of the compiler."""

    kernels: list[dict[str, Any]] | None
    """Each kernel's properties from child.py, plus its `code`. None if the build failed."""
    included: set[str]
    """The files that the source included, except the compiler's own headers."""
    log: str = ""
    call: str = ""
    """The OpenCL function that fails, such as clBuildProgram, if the source was rejected."""
    signal: int | None = None
    """The signal that terminated the compiler, 0 if it called exit(), or None if it returned."""


def attempt(
    compiler: Compiler,
    program: Source | Link,
    pci_id: int,
    precompiled: bool,
    cancelled: threading.Event | None,
    graph_folder: str | None = None,
    prints_passes: bool = False,
) -> Attempt:
    """Runs the compiler once, and returns the result.

    For a `Link`, the compiler writes each function's control-flow graph into `graph_folder`, if
    that is given. With `prints_passes`, the result has only a log, which is LLVM's IR. Raises
    GensimError if the run is cancelled, times out or is killed from outside, because that says
    nothing about the source.
    """
    sources = list(sources_in(program))
    if prints_passes:
        sources = [each._replace(options=f"{PRINTING_OPTIONS} {each.options}") for each in sources]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OCL_")}
    environment |= dict(variable.split("=", 1) for variable in sources[0].variables or ())
    environment |= {"OCL_OUTPUT_GEN_IR": "1"}
    environment |= {"OCL_OUTPUT_CFG": "1"} if graph_folder else {}
    with plain_temporary_folder() as root:
        installed, folder_link = compiler.link_under(Path(root)), Path(root, "beside")
        # Beignet's option parser cannot handle every folder name, so the source's folder is passed
        # through a symlink with a simple name.
        folder_link.symlink_to(os.path.abspath(sources[0].file_folder))
        dependency_files = [Path(root, str(n)) for n in range(len(sources))]
        request = {
            "library": str(installed.library),
            "parent": os.getpid(),
            "pci_id": pci_id,
            "graph_folder": graph_folder,
            "registers_passes": prints_passes,
            "link_options": program.options if isinstance(program, Link) else None,
            "sources": [
                (source.text, _options_for(source, root, dependency_file, folder_link))
                for dependency_file, source in zip(dependency_files, sources, strict=True)
            ],
        }
        exit_status, output, errors = _run(
            request, environment | installed.environment(precompiled), sources[0].folder, cancelled
        )
        # Clang writes no dependency file if an included file is missing.
        names = [
            name
            for dependency_file in dependency_files
            if dependency_file.exists()
            for name in _prerequisites(os.fsdecode(dependency_file.read_bytes()))
        ]
        modules = [module.read_text(errors="replace") for module in sorted(Path(root).glob("*.ll"))]
    written, errors = split_ir(errors)

    def restore_paths(text: str) -> str:
        return text.replace(f"{installed.folder}/include/", "").replace(
            str(folder_link), sources[0].file_folder
        )

    included = {
        restore_paths(name) for name in names if not Path(name).is_relative_to(installed.folder)
    }
    if (
        exit_status < 0
        and (name := signal.strsignal(-exit_status) and signal.Signals(-exit_status).name)
        not in _CRASH_SIGNALS
    ):
        raise GensimError(
            f"Beignet's compiler was terminated from outside by {name} before it finished"
        )
    if prints_passes:
        return Attempt(None, included, errors)
    if exit_status:
        return Attempt(None, included, restore_paths(errors).strip(), signal=max(-exit_status, 0))
    reply = json.loads(output)
    if "cannot_load" in reply:
        reason = reply["cannot_load"].replace(str(installed.folder), str(compiler.folder))
        raise compiler.damaged(f"it cannot be loaded: {reason}; it needs zlib and libtinfo6")
    log = restore_paths(_HEADER_WARNING.sub("", reply.get("log") or errors)).strip()
    if kernels := reply.get("kernels"):
        code_by_kernel = analyse_kernels(modules)
        if structs := misplaced_structs(modules):
            printed = attempt(compiler, program, pci_id, precompiled, cancelled, prints_passes=True)
            code_by_kernel = _with_mismatches(
                code_by_kernel, struct_mismatches(printed.log, structs)
            )
        kernels = [kernel | {"code": code_by_kernel.get(kernel["name"], ())} for kernel in kernels]
        for kernel in kernels:
            _mark_read_only_buffers(kernel, written.get(kernel["name"]))
    return Attempt(kernels, included, log, reply.get("call", ""))


def _with_mismatches(
    kernels: dict[str, KernelCode], mismatches: dict[str, tuple[str, ...]]
) -> dict[str, KernelCode]:
    if not kernels.keys() <= mismatches.keys():
        raise GensimError("Beignet's compiler did not print the IR that shows its struct layout")
    return {
        name: code._replace(struct_mismatches=mismatches[name]) for name, code in kernels.items()
    }


def _mark_read_only_buffers(kernel: dict[str, Any], written: set[str] | None) -> None:
    """Sets `is_read_only` for each global pointer from the IR, whether or not it is const."""
    indices = kernel.pop("binding_indices")
    for position, index in indices.items():
        kernel["arguments"][int(position)][-1] = not may_write(index, indices.values(), written)


def _options_for(source: Source, root: str, dependency_file: Path, folder_link: Path) -> str:
    """Returns gensim's options followed by the program's.

    The program's must come last, because Beignet's parser has bugs at the end of the string.
    """
    gensim_options = [
        # Ask clang to list the included files, so that the cache also sees an #include of a macro.
        f"-isysroot {root} -dependency-file {dependency_file} -MT kernels -sys-header-deps",
        f"-dump-opt-llvm={dependency_file}.ll",
        # Clang searches this folder after the -I folders, whatever the order of the options.
        *([f"-iwithprefixbefore {folder_link}"] if source.file_folder else []),
    ]
    # Only the last -dump-opt-llvm takes effect, so replace the program's with an unused -D option,
    # which is parsed in the same way.
    program_options = re.sub(r"(?<!\S)-dump-opt-llvm=", "-DGENSIM_UNUSED=", source.options)
    return " ".join([*gensim_options, program_options])


def intrinsics_in(
    compiler: Compiler, program: Source | Link, pci_id: int, cancelled: threading.Event | None
) -> set[str]:
    """Returns the LLVM intrinsics that reach Beignet's code generator, even if it then crashes."""
    link = program if isinstance(program, Link) else Link((program,))
    with tempfile.TemporaryDirectory() as graph_folder:
        attempt(compiler, link, pci_id, False, cancelled, graph_folder)
        text = "".join(graph.read_text(errors="replace") for graph in Path(graph_folder).iterdir())
    unwrapped = text.replace("\\l...", "")
    return set(re.findall(r"@llvm\.([\w.]+?)(?:\.[ifvp]\d\w*)*\(", unwrapped))


def _run(
    request: dict[str, Any],
    environment: dict[str, str],
    folder: str,
    cancelled: threading.Event | None,
) -> tuple[int, str, str]:
    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("child.py"))]
    deadline, pipe = time.monotonic() + SECONDS, subprocess.PIPE
    # Pass the request in a file, because communicate() cannot resume writing to a pipe after a
    # timeout.
    with tempfile.TemporaryFile() as request_file:
        request_file.write(json.dumps(request).encode())
        request_file.seek(0)
        # Start a new session, so that Ctrl-C reaches only gensim, which then stops the child.
        child = subprocess.Popen(
            command,
            stdin=request_file,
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
                if cancelled and cancelled.is_set():
                    raise GensimError("Beignet's compiler had not finished when the program ended")
                with suppress(subprocess.TimeoutExpired):
                    output, errors = child.communicate(timeout=min(SECONDS, 0.1))
                    return child.returncode, output, errors
        finally:
            child.kill()
    raise GensimError(
        f"Beignet's compiler did not finish within {SECONDS} seconds, and was stopped"
    )


def _prerequisites(make_rule: str) -> list[str]:
    words = re.findall(r"(?:\\ |\S)+", make_rule.replace("\\\n", " "))[1:]
    names = [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words]
    return [name for name in names if name != "stringInput.cl"]
