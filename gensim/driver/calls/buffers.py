"""Beignet's rules for creating buffers and shared virtual memory (src/cl_mem.c, cl_api_mem.c)."""

from collections.abc import Sequence

from device_tables import Target
from device_tables.opencl import Memory

from .memory import MemoryObject, Pointer, aligned
from .refusal import Refusal, Refusals

ACCESS = Memory.READ_WRITE | Memory.WRITE_ONLY | Memory.READ_ONLY
HOST_ACCESS = Memory.HOST_WRITE_ONLY | Memory.HOST_READ_ONLY | Memory.HOST_NO_ACCESS
NEEDS_POINTER = Memory.USE_HOST_PTR | Memory.COPY_HOST_PTR
HOST_POINTER = NEEDS_POINTER | Memory.ALLOC_HOST_PTR


def _has_multiple_flags(flags: int, mask: int) -> bool:
    return (flags & mask).bit_count() > 1


def widens_access(flags: int, parent_flags: int) -> bool:
    """Returns whether a sub-buffer or image asks for access that its parent buffer forbids."""
    return bool(
        parent_flags & (Memory.READ_ONLY | Memory.WRITE_ONLY) and flags & ACCESS & ~parent_flags
    )


def _check_size(target: Target, size: int) -> Refusals:
    if size > (max_size := target.capabilities.number("CL_DEVICE_MAX_MEM_ALLOC_SIZE")):
        yield Refusal("buffer-size", size, max_size)


def cl_mem_new_buffer(target: Target, flags: int, size: int, pointer: Pointer) -> Refusals:
    """Checks the flags, size and host pointer that are passed to clCreateBuffer."""
    if size == 0:
        yield Refusal("empty-buffer")
    if (
        _has_multiple_flags(flags, ACCESS)
        or _has_multiple_flags(flags, HOST_ACCESS)
        or (flags & Memory.USE_HOST_PTR and _has_multiple_flags(flags, HOST_POINTER))
        or flags & ~int(ACCESS | HOST_ACCESS | HOST_POINTER)
    ):
        yield Refusal("memory-flags", flags)
    if bool(flags & NEEDS_POINTER) != pointer.is_given:
        yield Refusal("host-pointer", flags)
    yield from _check_size(target, size)
    if flags & Memory.USE_HOST_PTR and pointer.svm_offset:
        yield Refusal("buffer-inside-svm")


def cl_mem_allocate(
    target: Target, flags: int, size: int, pointer: Pointer, place_in_page: int
) -> MemoryObject:
    """Creates a buffer, and decides whether the GPU shares the host's pages or uses a copy.

    `place_in_page` is the host pointer's offset within its memory page.
    """
    buffer, rules = MemoryObject("buffer", flags, aligned(size, 4)), target.rules
    unit = {"pages": 4096, "cache-lines": 64}.get(rules.host_pointer_sharing)
    if flags & Memory.ALLOC_HOST_PTR:
        buffer.is_userptr = rules.shares_allocated_host_memory
    elif buffer.uses_host_pointer and pointer.svm.kind == "svm":
        buffer.is_userptr = True
    elif buffer.uses_host_pointer and unit and place_in_page % unit == buffer.size % unit == 0:
        buffer.is_userptr, buffer.place_in_page = True, place_in_page
    return buffer


def cl_mem_new_sub_buffer(
    target: Target, parent: MemoryObject, flags: int, region: Sequence[int]
) -> Refusals:
    """Checks a call of clCreateSubBuffer. `region` is (origin, size), or empty if it was NULL."""
    if parent.kind != "buffer" or parent.parent:
        yield Refusal("no-memory")
    if (
        widens_access(flags, parent.flags)
        or flags & HOST_POINTER
        or _has_multiple_flags(flags, HOST_ACCESS)
    ):
        yield Refusal("memory-flags", flags)
    if not region:
        yield Refusal("no-region")
        return
    origin, size = region
    if size == 0:
        yield Refusal("empty-buffer")
    if origin + size > parent.size:
        yield Refusal("beyond-buffer", origin + size, parent.size)
    alignment = target.capabilities.number("CL_DEVICE_MEM_BASE_ADDR_ALIGN") // 8
    if alignment and origin % alignment:
        yield Refusal("sub-buffer-origin", origin, alignment)


def sub_buffer(parent: MemoryObject, flags: int, origin: int, size: int) -> MemoryObject:
    """Creates a sub-buffer, which inherits each category of flags that it does not specify."""
    for kind in (ACCESS, HOST_ACCESS, HOST_POINTER):
        flags |= 0 if flags & kind else parent.flags & int(kind)
    return MemoryObject(
        "buffer", flags, size, parent, origin, parent.is_userptr, reallocations=parent.reallocations
    )


def cl_mem_svm_allocate(target: Target, flags: int, size: int, alignment: int) -> Refusals:
    """Checks a call of clSVMAlloc, which reports every failure by returning NULL."""
    if alignment.bit_count() > 1:
        yield Refusal("svm-alignment", alignment)
    if size == 0:
        yield Refusal("empty-buffer")
    if flags & (Memory.SVM_FINE_GRAIN_BUFFER | Memory.SVM_ATOMICS):
        yield Refusal("fine-grained-svm")
    if _has_multiple_flags(flags, ACCESS):
        yield Refusal("memory-flags", flags)
    yield from _check_size(target, size)
