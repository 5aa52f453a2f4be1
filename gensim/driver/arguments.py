"""The checks of a kernel's arguments, from src/cl_kernel.c and cl_program.c."""

from collections.abc import Collection, Sequence
from typing import Literal

from gensim.launch import Argument

from .opencl import Status
from .refusal import Refusal

Holding = Literal[
    "no-value", "zeros", "bytes", "buffer", "image", "sampler", "pipe", "svm", "stray-pointer"
]
"""What the program gave: a NULL `arg_value`, plain bytes, the handle of a live object, or a pointer
meant as SVM.
"""

_HANDLE_BYTES = 8


def cl_program_create_kernel(kernel_names: Collection[str], name: str) -> Refusal | None:
    if not kernel_names:
        return Refusal("no-kernels", Status.INVALID_PROGRAM_EXECUTABLE)
    return (
        None if name in kernel_names else Refusal("kernel-name", Status.INVALID_KERNEL_NAME, name)
    )


def cl_kernel_set_arg(
    arguments: Sequence[Argument], index: int, size: int, holds: Holding
) -> Refusal | None:
    if index >= len(arguments):
        return Refusal("argument-index", Status.INVALID_ARG_INDEX, index, len(arguments))
    kind, own_size, type_name = arguments[index]
    which = f"{index} ({type_name})"
    if holds in ("svm", "stray-pointer"):
        return _cl_kernel_set_arg_svm_pointer(which, kind, holds)
    if kind == "local":
        if size == 0:
            return Refusal("empty-local-argument", Status.INVALID_ARG_SIZE, which)
        return (
            None
            if holds == "no-value"
            else Refusal("local-argument-value", Status.INVALID_ARG_VALUE, which)
        )
    expected = _HANDLE_BYTES if kind == "sampler" else own_size
    if size not in (own_size, expected):
        return Refusal("argument-size", Status.INVALID_ARG_SIZE, (which, size), expected)

    if kind in ("global", "constant") and holds in ("no-value", "zeros"):
        return None
    if holds == "no-value":
        return Refusal("no-argument-value", Status.INVALID_ARG_VALUE, which)
    if kind == "value":
        return None
    wanted = "buffer" if kind in ("global", "constant") else kind
    if kind == "sampler":
        return (
            None
            if holds == "sampler"
            else Refusal("argument-object", Status.INVALID_SAMPLER, which, wanted)
        )
    if (
        holds == "zeros"
    ):  # Beignet reads a pipe's packet size through it, and asserts that an image is none.
        return Refusal("null-object", None, which, wanted)
    if holds in ("bytes", "sampler"):
        return Refusal("argument-object", Status.INVALID_MEM_OBJECT, which, wanted)
    if (kind == "image") != (holds == "image") or (kind == "pipe" and holds != "pipe"):
        return Refusal("argument-object", Status.INVALID_ARG_VALUE, which, wanted)
    return None


def _cl_kernel_set_arg_svm_pointer(which: str, kind: str, holds: Holding) -> Refusal | None:
    if kind not in ("global", "constant"):
        return Refusal("argument-object", Status.INVALID_ARG_VALUE, which, kind)
    return None if holds == "svm" else Refusal("stray-pointer", Status.INVALID_ARG_VALUE, which)


def cl_kernel_check_args(unset: Sequence[int]) -> Refusal | None:
    return Refusal("unset-argument", Status.INVALID_KERNEL_ARGS, unset[0]) if unset else None
