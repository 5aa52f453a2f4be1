"""The checks of buffers and of shared virtual memory, from src/cl_mem.c and cl_api_mem.c."""

from device_tables import Target
from device_tables.capabilities import capabilities_of

from .opencl import Memory, Status
from .refusal import Refusal

ACCESS = Memory.READ_WRITE | Memory.WRITE_ONLY | Memory.READ_ONLY
HOST_ACCESS = Memory.HOST_WRITE_ONLY | Memory.HOST_READ_ONLY | Memory.HOST_NO_ACCESS
NEEDS_POINTER = Memory.USE_HOST_PTR | Memory.COPY_HOST_PTR
HOST_POINTER = NEEDS_POINTER | Memory.ALLOC_HOST_PTR


def _has_several(flags: int, among: int) -> bool:
    return (flags & among).bit_count() > 1


def widens_access(flags: int, parents: int) -> bool:
    """Whether a part asks to read or to write what its parent buffer forbids."""
    return bool(parents & (Memory.READ_ONLY | Memory.WRITE_ONLY) and flags & ACCESS & ~parents)


def _check_size(target: Target, size: int) -> Refusal | None:
    most = capabilities_of(target).device["MAX_MEM_ALLOC_SIZE"]
    return Refusal("buffer-size", Status.INVALID_BUFFER_SIZE, size, most) if size > most else None


def cl_mem_new_buffer(
    target: Target, flags: int, size: int, has_host_pointer: bool
) -> Refusal | None:
    if size == 0:
        return Refusal("empty-buffer", Status.INVALID_BUFFER_SIZE)
    if (
        _has_several(flags, ACCESS)
        or _has_several(flags, HOST_ACCESS)
        or (flags & Memory.USE_HOST_PTR and _has_several(flags, HOST_POINTER))
        or flags & ~int(ACCESS | HOST_ACCESS | HOST_POINTER)
    ):
        return Refusal("memory-flags", Status.INVALID_VALUE, flags)
    if bool(flags & NEEDS_POINTER) != has_host_pointer:
        return Refusal("host-pointer", Status.INVALID_HOST_PTR, flags)
    return _check_size(target, size)


def cl_mem_new_sub_buffer(
    target: Target, flags: int, origin: int, size: int, parent_flags: int, parent_size: int
) -> Refusal | None:
    if (
        widens_access(flags, parent_flags)
        or flags & HOST_POINTER
        or _has_several(flags, HOST_ACCESS)
    ):
        return Refusal("memory-flags", Status.INVALID_VALUE, flags)
    if size == 0:
        return Refusal("empty-buffer", Status.INVALID_BUFFER_SIZE)
    if origin + size > parent_size:
        return Refusal("beyond-buffer", Status.INVALID_VALUE, origin + size, parent_size)
    alignment = capabilities_of(target).device["MEM_BASE_ADDR_ALIGN"] // 8
    if origin % alignment:
        return Refusal("sub-buffer-origin", Status.MISALIGNED_SUB_BUFFER_OFFSET, origin, alignment)
    return None


def cl_mem_svm_allocate(target: Target, flags: int, size: int, alignment: int) -> Refusal | None:
    """The checks of clSVMAlloc, which has no status and returns NULL for each refusal."""
    if alignment.bit_count() > 1:
        return Refusal("svm-alignment", Status.INVALID_VALUE, alignment)
    if size == 0:
        return Refusal("empty-buffer", Status.INVALID_BUFFER_SIZE)
    if flags & (Memory.SVM_FINE_GRAIN_BUFFER | Memory.SVM_ATOMICS):
        return Refusal("fine-grained-svm", Status.INVALID_VALUE)
    if _has_several(flags, ACCESS):
        return Refusal("memory-flags", Status.INVALID_VALUE, flags)
    return _check_size(target, size)


def check_empty_transfer(function: str) -> Refusal | None:
    """Each transfer begins by refusing no bytes, or a region with a zero in it.

    Only these two do not.
    """
    is_allowed = function in ("clEnqueueCopyBuffer", "clEnqueueFillBuffer")
    return None if is_allowed else Refusal("empty-transfer", Status.INVALID_VALUE)
