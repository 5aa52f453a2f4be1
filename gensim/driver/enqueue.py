"""clEnqueueNDRangeKernel, in the order of src/cl_api_kernel.c (src/cl_api.c before 1.3.0)."""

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
    """What the call did: the local size that it used, and its batches or what stopped it."""

    local: Triple
    warnings: tuple[str, ...]
    stop: Stop | None
    batches: tuple[Batch, ...] = ()
    parts: tuple[Part, ...] = ()
    """What each batch was meant to run."""


def clEnqueueNDRangeKernel(target: Target, kernel: Kernel, launch: Launch) -> Outcome:
    """Settles the local size, and writes a batch for the body and for each edge."""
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
            # The first part is the largest, so a launch never stops after it has submitted a batch.
            return Outcome(local, warnings, group)
        payload = Payload(
            cl_set_varying_payload(part.local, group.threads.simd_sz), local, offset, extent
        )
        batches.append(Batch(group.walker(group.threads, part), group.state, payload))
    return Outcome(local, warnings, None, tuple(batches), parts)


def plan_launch(rules: Rules, required_local: Triple | None, launch: Launch) -> Outcome:
    """The first half of the call, which sees no device: it settles the local size and cuts the
    range up.
    """
    extent = triple(launch.global_size)
    local = triple(launch.local_size or choose_local_size(launch.global_size))
    if not rules.splits_edges and not divides(local, extent):
        return Outcome(
            local,
            (),
            Stop("zero-local" if 0 in local else "divides", Status.INVALID_WORK_GROUP_SIZE),
        )
    is_poor = launch.local_size is None and rules.warns_of_poor_local_size and prod(local) % 8
    warnings = ("poor-local-size",) if is_poor else ()
    if required_local not in (None, local):
        return Outcome(local, warnings, Stop("required-local", Status.INVALID_WORK_GROUP_SIZE))
    if 0 in local:
        return Outcome(local, warnings, Stop("zero-local", ending="sigfpe"))

    xs, ys, zs = map(_body_and_edge, extent, local)
    parts = [
        Part((x_first, y_first, z_first), (x_groups, y_groups, z_groups), (x, y, z))
        for z_first, z_groups, z in zs
        for y_first, y_groups, y in ys
        for x_first, x_groups, x in xs
    ]
    return Outcome(local, warnings, None, (), tuple(parts))


def choose_local_size(global_size: Size) -> Size:
    """What Beignet picks when given none.

    It consults neither the kernel's limit nor its required size.
    """
    budget, chosen = 256, []
    for extent in global_size:
        chosen.append(next(n for n in range(min(64, budget), 0, -1) if extent % n == 0))
        budget //= chosen[-1]
    return tuple(chosen)


def _body_and_edge(extent: int, local: int) -> list[Triple]:
    """Cuts one dimension into (first group, groups, local size). The body may be empty."""
    groups, remainder = divmod(extent, local)
    body = 0, groups, local
    return [body, (groups, 1, remainder)] if remainder else [body]
