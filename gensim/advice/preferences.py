"""Ranks local sizes that work equally well by how likely a programmer is to prefer them.

The first two criteria come from Beignet's optimization guide (docs/optimization-guide.mdwn).
"""

from math import prod
from typing import NamedTuple

from gensim.batch.shapes import Size
from gensim.driver import group_lane_use

USUAL_GROUP_SIZES = range(64, 257)
"""The customary numbers of work-items in a work-group."""
_MIN_GROUP_SIZE_BY_SLM_KIB = {32: 512, 16: 256, 8: 128, 4: 64}


def min_group_size_for_slm(slm_bytes: int) -> int:
    """Returns the smallest recommended work-group size for a kernel that uses `slm_bytes` of SLM.

    Each work-group gets its own shared local memory (SLM), rounded up to a power of two. The more
    SLM a kernel uses, the fewer work-groups fit on the GPU, so each must be larger to keep the GPU
    busy.
    """
    return next(
        (items for kib, items in _MIN_GROUP_SIZE_BY_SLM_KIB.items() if slm_bytes > kib * 512), 16
    )


class Preferences(NamedTuple):
    """A sort key that rates a local size. Higher is better, and earlier fields take priority."""

    has_contiguous_lanes: bool
    """Whether x is a multiple of 16, so that a thread's work-items access adjacent memory."""
    suits_slm: int
    """The number of work-items, capped at the size recommended for the kernel's local memory."""
    usual_size: bool
    """Whether the work-group has 64 to 256 work-items."""
    powers_of_two: bool
    lane_use: float
    squareness: float
    """The shortest side divided by the longest side."""
    nearness_to_128: float
    width: int


def preferences_of(shape: Size, slm_bytes: int) -> Preferences:
    """Rates a local size for a kernel that uses `slm_bytes` of shared local memory."""
    items, min_items = prod(shape), min_group_size_for_slm(slm_bytes)
    return Preferences(
        has_contiguous_lanes=shape[0] % 16 == 0,
        suits_slm=min(items, min_items),
        usual_size=items in USUAL_GROUP_SIZES,
        powers_of_two=items.bit_count() == 1,
        lane_use=group_lane_use(items, 16),
        squareness=min(shape) / max(shape),
        nearness_to_128=min(items / 128, 128 / items),
        width=shape[0],
    )
