"""The checks of a kernel's arguments, from src/cl_kernel.c and cl_program.c."""

from collections.abc import Collection, Sequence
from typing import Literal

from gensim.launch import Argument

from .memory import MemoryObject
from .refusal import Refusal, Refusals
from .transfers import check_history, intel_gpgpu_bind_buf

Holding = Literal[
    "no-value", "zeros", "bytes", "buffer", "image", "sampler", "pipe", "svm", "stray-pointer"
]
"""What the program gave: a NULL `arg_value`, plain bytes, the handle of a live object, or a pointer
meant as SVM.
"""

_HANDLE_BYTES = 8


def cl_program_create_kernel(kernel_names: Collection[str], name: str) -> Refusal | None:
    if not kernel_names:
        return Refusal("no-kernels")
    return None if name in kernel_names else Refusal("kernel-name", name)


def cl_kernel_set_arg(
    arguments: Sequence[Argument], index: int, size: int, holds: Holding
) -> Refusal | None:
    if index >= len(arguments):
        return Refusal("argument-index", index, len(arguments))
    kind, own_size, type_name, _ = arguments[index]
    which = f"{index} ({type_name})"
    if holds in ("svm", "stray-pointer"):
        return _cl_kernel_set_arg_svm_pointer(which, kind, holds)
    if kind == "local":
        if size == 0:
            return Refusal("empty-local-argument", which)
        return None if holds == "no-value" else Refusal("local-argument-value", which)
    expected = _HANDLE_BYTES if kind == "sampler" else own_size
    if size not in (own_size, expected):
        return Refusal("argument-size", (which, size), expected)

    if kind in ("global", "constant") and holds in ("no-value", "zeros"):
        return None
    if holds == "no-value":
        return Refusal("no-argument-value", which)
    if kind == "value":
        return None
    wanted = "buffer" if kind in ("global", "constant") else kind
    if kind == "sampler":
        return None if holds == "sampler" else Refusal("argument-no-sampler", which, wanted)
    if holds == "zeros":
        return Refusal(f"null-{wanted}", which, wanted)
    if holds in ("bytes", "sampler"):
        return Refusal("argument-no-memory", which, wanted)
    if (kind == "image") != (holds == "image") or (kind == "pipe" and holds != "pipe"):
        return Refusal("argument-object", which, wanted)
    return None


def _cl_kernel_set_arg_svm_pointer(which: str, kind: str, holds: Holding) -> Refusal | None:
    if kind not in ("global", "constant"):
        return Refusal("argument-object", which, kind)
    return None if holds == "svm" else Refusal("stray-pointer", which)


def cl_kernel_check_args(unset: Sequence[int]) -> Refusal | None:
    return Refusal("unset-argument", unset[0]) if unset else None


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
