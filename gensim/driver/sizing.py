"""How large a kernel's groups may be."""

from device_tables import Device, Revision, Target
from device_tables.errors import whole_number
from device_tables.names.revisions import REFERENCE
from device_tables.target import target_of
from gensim.launch import MAX_LOCAL, Kernel, simd_width


def cl_get_kernel_max_wg_sz(target: Target, kernel: Kernel) -> int:
    """The port of the function of this name in src/cl_device_id.c.

    Commit a1ebbf7d is the first two branches. Each later rule names the commit that added it.
    """
    device, rules, simd_width = target.row, target.rules, kernel.simd
    is_baytrail_t = target.gpu.family == "byt"
    if not kernel.uses_slm:
        if not is_baytrail_t or simd_width == 16:
            work_group_size = simd_width * 64
        else:
            work_group_size = device.eus * device.threads_per_eu * simd_width
    elif rules.slm_limit == "device":
        work_group_size = device.max_work_group_size // (16 // simd_width)

    elif rules.slm_limit == "subslice":  # 4a60269c
        work_group_size = device.eus * device.threads_per_eu * simd_width // (device.subslices or 1)
    else:  # 894ad412
        thread_cnt = device.eus * device.threads_per_eu // (device.subslices or 1)
        work_group_size = min(thread_cnt, 64) * simd_width

    if rules.device_limit_caps == "slm" and kernel.uses_slm:  # 94226462
        work_group_size = min(work_group_size, device.max_work_group_size)
    if rules.device_limit_caps == "all":  # f58e912b
        work_group_size = min(work_group_size, device.max_work_group_size)
    return work_group_size


def kernel_work_group_size(target: Target, kernel: Kernel) -> int:
    """CL_KERNEL_WORK_GROUP_SIZE, from cl_get_kernel_workgroup_info in src/cl_device_id.c."""
    if target.rules.limits_each_kernel:
        return cl_get_kernel_max_wg_sz(target, kernel)
    assert target.row.kernel_wg_size_fixed is not None
    return target.row.kernel_wg_size_fixed


def preferred_multiple(target: Target, kernel: Kernel) -> int:
    """CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, from the same function."""
    return kernel.simd if target.rules.multiple_is_simd else 16


def max_wg_size(
    device: str | Device, simd: int, uses_slm: bool, driver: str | Revision = REFERENCE
) -> int:
    """Gives CL_KERNEL_WORK_GROUP_SIZE of a kernel of that SIMD width, with or without SLM or a
    barrier.
    """
    return kernel_work_group_size(target_of(device, driver), Kernel(simd, uses_slm))


def thread_n(local_size: int, simd: int) -> int:
    """The hardware threads that a group of `local_size` work-items takes."""
    return -(-whole_number("local size", local_size, 0, MAX_LOCAL**3) // simd_width(simd))


def group_lane_use(local_size: int, simd: int) -> float:
    """The share of a group's lanes that hold a work-item."""
    return local_size / (thread_n(local_size, simd) * simd)
