"""A port of src/intel/intel_gpgpu.c, which writes the GPU state and the walker command."""

from typing import NamedTuple

from device_tables import Target
from gensim.batch import GEN7, GEN8, REGISTER_BYTES, State, Walker, slm_code_for
from gensim.batch.shapes import Triple
from gensim.batch.walker import DWORD, SIMD_SIZES
from gensim.launch import Kernel


class Part(NamedTuple):
    """A box of equally sized work-groups, which one batch runs.

    If the local size divides the global size, the whole launch is one part. Otherwise the full
    work-groups are one part, and the remainder work-groups form further parts.
    """

    first_group: Triple
    groups: Triple
    """The number of work-groups in each dimension."""
    local: Triple


class Threads(NamedTuple):
    """The walker's description of the hardware threads in one work-group."""

    simd_sz: int
    thread_n: int
    right_mask: int
    """The lanes that run in the work-group's last thread, one bit per lane."""
    may_overflow: bool
    """Whether the revision lacks the assertion that keeps `thread_n` within the walker's field."""


def intel_gpgpu_get_curbe_size(target: Target, kernel: Kernel) -> tuple[int, int, bool]:
    """Computes the size of the CURBE, the buffer that contains the threads' payloads.

    Returns the registers allocated, the registers loaded, and whether the size was clamped to the
    GPU's maximum.
    """
    registers, device = kernel.curbe_bytes // REGISTER_BYTES, target.row
    if target.rules.curbe_load == "64-threads":
        return 480, 64 * registers, False
    if target.rules.curbe_load == "gpu-threads":
        return 480, device.threads * registers, False
    curbe_size = min(64 * registers, device.max_curbe_registers)
    return curbe_size, curbe_size, curbe_size < 64 * registers


def intel_gpgpu_states_setup(target: Target, kernel: Kernel, thread_n: int) -> State:
    """Returns the GPU state that Beignet sets before the walker.

    This combines intel_gpgpu_load_vfe_state, intel_gpgpu_load_curbe_buffer and
    intel_gpgpu_build_idrt.
    """
    allocated, loaded, _ = intel_gpgpu_get_curbe_size(target, kernel)
    generation = target.gpu.generation
    if generation < 8:
        threads_in_group, slm_sz = thread_n if kernel.uses_slm else 0, max(kernel.slm_bytes, 4096)
    else:
        threads_in_group, slm_sz = thread_n, kernel.slm_bytes
    return State(
        vfe_max_threads=target.row.threads,
        vfe_curbe_registers=allocated,
        curbe_load_bytes=loaded * REGISTER_BYTES,
        curbe_read_registers=kernel.curbe_bytes // REGISTER_BYTES,
        threads_in_group=threads_in_group,
        barrier=kernel.uses_slm,
        slm_code=slm_code_for(slm_sz, generation),
    )


def right_mask_for(group_sz: int, simd_sz: int) -> int:
    """Returns the mask of the lanes that have a work-item in a work-group's last thread.

    For example, 20 work-items at SIMD16 take two threads, and the second uses four lanes: 0b1111.
    Both of Beignet's walker functions begin with this calculation.
    """
    shift = group_sz % simd_sz or simd_sz
    return (1 << shift) - 1


def intel_gpgpu_walker_gen7(threads: Threads, part: Part) -> tuple[int, ...]:
    """Returns the walker's dwords for Ivy Bridge, Bay Trail and Haswell."""
    # Beignet's bug: this function ignores the part's first work-group id, so remainder
    # work-groups run as work-group 0.
    walker = _walker(threads, (0, 0, 0), part.groups)
    return GEN7.pack(walker, let_width_overflow=threads.may_overflow)


def intel_gpgpu_walker_gen7_with_start(threads: Threads, part: Part) -> tuple[int, ...]:
    """Returns the Gen7 walker's dwords in a fork that sets the first work-group, as Gen8 does."""
    walker = _walker(threads, part.first_group, part.groups)
    return GEN7.pack(walker, let_width_overflow=threads.may_overflow)


def intel_gpgpu_walker_gen8(threads: Threads, part: Part) -> tuple[int, ...]:
    """Returns the walker's dwords for Broadwell and later GPUs."""
    walker = _walker(threads, part.first_group, part.groups)
    return GEN8.pack(walker, let_width_overflow=threads.may_overflow)


def _walker(threads: Threads, start: Triple, groups: Triple) -> Walker:
    return Walker(
        simd_size=SIMD_SIZES.index(threads.simd_sz),
        width_max=threads.thread_n - 1,
        start_x=start[0] & DWORD,
        dimension_x=(start[0] + groups[0]) & DWORD,
        start_y=start[1] & DWORD,
        dimension_y=(start[1] + groups[1]) & DWORD,
        start_z=start[2] & DWORD,
        dimension_z=(start[2] + groups[2]) & DWORD,
        right_mask=threads.right_mask,
        bottom_mask=DWORD,
    )
