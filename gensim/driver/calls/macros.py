"""The preprocessor macros that Beignet does and does not define for a kernel's source."""

from .options import DEFAULT_LANGUAGE


def _expand(pattern: str, names: str) -> list[str]:
    """Substitutes each of the space-separated `names` into `pattern`."""
    return [pattern.format(name) for name in names.split()]


EXTENSION_MACROS = [
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_byte_addressable_store",
    "cl_khr_icd",
    "cl_khr_gl_sharing",
    "cl_khr_spir",
    "cl_khr_fp16",
    "cl_khr_3d_image_writes",
    "cl_intel_subgroups",
    "cl_intel_subgroups_short",
    "cl_intel_required_subgroup_size",
]
"""The extension macros that ocl.h in Debian's Beignet defines, whatever the GPU supports."""

UNDEFINED_MACROS = [
    *_expand(
        "__opencl_c_{}",
        "3d_image_writes atomic_order_acq_rel atomic_order_seq_cst atomic_scope_device "
        "atomic_scope_all_devices device_enqueue generic_address_space fp16 fp64 images int64 "
        "pipes program_scope_global_variables read_write_images subgroups "
        "work_group_collective_functions",
    ),
    *_expand("M_{}", "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2"),
    *_expand("DBL_{}", "DIG MANT_DIG MAX_10_EXP MAX_EXP MIN_10_EXP MIN_EXP RADIX MAX MIN EPSILON"),
    *_expand("__{}", "x86_64 amd64 linux unix x86_64__ amd64__ linux__ unix__"),
    *_expand(
        "__{}__",
        "i386 aarch64 arm ARM_NEON MMX SSE SSE2 SSE3 SSSE3 SSE4_1 SSE4_2 AVX AVX2 AVX512F FMA F16C",
    ),
    *_expand("__{}__", "ELF gnu_linux LP64 APPLE SPIR NVPTX AMDGCN"),
    *_expand(
        "{}",
        "CL_VERSION_3_0 HUGE_VAL FP_FAST_FMA FP_FAST_FMAF _LP64 __ARM_NEON __NV_CL_C_VERSION "
        "CLANG_MAJOR",
    ),
    *_expand(
        "{}", "cl_khr_fp64 cl_khr_int64 cl_khr_depth_images cl_amd_fp64 POCL_DEVICE_ADDRESS_BITS"
    ),
]
"""Macros that other drivers define but Beignet does not.

They describe OpenCL C 3.0 features, double precision, the CPU and operating system, and PoCL.
"""

MACRO_VALUES = {
    "__OPENCL_VERSION__": f"(__OPENCL_C_VERSION__ >= 200 ? 200 : {DEFAULT_LANGUAGE})",
    "__clang_major__": "9",
    "__clang_minor__": "0",
}
"""The values of Beignet's version macros.

`__OPENCL_VERSION__` comes from Beignet's ocl_defines.h, and the clang version from Debian's build.
"""
