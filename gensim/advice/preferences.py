"""Which of several local sizes that work equally well a programmer would pick.

The first two preferences are those of Beignet's optimization guide (docs/optimization-guide.mdwn).
"""

from math import prod
from typing import NamedTuple

from gensim.batch.shapes import Size
from gensim.driver import group_lane_use

USUAL_GROUPS = range(64, 257)
_LEAST_GROUP_BY_SLM_KIB = {32: 512, 16: 256, 8: 128, 4: 64}


def least_group_for(slm_bytes: int) -> int:
    """Gives the smallest group that suits a kernel with that much SLM.

    Each group takes its own, rounded up to a power of two, so fewer and larger groups fill the GPU.
    """
    return next(
        (items for kib, items in _LEAST_GROUP_BY_SLM_KIB.items() if slm_bytes > kib * 512), 16
    )


class Preferences(NamedTuple):
    """How well a programmer would like a shape.

    Larger is better, and an earlier field outweighs all that follow.
    """

    lanes_side_by_side: bool
    """x is a multiple of 16, so that a thread's work-items are neighbours in memory."""
    suits_slm: int
    usual_size: bool
    powers_of_two: bool
    lane_use: float
    squareness: float
    nearness_to_128: float
    width: int


def preferences_of(shape: Size, slm_bytes: int) -> Preferences:
    """Rates a local size by the preferences of `Preferences`."""
    items, least = prod(shape), least_group_for(slm_bytes)
    return Preferences(
        lanes_side_by_side=shape[0] % 16 == 0,
        suits_slm=min(items, least),
        usual_size=items in USUAL_GROUPS,
        powers_of_two=items.bit_count() == 1,
        lane_use=group_lane_use(items, 16),
        squareness=min(shape) / max(shape),
        nearness_to_128=min(items / 128, 128 / items),
        width=shape[0],
    )
