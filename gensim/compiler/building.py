"""Compiles a source for a GPU, and tells what became of it."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from device_tables import Device, GensimError, Gpu, Target, gpus, identities
from device_tables.revision_names import DEBIAN
from device_tables.target import target_of
from gensim.driver.local_memory import as_compiled_by
from gensim.launch import MAX_CURBE_BYTES, Kernel, LocalArgument
from gensim.words import REGISTER_BYTES

from . import cache
from .installation import Compiler, require_compiler
from .source import Link, Source, source_of, sources_in, steering

SECONDS = 300
# Without the precompiled header, every log would begin with these warnings about the compiler's own header.
_HEADER_WARNING = re.compile(r"In file included from <built-in>.*\n.*ocl\.h.*warning.*macro redefined\n.*\n")


class BuildError(GensimError):
    """Beignet's compiler rejected the source, or died of it. It is a finding, and not bad input."""

    def __init__(self, reason: str, log: str = "", signal: int | None = None) -> None:
        super().__init__(f"{reason}\n{log}".strip())
        self.reason, self.log, self.signal = reason, log, signal

    @property
    def verdict(self) -> Any:
        return "refused" if self.signal is None else "crashes"


def compile_kernels(source: str | os.PathLike[str], device: str | Device, options: str = "") -> dict[str, Kernel]:
    """Each kernel of the source by name, as Beignet's compiler builds it for the device. Raises BuildError."""
    return build(source_of(source, options), target_of(device, DEBIAN))


def build_for_each(source: Source, targets: Iterable[Target]) -> dict[Target, dict[str, Kernel] | BuildError]:
    """One compile for each GPU, on all cores."""

    def attempt(target: Target) -> dict[str, Any] | BuildError:
        try:
            return _compiled(source, target.gpu)
        except BuildError as error:
            return error

    targets = list(targets)
    by_gpu = {target.gpu: target for target in targets}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = dict(zip(by_gpu, pool.map(attempt, by_gpu.values()), strict=True))
    return {t: found if isinstance(found := results[t.gpu], BuildError) else _as_of(t, found) for t in targets}


def build(source: Source | Link, target: Target) -> dict[str, Kernel]:
    return _as_of(target, _compiled(source, target.gpu))


def _as_of(target: Target, kernels: dict[str, Kernel]) -> dict[str, Kernel]:
    return {name: as_compiled_by(target, kernel) for name, kernel in kernels.items()}


def _compiled(program: Source | Link, gpu: Gpu) -> dict[str, Kernel]:
    compiler, sources = require_compiler(), sources_in(program)
    own_variables = steering(map("=".join, os.environ.items()))
    request = {
        "library": str(compiler.library),
        "pci_id": _pci_id(gpu),
        "sources": [(source.text, source.options) for source in sources],
        "link_options": program.options if isinstance(program, Link) else None,
        "variables": own_variables if sources[0].variables is None else sources[0].variables,
    }
    status = compiler.library.stat()
    key = [request, status.st_size, status.st_mtime_ns]
    if (facts := cache.recall("kernels", key, sources[0].folder)) is None:
        try:
            facts, files = _ask(compiler, request, sources, gpu, precompiled=False)
        except BuildError as error:
            # The recordings were made with the plain headers. But -Werror or a -D can break those, and does not
            # touch the precompiled one that an installed Beignet reads.
            if error.signal is not None or not compiler.is_debians:
                raise
            facts, files = _ask(compiler, request, sources, gpu, precompiled=True)
        if "__has_include" not in _whole_text(sources, files):  # It asks for files that the list leaves out.
            cache.keep("kernels", key, facts, files, sources[0].folder)
    return {entry["name"]: _kernel(entry, compiler.is_debians) for entry in facts}


def _pci_id(gpu: Gpu) -> int | None:
    """A GPU that only a fork has is compiled for as the first of its generation."""
    is_known = gpu.key in gpus() and gpus()[gpu.key].generation == gpu.generation
    key = gpu.key if is_known else next(k for k, known in gpus().items() if known.generation == gpu.generation)
    return next(identity.pci_id for identity in identities() if identity.device.key == key)


def _kernel(facts: dict[str, Any], knows_unused: bool) -> Kernel:
    return Kernel(
        facts["simd"],
        facts["uses_slm"] or facts["slm_bytes"] > 0,
        facts["slm_bytes"],
        min(max(facts["curbe_bytes"], REGISTER_BYTES), MAX_CURBE_BYTES),
        facts["scratch_bytes"],
        facts["required_local"],
        [LocalArgument(n, alignment or 1, used or not knows_unused) for n, alignment, used in facts["local_args"]],
    )


def _ask(
    compiler: Compiler, request: dict[str, Any], sources: Sequence[Source], gpu: Gpu, precompiled: bool
) -> tuple[Any, set[str]]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OCL_")}
    environment |= dict(variable.split("=", 1) for variable in request["variables"])
    # The folder's name goes into the options, which Beignet splits at spaces.
    with tempfile.TemporaryDirectory(dir="/tmp" if " " in tempfile.gettempdir() else None) as root:
        compiler = compiler.as_installed_under(Path(root))
        rules = [(Path(root, str(n)), source) for n, source in enumerate(sources)]
        # Clang itself lists what it includes, so macros and conditions cannot hide a file from the cache.
        given = [
            (source.text, f"-isysroot {root} -dependency-file {rule} -MT kernels -sys-header-deps {source.options}")
            for rule, source in rules
        ]
        try:
            child = subprocess.run(
                [sys.executable, "-I", "-S", str(Path(__file__).with_name("child.py"))],
                input=json.dumps(request | {"sources": given}),
                env=environment | compiler.environment(precompiled),
                cwd=sources[0].folder,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GensimError(f"Beignet's compiler did not finish within {SECONDS} seconds, and was stopped") from None
        files = {
            name
            for rule, source in rules
            if rule.exists()  # Clang writes none if an included file is missing.
            for name in cache.files_that_decide(os.fsdecode(rule.read_bytes()), source.options, compiler.folder)
        }
    if child.returncode:
        raise _death(child.returncode, child.stderr.strip(), _whole_text(sources, files), gpu)
    answer = json.loads(child.stdout)
    if "cannot_load" in answer:
        raise GensimError(f"Beignet's compiler does not load ({answer['cannot_load']}); it needs zlib and libtinfo6")
    if "log" in answer:
        log = _HEADER_WARNING.sub("", answer["log"] or child.stderr).replace(f"{compiler.folder}/include/", "").strip()
        log = log.replace("stringInput.cl", sources[0].name) if sources[0].name else log
        raise BuildError(f"Beignet's compiler rejects the source, so {answer['call']} fails.", log)
    return answer["kernels"], files


def _whole_text(sources: Sequence[Source], files: set[str]) -> str:
    paths = [Path(sources[0].folder, name) for name in files]
    given = [f"{source.text} {source.options}" for source in sources]
    return " ".join([*given, *(path.read_text(errors="replace") for path in paths if path.is_file())])


def _death(code: int, output: str, text: str, gpu: Gpu) -> BuildError:
    types = [name for name in ("double", "half") if re.search(rf"\b{name}\d*\b", text)]
    cause = "The cause is unknown."
    if gpu.generation < 8 and types:
        cause = f"The likely cause is the type {' or '.join(types)}, which it cannot compile before Broadwell."
    reason = f"The source kills Beignet's compiler, and with it the program that builds it. {cause}"
    return BuildError(reason, output, max(-code, 0))
