"""Recognises table columns and JSON keys, and builds a launch record from their values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from attrs import evolve

from device_tables import InputError
from device_tables.errors import must_be, warn_about_input, whole_number
from gensim.launch import KERNEL_PROPERTIES, Kernel, KernelSpec, Launch, argument_sizes
from gensim.output.wording import listed

from .record import TRACE_FORMAT, LaunchRecord, Origin
from .sizes import (
    is_null,
    parse_byte_counts,
    parse_bytes,
    parse_count,
    parse_size,
    warn_if_odd_global_size,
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
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "0.0"), False
)
SAVED_KEYS = ("gensim_trace", "site", "device", "driver", "made_for", "status")


def _normalise(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


@lru_cache(maxsize=256)
def standard_key(heading: str) -> str | None:
    """Returns the standard key for a heading, such as `global` for "Global Work Size", or None."""
    return _SPELLINGS.get(_normalise(heading))


def one_dimension_error(headings: Iterable[str]) -> InputError | None:
    """Returns an error if a heading names a single dimension, such as `global_x`, or else None."""
    for heading in headings:
        if size := _ONE_DIMENSION.fullmatch(_normalise(heading)):
            return InputError(
                f"{heading.strip()!r} is a single dimension, but all dimensions of a size must be "
                f"in one column or key: use {size[1]}, with a value such as 1920x1080"
            )
    return None


def standard_keys(headings: Sequence[str], noun: str) -> list[str | None]:
    """Returns the standard key for each heading, or None and a warning for an unknown heading.

    `noun` is the word for a heading in that warning: "column" or "key".
    """
    keys = list(map(standard_key, headings))
    if repeated := next((key for key in keys if key and keys.count(key) > 1), None):
        raise InputError(f"{repeated} is given more than once")
    if error := one_dimension_error(headings):
        raise error
    if ignored := [
        repr(heading.strip())
        for heading in headings
        if heading.strip() and not standard_key(heading)
    ]:
        verb = "was" if len(ignored) == 1 else "were"
        warn_about_input(
            f"The {noun if len(ignored) == 1 else f'{noun}s'} {listed(ignored, 100)} {verb} "
            "ignored."
        )
    return keys


def record_from_values(values: Mapping[str, Any]) -> LaunchRecord:
    """Builds a launch record from the values of one table row or JSON object.

    Values are parsed as text, so 16, 16.0 and "16" are equivalent.
    """
    parsed = {key: _parse_value(key, value) for key, value in values.items() if key != "kernel"}
    if parsed.get("global") is None:
        raise InputError("global is empty, but must be a size such as 1024 or 1920x1080")
    warn_if_odd_global_size(
        str(values["global"]), parsed["global"], parsed.get("local") is not None
    )
    launch = Launch(parsed["global"], parsed.get("local"), parsed.get("offset"))
    if "local" not in values:
        warn_about_input(
            "A launch has no local key or cell, so it was checked with no local size. Write NULL "
            "if that is what you mean."
        )
    name, count = values.get("kernel"), parsed.get("count")
    return LaunchRecord(
        "" if name is None else str(name).strip(),
        launch,
        KernelSpec(**{key: parsed.get(key) for key in KERNEL_PROPERTIES}),
        1 if count is None else whole_number("count", count, 1, 2**63),
        local_args=argument_sizes(parsed.get("local_args")),
        static_slm_bytes=parsed.get("static_slm_bytes"),
        simd_is_assumed=bool(parsed.get("simd_is_assumed")),
    )


def check_trace_format(line: Mapping[str, Any]) -> None:
    """Raises InputError if a line of a saved run has a format version that is not supported."""
    if line.get("gensim_trace", TRACE_FORMAT) not in range(1, TRACE_FORMAT + 1):
        raise must_be(
            "gensim_trace",
            f"1 to {TRACE_FORMAT} (the formats that this version of gensim reads)",
            line["gensim_trace"],
        )


def with_saved_keys(record: LaunchRecord, line: Mapping[str, Any]) -> LaunchRecord:
    """Returns the record with the extra fields that only files saved by gensim contain."""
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
            "the key device, driver, made_for or compiled is not in the form that gensim writes"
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


def _parse_value(key: str, raw: Any) -> Any:
    value = (
        ("," if key == "local_args" else "x").join(map(str, raw))
        if isinstance(raw, list)
        else str(raw)
    )
    if key in ("global", "local", "offset", "required_local"):
        return parse_size(key, value)
    word = value.strip().lower()
    if is_null(word):
        return None
    if key in ("uses_slm", "simd_is_assumed"):
        if word not in _BOOLEANS:
            raise must_be(key, "true, false, yes, no, 1 or 0", value)
        return _BOOLEANS[word]
    if key == "simd":
        return {"8": 8, "16": 16}.get(word.removeprefix("simd").removesuffix(".0"), value)
    return {"count": parse_count, "local_args": parse_byte_counts}.get(key, parse_bytes)(key, value)
