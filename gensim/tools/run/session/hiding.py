"""Implements --hide, which stops a program from seeing features that the backend lacks."""

import re
from collections.abc import Collection, Sequence

from device_tables import Target
from device_tables.errors import either, must_be
from gensim.compiler.text_search import without_comments_or_strings
from gensim.driver.calls.macros import EXTENSION_MACROS

# For each extension that adds functions or types, a pattern that matches their use in a source.
_EXTENSION_PATTERNS = {
    "cl_intel_subgroups": r"\b(?:intel_|get_(?:num_|max_)?)?sub_groups?\w*\s*\(",
    "cl_intel_subgroups_short": r"\bintel_sub_group_block_\w+_us\d*\s*\(",
    "cl_intel_required_subgroup_size": r"\bintel_reqd_sub_group_size\b",
    "cl_intel_media_block_io": r"\bintel_sub_group_media_block",
    "cl_khr_fp16": r"\bhalf(?:\d+\b|\s+\w)|\(half\)|\bconvert_half",
    "cl_khr_depth_images": r"\bimage2d_(?:array_)?depth_t\b",
}
# PoCL 7.1 was observed to support these features, which PoCL 3.1 lacks.
_IN_POCL_7 = {
    "RG",
    "cl_intel_subgroups",
    "cl_intel_subgroups_short",
    "cl_intel_required_subgroup_size",
}


def extensions_of(target: Target) -> tuple[str, ...]:
    """Returns all the extensions that Beignet reports for the target's GPU."""
    capabilities = target.capabilities
    return capabilities.extensions + capabilities.device_extensions


def extensions_used(text: str) -> list[str]:
    """Returns the extensions whose functions or types appear in a source, even inside #if."""
    code = without_comments_or_strings(text)
    return [name for name, pattern in _EXTENSION_PATTERNS.items() if re.search(pattern, code)]


def names_to_hide(hide: Sequence[str], targets: Sequence[Target]) -> tuple[str, ...]:
    """Validates the names passed to --hide, and returns all the names to hide.

    Each name must be an extension, an image format or a channel order of one of the targets.
    """
    formats = [name for target in targets for name in target.capabilities.formats]
    extensions = [name for target in targets for name in extensions_of(target)]
    short_names = dict.fromkeys(
        [*extensions, *EXTENSION_MACROS, *(name.partition("/")[0] for name in formats)]
    )
    names = (hide,) if isinstance(hide, str) else tuple(hide)
    for name in names:
        if name not in short_names and name not in formats:
            raise must_be(
                "a name to hide",
                f"an image format such as {formats[0]}, or {either(short_names)}",
                name,
            )
    # Also hide the extensions whose names start with a hidden name, because programs search the
    # extension list for a substring.
    derived = [extension for extension in extensions if extension.startswith(names)]
    return tuple(dict.fromkeys([*names, *derived]))


def is_hidden(name: str, hidden: Collection[str]) -> bool:
    """Returns whether an extension or image format is hidden, by name or by channel order."""
    return name in hidden or name.partition("/")[0] in hidden


def advice_for_missing_backend_feature(
    names: Sequence[str], hidden: Collection[str], backend: str
) -> str:
    """Returns advice for when the backend lacks the features in `names`."""
    advice = "Try another backend with --platform"
    if names and set(names) <= _IN_POCL_7 and not re.search(r"PoCL (?:[7-9]|\d\d)", backend):
        advice = "Use PoCL 7.1 as the backend (see docs/run.md)"
    if not_hidden := [name for name in names if not is_hidden(name, hidden)]:
        return f"{advice}, or test the program's fallback path with --hide {','.join(not_hidden)}."
    return f"{advice}."
