"""The state and the walker, as src/intel/intel_gpgpu.c writes them."""

from typing import NamedTuple

from device_tables import Target
from gensim.batch import GEN7, GEN8, REGISTER_BYTES, State, Walker, slm_code_for
from gensim.batch.shapes import Triple
from gensim.batch.walker import DWORD, SIMD_SIZES
from gensim.launch import Kernel


class Part(NamedTuple):
    """A box of equal groups: a whole launch, or its body, or one of its edges."""

    first_group: Triple
    groups: Triple
    local: Triple


class Threads(NamedTuple):
    """What the walker is told of a group."""

    simd_sz: int
    thread_n: int
    right_mask: int
    may_overflow: bool


def intel_gpgpu_get_curbe_size(target: Target, kernel: Kernel) -> tuple[int, int, bool]:
    """The payload registers that are allocated, those that are loaded, and whether they were
    clamped.
    """
    registers, device = kernel.curbe_bytes // REGISTER_BYTES, target.row
    if target.rules.curbe_load == "64-threads":
        return 480, 64 * registers, False
    if target.rules.curbe_load == "gpu-threads":
        return 480, device.threads * registers, False
    curbe_size = min(64 * registers, device.max_curbe_registers)
    return curbe_size, curbe_size, curbe_size < 64 * registers


def intel_gpgpu_states_setup(target: Target, kernel: Kernel, thread_n: int) -> State:
    """What intel_gpgpu_load_vfe_state, intel_gpgpu_load_curbe_buffer and intel_gpgpu_build_idrt
    set.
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
    """The lanes of a group's last thread, as both walker functions begin by working them out."""
    shift = group_sz % simd_sz or simd_sz
    return (1 << shift) - 1


def intel_gpgpu_walker_gen7(threads: Threads, part: Part) -> tuple[int, ...]:
    """Writes the walker of Ivy Bridge, Bay Trail and Haswell."""
    # Beignet never taught this one where a part starts, so an edge lands on group 0.
    walker = _walker(threads, (0, 0, 0), part.groups)
    return GEN7.pack(walker, let_width_overflow=threads.may_overflow)


def intel_gpgpu_walker_gen8(threads: Threads, part: Part) -> tuple[int, ...]:
    """Writes the walker of Broadwell and later GPUs."""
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
