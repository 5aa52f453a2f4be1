"""What a host may lack of Beignet's, and the names by which a user can hide that from a program."""

import re
from collections.abc import Collection, Sequence

from device_tables import Target
from device_tables.errors import either, must_be
from gensim.compiler.text_search import code_of
from gensim.driver.calls.macros import EXTENSION_MACROS

# How a source uses each extension that has code of its own.
_USES = {
    "cl_intel_subgroups": r"\b(?:intel_|get_(?:num_|max_)?)?sub_groups?\w*\s*\(",
    "cl_intel_subgroups_short": r"\bintel_sub_group_block_\w+_us\d*\s*\(",
    "cl_intel_required_subgroup_size": r"\bintel_reqd_sub_group_size\b",
    "cl_intel_media_block_io": r"\bintel_sub_group_media_block",
    "cl_khr_fp16": r"\bhalf(?:\d+\b|\s+\w)|\(half\)|\bconvert_half",
    "cl_khr_depth_images": r"\bimage2d_(?:array_)?depth_t\b",
}
# It was seen to have these, which PoCL 3.1 lacks.
_IN_POCL_7 = {
    "RG",
    "cl_intel_subgroups",
    "cl_intel_subgroups_short",
    "cl_intel_required_subgroup_size",
}


def extensions_of(target: Target) -> tuple[str, ...]:
    """Gives all the extensions that the target's GPU lists."""
    own = target.capabilities
    return own.extensions + own.device_extensions


def extensions_used(text: str) -> list[str]:
    """Finds the extensions whose functions or types a source has, under any condition."""
    code = code_of(text)
    return [name for name, pattern in _USES.items() if re.search(pattern, code)]


def checked_names(hide: Sequence[str], targets: Sequence[Target]) -> tuple[str, ...]:
    """Checks that each name is an extension, an image format or a channel order of a target's."""
    formats = [name for target in targets for name in target.capabilities.formats]
    extensions = [name for target in targets for name in extensions_of(target)]
    usual = dict.fromkeys(
        [*extensions, *EXTENSION_MACROS, *(name.partition("/")[0] for name in formats)]
    )
    names = (hide,) if isinstance(hide, str) else tuple(hide)
    for name in names:
        if name not in usual and name not in formats:
            raise must_be(
                "what is hidden", f"a format such as {formats[0]}, or {either(usual)}", name
            )
    # Programs search the list for a name, and would find it in a longer one that builds on it.
    longer = [each for each in extensions if each.startswith(names)]
    return tuple(dict.fromkeys([*names, *longer]))


def is_hidden(name: str, hidden: Collection[str]) -> bool:
    """Whether an extension or an image format is hidden. A channel order hides all its formats."""
    return name in hidden or name.partition("/")[0] in hidden


def advice_for_missing_backend_feature(
    names: Sequence[str], hidden: Collection[str], host: str
) -> str:
    """Says what to do about something that the host lacks."""
    advice = "Try another host with --platform"
    if names and set(names) <= _IN_POCL_7 and not re.search(r"PoCL (?:[7-9]|\d\d)", host):
        advice = 'PoCL 7.1 has that: see "Hosts" in docs/run.md'
    if left := [name for name in names if not is_hidden(name, hidden)]:
        return f"{advice}; or test the program's other path with --hide {','.join(left)}."
    return f"{advice}."
