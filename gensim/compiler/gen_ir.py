"""Finds the buffers that each kernel writes, in the IR that Beignet's compiler prints.

Each load, store and atomic names its buffer by a binding table index (bti), as in `bti:3`.
"""

import re
from collections.abc import Iterable

_FUNCTION = re.compile(r"^\.decl_function (\S+)\n(.*?)^\.end_function\n*", re.DOTALL | re.MULTILINE)
_WRITE = re.compile(r"^\s*(?!(?:BLOCK)?LOAD\.)(\S+) .*bti: ?(\S+)", re.MULTILINE)
_NOT_A_BUFFER = re.compile(r"\.(?:private|local)\b")


def split_ir(output: str) -> tuple[dict[str, set[str]], str]:
    """Returns the indices that each kernel writes through, and the output without the IR."""
    written = {
        name: {index for opcode, index in _WRITE.findall(body) if not _NOT_A_BUFFER.search(opcode)}
        for name, body in _FUNCTION.findall(output)
    }
    return written, _FUNCTION.sub("", output)


def may_write(index: int, argument_indices: Iterable[int], written: set[str] | None) -> bool:
    """Returns whether a kernel may write the global buffer that has this index.

    A write may go to any argument if its index is in a register, or belongs to no argument, as with
    the plain addresses of OpenCL C 2.0.
    """
    if written is None:
        return True
    return str(index) in written or not written <= set(map(str, argument_indices))
