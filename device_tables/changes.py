"""Reads and validates a `change` table from revisions.toml or from a fork's tables file."""

import re
from collections.abc import Mapping
from typing import Any

from .capabilities import CAPABILITY_LISTS, GENERATIONS, QueryAnswer
from .checks import checks
from .errors import InputError, either, must_be, nearest_hint, whole_number
from .models import Change, Revision
from .opencl import CHANNEL_ORDERS, CHANNEL_TYPES, QUERY_NAMES, query_result_size
from .reading import as_list, as_table, as_text, check_keys, required
from .rules import RULES

_KEYS = "commit summary rules vector_widths generations adds removes answers".split()
_VECTOR_TYPES = "char short int long float double half".split()
# Queries that `answers` cannot set, because their results come from the device table, a rule, a
# list of capabilities or the revision's version.
_ANSWERED_ELSEWHERE = re.compile(
    r"\w+_(?:VERSION|EXTENSIONS)|CL_DEVICE_(?:NAME|PLATFORM|LOCAL_MEM_SIZE|PREFERRED_VECTOR_\w+"
    r"|MAX_(?:COMPUTE_UNITS|CLOCK_FREQUENCY|WORK_GROUP_SIZE|WORK_ITEM_SIZES))"
)
_QUERIES = [
    name for name in QUERY_NAMES.values() if name.startswith(("CL_PLATFORM_", "CL_DEVICE_"))
]
_TEXT_ANSWERS = ("_NAME", "_VENDOR", "_PROFILE", "_SUFFIX_KHR", "_KERNELS", "_SPIR_VERSIONS")
_LIST_ANSWERS = ("_PARTITION_PROPERTIES", "_PARTITION_TYPE", "_SUB_GROUP_SIZES_INTEL")
_FUNCTION = r"cl[A-Z]\w+", "clSVMAlloc"
_EXTENSION = r"cl_\w+", "cl_khr_spir"
_FORMAT = (
    f"(?:{'|'.join(CHANNEL_ORDERS.values())})/(?:{'|'.join(CHANNEL_TYPES.values())})",
    "RG/FLOAT",
)
# For each list except `checks`: the pattern that a name must match, and an example for errors.
_NAME_PATTERNS = {
    "functions": _FUNCTION,
    "extension_functions": _FUNCTION,
    "extensions": _EXTENSION,
    "device_extensions": _EXTENSION,
    "formats": _FORMAT,
    "builtins": (r"[a-z][\w*]+", "sub_group_scan_*"),
}


def read_change(entry: Mapping[str, Any], before: Revision) -> Change:
    """Returns the `Change` that a TOML entry describes, without any changes to the device table.

    `before` is the revision to which the change will be applied.
    """
    check_keys("a key", entry, _KEYS)
    rules = as_table("rules", entry.get("rules", {}))
    check_keys("a key of rules", rules, RULES)
    widths = as_table("vector_widths", entry.get("vector_widths", {}))
    check_keys("a key of vector_widths", widths, _VECTOR_TYPES)
    answers = as_table("answers", entry.get("answers", {}))
    change = Change(
        commit=as_text("commit", required(entry, "commit", "text")),
        summary=as_text("summary", required(entry, "summary", "a line that says what changed")),
        rules=rules,
        vector_widths={
            name: whole_number(f"vector_widths.{name}", width, 0, 16)
            for name, width in widths.items()
        },
        adds=_read_lists("adds", entry),
        removes=_read_lists("removes", entry),
        answers={query: _read_answer(query, value) for query, value in answers.items()},
        generations=_read_generations(entry),
    )
    for kind, names in change.removes.items():
        present = [
            name
            for generation in change.generations
            for name in getattr(before.capabilities[generation], kind)
        ]
        for name in names:
            if name not in present:
                hint = nearest_hint(name, dict.fromkeys(present))
                raise must_be(f"each name in removes.{kind}", "present in the revision", name, hint)
    return change


def _read_generations(entry: Mapping[str, Any]) -> tuple[float, ...]:
    if "generations" not in entry:
        return GENERATIONS
    generations = as_list("generations", entry["generations"])
    if not generations or any(number not in GENERATIONS for number in generations):
        raise must_be("generations", f"a list of {either(GENERATIONS)}", generations)
    for key in ("rules", "vector_widths"):
        if key in entry:
            raise InputError(
                f"the key {key} applies to every GPU, so it cannot be combined with "
                "generations. Move it to a separate change"
            )
    return tuple(generations)


def _read_lists(key: str, entry: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    lists = as_table(key, entry.get(key, {}))
    check_keys(f"a key of {key}", lists, CAPABILITY_LISTS)
    for kind, names in lists.items():
        for name in as_list(f"{key}.{kind}", names):
            _check_name(f"each name in {key}.{kind}", kind, name)
    return {kind: tuple(names) for kind, names in lists.items()}


def _check_name(subject: str, kind: str, name: Any) -> None:
    if kind == "checks":
        if as_text(subject, name) not in checks():
            raise must_be(subject, "the name of a check", name, nearest_hint(name, checks()))
        return
    pattern, example = _NAME_PATTERNS[kind]
    if not re.fullmatch(pattern, as_text(subject, name), re.ASCII):
        raise must_be(subject, f"written like {example}", name)


def _read_answer(query: str, value: Any) -> QueryAnswer:
    if query not in _QUERIES:
        expected = "a platform or device query"
        raise must_be("a key of answers", expected, query, nearest_hint(query, _QUERIES))
    if _ANSWERED_ELSEWHERE.fullmatch(query):
        raise InputError(
            f"the answers table cannot set {query}, because gensim derives that query's result "
            "from other settings: the device table, a rule, a list or the revision's version"
        )
    subject = f"answers.{query}"
    if query.endswith(_TEXT_ANSWERS):
        return as_text(subject, value)
    if query.endswith(_LIST_ANSWERS):
        return tuple(whole_number(subject, item, 0, 2**64 - 1) for item in as_list(subject, value))
    return whole_number(subject, value, 0, 256 ** query_result_size(query) - 1)
