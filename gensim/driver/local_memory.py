"""Lays out a kernel's `__local` variables and arguments in shared local memory (SLM)."""

from collections.abc import Sequence

from attrs import evolve

from device_tables import Target
from device_tables.errors import must_be
from gensim.launch import Kernel
from gensim.output.wording import counted

_RESERVED_BYTES = 4


def reserved_slm_bytes(target: Target) -> int:
    """Returns the bytes reserved before the first `__local` variable, to avoid address 0."""
    return _RESERVED_BYTES if target.rules.reserves_first_slm_word else 0


def adjust_slm_for_revision(target: Target, debian_kernel: Kernel) -> Kernel:
    """Adjusts `slm_bytes` of a kernel built by Debian's compiler to suit the target's revision.

    Debian's compiler reserves four bytes before the `__local` variables. Older revisions do not.
    """
    return evolve(
        debian_kernel,
        slm_bytes=debian_kernel.slm_bytes
        and max(debian_kernel.slm_bytes - _RESERVED_BYTES + reserved_slm_bytes(target), 0),
    )


def cl_curbe_fill(kernel: Kernel, local_sizes: Sequence[int]) -> Kernel:
    """Adds the sizes of a compiled kernel's `__local` arguments to its shared local memory.

    The compiler counts only `__local` variables, because the program sets the size of each
    `__local` argument later. Beignet places the arguments after the variables, and aligns each
    argument. The size of an argument that the kernel never uses is not counted.

    Args:
        kernel: A kernel from `compile_kernels`.
        local_sizes: The size in bytes of each `__local` argument, in parameter order.

    Returns:
        A copy of the kernel with the total in `slm_bytes`, and with `local_args` empty.

    Raises:
        InputError: If there is not exactly one size for each `__local` argument, or the total is
            out of range.
    """
    if len(local_sizes) != len(kernel.local_args):
        expected = (
            f"{counted(len(kernel.local_args), 'size')}, one for each __local argument of the "
            "kernel"
        )
        raise must_be("local_args", expected, list(local_sizes))
    slm_offset = kernel.slm_bytes
    for argument, local_sz in zip(kernel.local_args, local_sizes, strict=True):
        slm_offset += -slm_offset % argument.alignment
        if argument.used:
            slm_offset += local_sz
    return evolve(kernel, slm_bytes=slm_offset, local_args=())
