"""The checks of a kernel's arguments, from src/cl_kernel.c and cl_program.c."""

from collections.abc import Collection, Sequence
from typing import Literal

from gensim.launch import Argument, Kernel

from .memory import MemoryObject
from .refusal import Refusal, Refusals
from .transfers import check_history, intel_gpgpu_bind_buf

Holding = Literal[
    "no-value",
    "zeros",
    "bytes",
    "buffer",
    "image",
    "sampler",
    "pipe",
    "svm",
    "stray-pointer",
    "foreign-memory",
]
"""What the program gave: a NULL `arg_value`, plain bytes, the handle of a live object, a pointer
meant as SVM, or memory of another context.
"""

_HANDLE_BYTES = 8
_MAX_BUFFERS = 128
_POINTERS = (
    Argument("global", _HANDLE_BYTES, "", True),
    Argument("constant", _HANDLE_BYTES, "", True),
)


def clCreateKernelsInProgram(kernel_names: Collection[str]) -> Refusals:
    """Checks that the compiler produced any kernel."""
    if not kernel_names:
        yield Refusal("no-kernels")


def cl_program_get_kernel_names(kernel_names: Collection[str]) -> list[str]:
    """Puts a program's kernels in Beignet's order, which is that of their names."""
    return sorted(kernel_names)


def cl_program_create_kernel(kernel_names: Collection[str], name: str) -> Refusals:
    """Checks clCreateKernel against the kernels that the compiler produced."""
    yield from clCreateKernelsInProgram(kernel_names)
    if name not in kernel_names:
        yield Refusal("kernel-name", name)


def cl_kernel_set_arg(
    arguments: Sequence[Argument], index: int, size: int, holds: Holding
) -> Refusals:
    """Checks clSetKernelArg, or clSetKernelArgSVMPointer if it holds a pointer."""
    if index >= len(arguments):
        yield Refusal("argument-index", index, len(arguments))
        return
    kind, own_size, type_name, *_ = arguments[index]
    which = f"{index} ({type_name})"
    if holds in ("svm", "stray-pointer"):
        if kind not in ("global", "constant"):
            yield Refusal("argument-object", which, kind)
        if holds != "svm":
            yield Refusal("stray-pointer", which)
    elif kind == "local":
        if size == 0:
            yield Refusal("empty-local-argument", which)
        if holds != "no-value":
            yield Refusal("local-argument-value", which)
    else:
        expected = _HANDLE_BYTES if kind == "sampler" else own_size
        if size not in (own_size, expected):
            yield Refusal("argument-size", (which, size), expected)
        yield from _check_value(which, "buffer" if kind in ("global", "constant") else kind, holds)


def _check_value(which: str, wanted: str, holds: Holding) -> Refusals:
    if holds == wanted or (wanted == "buffer" and holds in ("no-value", "zeros", "pipe")):
        return
    if holds == "no-value":
        yield Refusal("no-argument-value", which)
    elif wanted == "value":
        return
    elif wanted == "sampler":
        yield Refusal("argument-no-sampler", which, wanted)
    elif holds == "foreign-memory":
        yield Refusal("foreign-memory", which)
    elif holds == "zeros":
        yield Refusal(f"null-{wanted}", which, wanted)
    elif holds in ("bytes", "sampler"):
        yield Refusal("argument-no-memory", which, wanted)
    else:
        yield Refusal("argument-object", which, wanted)


def cl_kernel_check_args(unset: Sequence[int]) -> Refusals:
    """Checks that a launch has all of its arguments. `unset` are the positions of the others."""
    if unset:
        yield Refusal("unset-argument", unset[0])


def check_buffer_count(
    kernel: Kernel, null_pointers: Collection[int], is_opencl_2: bool
) -> Refusals:
    """Checks the assertion of intel_gpgpu_bind_buf, which has room for so many buffers."""
    kinds = ("global", "pipe", "constant") if is_opencl_2 else ("global", "pipe")
    count = kernel.has_stack + sum(
        argument.used and argument.kind in kinds and position not in null_pointers
        for position, argument in enumerate(kernel.arguments)
    )
    if count > _MAX_BUFFERS:
        yield Refusal("many-buffers", count, _MAX_BUFFERS)


def cl_command_queue_bind_surface(
    argument: Argument, position: int, memory: MemoryObject, offset: int, is_opencl_2: bool
) -> Refusals:
    """Checks the memory of a launch's argument. `offset` is that of a pointer into SVM."""
    if argument.kind == "image" or (argument.used and (argument.kind == "global" or is_opencl_2)):
        yield from intel_gpgpu_bind_buf(memory)
    elif argument.used:  # cl_upload_constant_buffer copies it.
        if start := memory.start + offset:
            yield Refusal("constant-offset", f"{position} ({argument.type_name})", start)
        yield from check_history(memory)


def may_fail_to_bind(memory: MemoryObject) -> bool:
    """Whether cl_command_queue_bind_surface can ever refuse this memory.

    A part of a buffer always can, as a 1D image may yet move that buffer.
    """
    return bool(memory.parent) or any(
        any(cl_command_queue_bind_surface(pointer, 0, memory, offset=0, is_opencl_2=False))
        for pointer in _POINTERS
    )
