"""Compiles a source for a GPU, and tells what became of it."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve

from device_tables import Device, GensimError, Gpu, Target, gpus, identities
from device_tables.errors import must_be
from device_tables.revision_names import DEBIAN
from device_tables.target import target_of
from gensim.launch import MAX_CURBE_BYTES, Kernel, LocalArgument
from gensim.readers.files import open_text, read_document
from gensim.words import REGISTER_BYTES

from . import cache
from .installation import Compiler, require_compiler

SECONDS = 300
RESERVED_SLM_BYTES = 4
# Every log would begin with these warnings about the compiler's own header.
_HEADER_WARNING = re.compile(
    r"In file included from <built-in>.*\n.*ocl\.h.*macro redefined\n.*previous definition.*\n"
)


class Source(NamedTuple):
    text: str
    options: str = ""
    folder: str = "."
    """Where the compiler runs, for the paths of included files."""
    name: str = ""
    """Of its file, for the log."""


class BuildError(GensimError):
    """Beignet's compiler rejected the source, or died of it. It is a finding, and not bad input."""

    def __init__(self, reason: str, log: str = "", signal: int | None = None) -> None:
        super().__init__(f"{reason}\n{log}".strip())
        self.reason, self.log, self.signal = reason, log, signal

    @property
    def verdict(self) -> Any:
        return "refused" if self.signal is None else "crashes"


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


def build(source: Source, target: Target) -> dict[str, Kernel]:
    return _as_of(target, _compiled(source, target.gpu))


def _as_of(target: Target, kernels: dict[str, Kernel]) -> dict[str, Kernel]:
    if target.rules.reserves_first_slm_word:
        return kernels
    return {name: evolve(k, slm_bytes=max(k.slm_bytes - RESERVED_SLM_BYTES, 0)) for name, k in kernels.items()}


def _compiled(source: Source, gpu: Gpu) -> dict[str, Kernel]:
    compiler = require_compiler()
    request = {
        "library": str(compiler.library),
        "pci_id": _pci_id(gpu),
        "source": source.text,
        "options": source.options,
    }
    # Variables such as OCL_SIMD_WIDTH steer the compiler, as they would the driver's.
    variables = {name: value for name, value in os.environ.items() if name.startswith("OCL_") and "ICD" not in name}
    status = compiler.library.stat()
    key = [request, sorted(variables.items()), status.st_size, status.st_mtime_ns]
    if (facts := cache.recall("kernels", key, source.folder)) is None:
        facts, files = _ask(compiler, request, source, gpu)
        if "__has_include" not in _whole_text(source, files):  # It asks for files that the list leaves out.
            cache.keep("kernels", key, facts, files, source.folder)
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


def _ask(compiler: Compiler, request: dict[str, Any], source: Source, gpu: Gpu) -> tuple[Any, set[str]]:
    with tempfile.NamedTemporaryFile("r", errors="surrogateescape") as rule:
        # Clang itself lists what it includes, so macros and conditions cannot hide a file from the cache.
        options = f"-dependency-file {rule.name} -MT kernels -sys-header-deps {source.options}"
        try:
            child = subprocess.run(
                [sys.executable, "-I", "-S", str(Path(__file__).with_name("child.py"))],
                input=json.dumps(request | {"options": options}),
                env=os.environ | compiler.environment,
                cwd=source.folder,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GensimError(f"Beignet's compiler did not finish within {SECONDS} seconds, and was stopped") from None
        files = cache.files_that_decide(rule.read(), source.options, compiler.folder)
    if child.returncode:
        raise _death(child.returncode, child.stderr.strip(), _whole_text(source, files), gpu)
    answer = json.loads(child.stdout)
    if "cannot_load" in answer:
        raise GensimError(f"Beignet's compiler does not load ({answer['cannot_load']}); it needs zlib and libtinfo6")
    if "log" in answer:
        log = _HEADER_WARNING.sub("", answer["log"] or child.stderr).replace(f"{compiler.folder}/include/", "").strip()
        log = log.replace("stringInput.cl", source.name) if source.name else log
        raise BuildError("Beignet's compiler rejects the source, so clBuildProgram fails.", log)
    return answer["kernels"], files


def _whole_text(source: Source, files: set[str]) -> str:
    paths = [Path(source.folder, name) for name in files]
    return " ".join([source.text, source.options, *(p.read_text(errors="replace") for p in paths if p.is_file())])


def _death(code: int, output: str, text: str, gpu: Gpu) -> BuildError:
    types = [name for name in ("double", "half") if re.search(rf"\b{name}\d*\b", text)]
    cause = "The cause is unknown."
    if gpu.generation < 8 and types:
        cause = f"The likely cause is the type {' or '.join(types)}, which it cannot compile before Broadwell."
    reason = f"The source kills Beignet's compiler, and with it the program that calls clBuildProgram. {cause}"
    return BuildError(reason, output, max(-code, 0))
