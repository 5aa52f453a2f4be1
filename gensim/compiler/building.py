"""Compiles OpenCL C for a GPU, with caching, and returns the kernels or a build error."""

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
from gensim.driver.calls.miscompilations import describe_miscompilation
from gensim.driver.calls.programs import MAX_SAMPLERS
from gensim.driver.local_memory import adjust_slm_for_revision
from gensim.launch import MAX_CURBE_BYTES, Argument, Kernel, KernelCode, LocalArgument

from . import cache, process
from .errors import BuildError
from .failures import check_options, explain_failure, too_many_samplers
from .installation import Compiler, require_compiler
from .source import (
    Link,
    Source,
    compiler_variables,
    file_texts,
    include_folders,
    load_source,
    map_sources,
    sources_in,
)

_TRIVIAL_SOURCE = Source(
    "kernel void sound(global float *out) { out[get_global_id(0)] = sin(out[0]); }", variables=()
)


def compile_kernels(
    source: str | os.PathLike[str], device: str | Device, options: str = ""
) -> dict[str, Kernel]:
    """Compiles OpenCL C with Beignet's compiler, and returns the properties of each kernel.

    This needs the compiler (run `gensim compiler install`), but no GPU. Debian's revision of
    Beignet decides which GPUs and options are supported. Results are cached on disk.

    Args:
        source: OpenCL C text, or the `Path` of a file. A string is never treated as a file name.
            A file's folder is searched for included files after the -I folders.
        device: The GPU, as a product name ("HD 4600"), a key ("hsw-gt2"), a PCI id ("0x0412") or
            a `Device`.
        options: The build options, as passed to clBuildProgram, such as "-DTILE=16".

    Returns:
        A `Kernel` for each kernel name. Its `slm_bytes` counts only `__local` variables; use
        `gensim.driver.cl_curbe_fill` to add the sizes of `__local` arguments.

    Raises:
        BuildError: If the compiler rejects the source or crashes, or if Beignet is known to
            compile one of the kernels incorrectly.
        InputError: If an argument is invalid, or the file cannot be read.
        GensimError: If the compiler is missing or damaged, or does not finish.
    """
    target = target_of(device, DEBIAN)
    kernels = build(load_source(source, options), target)
    for name, kernel in kernels.items():
        if reason := describe_miscompilation(target, kernel.code):
            raise BuildError(f"{name}: {reason}", is_wrong=True)
    return kernels


def build_for_targets(
    source: Source, targets: Iterable[Target]
) -> dict[Target, dict[str, Kernel] | BuildError]:
    """Builds a source for each target, and returns each target's kernels or build error.

    The compiler runs once per GPU, in parallel on all cores.
    """

    def compile_for(gpu: Gpu) -> dict[str, Kernel] | BuildError:
        try:
            return _compile(source, gpu, cancelled)[0]
        except BuildError as error:
            return error

    def result_for(target: Target) -> dict[str, Kernel] | BuildError:
        outcome = check_options(source, target) or results[target.gpu]
        return outcome if isinstance(outcome, BuildError) else _adjust_for_revision(target, outcome)

    targets, cancelled = list(targets), threading.Event()
    gpus_needed = list(
        dict.fromkeys(target.gpu for target in targets if not check_options(source, target))
    )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            results = dict(zip(gpus_needed, pool.map(compile_for, gpus_needed), strict=True))
        finally:
            cancelled.set()
    return {target: result_for(target) for target in targets}


def build(
    program: Source | Link, target: Target, cancelled: threading.Event | None = None
) -> dict[str, Kernel]:
    """Builds a program for a target and returns its kernels by name, or raises BuildError.

    Setting the event `cancelled` stops the compiler.
    """
    return build_with_log(program, target, cancelled)[0]


def build_with_log(
    program: Source | Link, target: Target, cancelled: threading.Event | None = None
) -> tuple[dict[str, Kernel], str]:
    """Builds a program as `build` does, and returns the kernels and the compiler's warnings."""
    if error := check_options(program, target):
        raise error
    kernels, log = _compile(program, target.gpu, cancelled)
    return _adjust_for_revision(target, kernels), "".join(f"{line}\n" for line in _warnings_in(log))


def _warnings_in(log: str) -> list[str]:
    return [line for line in log.splitlines() if re.match(r"(?!ocl\w*\.h:).*: warning: ", line)]


def check_compiler(compiler: Compiler) -> None:
    """Raises GensimError unless the compiler is intact and can build a trivial kernel.

    This prevents a broken installation from being reported as a fault in the user's source.
    """
    if cache.load("compilers", compiler.identity):
        return
    compiler.check_library()
    if not process.attempt(
        compiler, _TRIVIAL_SOURCE, _pci_id(gpus()["ivb-gt2"]), False, None
    ).kernels:
        raise compiler.damaged("it cannot build a trivial test kernel")
    cache.store("compilers", compiler.identity, True)


def _adjust_for_revision(target: Target, kernels: dict[str, Kernel]) -> dict[str, Kernel]:
    return {name: adjust_slm_for_revision(target, kernel) for name, kernel in kernels.items()}


def compile_uncached(source: Source, target: Target, cancelled: threading.Event) -> process.Attempt:
    """Runs the compiler once, without using the cache or diagnosing a failure."""
    source = source._replace(variables=compiler_variables(map("=".join, os.environ.items())))
    return process.attempt(require_compiler(), source, _pci_id(target.gpu), False, cancelled)


def compiler_warnings(source: Source, target: Target) -> list[str]:
    """Returns the compiler's warnings for a source that builds."""
    source = source._replace(variables=compiler_variables(map("=".join, os.environ.items())))
    log = _cached_attempt(require_compiler(), _pci_id(target.gpu), None, source).log
    lines = _warnings_in(log)
    return [line.replace("stringInput.cl", source.name or "stringInput.cl") for line in lines]


def _compile(
    program: Source | Link, gpu: Gpu, cancelled: threading.Event | None
) -> tuple[dict[str, Kernel], str]:
    compiler = require_compiler()
    if sources_in(program)[0].variables is None:
        variables = compiler_variables(map("=".join, os.environ.items()))
        program = map_sources(program, lambda source: source._replace(variables=variables))
    run_compiler = partial(_cached_attempt, compiler, _pci_id(gpu), cancelled)
    result = run_compiler(program)
    if result.kernels is None:
        raise explain_failure(
            program,
            result,
            builds=lambda variant: run_compiler(variant).kernels is not None,
            intrinsics=partial(process.intrinsics_in, compiler, program, _pci_id(gpu), cancelled),
        )
    for entry in result.kernels:
        if entry["samplers"] > MAX_SAMPLERS:
            raise too_many_samplers(entry["name"], entry["samplers"])
    kernels = {
        entry["name"]: _make_kernel(entry, compiler.is_debian_build) for entry in result.kernels
    }
    return kernels, result.log


def _cached_attempt(
    compiler: Compiler, pci_id: int, cancelled: threading.Event | None, program: Source | Link
) -> process.Attempt:
    first = sources_in(program)[0]
    key = [
        compiler.identity,
        pci_id,
        map_sources(program, lambda source: source._replace(folder="", name="")),
    ]
    if (cached := cache.load("kernels", key, first.folder)) is not None:
        return process.Attempt(cached["kernels"], set(), cached["log"])
    started_ns = time.time_ns()
    result = process.attempt(compiler, program, pci_id, False, cancelled)
    if result.kernels is None and result.signal is None and compiler.is_debian_build:
        # Try the plain headers first, because the recorded results were made with them. But -Werror
        # or a -D option can break those headers without affecting the precompiled header that an
        # installed Beignet reads, so retry with the precompiled header.
        result = process.attempt(compiler, program, pci_id, True, cancelled)
    if not result.kernels:
        check_compiler(compiler)
    texts = [
        *(text for _, text in file_texts(program, result.included)),
        *(source.options for source in sources_in(program)),
    ]
    # __has_include tests files that clang does not list as dependencies, so skip the cache.
    if result.kernels is not None and not any("__has_include" in text for text in texts):
        searched = [
            folder
            for source in sources_in(program)
            for folder in (*include_folders(source.options), source.file_folder)
        ]
        files = cache.digests(cache.dependency_paths(result.included, searched), first.folder)
        if cache.unchanged_since(files, result.included, first.folder, started_ns):
            cache.store("kernels", key, {"kernels": result.kernels, "log": result.log}, files)
    return result


def _pci_id(gpu: Gpu) -> int:
    """Returns the PCI id to pass to the compiler for a GPU.

    A GPU that exists only in a fork uses the id of the first built-in GPU of the same generation.
    """
    is_built_in = gpu.key in gpus() and gpus()[gpu.key].generation == gpu.generation
    key = (
        gpu.key
        if is_built_in
        else next(k for k, known in gpus().items() if known.generation == gpu.generation)
    )
    return next(
        identity.pci_id
        for identity in identities()
        if identity.device.key == key and identity.pci_id
    )


def _make_kernel(properties: dict[str, Any], detects_unused_args: bool) -> Kernel:
    return Kernel(
        simd=properties["simd"],
        uses_slm=properties["uses_slm"] or properties["slm_bytes"] > 0,
        slm_bytes=properties["slm_bytes"],
        curbe_bytes=min(max(properties["curbe_bytes"], REGISTER_BYTES), MAX_CURBE_BYTES),
        scratch_bytes=properties["scratch_bytes"],
        required_local=properties["required_local"],
        local_args=[
            LocalArgument(n, alignment or 1, used or not detects_unused_args)
            for n, alignment, used in properties["local_args"]
        ],
        arguments=[
            Argument(kind, size, type_name, used or not detects_unused_args, is_read_only)
            for kind, size, type_name, used, is_read_only in properties["arguments"]
        ],
        has_stack=properties["has_stack"],
        code=KernelCode(*map(tuple, properties["code"])),
    )
