"""A port of clEnqueueNDRangeKernel, from src/cl_api_kernel.c (src/cl_api.c before 1.3.0).

The call determines the local size, checks it, and writes batches for the GPU. From 1.3.0 the local
size need not divide the global size: Beignet splits each dimension into full work-groups and one
smaller remainder work-group, which makes up to eight batches. The steps are in the same order as in
the C source.
"""

from math import prod
from typing import NamedTuple

from device_tables import Rules, Target
from device_tables.opencl import Status
from gensim.batch import Batch, Payload
from gensim.batch.shapes import Size, Triple, divides, triple
from gensim.launch import Kernel, Launch

from .gpgpu import Part
from .group import Stop, cl_command_queue_ND_range, cl_set_varying_payload


class Outcome(NamedTuple):
    """The result of clEnqueueNDRangeKernel: the local size, and the batches or the failed check."""

    local: Triple
    warnings: tuple[str, ...]
    """The codes of the warnings that the driver printed."""
    stop: Stop | None
    """The check that the launch failed, or None if the driver accepted the launch."""
    batches: tuple[Batch, ...] = ()
    parts: tuple[Part, ...] = ()
    """The work-groups that the driver intended each batch to run."""


def clEnqueueNDRangeKernel(target: Target, kernel: Kernel, launch: Launch) -> Outcome:
    """Checks a launch, and writes one batch for the full work-groups and one per remainder."""
    local, warnings, stop, _, parts = plan_launch(target.rules, kernel.required_local, launch)
    if stop:
        return Outcome(local, warnings, stop)
    extent, offset = triple(launch.global_size), launch.origin
    batches: list[Batch] = []
    for part in parts:
        group = cl_command_queue_ND_range(target, kernel, prod(part.local))
        if not batches:
            warnings += group.warnings
        if isinstance(group, Stop):
            # Only the first part can fail, because it has the largest work-groups.
            return Outcome(local, warnings, group)
        payload = Payload(
            cl_set_varying_payload(part.local, group.threads.simd_sz), local, offset, extent
        )
        batches.append(Batch(group.walker(group.threads, part), group.state, payload))
    return Outcome(local, warnings, None, tuple(batches), parts)


def plan_launch(rules: Rules, required_local: Triple | None, launch: Launch) -> Outcome:
    """Determines the local size, and splits the launch into full and remainder work-groups.

    This is the first half of clEnqueueNDRangeKernel, which does not depend on the GPU. The result
    has no batches yet.
    """
    extent = triple(launch.global_size)
    local = triple(launch.local_size or choose_local_size(launch.global_size))
    if not rules.splits_edges and not divides(local, extent):
        return Outcome(
            local,
            (),
            Stop("zero-local" if 0 in local else "divides", Status.INVALID_WORK_GROUP_SIZE),
        )
    warns_of_poor_size = (
        launch.local_size is None and rules.warns_of_poor_local_size and prod(local) % 8
    )
    warnings = ("poor-local-size",) if warns_of_poor_size else ()
    if required_local not in (None, local):
        return Outcome(local, warnings, Stop("required-local", Status.INVALID_WORK_GROUP_SIZE))
    if 0 in local:
        return Outcome(local, warnings, Stop("zero-local", ending="sigfpe"))

    xs, ys, zs = map(_split_dimension, extent, local)
    parts = [
        Part((x_first, y_first, z_first), (x_groups, y_groups, z_groups), (x, y, z))
        for z_first, z_groups, z in zs
        for y_first, y_groups, y in ys
        for x_first, x_groups, x in xs
    ]
    return Outcome(local, warnings, None, (), tuple(parts))


def choose_local_size(global_size: Size) -> Size:
    """Returns the local size that Beignet chooses when the program passes NULL.

    Each dimension takes its largest divisor up to 64 that keeps the work-group within 256
    work-items. Beignet ignores both the kernel's limit and its reqd_work_group_size.
    """
    budget, chosen = 256, []
    for extent in global_size:
        chosen.append(next(n for n in range(min(64, budget), 0, -1) if extent % n == 0))
        budget //= chosen[-1]
    return tuple(chosen)


def _split_dimension(extent: int, local: int) -> list[Triple]:
    """Splits one dimension into its full work-groups and, if there is one, its remainder.

    Each piece is (first work-group id, number of work-groups, local size). The first piece is
    returned even if there are no full work-groups.
    """
    groups, remainder = divmod(extent, local)
    full_groups = 0, groups, local
    return [full_groups, (groups, 1, remainder)] if remainder else [full_groups]
