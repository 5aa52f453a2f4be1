"""The columns of CSV and the keys of JSON, and the launch that their values make."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from attrs import evolve

from device_tables import InputError
from device_tables.errors import must_be, point_out, whole_number
from gensim.launch import KERNEL_PROPERTIES, Kernel, KernelSpec, Launch, argument_sizes
from gensim.output.wording import listed

from .record import TRACE_FORMAT, LaunchRecord, Origin
from .sizes import (
    is_nothing,
    parse_byte_counts,
    parse_bytes,
    parse_count,
    parse_size,
    point_out_odd_global_size,
)

_OTHER_SPELLINGS = {
    "kernel": "kernelname",
    "global": "globalsize globalworksize",
    "local": "localsize localworksize",
    "offset": "globaloffset globalworkoffset",
    "uses_slm": "slm",
    "slm_bytes": "slmsize localmemsize",
    "required_local": "reqdworkgroupsize requiredworkgroupsize",
}
_KEYS = (
    "kernel",
    "global",
    "local",
    "offset",
    "count",
    *KERNEL_PROPERTIES,
    "local_args",
    "static_slm_bytes",
)
_SPELLINGS = {
    spelling: key
    for key in (*_KEYS, "simd_is_assumed")
    for spelling in (key.replace("_", ""), *_OTHER_SPELLINGS.get(key, "").split())
}
_ONE_DIMENSION = re.compile(r"(global|local|offset)(?:work)?(?:size)?[xyz012]")
_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "0.0"), False
)
SAVED_KEYS = ("gensim_trace", "site", "device", "driver", "made_for", "status")


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


@lru_cache(maxsize=256)
def key_for(heading: str) -> str | None:
    """Gives the key that a heading spells, such as `global` for "Global Work Size", or None."""
    return _SPELLINGS.get(_letters(heading))


def one_dimension_error(headings: Iterable[str]) -> InputError | None:
    """Gives the error for a heading such as `global_x`, if there is one."""
    for heading in headings:
        if size := _ONE_DIMENSION.fullmatch(_letters(heading)):
            return InputError(
                f"{heading.strip()!r} holds one dimension, but a size must be whole in one column "
                f"or key: write {size[1]} as in 1920x1080"
            )
    return None


def keys_of(headings: Sequence[str], noun: str) -> list[str | None]:
    """Each heading's key. Those that are not ours are None, and are pointed out."""
    keys = list(map(key_for, headings))
    if repeated := next((key for key in keys if key and keys.count(key) > 1), None):
        raise InputError(f"{repeated} must be given once, not twice")
    if error := one_dimension_error(headings):
        raise error
    if ignored := [
        repr(heading.strip()) for heading in headings if heading.strip() and not key_for(heading)
    ]:
        were = "was" if len(ignored) == 1 else "were"
        point_out(
            f"The {noun if len(ignored) == 1 else f'{noun}s'} {listed(ignored, 100)} {were} "
            "ignored."
        )
    return keys


def record_from(values: Mapping[str, Any]) -> LaunchRecord:
    """Makes a launch from values by key. They are read as text, so 16, 16.0 and "16" are alike."""
    given = {key: _parsed(key, value) for key, value in values.items() if key != "kernel"}
    if given.get("global") is None:
        raise InputError("global must be a size such as 1024 or 1920x1080, not empty")
    point_out_odd_global_size(
        str(values["global"]), given["global"], given.get("local") is not None
    )
    launch = Launch(given["global"], given.get("local"), given.get("offset"))
    if "local" not in values:
        point_out(
            "A launch has no local key or cell, and was judged with no local size. Write NULL to "
            "mean that."
        )
    name, count = values.get("kernel"), given.get("count")
    return LaunchRecord(
        "" if name is None else str(name).strip(),
        launch,
        KernelSpec(**{key: given.get(key) for key in KERNEL_PROPERTIES}),
        1 if count is None else whole_number("count", count, 1, 2**63),
        local_args=argument_sizes(given.get("local_args")),
        static_slm_bytes=given.get("static_slm_bytes"),
        simd_is_assumed=bool(given.get("simd_is_assumed")),
    )


def check_trace_format(line: Mapping[str, Any]) -> None:
    """Raises InputError for a saved line of a format that this gensim does not read."""
    if line.get("gensim_trace", TRACE_FORMAT) not in range(1, TRACE_FORMAT + 1):
        raise must_be(
            "gensim_trace",
            f"1 to {TRACE_FORMAT}, the formats that this gensim reads",
            line["gensim_trace"],
        )


def with_saved_keys(record: LaunchRecord, line: Mapping[str, Any]) -> LaunchRecord:
    """Adds what only gensim's own files have."""
    site, status = line.get("site"), line.get("status")
    try:
        pairs = [(line["device"], line["driver"])] if "device" in line else line.get("made_for", ())
        made_for = tuple((str(device), str(driver)) for device, driver in pairs)
        compiled = tuple(
            (str(key), Kernel(**{name: entry[name] for name in KERNEL_PROPERTIES}))
            for entry in line.get("compiled", ())
            for key in entry["devices"]
        )
    except (KeyError, TypeError, ValueError):
        raise InputError(
            "device, driver, made_for and compiled must be as gensim wrote them, not changed"
        ) from None
    status = None if status is None else whole_number("status", status, -9999, 1)
    origin: Origin = (
        "run"
        if "status" in line and (status is not None or line["gensim_trace"] > 1)
        else "measured"
    )
    site = None if site is None else str(site)
    return evolve(
        record, site=site, made_for=made_for, compiled=compiled, status=status, origin=origin
    )


def _parsed(key: str, given: Any) -> Any:
    value = (
        ("," if key == "local_args" else "x").join(map(str, given))
        if isinstance(given, list)
        else str(given)
    )
    if key in ("global", "local", "offset", "required_local"):
        return parse_size(key, value)
    word = value.strip().lower()
    if is_nothing(word):
        return None
    if key in ("uses_slm", "simd_is_assumed"):
        if word not in _TRUTH:
            raise must_be(key, "true, false, yes, no, 1 or 0", value)
        return _TRUTH[word]
    if key == "simd":
        return {"8": 8, "16": 16}.get(word.removeprefix("simd").removesuffix(".0"), value)
    return {"count": parse_count, "local_args": parse_byte_counts}.get(key, parse_bytes)(key, value)
