"""What Beignet writes for one part of a launch: state, payload and walker."""

from functools import lru_cache
from typing import NamedTuple

from gensim.launch import Kernel
from gensim.sizes import Triple
from gensim.words import GEN7, MAX_THREADS, REGISTER_BYTES, LocalIds, State, Walker, layout_for, slm_code_for
from gensim.words.walker import DWORD, SIMD_SIZES

from .target import Target

_FIXED_CURBE_REGISTERS = 480
_GEN7_LEAST_SLM = 4096


class Stretch(NamedTuple):
    """Equal groups along one dimension."""

    first_group: int
    groups: int
    local: int


Part = tuple[Stretch, Stretch, Stretch]


def curbe_is_clamped(target: Target, kernel: Kernel) -> bool:
    wanted = MAX_THREADS * kernel.curbe_bytes // REGISTER_BYTES
    return target.rules.curbe_load == "clamped" and wanted > target.row.max_curbe_registers


def state_for(target: Target, kernel: Kernel, threads: int) -> State:
    row, generation = target.row, target.gpu.generation
    registers = kernel.curbe_bytes // REGISTER_BYTES
    if target.rules.curbe_load == "clamped":
        allocated = loaded = min(MAX_THREADS * registers, row.max_curbe_registers)
    else:
        allocated = _FIXED_CURBE_REGISTERS
        loaded = registers * (row.threads if target.rules.curbe_load == "gpu-threads" else MAX_THREADS)
    on_gen7 = layout_for(generation) is GEN7
    return State(
        vfe_max_threads=row.threads,
        vfe_curbe_registers=allocated,
        curbe_load_bytes=loaded * REGISTER_BYTES,
        curbe_read_registers=registers,
        threads_in_group=0 if on_gen7 and not kernel.uses_slm else threads,
        barrier=kernel.uses_slm,
        slm_code=slm_code_for(max(kernel.slm_bytes, _GEN7_LEAST_SLM if on_gen7 else 0), generation),
    )


@lru_cache(maxsize=256)
def local_ids_for(shape: Triple, simd: int) -> LocalIds:
    xs, ys, zs = map(range, shape)
    lanes: list[Triple | None] = [(x, y, z) for z in zs for y in ys for x in xs]
    return LocalIds(tuple(lanes + [None] * (-len(lanes) % simd)))


def walker_for(target: Target, simd: int, threads: int, part: Part) -> tuple[int, ...]:
    layout = layout_for(target.gpu.generation)
    x, y, z = part
    # Beignet's Gen7 walker never learnt where a part starts, so an edge lands on group 0.
    start_x, start_y, start_z = (0, 0, 0) if layout is GEN7 else (x.first_group, y.first_group, z.first_group)
    last_thread_lanes = x.local * y.local * z.local % simd or simd
    walker = Walker(
        simd_size=SIMD_SIZES.index(simd),
        width_max=threads - 1,
        start_x=start_x & DWORD,
        dimension_x=(start_x + x.groups) & DWORD,
        start_y=start_y & DWORD,
        dimension_y=(start_y + y.groups) & DWORD,
        start_z=start_z & DWORD,
        dimension_z=(start_z + z.groups) & DWORD,
        right_mask=(1 << last_thread_lanes) - 1,
        bottom_mask=DWORD,
    )
    return layout.pack(walker, let_width_overflow=not target.rules.asserts_thread_limit)
