"""The launches with which a cross-check tries a machine."""

from collections.abc import Iterable
from math import prod

from gensim.batch.shapes import divides
from gensim.launch import Kernel, Launch

from .observations import DeviceReport

PROBE_SLM_BYTES = 256
_ARGUMENT_BYTES = 160

_ALWAYS = [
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
    """Gives the model of the kernel that marks each work-item.

    Its payload cannot be seen. The guess is high, so as to miss no hazard.
    """
    return Kernel(
        simd, uses_slm, PROBE_SLM_BYTES if uses_slm else 0, curbe_bytes=16 * simd + _ARGUMENT_BYTES
    )


def planned_launches(limits: Iterable[int], every_multiple: bool) -> list[Launch]:
    """Plans launches around each limit and SIMD multiple.

    Other drivers compile anew for each size, so get fewer.
    """
    limits = sorted({limit for limit in limits if 0 < limit <= 8192})
    multiples = range(8, max(limits, default=0), 8) if every_multiple else (8, 16)
    sizes = sorted(
        {1, *(size + step for size in (*multiples, *limits) for step in (-1, 0, 1))} - {0}
    )
    shapes = [(16, limit // 16 + over) for limit in limits for over in (0, 1)]
    shapes_3d = [(4, 4, limit // 16 + over) for limit in limits for over in (0, 1)]
    around = [
        Launch([3 * n for n in shape], shape)
        for shape in [*((n,) for n in sizes), *shapes, *shapes_3d]
    ]
    return list(dict.fromkeys(around + _ALWAYS))


def is_legal(launch: Launch, kernel_limit: int, device: DeviceReport) -> bool:
    """Whether every OpenCL driver with these limits must run it."""
    local = launch.local_size or ()
    fits = all(n <= most for n, most in zip(local, device.max_work_item_sizes or (), strict=False))
    return divides(local, launch.global_size) and fits and prod(local) <= kernel_limit


def kind_of(launch: Launch) -> str:
    """Names the row of the report in which a launch is counted."""
    if launch.local_size is None:
        return "no local size"
    if not divides(launch.local_size, launch.global_size):
        return "sizes that do not divide"
    return "offsets" if launch.offset else f"{len(launch.global_size)}-D sizes"
