"""Detects kernels that Beignet compiles incorrectly, or that need features a revision lacks."""

import re
from fnmatch import fnmatchcase

from device_tables import Target, find_revision
from device_tables.names.revisions import DEBIAN
from gensim.launch import KernelCode
from gensim.output.wording import listed

STRUCT_LAYOUT_ADVICE = (
    "Beignet pads packed structs, and omits the padding at the end of nested structs. Order and "
    "pad the fields so that no implicit padding is needed, or load them through a uchar pointer."
)
REPEATED_PRINTF = "repeated_printf"
"""The name under which revisions.toml dates several printf calls, as if they were a built-in."""
_FEATURE_NAMES = {REPEATED_PRINTF: "more than one printf in a kernel"}
_COLLECTIVE = re.compile(r"(?:work|sub)_group_(?:broadcast|reduce_|scan_)")


def describe_miscompilation(target: Target, code: KernelCode) -> str:
    """Explains why a kernel builds but computes wrong results, and suggests a workaround.

    Returns "" if the kernel has no known problem on this target.
    """
    if code.struct_mismatches:
        return (
            "The kernel builds, but Beignet lays out a struct differently from the host. "
            f"{code.struct_mismatches[0]} {STRUCT_LAYOUT_ADVICE}"
        )
    # Commits 732e5028 and 0e8b5cbb mark Beignet's unit tests for these functions as WITH_ISSUE.
    names = [name for name in code.builtins_on_64_bit_ints if _COLLECTIVE.match(name)]
    if names and target.gpu.generation < 8:
        return (
            f"The kernel builds, but passes a 64-bit integer to {listed(names)}. According to "
            "Beignet's own tests, that does not work before Broadwell. Use int, or exchange the "
            "values through __local memory."
        )
    return ""


def describe_unchecked_builtins(target: Target, code: KernelCode) -> str:
    """Warns if the source uses built-in functions that work in Debian's build but not the target.

    gensim runs only Debian's compiler, so a successful build proves nothing about those functions.
    Returns "" if the source uses none of them.
    """
    debian_builtins = find_revision(DEBIAN).capabilities[target.gpu.generation].builtins
    lacking = set(debian_builtins) - set(target.capabilities.builtins)
    names = [
        _FEATURE_NAMES.get(name, name)
        for name in code.builtins
        if any(fnmatchcase(name, pattern) for pattern in lacking)
    ]
    if not names:
        return ""
    return (
        f"The source uses {listed(names)}, which Beignet {target.driver} lacks or compiles "
        "incorrectly. gensim can run only the compiler from Debian's build, so the build is not "
        "checked for that revision."
    )
