"""Checks and sets up one work-group, as src/cl_command_queue.c and cl_command_queue_gen7.c do.

These steps depend on the GPU, the kernel and the local size, but not on the global size.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

from device_tables import Target
from device_tables.opencl import Status
from gensim.batch import MAX_THREADS, LocalIds, State
from gensim.batch.shapes import Triple
from gensim.launch import Kernel

from . import gpgpu
from .sizing import cl_get_kernel_max_wg_sz

Check = Literal[
    "zero-local",
    "divides",
    "required-local",
    "oversize",
    "half-slice",
    "scratch",
    "local-memory",
    "assertion",
]
"""The name of a check that can stop a launch."""


class Stop(NamedTuple):
    """A failed check that stops a launch, and its effect on the program."""

    check: Check
    status: int | None = None
    """The error code that the call returns, or None if the call ends the program."""
    ending: Literal["returned", "exit", "abort", "sigfpe"] = "returned"
    amount: int = 0
    """The value that the check compared with `limit`, in work-items, bytes or threads."""
    limit: int = 0
    warnings: tuple[str, ...] = ()


OVERSIZE = {
    "invalid-work-item-size": Stop("oversize", Status.INVALID_WORK_ITEM_SIZE),
    "exit": Stop("oversize", ending="exit"),
    # Beignet assigns the result of a comparison instead of the error code, so the call returns 1.
    "returns-1": Stop("oversize", 1),
}
"""The result of a work-group that exceeds the limit, by the revision's `oversize` rule."""


class GroupSetup(NamedTuple):
    """The parts of a batch that depend only on the GPU, the kernel and the work-group's size."""

    state: State
    warnings: tuple[str, ...]
    threads: gpgpu.Threads
    walker: Callable[[gpgpu.Threads, gpgpu.Part], tuple[int, ...]]
    """The function that encodes the walker for this GPU's generation."""


def cl_kernel_work_group_sz(target: Target, kernel: Kernel, local_sz: int) -> Stop | None:
    """Checks a work-group's size against the limit, as this function in src/cl_kernel.c does."""
    if target.rules.limits_each_kernel:
        limit = cl_get_kernel_max_wg_sz(target, kernel)
    else:
        limit = target.row.max_work_group_size
    return (
        OVERSIZE[target.rules.oversize]._replace(amount=local_sz, limit=limit)
        if local_sz > limit
        else None
    )


def cl_command_queue_ND_range(target: Target, kernel: Kernel, local_sz: int) -> GroupSetup | Stop:
    """Checks a work-group of `local_sz` work-items, and returns its setup or the failed check.

    This includes cl_command_queue_ND_range_gen7, which Beignet uses on every generation despite its
    name.
    """
    device, rules, simd_sz = target.row, target.rules, kernel.simd
    if stop := cl_kernel_work_group_sz(target, kernel, local_sz):
        return stop
    if not rules.limits_each_kernel and kernel.uses_slm and simd_sz == 8 and local_sz > 512:
        return Stop("half-slice", Status.OUT_OF_RESOURCES, amount=local_sz, limit=512)
    if kernel.scratch_bytes > device.scratch_bytes:
        return Stop(
            "scratch",
            Status.OUT_OF_RESOURCES,
            amount=kernel.scratch_bytes,
            limit=device.scratch_bytes,
        )
    if kernel.slm_bytes > device.local_mem_bytes:
        return Stop(
            "local-memory",
            Status.OUT_OF_RESOURCES,
            amount=kernel.slm_bytes,
            limit=device.local_mem_bytes,
        )

    thread_n = (local_sz + simd_sz - 1) // simd_sz
    *_, curbe_clamped = gpgpu.intel_gpgpu_get_curbe_size(target, kernel)
    warnings = ("curbe-clamped",) if curbe_clamped else ()
    if rules.asserts_thread_limit and thread_n > MAX_THREADS:
        return Stop(
            "assertion", ending="abort", amount=thread_n, limit=MAX_THREADS, warnings=warnings
        )
    return GroupSetup(
        gpgpu.intel_gpgpu_states_setup(target, kernel, thread_n),
        warnings,
        gpgpu.Threads(
            simd_sz,
            thread_n,
            gpgpu.right_mask_for(local_sz, simd_sz),
            not rules.asserts_thread_limit,
        ),
        _walker_function(target),
    )


def _walker_function(target: Target) -> Callable[[gpgpu.Threads, gpgpu.Part], tuple[int, ...]]:
    if target.gpu.generation >= 8:
        return gpgpu.intel_gpgpu_walker_gen8
    if target.rules.places_gen7_remainders:
        return gpgpu.intel_gpgpu_walker_gen7_with_start
    return gpgpu.intel_gpgpu_walker_gen7


@lru_cache(maxsize=256)
def cl_set_varying_payload(local_wk_sz: Triple, simd_sz: int) -> LocalIds:
    """Assigns a local id to each SIMD lane of a work-group, with x changing fastest.

    Any lanes that are left over in the last thread get None.
    """
    xs, ys, zs = map(range, local_wk_sz)
    lanes: list[Triple | None] = [(x, y, z) for z in zs for y in ys for x in xs]
    return LocalIds(tuple(lanes + [None] * (-len(lanes) % simd_sz)))
