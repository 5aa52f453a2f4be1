"""Adapts a source and its options so that the backend compiles the same code as Beignet."""

import os
import re
from collections.abc import Callable, Collection, Iterator

from attrs import evolve

from device_tables import Target, find_revision
from device_tables.names.revisions import DEBIAN
from gensim.compiler.source import Source
from gensim.compiler.text_search import may_have_program_variables, without_comments_or_strings
from gensim.driver.calls.macros import EXTENSION_MACROS, MACRO_VALUES, UNDEFINED_MACROS
from gensim.driver.calls.options import DEFAULT_LANGUAGE, address_bits, is_opencl_2, split_options
from gensim.output.wording import listed

from .hiding import extensions_of, extensions_used

_BACKEND_ADDRESS_BITS = 64  # The backend's addresses cannot be made narrower.
_POINTER_SIZED = r"\b(?:size_t|ptrdiff_t|u?intptr_t)\b"
_DEPENDS_ON_ADDRESS_WIDTH = re.compile(
    rf"\bsizeof\s*\((?:\s*{_POINTER_SIZED}|[\w\s]+\*)\s*\)|\b__SIZEOF_(?:POINTER|SIZE_T)__"
    rf"|(?:global|constant|local)\s+(?:\w+\s+)?{_POINTER_SIZED}|\bstruct\b[\w\s]*\{{[^{{}}]*{_POINTER_SIZED}"
)
CL2_SUBSTITUTES = ("CL2.0", "CL3.0", "CL1.2")
"""The language versions to try, in order, when the backend must build OpenCL C 2.0."""
# Restore the version macros, because the backend may compile with a different language version than
# the program requested, or default to a later version.
_VERSION_MACROS = f"""#if defined(GENSIM_LANGUAGE)
#undef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ GENSIM_LANGUAGE
#elif __OPENCL_C_VERSION__ > 200
#undef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ {DEFAULT_LANGUAGE}
#endif
""" + "".join(f"#undef {name}\n#define {name} {value}\n" for name, value in MACRO_VALUES.items())


def source_for_backend(text: str, backend_extensions: str, hidden_by_user: Collection[str]) -> str:
    """Prefixes a source with directives that replace the backend's macros with Beignet's.

    The build options are not known yet, so each #undef is conditional: an option that defines the
    macro also defines GENSIM_KEEPS_<macro>, which preserves it.
    """
    shown = [name for name in EXTENSION_MACROS if name not in hidden_by_user]
    others = [*UNDEFINED_MACROS, *backend_extensions.split(), *EXTENSION_MACROS]
    hidden = dict.fromkeys(name for name in others if name not in shown)
    hiding = "".join(f"#ifndef GENSIM_KEEPS_{name}\n#undef {name}\n#endif\n" for name in hidden)
    adding = "".join(f"#ifndef {name}\n#define {name}\n#endif\n" for name in shown)
    # Headers passed to clCompileProgram get this prelude too. The include guard stops a header from
    # undoing the macros of the file that includes it.
    prelude = (
        "#ifndef GENSIM_PRELUDE\n#define GENSIM_PRELUDE\n"
        f"{hiding}{adding}{_VERSION_MACROS}#endif\n#line 1\n"
    )
    return prelude + text.removeprefix("\ufeff")


def options_for_backend(
    source: Source, link_without_spaces: Callable[[str], str], cl2_substitute: str
) -> str:
    """Translates a source's build options into options that the backend accepts.

    Options that do not affect results, and that backends reject, are dropped. `link_without_spaces`
    returns a path without spaces for an include folder. `cl2_substitute` is the language version to
    use instead of OpenCL C 2.0.
    """
    joined = re.sub(r"(?<!\S)(-[DUI]) +", r"\1", source.options)
    defines: dict[str, str] = {}
    others = []
    for word in split_options(joined):
        name = re.split(r"[=(]", word[2:])[0]
        if word.startswith("-D"):
            defines[name] = (
                f"{word} -DGENSIM_KEEPS_{name}"
                if name in UNDEFINED_MACROS or name.startswith("cl_")
                else word
            )
        elif word.startswith("-U"):
            defines.pop(name, None)
        elif word.startswith("-I"):
            folder = word[2:].strip('"')
            if " " in folder:
                folder = link_without_spaces(os.path.join(source.folder, folder))
            others.append(f"-I{folder or '.'}")
        elif word == "-cl-std=CL2.0":
            others.append(f"-cl-std={cl2_substitute} -DGENSIM_LANGUAGE=200")
        elif word == "-cl-std=CL1.1":  # The replay code needs 1.2, a superset of 1.1.
            others.append("-cl-std=CL1.2 -DGENSIM_LANGUAGE=110")
        elif not word.startswith(("-O", "-W", "-g", "-dump-")):
            others.append(word)
    # -w silences the backend's warnings, which differ from Beignet's.
    return " ".join(["-w", *defines.values(), *others])


def untested_differences(source: Source, target: Target, label: str) -> Iterator[str]:
    """Yields a message for each way in which this build may differ from a build on the target.

    `label` is the name of the OpenCL program in the messages.
    """
    newest = evolve(target, revision=find_revision(DEBIAN))
    missing_extensions = set(extensions_of(newest)) - set(extensions_of(target))
    # Sub-groups are detected exactly from the compiler's output, so skip them here. A text search
    # would also match code that an #if disables.
    missing_extensions -= {name for name in missing_extensions if "subgroup" in name}
    if names := [name for name in extensions_used(source.text) if name in missing_extensions]:
        yield (
            f"The source of {label} has code for {listed(names)}, which Beignet {target.driver} "
            "lacks. That revision may reject the source, but gensim can run only the compiler "
            "from Debian's build."
        )
    found = _DEPENDS_ON_ADDRESS_WIDTH.search(without_comments_or_strings(source.text))
    if found and (bits := address_bits(source.options)) != _BACKEND_ADDRESS_BITS:
        yield (
            f"The source of {label} depends on the width of an address "
            f"({' '.join(found[0].split())[-60:]}), which is {bits} bits on Beignet but may "
            "differ on the backend. Use fixed-width types, such as uint."
        )
    if is_opencl_2(source.options) and may_have_program_variables(source.text):
        yield (
            f"The source of {label} has program-scope variables, which some backends, such as "
            "PoCL 3.1, silently drop."
        )
