"""What Beignet answers to clGetPlatformInfo, clGetDeviceInfo and clGetKernelWorkGroupInfo.

The figures are in device_tables. A query that has no answer here is one that the revision lacks.
"""

from collections.abc import Sequence

from device_tables import Target
from device_tables.capabilities import capabilities_of
from device_tables.opencl import Status
from device_tables.spelling import identities_of
from gensim.driver.sizing import kernel_work_group_size, preferred_multiple
from gensim.launch import Kernel

from .memory import MemoryObject

Answers = dict[str, int | str | list[int] | None]
_CL_MEM_OBJECT_BUFFER = 0x10F0


def cl_get_platform_info(target: Target) -> Answers:
    opencl, own = "2.0" if target.rules.opencl_2_on_gen9 else "1.2", capabilities_of(target)
    return {
        **{f"CL_PLATFORM_{name}": answer for name, answer in own.platform.items()},
        "CL_PLATFORM_VERSION": f"OpenCL {opencl} beignet {target.revision.reported_version}",
        "CL_PLATFORM_EXTENSIONS": " ".join(own.extensions),
    }


def cl_get_device_info(target: Target) -> Answers:
    row, revision, own = target.row, target.revision, capabilities_of(target)
    opencl = "2.0" if target.rules.opencl_2_on_gen9 and target.gpu.generation >= 9 else "1.2"
    lists_motion = (
        "lists-only-own-kernels" not in own.traits
        or "cl_intel_motion_estimation" in own.device_extensions
    )
    return {
        **{f"CL_DEVICE_{name}": answer for name, answer in own.device.items()},
        "CL_DEVICE_BUILT_IN_KERNELS": own.device["BUILT_IN_KERNELS"]
        + "block_motion_estimate_intel;" * lists_motion,
        "CL_DEVICE_NAME": reported_name(target),
        "CL_DEVICE_VERSION": f"OpenCL {opencl} beignet {revision.reported_version}",
        "CL_DEVICE_OPENCL_C_VERSION": f"OpenCL C {opencl} beignet {revision.reported_version}",
        "CL_DRIVER_VERSION": revision.reported_version,
        "CL_DEVICE_EXTENSIONS": " ".join(own.extensions + own.device_extensions),
        "CL_DEVICE_MAX_COMPUTE_UNITS": row.eus,
        "CL_DEVICE_MAX_CLOCK_FREQUENCY": revision.max_clock_mhz,
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": row.max_work_group_size,
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": [row.max_work_item_size] * 3,
        "CL_DEVICE_LOCAL_MEM_SIZE": row.local_mem_bytes,
        **{
            f"CL_DEVICE_PREFERRED_VECTOR_WIDTH_{name.upper()}": n
            for name, n in revision.vector_widths.items()
        },
    }


def cl_get_kernel_workgroup_info(target: Target, kernel: Kernel, local_bytes: int = 0) -> Answers:
    """Answers for a kernel whose last launch had `local_bytes` of `__local` arguments."""
    tells_spills = "tells-spill-size" in capabilities_of(target).traits
    return {
        "CL_KERNEL_WORK_GROUP_SIZE": kernel_work_group_size(target, kernel),
        "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE": preferred_multiple(target, kernel),
        "CL_KERNEL_LOCAL_MEM_SIZE": kernel.slm_bytes + local_bytes,
        "CL_KERNEL_SPILL_MEM_SIZE_INTEL": kernel.scratch_bytes if tells_spills else None,
    }


def clGetMemObjectInfo(target: Target, memory: MemoryObject) -> Answers:
    """Gives the answers, to clGetImageInfo too, that need not be any other driver's."""
    answers: Answers = {"CL_MEM_FLAGS": memory.flags}
    if "clSVMAlloc" not in capabilities_of(target).functions:
        answers["CL_MEM_USES_SVM_POINTER"] = None
    if memory.image.kind == "IMAGE1D_BUFFER":
        answers["CL_MEM_TYPE"] = _CL_MEM_OBJECT_BUFFER
    if memory.kind == "image":
        answers["CL_MEM_SIZE"] = memory.layout.size
        answers["CL_IMAGE_ROW_PITCH"] = memory.layout.row_pitch
        answers["CL_IMAGE_SLICE_PITCH"] = memory.layout.slice_pitch
    return answers


def reported_name(target: Target) -> str:
    """The name of the PCI id that the device was chosen by; for a key, that of its
    row's first id.
    """
    named = [
        i
        for i in identities_of(target.revision)
        if i.device.key == target.device.key and i.reported_names
    ]
    named.sort(key=lambda identity: identity.pci_id != target.device.pci_id)
    return named[0].reported_names[-1] if named else f"Intel(R) HD Graphics {target.device.key}"


def clGetKernelArgInfo(options: Sequence[str]) -> int:
    """The status, by the options of each of the program's sources.

    The answers themselves are any driver's.
    """
    return (
        0
        if all("-cl-kernel-arg-info" in each for each in options)
        else Status.KERNEL_ARG_INFO_NOT_AVAILABLE
    )
