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
    """The hardware threads that a group of `local_size` work-items takes."""
    return -(-whole_number("local size", local_size, 0, MAX_LOCAL**3) // simd_width(simd))


def group_lane_use(local_size: int, simd: int) -> float:
    """The share of a group's lanes that hold a work-item."""
    return local_size / (thread_n(local_size, simd) * simd)
