"""Finds launches that work, close to one that does not. Each is simulated before it is offered."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import log, prod

from attrs import evolve

from device_tables import InputError
from gensim.driver import choose_local_size, kernel_limit
from gensim.driver.sizing import group_lane_use
from gensim.launch import Launch
from gensim.sizes import Size, dividing_shapes, rounded_up, show, trimmed, triple

from .run import Case, simulate

_FAIR_LANE_USE = 0.75


def largest_clean_group(cases: Sequence[Case]) -> int:
    """The most work-items, within the advertised limits, that a group runs cleanly in every case."""
    ceiling = min(kernel_limit(*case).items for case in cases)
    for case in cases:
        ceiling = _largest_clean_group(case, ceiling)
    return ceiling


@lru_cache(maxsize=4096)
def _largest_clean_group(case: Case, limit: int) -> int:
    target, kernel = case.target, evolve(case.kernel, required_local=None)

    def fails(items: int) -> bool:
        return not simulate(target, kernel, Launch(items, items)).clean

    # Whatever goes wrong with a group also goes wrong with every larger one.
    return bisect_left(range(1, limit), True, key=fails) if fails(limit) else limit


def runs_cleanly(cases: Iterable[Case], launch: Launch) -> bool:
    return all(simulate(*case, launch).clean for case in cases)


def working_launches(cases: Sequence[Case], launch: Launch) -> list[Launch]:
    """The nearest local size that divides the global size, then the global size rounded up, where they work.

    A required local size is kept if it can be; otherwise these assume that the kernel's attribute changes.
    """
    ceiling = largest_clean_group(cases)
    if not ceiling or 0 in launch.global_size:
        return []
    extent, required = launch.global_size, cases[0].kernel.required_local
    wanted = tuple(n or 1 for n in launch.local_size or choose_local_size(extent))
    if required and len(trimmed(required)) <= len(extent):
        wanted = required[: len(extent)]

    widest = max(case.kernel.simd for case in cases)
    fitted = _shrunk_to_fit(wanted, ceiling)
    options = [(rounded_up(extent, fitted), fitted)]
    if triple(fitted) != required:
        options.insert(
            0, (extent, min(dividing_shapes(extent, ceiling), key=lambda s: _cost(s, wanted, widest)))
        )
    if len(options) == 2 and options[1][0] == extent:
        del options[1]

    free = (
        [Case(target, evolve(kernel, required_local=None)) for target, kernel in cases] if required else cases
    )
    try:
        launches = [Launch(*sizes, launch.offset) for sizes in options]
    except InputError:  # rounded up past the largest global size
        return []
    return [candidate for candidate in launches if runs_cleanly(free, candidate)]


def _shrunk_to_fit(shape: Size, ceiling: int) -> Size:
    if prod(shape) <= ceiling:
        return shape
    longest = max(range(len(shape)), key=lambda n: (shape[n], n))
    power_of_two_below = 1 << (shape[longest] - 1).bit_length() - 1
    return _shrunk_to_fit((*shape[:longest], power_of_two_below, *shape[longest + 1 :]), ceiling)


def _cost(shape: Size, wanted: Size, simd: int) -> tuple[float, float, int]:
    distance = sum(log(have / want) ** 2 for have, want in zip(shape, wanted, strict=True))
    return -min(group_lane_use(prod(shape), simd), _FAIR_LANE_USE), round(distance, 9), -shape[0]


def remedy(cases: Sequence[Case], launch: Launch, working: Sequence[Launch]) -> str:
    """`working`, the result of `working_launches`, as a sentence."""
    kernel, rows = cases[0].kernel, [case.target.row for case in cases]
    if kernel.scratch_bytes > (most := min(row.scratch_bytes for row in rows)):
        return f"No local size helps: the kernel must spill at most {most:,} bytes a thread."
    if kernel.slm_bytes > (most := min(row.local_mem_bytes for row in rows)):
        return f"Use at most {most:,} bytes of local memory; a smaller group helps only if it needs less."
    if 0 in launch.global_size:
        return "Skip the launch when its global size is zero."
    if not largest_clean_group(cases):
        return "No local size works for this kernel."
    if not working:
        return "Split the launch, so that global size plus offset stays below 2^32 in each dimension."

    widest = max(case.kernel.simd for case in cases)

    def option(other: Launch) -> str:
        text = f"local size {show(other.local_size)}"
        if kernel.required_local not in (None, triple(other.local_size or ())):
            text += " (change reqd_work_group_size to match)"
        if other.global_size != launch.global_size:
            text += f" with the global size rounded up to {show(other.global_size)} and a bounds check"
        elif (lane_use := group_lane_use(prod(other.local_size or ()), widest)) < _FAIR_LANE_USE:
            text += f" (which uses only {lane_use:.0%} of its lanes)"
        return text

    return f"Use {', or '.join(map(option, working))}."
