"""What Beignet answers to clGetPlatformInfo, clGetDeviceInfo and clGetKernelWorkGroupInfo.

The figures are those of src/cl_platform_id.c, cl_gt_device.h and cl_extensions.c. Those that are not in a
revision's tables were recorded from Debian's build alone, and stand for every revision.
"""

from device_tables import Target
from device_tables.spelling import identities_of
from gensim.launch import Kernel

from .sizing import kernel_work_group_size, preferred_multiple

Answers = dict[str, int | str | list[int]]

PLATFORM_NAME = "Intel Gen OCL Driver"
_EXTENSIONS = (
    "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
    "cl_khr_local_int32_extended_atomics cl_khr_byte_addressable_store cl_khr_3d_image_writes "
    "cl_khr_image2d_from_buffer cl_khr_depth_images cl_khr_spir cl_khr_icd cl_intel_accelerator "
    "cl_intel_subgroups cl_intel_subgroups_short"
)
_NATIVE_WIDTHS = {"char": 8, "short": 8, "int": 4, "long": 2, "float": 4, "double": 2, "half": 8}
_CL_DEVICE_TYPE_GPU, _CL_LOCAL, _CL_QUEUE_PROFILING_ENABLE = 4, 1, 2
_CL_FP_INF_NAN, _CL_FP_ROUND_TO_NEAREST = 2, 4


def cl_get_platform_info(target: Target) -> Answers:
    opencl = "2.0" if target.rules.opencl_2_on_gen9 else "1.2"
    return {
        "CL_PLATFORM_NAME": PLATFORM_NAME,
        "CL_PLATFORM_VENDOR": "Intel",
        "CL_PLATFORM_PROFILE": "FULL_PROFILE",
        "CL_PLATFORM_VERSION": f"OpenCL {opencl} beignet {target.revision.reported_version}",
        "CL_PLATFORM_EXTENSIONS": _EXTENSIONS,
        "CL_PLATFORM_ICD_SUFFIX_KHR": "Intel",
    }


def cl_get_device_info(target: Target) -> Answers:
    row, revision, generation = target.row, target.revision, target.gpu.generation
    opencl = "2.0" if target.rules.opencl_2_on_gen9 and generation >= 9 else "1.2"
    own_extensions = {7: " cl_intel_motion_estimation", 7.5: ""}.get(generation, " cl_khr_fp16")
    return {
        "CL_DEVICE_TYPE": _CL_DEVICE_TYPE_GPU,
        "CL_DEVICE_NAME": reported_name(target),
        "CL_DEVICE_VENDOR": "Intel",
        "CL_DEVICE_VENDOR_ID": 0x8086,
        "CL_DEVICE_PROFILE": "FULL_PROFILE",
        "CL_DEVICE_VERSION": f"OpenCL {opencl} beignet {revision.reported_version}",
        "CL_DEVICE_OPENCL_C_VERSION": f"OpenCL C {opencl} beignet {revision.reported_version}",
        "CL_DRIVER_VERSION": revision.reported_version,
        "CL_DEVICE_EXTENSIONS": _EXTENSIONS + own_extensions,
        "CL_DEVICE_MAX_COMPUTE_UNITS": row.eus,
        "CL_DEVICE_MAX_CLOCK_FREQUENCY": revision.max_clock_mhz,
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": row.max_work_group_size,
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": [row.max_work_item_size] * 3,
        "CL_DEVICE_LOCAL_MEM_SIZE": row.local_mem_bytes,
        "CL_DEVICE_LOCAL_MEM_TYPE": _CL_LOCAL,
        **{f"CL_DEVICE_PREFERRED_VECTOR_WIDTH_{name.upper()}": n for name, n in revision.vector_widths.items()},
        **{f"CL_DEVICE_NATIVE_VECTOR_WIDTH_{name.upper()}": n for name, n in _NATIVE_WIDTHS.items()},
        "CL_DEVICE_SINGLE_FP_CONFIG": _CL_FP_INF_NAN | _CL_FP_ROUND_TO_NEAREST,
        "CL_DEVICE_DOUBLE_FP_CONFIG": 0,
        "CL_DEVICE_QUEUE_PROPERTIES": _CL_QUEUE_PROFILING_ENABLE,
        "CL_DEVICE_PARTITION_MAX_SUB_DEVICES": 1,
        "CL_DEVICE_GLOBAL_MEM_CACHE_SIZE": 8192,
        "CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE": 64,
        "CL_DEVICE_MAX_CONSTANT_ARGS": 8,
        "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE": 2**27,
        "CL_DEVICE_MAX_PARAMETER_SIZE": 1024,
        "CL_DEVICE_MAX_SAMPLERS": 16,
        "CL_DEVICE_MAX_READ_IMAGE_ARGS": 128,
        "CL_DEVICE_MAX_WRITE_IMAGE_ARGS": 8,
        "CL_DEVICE_IMAGE_MAX_BUFFER_SIZE": 65536,
        "CL_DEVICE_IMAGE_MAX_ARRAY_SIZE": 2048,
        "CL_DEVICE_IMAGE2D_MAX_WIDTH": 8192,
        "CL_DEVICE_IMAGE2D_MAX_HEIGHT": 8192,
        "CL_DEVICE_IMAGE3D_MAX_WIDTH": 8192,
        "CL_DEVICE_IMAGE3D_MAX_HEIGHT": 8192,
        "CL_DEVICE_IMAGE3D_MAX_DEPTH": 2048,
    }


def cl_get_kernel_workgroup_info(target: Target, kernel: Kernel) -> dict[str, int]:
    return {
        "CL_KERNEL_WORK_GROUP_SIZE": kernel_work_group_size(target, kernel),
        "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE": preferred_multiple(target, kernel),
        "CL_KERNEL_LOCAL_MEM_SIZE": kernel.slm_bytes,
    }


def reported_name(target: Target) -> str:
    """The name of the PCI id that the device was chosen by; for a key, that of its row's first id."""
    named = [i for i in identities_of(target.revision) if i.device.key == target.device.key and i.reported_names]
    named.sort(key=lambda identity: identity.pci_id != target.device.pci_id)
    return named[0].reported_names[-1] if named else f"Intel(R) HD Graphics {target.device.key}"
