"""How large a kernel's groups may be: the port of cl_get_kernel_max_wg_sz."""

from functools import lru_cache
from typing import NamedTuple

from device_tables import Device, Revision
from device_tables.errors import whole_number
from gensim.launch import Kernel, simd_width
from gensim.sizes import MAX_LOCAL
from gensim.words import MAX_THREADS

from .target import REFERENCE, Target, target_of


class Limit(NamedTuple):
    items: int
    rule: str
    """Where the number comes from, in words."""


def max_wg_size(device: str | Device, simd: int, uses_slm: bool, driver: str | Revision = REFERENCE) -> int:
    """CL_KERNEL_WORK_GROUP_SIZE of a kernel of that SIMD width, with or without SLM or a barrier."""
    if type(device) is str and type(simd) is int and type(uses_slm) is bool and type(driver) is str:
        return _remembered_max_wg_size(device, simd, uses_slm, driver)
    return _max_wg_size(device, simd, uses_slm, driver)


def _max_wg_size(device: str | Device, simd: int, uses_slm: bool, driver: str | Revision) -> int:
    return kernel_limit(target_of(device, driver), Kernel(simd, uses_slm)).items


_remembered_max_wg_size = lru_cache(maxsize=4096)(_max_wg_size)


def kernel_limit(target: Target, kernel: Kernel) -> Limit:
    """The limit that the driver advertises."""
    rules, row = target.rules, target.row
    if not rules.limits_each_kernel:
        assert row.kernel_wg_size_fixed is not None
        return Limit(row.kernel_wg_size_fixed, "one fixed figure for every kernel")
    limit = _slm_limit(target, kernel.simd) if kernel.uses_slm else _plain_limit(target, kernel.simd)
    capped = rules.device_limit_caps == "all" or (rules.device_limit_caps == "slm" and kernel.uses_slm)
    return _device_limit(target) if capped and limit.items > row.max_work_group_size else limit


def enforced_limit(target: Target, kernel: Kernel) -> Limit:
    """The limit that a launch is held against."""
    return kernel_limit(target, kernel) if target.rules.limits_each_kernel else _device_limit(target)


def _device_limit(target: Target) -> Limit:
    return Limit(target.row.max_work_group_size, "the device's maximum")


def _plain_limit(target: Target, simd: int) -> Limit:
    if target.gpu.family == "byt" and simd == 8:
        return Limit(target.row.threads * simd, f"Bay Trail's {target.row.threads} threads x 8 lanes")
    return _walker_limit(simd)


def _walker_limit(simd: int) -> Limit:
    return Limit(MAX_THREADS * simd, f"the walker's {MAX_THREADS} threads x {simd} lanes")


def _slm_limit(target: Target, simd: int) -> Limit:
    row = target.row
    if target.rules.slm_limit == "device":
        halved = Limit(row.max_work_group_size // 2, "half the device's maximum, for SLM at SIMD8")
        return _device_limit(target) if simd == 16 else halved
    assert row.subslices is not None
    threads = row.threads // row.subslices
    rule = f"a subslice's {threads} threads x {simd} lanes, for SLM or a barrier"
    if target.rules.slm_limit == "subslice":
        return Limit(row.threads * simd // row.subslices, rule)
    return _walker_limit(simd) if threads > MAX_THREADS else Limit(threads * simd, rule)


def preferred_multiple(target: Target, kernel: Kernel) -> int:
    return kernel.simd if target.rules.multiple_is_simd else 16


def thread_n(local_size: int, simd: int) -> int:
    """The hardware threads that a group of `local_size` work-items takes."""
    return -(-whole_number("local size", local_size, 0, MAX_LOCAL**3) // simd_width(simd))


def group_lane_use(local_size: int, simd: int) -> float:
    """The share of a group's lanes that hold a work-item."""
    return local_size / (thread_n(local_size, simd) * simd)
