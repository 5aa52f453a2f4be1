"""Beignet's checks of kernel names and kernel arguments, from src/cl_kernel.c and cl_program.c."""

from collections.abc import Collection, Sequence
from typing import Literal

from gensim.launch import Argument, Kernel

from .memory import MemoryObject
from .refusal import Refusal, Refusals
from .transfers import check_not_reallocated, intel_gpgpu_bind_buf

ArgumentValueKind = Literal[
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
"""The kind of value that the program passed for a kernel argument.

"no-value" is a NULL `arg_value`. "zeros" and "bytes" are plain data. "buffer", "image", "sampler"
and "pipe" are handles of live objects. "svm" is a pointer into shared virtual memory (SVM), and
"stray-pointer" is a pointer that was passed as SVM but is not. "foreign-memory" is a memory object
from another context.
"""

_HANDLE_BYTES = 8
_MAX_BUFFERS = 128
_POINTER_ARGUMENTS = (
    Argument("global", _HANDLE_BYTES, "", True),
    Argument("constant", _HANDLE_BYTES, "", True),
)


def clCreateKernelsInProgram(kernel_names: Collection[str]) -> Refusals:
    """Checks that the compiler produced at least one kernel."""
    if not kernel_names:
        yield Refusal("no-kernels")


def cl_program_get_kernel_names(kernel_names: Collection[str]) -> list[str]:
    """Returns a program's kernel names in Beignet's order, which is sorted by name."""
    return sorted(kernel_names)


def cl_program_create_kernel(kernel_names: Collection[str], name: str) -> Refusals:
    """Checks that the compiler produced the kernel that clCreateKernel asks for."""
    yield from clCreateKernelsInProgram(kernel_names)
    if name not in kernel_names:
        yield Refusal("kernel-name", name)


def cl_kernel_set_arg(
    arguments: Sequence[Argument], index: int, size: int, value_kind: ArgumentValueKind
) -> Refusals:
    """Checks a call of clSetKernelArg or clSetKernelArgSVMPointer."""
    if index >= len(arguments):
        yield Refusal("argument-index", index, len(arguments))
        return
    kind, declared_size, type_name, *_ = arguments[index]
    argument_label = f"{index} ({type_name})"
    if value_kind in ("svm", "stray-pointer"):
        if kind not in ("global", "constant"):
            yield Refusal("argument-object", argument_label, kind)
        if value_kind != "svm":
            yield Refusal("stray-pointer", argument_label)
    elif kind == "local":
        if size == 0:
            yield Refusal("empty-local-argument", argument_label)
        if value_kind != "no-value":
            yield Refusal("local-argument-value", argument_label)
    else:
        expected = _HANDLE_BYTES if kind == "sampler" else declared_size
        if size not in (declared_size, expected):
            yield Refusal("argument-size", (argument_label, size), expected)
        yield from _check_value(
            argument_label, "buffer" if kind in ("global", "constant") else kind, value_kind
        )


def _check_value(
    argument_label: str, expected_kind: str, value_kind: ArgumentValueKind
) -> Refusals:
    """Checks that the value passed for an argument is of the kind that the kernel expects."""
    if value_kind == expected_kind or (
        expected_kind == "buffer" and value_kind in ("no-value", "zeros", "pipe")
    ):
        return
    if value_kind == "no-value":
        yield Refusal("no-argument-value", argument_label)
    elif expected_kind == "value":
        return
    elif expected_kind == "sampler":
        yield Refusal("argument-no-sampler", argument_label, expected_kind)
    elif value_kind == "foreign-memory":
        yield Refusal("foreign-memory", argument_label)
    elif value_kind == "zeros":
        yield Refusal(f"null-{expected_kind}", argument_label, expected_kind)
    elif value_kind in ("bytes", "sampler"):
        yield Refusal("argument-no-memory", argument_label, expected_kind)
    else:
        yield Refusal("argument-object", argument_label, expected_kind)


def cl_kernel_check_args(unset: Sequence[int]) -> Refusals:
    """Checks that every kernel argument is set. `unset` lists the indices of any that are not."""
    if unset:
        yield Refusal("unset-argument", unset[0])


def check_buffer_count(
    kernel: Kernel, null_pointers: Collection[int], is_opencl_2: bool
) -> Refusals:
    """Checks that a launch binds at most 128 buffers, as intel_gpgpu_bind_buf asserts."""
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
    """Checks the memory object that a launch passes as a kernel argument.

    For a pointer into shared virtual memory, `offset` is its distance from the allocation's start.
    """
    if argument.kind == "image" or (argument.used and (argument.kind == "global" or is_opencl_2)):
        yield from intel_gpgpu_bind_buf(memory)
    elif argument.used:  # cl_upload_constant_buffer copies a __constant argument's data.
        if start := memory.start + offset:
            yield Refusal("constant-offset", f"{position} ({argument.type_name})", start)
        yield from check_not_reallocated(memory)


def may_fail_to_bind(memory: MemoryObject) -> bool:
    """Returns whether passing this memory object to a kernel could ever fail a check.

    This is always true for a sub-buffer or an image over a buffer, because creating a 1D image over
    the parent buffer later would reallocate the parent.
    """
    return bool(memory.parent) or any(
        any(cl_command_queue_bind_surface(pointer, 0, memory, offset=0, is_opencl_2=False))
        for pointer in _POINTER_ARGUMENTS
    )
