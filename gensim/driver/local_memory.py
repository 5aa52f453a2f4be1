"""How a kernel's `__local` variables and arguments are laid out in shared local memory."""

from collections.abc import Sequence

from attrs import evolve

from device_tables import Target
from device_tables.errors import must_be
from gensim.launch import Kernel
from gensim.output.wording import counted

_WORD = 4


def reserved_slm_bytes(target: Target) -> int:
    """What comes before a kernel's first `__local` variable, so that none has the address 0."""
    return _WORD if target.rules.reserves_first_slm_word else 0


def as_compiled_by(target: Target, debians: Kernel) -> Kernel:
    """The kernel under this revision.

    Debian's compiler, which made it, counts the reserved word.
    """
    return evolve(
        debians,
        slm_bytes=debians.slm_bytes
        and max(debians.slm_bytes - _WORD + reserved_slm_bytes(target), 0),
    )


def cl_curbe_fill(kernel: Kernel, local_sizes: Sequence[int]) -> Kernel:
    """The compiled kernel with its `__local` arguments laid out after its variables."""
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
