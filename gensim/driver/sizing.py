"""Beignet's limits on the size of a kernel's work-groups.

The GPU runs a work-group as hardware threads of 8 or 16 work-items each (the SIMD width), and one
work-group can have at most 64 threads. A work-group that uses shared local memory (SLM) or a
barrier must also fit in one subslice, the cluster of execution units (EUs) that shares that memory.
Each revision of Beignet turns these constraints into a limit in its own way.
"""

from device_tables import Device, Revision, Target
from device_tables.errors import whole_number
from device_tables.names.revisions import REFERENCE
from device_tables.target import target_of
from gensim.launch import MAX_LOCAL, Kernel, simd_width


def cl_get_kernel_max_wg_sz(target: Target, kernel: Kernel) -> int:
    """Returns a kernel's maximum work-group size, as this function in src/cl_device_id.c does.

    The first two branches come from commit a1ebbf7d. Each later rule is marked with the commit that
    added it.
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
    """Returns CL_KERNEL_WORK_GROUP_SIZE, as cl_get_kernel_workgroup_info in cl_device_id.c does."""
    if target.rules.limits_each_kernel:
        return cl_get_kernel_max_wg_sz(target, kernel)
    assert target.row.kernel_wg_size_fixed is not None
    return target.row.kernel_wg_size_fixed


def preferred_multiple(target: Target, kernel: Kernel) -> int:
    """Returns Beignet's answer to the query CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE."""
    return kernel.simd if target.rules.multiple_is_simd else 16


def max_wg_size(
    device: str | Device, simd: int, uses_slm: bool, driver: str | Revision = REFERENCE
) -> int:
    """Returns the largest work-group, in work-items, that Beignet allows for a kernel.

    This is Beignet's answer to the query CL_KERNEL_WORK_GROUP_SIZE.

    Args:
        device: The GPU, as a product name ("HD 4600"), a key ("hsw-gt2"), a PCI id ("0x0412") or
            a `Device`.
        simd: The kernel's SIMD width, 8 or 16: the number of work-items in each hardware thread.
            Beignet's compiler chooses it, and `compile_kernels` reports it.
        uses_slm: Whether the kernel uses shared local memory (`__local`) or a barrier.
        driver: The revision of Beignet, or a fork from `load_tables`. The default is "patch",
            the 2014 commit a1ebbf7d that introduced this limit. It supports only Ivy Bridge, Bay
            Trail and Haswell. To ask about an installed driver, pass its version, such as
            "1.3.2", or "debian" for the build in Debian and Ubuntu.

    Returns:
        The maximum product of the local size's dimensions.

    Raises:
        InputError: If a name is unknown or ambiguous, the revision does not support the GPU, or
            `simd` is not 8 or 16.

    Examples:
        A work-group can have at most 64 threads, so the limit depends on the SIMD width:

        >>> max_wg_size("HD 4600", simd=8, uses_slm=False)
        512
        >>> max_wg_size("HD 4600", simd=16, uses_slm=False)
        1024

        Later releases have other limits, and support more GPUs:

        >>> max_wg_size("HD 4600", simd=16, uses_slm=False, driver="1.3.2")
        512
        >>> max_wg_size("HD 520", simd=8, uses_slm=True, driver="debian")
        448
    """
    return kernel_work_group_size(target_of(device, driver), Kernel(simd, uses_slm))


def thread_n(local_size: int, simd: int) -> int:
    """Returns the number of hardware threads that one work-group needs.

    Args:
        local_size: The total number of work-items in the work-group.
        simd: The kernel's SIMD width, 8 or 16: the number of work-items in each hardware thread.

    Returns:
        `local_size` divided by `simd`, rounded up. Spare lanes in the last thread stay idle.

    Raises:
        InputError: If `local_size` is not an integer from 0 to 2^60, or `simd` is not 8 or 16.

    Examples:
        >>> thread_n(100, simd=16)
        7
        >>> thread_n(100, simd=8)
        13
    """
    return -(-whole_number("local size", local_size, 0, MAX_LOCAL**3) // simd_width(simd))


def group_lane_use(local_size: int, simd: int) -> float:
    """Returns the fraction of a work-group's SIMD lanes that have a work-item."""
    return local_size / (thread_n(local_size, simd) * simd)
