"""Rewrites a source and its options, so that the host's compiler sees what Beignet's would."""

import os
import re
from collections.abc import Callable, Collection, Iterator

from attrs import evolve

from device_tables import Target, find_revision
from device_tables.revision_names import DEBIAN
from gensim.compiler.source import Source
from gensim.compiler.text_search import code_of, may_have_program_variables
from gensim.driver.calls.options import EXTENSION_MACROS, option_words
from gensim.output.wording import listed

from .hiding import extensions_of, extensions_used


def _each(pattern: str, names: str) -> list[str]:
    return [pattern.format(name) for name in names.split()]


# Those of OpenCL C 3.0, of doubles, of a processor and its system, and of PoCL. Beignet defines
# none of them.
_FOREIGN_MACROS = [
    *_each(
        "__opencl_c_{}",
        "3d_image_writes atomic_order_acq_rel atomic_order_seq_cst atomic_scope_device "
        "atomic_scope_all_devices device_enqueue generic_address_space fp16 fp64 images int64 "
        "pipes program_scope_global_variables read_write_images subgroups "
        "work_group_collective_functions",
    ),
    *_each("M_{}", "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2"),
    *_each("DBL_{}", "DIG MANT_DIG MAX_10_EXP MAX_EXP MIN_10_EXP MIN_EXP RADIX MAX MIN EPSILON"),
    *_each("__{}", "x86_64 amd64 linux unix x86_64__ amd64__ linux__ unix__"),
    *_each(
        "__{}__",
        "i386 aarch64 arm ARM_NEON MMX SSE SSE2 SSE3 SSSE3 SSE4_1 SSE4_2 AVX AVX2 AVX512F FMA F16C",
    ),
    *_each("__{}__", "ELF gnu_linux LP64 APPLE SPIR NVPTX AMDGCN"),
    *_each(
        "{}",
        "CL_VERSION_3_0 HUGE_VAL FP_FAST_FMA FP_FAST_FMAF _LP64 __ARM_NEON __NV_CL_C_VERSION "
        "CLANG_MAJOR",
    ),
    *_each(
        "{}", "cl_khr_fp64 cl_khr_int64 cl_khr_depth_images cl_amd_fp64 POCL_DEVICE_ADDRESS_BITS"
    ),
]
# Beignet's pointers have 32 bits before OpenCL C 2.0. The host's cannot be made narrower.
_POINTER_SIZED = r"\b(?:size_t|ptrdiff_t|u?intptr_t)\b"
_SHOWS_ADDRESS_WIDTH = re.compile(
    rf"\bsizeof\s*\((?:\s*{_POINTER_SIZED}|[\w\s]+\*)\s*\)|\b__SIZEOF_(?:POINTER|SIZE_T)__"
    rf"|(?:global|constant|local)\s+(?:\w+\s+)?{_POINTER_SIZED}|\bstruct\b[\w\s]*\{{[^{{}}]*{_POINTER_SIZED}"
)
# Beignet compiles OpenCL C 1.2 unless -cl-std says 1.1 or 2.0, and its ocl_defines.h derives the
# other macro.
_VERSION_MACROS = """#if __OPENCL_C_VERSION__ > 200
#undef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ 120
#endif
#undef __OPENCL_VERSION__
#define __OPENCL_VERSION__ (__OPENCL_C_VERSION__ >= 200 ? 200 : 120)
#undef __clang_major__
#define __clang_major__ 9
#undef __clang_minor__
#define __clang_minor__ 0
"""


def source_for_host(text: str, hosts_extensions: str, users_hidden: Collection[str]) -> str:
    """Puts Beignet's macros before a source, in place of the host's.

    The options come later than the source, so each macro is hidden only unless they ask to keep it.
    """
    shown = [name for name in EXTENSION_MACROS if name not in users_hidden]
    others = [*_FOREIGN_MACROS, *hosts_extensions.split(), *EXTENSION_MACROS]
    hidden = dict.fromkeys(name for name in others if name not in shown)
    hiding = "".join(f"#ifndef GENSIM_KEEPS_{name}\n#undef {name}\n#endif\n" for name in hidden)
    adding = "".join(f"#ifndef {name}\n#define {name}\n#endif\n" for name in shown)
    # A header that is given to clCompileProgram has this too, and must not undo what its includer
    # defined.
    prelude = (
        "#ifndef GENSIM_PRELUDE\n#define "
        f"GENSIM_PRELUDE\n{hiding}{adding}{_VERSION_MACROS}#endif\n#line 1\n"
    )
    return prelude + text.removeprefix("\ufeff")


def options_for_host(source: Source, plain_name: Callable[[str], str]) -> str:
    """Gives the options without those that change no result and that hosts refuse.

    `plain_name` renames a folder that has spaces.
    """
    joined = re.sub(r"(?<!\S)(-[DUI]) +", r"\1", source.options)
    defines: dict[str, str] = {}
    others = []
    for word in option_words(joined):
        name = re.split(r"[=(]", word[2:])[0]
        if word.startswith("-D"):
            defines[name] = (
                f"{word} -DGENSIM_KEEPS_{name}"
                if name in _FOREIGN_MACROS or name.startswith("cl_")
                else word
            )
        elif word.startswith("-U"):
            defines.pop(name, None)
        elif word.startswith("-I"):
            folder = word[2:].strip('"')
            if " " in folder:
                folder = plain_name(os.path.join(source.folder, folder))
            others.append(f"-I{folder or '.'}")
        elif not word.startswith(("-O", "-W", "-g", "-dump-")):
            others.append(word)
    return " ".join([*defines.values(), *others])


def differences(source: Source, target: Target, label: str) -> Iterator[str]:
    """Finds where a build here says nothing of the target's. `label` names the program."""
    newest = evolve(target, revision=find_revision(DEBIAN))
    later = set(extensions_of(newest)) - set(extensions_of(target))
    if names := [name for name in extensions_used(source.text) if name in later]:
        yield (
            f"The source of {label} has code for {listed(names)}, which Beignet {target.driver} "
            "lacks. Only Debian's compiler was run, so that one may reject it."
        )
    found = _SHOWS_ADDRESS_WIDTH.search(code_of(source.text))
    if found and "-cl-std=CL2.0" not in source.options:
        yield (
            f"The source of {label} depends on the width of an address "
            f"({' '.join(found[0].split())[-60:]}), which is 32 bits on Beignet and the host's "
            "own here. Use types of a fixed width, such as uint."
        )
    if "-cl-std=CL2.0" in source.options and may_have_program_variables(source.text):
        yield (
            f"The source of {label} has program-scope variables, which a host such as PoCL 3.1 "
            "drops in silence."
        )
