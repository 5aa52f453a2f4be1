"""Beignet's answers to OpenCL queries about platforms, devices, kernels and memory objects.

The values come from device_tables. If a query has no answer here, the revision does not support it.
"""

from collections.abc import Sequence

from device_tables import Target
from device_tables.names.spelling import identities_of
from device_tables.opencl import Status
from gensim.driver.sizing import kernel_work_group_size, preferred_multiple
from gensim.launch import Kernel

from .memory import MemoryObject

Answers = dict[str, int | str | list[int] | None]
"""The answer to each query, by the query's name. None means that the revision lacks the query."""
_CL_MEM_OBJECT_BUFFER = 0x10F0
# The order in src/cl_extensions.h, which differs from the order in which they were added.
_EXTENSION_ORDER = """cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics
cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_byte_addressable_store
cl_khr_3d_image_writes cl_khr_image2d_from_buffer cl_khr_depth_images cl_khr_spir
cl_khr_icd""".split()


def _listed_extensions(target: Target) -> list[str]:
    """Returns the target's extensions in the order in which Beignet lists them."""
    supported = target.capabilities.extensions
    first = [name for name in _EXTENSION_ORDER if name in supported]
    return first + [name for name in supported if name not in first]


def _answers_from_tables(target: Target, prefix: str) -> Answers:
    """Returns the answers in device_tables for the queries whose names start with `prefix`."""
    answers = target.capabilities.answers
    return {
        query: list(answer) if isinstance(answer, tuple) else answer
        for query, answer in answers.items()
        if query.startswith(prefix)
    }


def cl_get_platform_info(target: Target) -> Answers:
    """Returns the answer to every clGetPlatformInfo query."""
    opencl = "2.0" if target.rules.opencl_2_on_gen9 else "1.2"
    return {
        **_answers_from_tables(target, "CL_PLATFORM_"),
        "CL_PLATFORM_VERSION": f"OpenCL {opencl} beignet {target.revision.reported_version}",
        "CL_PLATFORM_EXTENSIONS": " ".join(_listed_extensions(target)),
    }


def cl_get_device_info(target: Target) -> Answers:
    """Returns the answer to every clGetDeviceInfo query."""
    entry, revision, capabilities = target.row, target.revision, target.capabilities
    opencl = "2.0" if target.rules.opencl_2_on_gen9 and target.gpu.generation >= 9 else "1.2"
    lists_motion_estimation = (
        not target.rules.lists_only_own_kernels
        or "cl_intel_motion_estimation" in capabilities.device_extensions
    )
    return {
        **_answers_from_tables(target, "CL_DEVICE_"),
        "CL_DEVICE_BUILT_IN_KERNELS": str(capabilities.answers["CL_DEVICE_BUILT_IN_KERNELS"])
        + "block_motion_estimate_intel;" * lists_motion_estimation,
        "CL_DEVICE_NAME": reported_name(target),
        "CL_DEVICE_VERSION": f"OpenCL {opencl} beignet {revision.reported_version}",
        "CL_DEVICE_OPENCL_C_VERSION": f"OpenCL C {opencl} beignet {revision.reported_version}",
        "CL_DRIVER_VERSION": revision.reported_version,
        "CL_DEVICE_EXTENSIONS": " ".join(
            [*_listed_extensions(target), *capabilities.device_extensions]
        ),
        "CL_DEVICE_MAX_COMPUTE_UNITS": entry.eus,
        "CL_DEVICE_MAX_CLOCK_FREQUENCY": revision.max_clock_mhz,
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": entry.max_work_group_size,
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": [entry.max_work_item_size] * 3,
        "CL_DEVICE_LOCAL_MEM_SIZE": entry.local_mem_bytes,
        **{
            f"CL_DEVICE_PREFERRED_VECTOR_WIDTH_{name.upper()}": n
            for name, n in revision.vector_widths.items()
        },
    }


def cl_get_kernel_workgroup_info(target: Target, kernel: Kernel, local_bytes: int = 0) -> Answers:
    """Returns the answers to clGetKernelWorkGroupInfo.

    `local_bytes` is the total size of the `__local` arguments in the kernel's last launch.
    """
    reports_spill_size = target.rules.tells_spill_size
    return {
        "CL_KERNEL_WORK_GROUP_SIZE": kernel_work_group_size(target, kernel),
        "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE": preferred_multiple(target, kernel),
        "CL_KERNEL_LOCAL_MEM_SIZE": kernel.slm_bytes + local_bytes,
        "CL_KERNEL_SPILL_MEM_SIZE_INTEL": kernel.scratch_bytes if reports_spill_size else None,
    }


def clGetMemObjectInfo(target: Target, memory: MemoryObject) -> Answers:
    """Returns the clGetMemObjectInfo and clGetImageInfo answers that can be specific to Beignet."""
    answers: Answers = {"CL_MEM_FLAGS": memory.flags}
    if "clSVMAlloc" not in target.capabilities.functions:
        answers["CL_MEM_USES_SVM_POINTER"] = None
    if memory.image.kind == "IMAGE1D_BUFFER":
        answers["CL_MEM_TYPE"] = _CL_MEM_OBJECT_BUFFER
        # The image covers its whole buffer, whatever width was requested.
        answers["CL_IMAGE_WIDTH"] = memory.whole.size // memory.layout.pixel
    if memory.kind == "image":
        answers["CL_MEM_SIZE"] = memory.layout.size
        answers["CL_IMAGE_ROW_PITCH"] = memory.layout.row_pitch
        answers["CL_IMAGE_SLICE_PITCH"] = memory.layout.slice_pitch
    return answers


def reported_name(target: Target) -> str:
    """Returns CL_DEVICE_NAME for the GPU's PCI id, or else for its table entry's first PCI id."""
    named = [
        i
        for i in identities_of(target.revision)
        if i.device.key == target.device.key and i.reported_names
    ]
    named.sort(key=lambda identity: identity.pci_id != target.device.pci_id)
    return named[0].reported_names[-1] if named else f"Intel(R) HD Graphics {target.device.key}"


def clGetKernelArgInfo(options: Sequence[str]) -> int:
    """Returns the call's error code: 0 only if every source was built with -cl-kernel-arg-info.

    `options` has the build options of each of the program's sources. The argument information
    itself is the same on every driver, so it is not simulated.
    """
    return (
        0
        if all("-cl-kernel-arg-info" in source_options for source_options in options)
        else Status.KERNEL_ARG_INFO_NOT_AVAILABLE
    )
