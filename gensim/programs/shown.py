"""What a program is shown for a query: Beignet's answer, kept within what the host can run."""

from collections.abc import Mapping
from typing import Any

from device_tables import Target
from gensim.driver.queries import cl_get_device_info, cl_get_platform_info

_VECTOR_TYPES = ("CHAR", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE")
# The numbers of CL/cl.h, for the queries that driver/queries.py answers.
QUERY_NAMES = {
    **{
        0x0900 + n: f"CL_PLATFORM_{name}"
        for n, name in enumerate(["PROFILE", "VERSION", "NAME", "VENDOR", "EXTENSIONS"])
    },
    0x0920: "CL_PLATFORM_ICD_SUFFIX_KHR",
    0x1000: "CL_DEVICE_TYPE",
    0x1001: "CL_DEVICE_VENDOR_ID",
    0x1002: "CL_DEVICE_MAX_COMPUTE_UNITS",
    0x1004: "CL_DEVICE_MAX_WORK_GROUP_SIZE",
    0x1005: "CL_DEVICE_MAX_WORK_ITEM_SIZES",
    **{0x1006 + n: f"CL_DEVICE_PREFERRED_VECTOR_WIDTH_{name}" for n, name in enumerate(_VECTOR_TYPES)},
    0x100C: "CL_DEVICE_MAX_CLOCK_FREQUENCY",
    0x100E: "CL_DEVICE_MAX_READ_IMAGE_ARGS",
    0x100F: "CL_DEVICE_MAX_WRITE_IMAGE_ARGS",
    0x1011: "CL_DEVICE_IMAGE2D_MAX_WIDTH",
    0x1012: "CL_DEVICE_IMAGE2D_MAX_HEIGHT",
    0x1013: "CL_DEVICE_IMAGE3D_MAX_WIDTH",
    0x1014: "CL_DEVICE_IMAGE3D_MAX_HEIGHT",
    0x1015: "CL_DEVICE_IMAGE3D_MAX_DEPTH",
    0x1017: "CL_DEVICE_MAX_PARAMETER_SIZE",
    0x1018: "CL_DEVICE_MAX_SAMPLERS",
    0x101B: "CL_DEVICE_SINGLE_FP_CONFIG",
    0x101D: "CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE",
    0x101E: "CL_DEVICE_GLOBAL_MEM_CACHE_SIZE",
    0x1020: "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE",
    0x1021: "CL_DEVICE_MAX_CONSTANT_ARGS",
    0x1022: "CL_DEVICE_LOCAL_MEM_TYPE",
    0x1023: "CL_DEVICE_LOCAL_MEM_SIZE",
    0x102A: "CL_DEVICE_QUEUE_PROPERTIES",
    0x102B: "CL_DEVICE_NAME",
    0x102C: "CL_DEVICE_VENDOR",
    0x102D: "CL_DRIVER_VERSION",
    0x102E: "CL_DEVICE_PROFILE",
    0x102F: "CL_DEVICE_VERSION",
    0x1030: "CL_DEVICE_EXTENSIONS",
    0x1032: "CL_DEVICE_DOUBLE_FP_CONFIG",
    0x1034: "CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF",
    **{0x1036 + n: f"CL_DEVICE_NATIVE_VECTOR_WIDTH_{name}" for n, name in enumerate([*_VECTOR_TYPES, "HALF"])},
    0x103D: "CL_DEVICE_OPENCL_C_VERSION",
    0x1040: "CL_DEVICE_IMAGE_MAX_BUFFER_SIZE",
    0x1041: "CL_DEVICE_IMAGE_MAX_ARRAY_SIZE",
    0x1043: "CL_DEVICE_PARTITION_MAX_SUB_DEVICES",
    0x11B0: "CL_KERNEL_WORK_GROUP_SIZE",
    0x11B2: "CL_KERNEL_LOCAL_MEM_SIZE",
    0x11B3: "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE",
}
QUERIES_AFTER_OPENCL_2 = {*range(0x0905, 0x0908), *range(0x105B, 0x1073)}
# Beignet compiles OpenCL C 1.2 unless -cl-std says 1.1 or 2.0, and its ocl_defines.h derives the other macro.
_VERSION_MACROS = """#if __OPENCL_C_VERSION__ > 200
#undef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ 120
#endif
#undef __OPENCL_VERSION__
#define __OPENCL_VERSION__ (__OPENCL_C_VERSION__ >= 200 ? 200 : 120)
#line 1
"""
_NOT_LIMITS = ("COMPUTE_UNITS", "CLOCK_FREQUENCY", "SUB_DEVICES")


def answers_of(target: Target) -> Mapping[str, Any]:
    return cl_get_platform_info(target) | cl_get_device_info(target)


def within_host(name: str, beignets: Any, hosts: Any) -> Any:
    """The host still has to build and run what the program chooses."""
    if name.endswith("_EXTENSIONS"):
        return " ".join(extension for extension in beignets.split() if extension in hosts.split())
    is_limit = "_MAX_" in name or name in ("CL_DEVICE_LOCAL_MEM_SIZE", "CL_KERNEL_WORK_GROUP_SIZE")
    if not is_limit or name.endswith(_NOT_LIMITS):
        return beignets
    return list(map(min, beignets, hosts)) if isinstance(beignets, list) else min(beignets, hosts)


def with_beignets_macros(source: str, target: Target, hosts_extensions: str) -> str:
    """So that a kernel's `#ifdef cl_khr_fp64` or `#if __OPENCL_VERSION__` agrees with what its program was told."""
    own = answers_of(target)["CL_DEVICE_EXTENSIONS"].split()
    hidden = [name for name in (*hosts_extensions.split(), "__opencl_c_fp64") if name not in own]
    return "".join(f"#undef {name}\n" for name in hidden) + _VERSION_MACROS + source.removeprefix("\ufeff")
