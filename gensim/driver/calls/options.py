"""Beignet's parsing of build options, from src/cl_program.c and backend/src/backend/program.cpp."""

import re

from device_tables import Target

DEFAULT_LANGUAGE = 120
"""The value of __OPENCL_C_VERSION__ when no -cl-std option is given: OpenCL C 1.2."""


def split_options(options: str) -> list[str]:
    """Splits build options as Beignet does: at spaces, except between double quotes."""
    return re.findall(r'(?:"[^"]*"|[^ ])+', options)


def refused_option(target: Target, options: str) -> str | None:
    """Returns the first build option that the target's revision is known to refuse, or None.

    Such an option fails the build whatever the source is. The compiler checks all other options.
    """
    has_opencl_2 = target.rules.takes_cl2_option and target.gpu.generation >= 9
    standards = ["CL1.1", "CL1.2", *(["CL2.0"] if has_opencl_2 else [])]
    for word in split_options(options):
        if word == "-g" and not target.rules.takes_g_option:
            return word
        if " " in word and not target.rules.takes_quoted_spaces:
            return word
        if word.startswith("-cl-std=") and word.removeprefix("-cl-std=").strip() not in standards:
            return word
    return None


def is_opencl_2(options: str) -> bool:
    """Returns whether the options select OpenCL C 2.0, which changes pointers and `__constant`."""
    return "-cl-std=CL2.0" in split_options(options)


def address_bits(options: str) -> int:
    """Returns the size of a pointer, in bits, in a kernel that is built with these options."""
    return 64 if is_opencl_2(options) else 32
