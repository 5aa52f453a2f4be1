"""Rewrites a source and its options, so that the host's compiler sees what Beignet's would."""

import os
import re
from collections.abc import Callable, Collection, Iterator

from attrs import evolve

from device_tables import Target, find_revision
from device_tables.names.revisions import DEBIAN
from gensim.compiler.source import Source
from gensim.compiler.text_search import code_of, may_have_program_variables
from gensim.driver.calls.macros import EXTENSION_MACROS, UNDEFINED_MACROS, VALUED_MACROS
from gensim.driver.calls.options import DEFAULT_LANGUAGE, address_bits, is_opencl_2, option_words
from gensim.output.wording import listed

from .hiding import extensions_of, extensions_used

_BACKEND_ADDRESS_BITS = 64  # They cannot be made narrower.
_POINTER_SIZED = r"\b(?:size_t|ptrdiff_t|u?intptr_t)\b"
_SHOWS_ADDRESS_WIDTH = re.compile(
    rf"\bsizeof\s*\((?:\s*{_POINTER_SIZED}|[\w\s]+\*)\s*\)|\b__SIZEOF_(?:POINTER|SIZE_T)__"
    rf"|(?:global|constant|local)\s+(?:\w+\s+)?{_POINTER_SIZED}|\bstruct\b[\w\s]*\{{[^{{}}]*{_POINTER_SIZED}"
)
STAND_INS_FOR_CL2 = ("CL2.0", "CL3.0", "CL1.2")
"""The languages in which a host is asked to build OpenCL C 2.0, the nearest first."""
# A host may be given another language than the program asked for, or default to a later one.
_VERSION_MACROS = f"""#if defined(GENSIM_LANGUAGE)
#undef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ GENSIM_LANGUAGE
#elif __OPENCL_C_VERSION__ > 200
#undef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ {DEFAULT_LANGUAGE}
#endif
""" + "".join(f"#undef {name}\n#define {name} {value}\n" for name, value in VALUED_MACROS.items())


def source_for_backend(text: str, backend_extensions: str, users_hidden: Collection[str]) -> str:
    """Puts Beignet's macros before a source, in place of the host's.

    The options come later than the source, so each macro is hidden only unless they ask to keep it.
    """
    shown = [name for name in EXTENSION_MACROS if name not in users_hidden]
    others = [*UNDEFINED_MACROS, *backend_extensions.split(), *EXTENSION_MACROS]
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


def options_for_backend(source: Source, plain_name: Callable[[str], str], for_cl2: str) -> str:
    """Gives the options without those that change no result and that hosts refuse.

    `plain_name` renames a folder that has spaces, and `for_cl2` stands in for OpenCL C 2.0.
    """
    joined = re.sub(r"(?<!\S)(-[DUI]) +", r"\1", source.options)
    defines: dict[str, str] = {}
    others = []
    for word in option_words(joined):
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
                folder = plain_name(os.path.join(source.folder, folder))
            others.append(f"-I{folder or '.'}")
        elif word == "-cl-std=CL2.0":
            others.append(f"-cl-std={for_cl2} -DGENSIM_LANGUAGE=200")
        elif word == "-cl-std=CL1.1":  # A replay is written in 1.2, which has all of 1.1.
            others.append("-cl-std=CL1.2 -DGENSIM_LANGUAGE=110")
        elif not word.startswith(("-O", "-W", "-g", "-dump-")):
            others.append(word)
    return " ".join(["-w", *defines.values(), *others])  # Its warnings are not Beignet's.


def differences(source: Source, target: Target, label: str) -> Iterator[str]:
    """Finds where a build here says nothing of the target's. `label` names the program."""
    newest = evolve(target, revision=find_revision(DEBIAN))
    later = set(extensions_of(newest)) - set(extensions_of(target))
    # What the compiler's output shows of sub-groups is exact, where the text may be under an #if.
    later -= {name for name in later if "subgroup" in name}
    if names := [name for name in extensions_used(source.text) if name in later]:
        yield (
            f"The source of {label} has code for {listed(names)}, which Beignet {target.driver} "
            "lacks. Only Debian's compiler was run, so that one may reject it."
        )
    found = _SHOWS_ADDRESS_WIDTH.search(code_of(source.text))
    if found and (bits := address_bits(source.options)) != _BACKEND_ADDRESS_BITS:
        yield (
            f"The source of {label} depends on the width of an address "
            f"({' '.join(found[0].split())[-60:]}), which is {bits} bits on Beignet and the host's "
            "own here. Use types of a fixed width, such as uint."
        )
    if is_opencl_2(source.options) and may_have_program_variables(source.text):
        yield (
            f"The source of {label} has program-scope variables, which a host such as PoCL 3.1 "
            "drops in silence."
        )
