"""Compiles a source for a GPU, or recalls the result, and tells what became of it."""

import os
import re
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from device_tables import Device, Gpu, Target, gpus, identities
from device_tables.names.revisions import DEBIAN
from device_tables.target import target_of
from gensim.batch import REGISTER_BYTES
from gensim.driver.calls.kernel_code import wrong_code
from gensim.driver.calls.programs import MAX_SAMPLERS
from gensim.driver.local_memory import as_compiled_by
from gensim.launch import MAX_CURBE_BYTES, Argument, Kernel, KernelCode, LocalArgument

from . import cache, process
from .errors import BuildError
from .failures import check_options, explain_failure, too_many_samplers
from .installation import Compiler, require_compiler
from .source import (
    Link,
    Source,
    compiler_variables,
    each_source,
    include_folders,
    source_of,
    sources_in,
    texts_of,
)

_SOUND_SOURCE = Source(
    "kernel void sound(global float *out) { out[get_global_id(0)] = sin(out[0]); }", variables=()
)


def compile_kernels(
    source: str | os.PathLike[str], device: str | Device, options: str = ""
) -> dict[str, Kernel]:
    """Each kernel of the source by name, as Beignet's compiler builds it for the device.

    Raises BuildError, also for a kernel that is known to be built wrongly.
    """
    target = target_of(device, DEBIAN)
    kernels = build(source_of(source, options), target)
    for name, kernel in kernels.items():
        if reason := wrong_code(target, kernel.code):
            raise BuildError(f"{name}: {reason}", is_wrong=True)
    return kernels


def build_for_each(
    source: Source, targets: Iterable[Target]
) -> dict[Target, dict[str, Kernel] | BuildError]:
    """One compile for each GPU, on all cores."""

    def compiled(gpu: Gpu) -> dict[str, Kernel] | BuildError:
        try:
            return _compiled(source, gpu, abandoned)[0]
        except BuildError as error:
            return error

    def under(target: Target) -> dict[str, Kernel] | BuildError:
        found = check_options(source, target) or results[target.gpu]
        return found if isinstance(found, BuildError) else _as_of(target, found)

    targets, abandoned = list(targets), threading.Event()
    wanted = list(
        dict.fromkeys(target.gpu for target in targets if not check_options(source, target))
    )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            results = dict(zip(wanted, pool.map(compiled, wanted), strict=True))
        finally:
            abandoned.set()
    return {target: under(target) for target in targets}


def build(
    program: Source | Link, target: Target, abandoned: threading.Event | None = None
) -> dict[str, Kernel]:
    """Builds a program for a target, or raises BuildError.

    Setting `abandoned` stops the compiler.
    """
    return build_with_log(program, target, abandoned)[0]


def build_with_log(
    program: Source | Link, target: Target, abandoned: threading.Event | None = None
) -> tuple[dict[str, Kernel], str]:
    """Does what `build` does, and gives the compiler's warnings too."""
    if error := check_options(program, target):
        raise error
    kernels, log = _compiled(program, target.gpu, abandoned)
    return _as_of(target, kernels), "".join(f"{line}\n" for line in _warnings_in(log))


def _warnings_in(log: str) -> list[str]:
    return [line for line in log.splitlines() if re.match(r"(?!ocl\w*\.h:).*: warning: ", line)]


def check_compiler(compiler: Compiler) -> None:
    """Checks that the compiler is whole and builds a sound source, before a source is blamed."""
    if cache.recall("compilers", compiler.identity):
        return
    compiler.check_library()
    if not process.attempt(
        compiler, _SOUND_SOURCE, _pci_id(gpus()["ivb-gt2"]), False, None
    ).kernels:
        raise compiler.damaged("it fails on a sound source")
    cache.keep("compilers", compiler.identity, True)


def _as_of(target: Target, kernels: dict[str, Kernel]) -> dict[str, Kernel]:
    return {name: as_compiled_by(target, kernel) for name, kernel in kernels.items()}


def try_once(source: Source, target: Target, abandoned: threading.Event) -> process.Attempt:
    """Runs the compiler, with no cache and no search for a cause."""
    source = source._replace(variables=compiler_variables(map("=".join, os.environ.items())))
    return process.attempt(require_compiler(), source, _pci_id(target.gpu), False, abandoned)


def warnings_of(source: Source, target: Target) -> list[str]:
    """Gives the compiler's warnings about a source that builds."""
    source = source._replace(variables=compiler_variables(map("=".join, os.environ.items())))
    log = _attempted(require_compiler(), _pci_id(target.gpu), None, source).log
    lines = _warnings_in(log)
    return [line.replace("stringInput.cl", source.name or "stringInput.cl") for line in lines]


def _compiled(
    program: Source | Link, gpu: Gpu, abandoned: threading.Event | None
) -> tuple[dict[str, Kernel], str]:
    compiler = require_compiler()
    if sources_in(program)[0].variables is None:
        variables = compiler_variables(map("=".join, os.environ.items()))
        program = each_source(program, lambda source: source._replace(variables=variables))
    attempted = partial(_attempted, compiler, _pci_id(gpu), abandoned)
    result = attempted(program)
    if result.kernels is None:
        raise explain_failure(
            program,
            result,
            builds=lambda other: attempted(other).kernels is not None,
            intrinsics=partial(process.intrinsics_in, compiler, program, _pci_id(gpu), abandoned),
        )
    for entry in result.kernels:
        if entry["samplers"] > MAX_SAMPLERS:
            raise too_many_samplers(entry["name"], entry["samplers"])
    kernels = {entry["name"]: _kernel(entry, compiler.is_debians) for entry in result.kernels}
    return kernels, result.log


def _attempted(
    compiler: Compiler, pci_id: int, abandoned: threading.Event | None, program: Source | Link
) -> process.Attempt:
    first = sources_in(program)[0]
    key = [
        compiler.identity,
        pci_id,
        each_source(program, lambda source: source._replace(folder="", name="")),
    ]
    if (kept := cache.recall("kernels", key, first.folder)) is not None:
        return process.Attempt(kept["kernels"], set(), kept["log"])
    began = time.time_ns()
    result = process.attempt(compiler, program, pci_id, False, abandoned)
    if result.kernels is None and result.signal is None and compiler.is_debians:
        # The recordings were made with the plain headers. But -Werror or a -D can break those, and
        # does not touch the precompiled one that an installed Beignet reads.
        result = process.attempt(compiler, program, pci_id, True, abandoned)
    if not result.kernels:
        check_compiler(compiler)
    texts = [
        *(text for _, text in texts_of(program, result.included)),
        *(s.options for s in sources_in(program)),
    ]
    # It reads unlisted files.
    if result.kernels is not None and not any("__has_include" in text for text in texts):
        searched = [
            folder
            for s in sources_in(program)
            for folder in (*include_folders(s.options), s.beside)
        ]
        files = cache.digests(cache.files_that_decide(result.included, searched), first.folder)
        if cache.are_as_read(files, result.included, first.folder, began):
            cache.keep("kernels", key, {"kernels": result.kernels, "log": result.log}, files)
    return result


def _pci_id(gpu: Gpu) -> int:
    """A GPU that only a fork has is compiled for as the first of its generation."""
    is_known = gpu.key in gpus() and gpus()[gpu.key].generation == gpu.generation
    key = (
        gpu.key
        if is_known
        else next(k for k, known in gpus().items() if known.generation == gpu.generation)
    )
    return next(
        identity.pci_id
        for identity in identities()
        if identity.device.key == key and identity.pci_id
    )


def _kernel(facts: dict[str, Any], knows_unused: bool) -> Kernel:
    return Kernel(
        simd=facts["simd"],
        uses_slm=facts["uses_slm"] or facts["slm_bytes"] > 0,
        slm_bytes=facts["slm_bytes"],
        curbe_bytes=min(max(facts["curbe_bytes"], REGISTER_BYTES), MAX_CURBE_BYTES),
        scratch_bytes=facts["scratch_bytes"],
        required_local=facts["required_local"],
        local_args=[
            LocalArgument(n, alignment or 1, used or not knows_unused)
            for n, alignment, used in facts["local_args"]
        ],
        arguments=[
            Argument(kind, size, type_name, used or not knows_unused, is_read_only)
            for kind, size, type_name, used, is_read_only in facts["arguments"]
        ],
        has_stack=facts["has_stack"],
        code=KernelCode(*map(tuple, facts["code"])),
    )
