"""Chooses the launches that a cross-check runs on a device."""

from collections.abc import Iterable
from math import prod

from gensim.batch.shapes import divides
from gensim.launch import Kernel, Launch

from .observations import DeviceReport

PROBE_SLM_BYTES = 256
_ARGUMENT_BYTES = 160

_FIXED_LAUNCHES = [
    *(
        Launch([3 * n for n in shape], shape)
        for shape in [(8, 8), (5, 3), (1, 17), (4, 4, 4), (3, 5, 7), (1, 1, 9)]
    ),
    *(Launch(extent) for extent in [(1000,), (97,), (60, 50), (12, 10, 7)]),
    Launch(96, 32, offset=5),
    Launch((16, 24), (8, 8), offset=(1000, 3)),
    Launch((8, 8, 12), (4, 4, 4), offset=(1, 20, 300)),
    Launch(100, 16),
    Launch((50, 21), (16, 4)),
    Launch((9, 10, 7), (4, 4, 2)),
    Launch(8, 16),
    Launch(8, 0),
]


def probe_kernel(simd: int, uses_slm: bool) -> Kernel:
    """Returns the kernel properties of a probe kernel in probe.cl, for use in simulations.

    OpenCL does not report the payload (CURBE) size. The estimate is deliberately high, so that no
    hazard is missed.
    """
    return Kernel(
        simd, uses_slm, PROBE_SLM_BYTES if uses_slm else 0, curbe_bytes=16 * simd + _ARGUMENT_BYTES
    )


def planned_launches(limits: Iterable[int], every_multiple: bool) -> list[Launch]:
    """Returns a fixed set of launches, plus launches around each limit and SIMD multiple.

    `every_multiple` tests every multiple of 8, instead of only 8 and 16. It is turned off for
    drivers other than Beignet, because they recompile the kernel for each local size.
    """
    limits = sorted({limit for limit in limits if 0 < limit <= 8192})
    multiples = range(8, max(limits, default=0), 8) if every_multiple else (8, 16)
    sizes = sorted(
        {1, *(size + step for size in (*multiples, *limits) for step in (-1, 0, 1))} - {0}
    )
    shapes = [(16, limit // 16 + excess) for limit in limits for excess in (0, 1)]
    shapes_3d = [(4, 4, limit // 16 + excess) for limit in limits for excess in (0, 1)]
    boundary_launches = [
        Launch([3 * n for n in shape], shape)
        for shape in [*((n,) for n in sizes), *shapes, *shapes_3d]
    ]
    return list(dict.fromkeys(boundary_launches + _FIXED_LAUNCHES))


def is_legal(launch: Launch, kernel_limit: int, device: DeviceReport) -> bool:
    """Returns whether OpenCL requires a driver with these limits to accept the launch."""
    local = launch.local_size or ()
    fits = all(
        size <= limit for size, limit in zip(local, device.max_work_item_sizes or (), strict=False)
    )
    return divides(local, launch.global_size) and fits and prod(local) <= kernel_limit


def launch_category(launch: Launch) -> str:
    """Returns the category, such as "2-D sizes", under which the report counts a launch."""
    if launch.local_size is None:
        return "no local size"
    if not divides(launch.local_size, launch.global_size):
        return "sizes that do not divide"
    return "offsets" if launch.offset else f"{len(launch.global_size)}-D sizes"
