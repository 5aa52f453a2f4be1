"""How Beignet reads build options, from src/cl_program.c and backend/src/backend/program.cpp."""

import re

from device_tables import Target

DEFAULT_LANGUAGE = 120
"""The OpenCL C that it compiles unless told, as __OPENCL_C_VERSION__ has it."""


def option_words(options: str) -> list[str]:
    """Splits options as Beignet does: at spaces, except between double quotes."""
    return re.findall(r'(?:"[^"]*"|[^ ])+', options)


def refused_option(target: Target, options: str) -> str | None:
    """Finds the first option that is known to fail the build, whatever the source.

    Other options are the compiler's to judge.
    """
    has_opencl_2 = target.rules.takes_cl2_option and target.gpu.generation >= 9
    standards = ["CL1.1", "CL1.2", *(["CL2.0"] if has_opencl_2 else [])]
    for word in option_words(options):
        if word == "-g" and not target.rules.takes_g_option:
            return word
        if " " in word and not target.rules.takes_quoted_spaces:
            return word
        if word.startswith("-cl-std=") and word.removeprefix("-cl-std=").strip() not in standards:
            return word
    return None


def is_opencl_2(options: str) -> bool:
    """Whether the options ask for OpenCL C 2.0, in which pointers and `__constant` change."""
    return "-cl-std=CL2.0" in option_words(options)


def address_bits(options: str) -> int:
    """Gives the width of a pointer in a kernel that is built with these options."""
    return 64 if is_opencl_2(options) else 32
