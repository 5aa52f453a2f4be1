"""clEnqueueNDRangeKernel, in the order of its checks."""

from math import prod
from typing import Literal, NamedTuple

from gensim.launch import Kernel, Launch
from gensim.sizes import Size, Triple, triple
from gensim.words import MAX_THREADS, Batch, Payload

from .emit import Part, Stretch, curbe_is_clamped, local_ids_for, state_for, walker_for
from .sizing import enforced_limit, thread_n
from .target import Target

CL_OUT_OF_RESOURCES = -5
CL_INVALID_WORK_GROUP_SIZE = -54
CL_INVALID_WORK_ITEM_SIZE = -55
HALF_SLICE_ITEMS = 512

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


class Stop(NamedTuple):
    """The check that ended a launch, and how."""

    check: Check
    status: int | None = None
    ending: Literal["returned", "exit", "abort", "sigfpe"] = "returned"


class Outcome(NamedTuple):
    local: Triple
    warnings: tuple[str, ...]
    stop: Stop | None
    batches: tuple[Batch, ...] = ()


OVERSIZE = {
    "invalid-work-item-size": Stop("oversize", CL_INVALID_WORK_ITEM_SIZE),
    "exit": Stop("oversize", ending="exit"),
    # Beignet assigns the result of a comparison where it means to assign the status.
    "returns-1": Stop("oversize", 1),
}


def enqueue(target: Target, kernel: Kernel, launch: Launch) -> Outcome:
    rules = target.rules
    extent = triple(launch.global_size)
    local = triple(launch.local_size or choose_local_size(launch.global_size))
    warnings: tuple[str, ...] = ()
    if launch.local_size is None and rules.warns_of_poor_local_size and prod(local) % 8:
        warnings += ("poor-local-size",)

    # The body is the largest part, so no edge can fail a check that the body has passed.
    if stop := _check_shape(target, kernel, extent, local) or check_group(target, kernel, prod(local)):
        return Outcome(local, warnings, stop)
    if curbe_is_clamped(target, kernel):
        warnings += ("curbe-clamped",)

    offset = launch.origin
    batches = []
    for part in _parts(extent, local):
        shape = part[0].local, part[1].local, part[2].local
        threads = thread_n(prod(shape), kernel.simd)
        if rules.asserts_thread_limit and threads > MAX_THREADS:
            return Outcome(local, warnings, Stop("assertion", ending="abort"))
        payload = Payload(local_ids_for(shape, kernel.simd), local, offset, extent)
        words = walker_for(target, kernel.simd, threads, part)
        batches.append(Batch(words, state_for(target, kernel, threads), payload))
    return Outcome(local, warnings, None, tuple(batches))


def choose_local_size(global_size: Size) -> Size:
    """What Beignet picks when given none. It consults neither the kernel's limit nor its required size."""
    budget, chosen = 256, []
    for extent in global_size:
        chosen.append(next(n for n in range(min(64, budget), 0, -1) if extent % n == 0))
        budget //= chosen[-1]
    return tuple(chosen)


def _check_shape(target: Target, kernel: Kernel, extent: Triple, local: Triple) -> Stop | None:
    if not target.rules.splits_edges:
        if 0 in local:
            return Stop("zero-local", CL_INVALID_WORK_GROUP_SIZE)
        if any(g % n for g, n in zip(extent, local, strict=True)):
            return Stop("divides", CL_INVALID_WORK_GROUP_SIZE)
    if kernel.required_local not in (None, local):
        return Stop("required-local", CL_INVALID_WORK_GROUP_SIZE)
    return Stop("zero-local", ending="sigfpe") if 0 in local else None


def check_group(target: Target, kernel: Kernel, items: int) -> Stop | None:
    """The checks that see a group only through its number of work-items."""
    if items > enforced_limit(target, kernel).items:
        return OVERSIZE[target.rules.oversize]
    if (
        not target.rules.limits_each_kernel
        and kernel.uses_slm
        and kernel.simd == 8
        and items > HALF_SLICE_ITEMS
    ):
        return Stop("half-slice", CL_OUT_OF_RESOURCES)
    if kernel.scratch_bytes > target.row.scratch_bytes:
        return Stop("scratch", CL_OUT_OF_RESOURCES)
    if kernel.slm_bytes > target.row.local_mem_bytes:
        return Stop("local-memory", CL_OUT_OF_RESOURCES)
    return None


def _parts(extent: Triple, local: Triple) -> list[Part]:
    xs, ys, zs = map(_stretches, extent, local)
    return [(x, y, z) for z in zs for y in ys for x in xs]


def _stretches(extent: int, local: int) -> list[Stretch]:
    """The body, even if it has no groups, and the edge if there is one."""
    groups, remainder = divmod(extent, local)
    body = Stretch(0, groups, local)
    return [body, Stretch(groups, 1, remainder)] if remainder else [body]
