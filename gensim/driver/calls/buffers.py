"""The checks of buffers and of shared virtual memory, from src/cl_mem.c and cl_api_mem.c."""

from collections.abc import Sequence

from device_tables import Target
from device_tables.capabilities import capabilities_of
from device_tables.opencl import Memory

from .memory import MemoryObject, Pointer, aligned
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
    return Refusal("buffer-size", size, most) if size > most else None


def cl_mem_new_buffer(target: Target, flags: int, size: int, pointer: Pointer) -> Refusal | None:
    if size == 0:
        return Refusal("empty-buffer")
    if (
        _has_several(flags, ACCESS)
        or _has_several(flags, HOST_ACCESS)
        or (flags & Memory.USE_HOST_PTR and _has_several(flags, HOST_POINTER))
        or flags & ~int(ACCESS | HOST_ACCESS | HOST_POINTER)
    ):
        return Refusal("memory-flags", flags)
    if bool(flags & NEEDS_POINTER) == pointer.is_null:
        return Refusal("host-pointer", flags)
    is_inside_svm = flags & Memory.USE_HOST_PTR and pointer.svm_offset
    return _check_size(target, size) or (Refusal("buffer-inside-svm") if is_inside_svm else None)


def cl_mem_allocate(
    target: Target, flags: int, size: int, pointer: Pointer, place_in_page: int
) -> MemoryObject:
    """Makes a buffer. Beignet shares the host's pages where it can, and otherwise copies them."""
    buffer, traits = MemoryObject("buffer", flags, aligned(size, 4)), capabilities_of(target).traits
    unit = 64 if "shares-cache-lines" in traits else 4096
    if flags & Memory.ALLOC_HOST_PTR:
        buffer.is_userptr = "shares-own-pages" in traits
    elif buffer.uses_host_pointer and pointer.svm.kind == "svm":
        buffer.is_userptr = True
    elif (
        buffer.uses_host_pointer
        and place_in_page % unit == buffer.size % unit == 0
        and "shares-pages" in traits
    ):
        buffer.is_userptr, buffer.place_in_page = True, place_in_page
    return buffer


def cl_mem_new_sub_buffer(
    target: Target, parent: MemoryObject, flags: int, region: Sequence[int]
) -> Refusal | None:
    if parent.kind != "buffer" or parent.parent:
        return Refusal("no-memory")
    if (
        widens_access(flags, parent.flags)
        or flags & HOST_POINTER
        or _has_several(flags, HOST_ACCESS)
    ):
        return Refusal("memory-flags", flags)
    if not region:
        return Refusal("no-region")
    origin, size = region
    if size == 0:
        return Refusal("empty-buffer")
    if origin + size > parent.size:
        return Refusal("beyond-buffer", origin + size, parent.size)
    alignment = capabilities_of(target).device["MEM_BASE_ADDR_ALIGN"] // 8
    return Refusal("sub-buffer-origin", origin, alignment) if origin % alignment else None


def sub_buffer(parent: MemoryObject, flags: int, origin: int, size: int) -> MemoryObject:
    for kind in (ACCESS, HOST_ACCESS, HOST_POINTER):
        flags |= 0 if flags & kind else parent.flags & int(kind)
    return MemoryObject(
        "buffer", flags, size, parent, origin, parent.is_userptr, moves=parent.moves
    )


def cl_mem_svm_allocate(target: Target, flags: int, size: int, alignment: int) -> Refusal | None:
    """The checks of clSVMAlloc, which has no status and returns NULL for each refusal."""
    if alignment.bit_count() > 1:
        return Refusal("svm-alignment", alignment)
    if size == 0:
        return Refusal("empty-buffer")
    if flags & (Memory.SVM_FINE_GRAIN_BUFFER | Memory.SVM_ATOMICS):
        return Refusal("fine-grained-svm")
    if _has_several(flags, ACCESS):
        return Refusal("memory-flags", flags)
    return _check_size(target, size)
