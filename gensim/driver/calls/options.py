"""The build options that a revision refuses, and the macros that it defines, from cl_program.c and
program.cpp.
"""

import re

from device_tables import Target


def option_words(options: str) -> list[str]:
    """Splits options as Beignet does: at spaces, except between double quotes."""
    return re.findall(r'(?:"[^"]*"|[^ ])+', options)


def refused_option(target: Target, options: str) -> str | None:
    """The first that is known to fail the build, whatever the source.

    Other options are the compiler's to judge.
    """
    has_opencl_2 = target.rules.takes_cl2_option and target.gpu.generation >= 9
    standards = ["CL1.1", "CL1.2", *(["CL2.0"] if has_opencl_2 else [])]
    for word in option_words(options):
        if word == "-g" and not target.rules.takes_g_option:
            return word
        if word.startswith("-cl-std=") and word.removeprefix("-cl-std=").strip() not in standards:
            return word
    return None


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
"""Its ocl.h defines these for every kernel, whatever extensions the GPU has.

They are those of Debian's build.
"""
