"""A launch as a file or a trace tells it, and its keys in CSV and JSON Lines."""

import re
from collections.abc import Mapping
from typing import Any

from attrs import field, frozen

from device_tables import InputError
from device_tables.errors import doubt, must_be, whole_number
from gensim.launch import KERNEL_PROPERTIES, KernelSpec, Launch
from gensim.sizes import as_list, doubt_dimensions, is_nothing, parse_bytes, parse_size

TRACE_FORMAT = 1
KEYS = ("kernel", "global", "local", "offset", *KERNEL_PROPERTIES)

_SPELLINGS = {key.replace("_", ""): key for key in KEYS} | {
    "kernelname": "kernel",
    "globalsize": "global",
    "globalworksize": "global",
    "localsize": "local",
    "localworksize": "local",
    "globaloffset": "offset",
    "globalworkoffset": "offset",
    "slm": "uses_slm",
    "reqdworkgroupsize": "required_local",
}
_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "0.0"), False
)


@frozen
class LaunchRecord:
    name: str
    launch: Launch
    kernel: KernelSpec = field(factory=KernelSpec)
    count: int = 1
    site: str | None = None
    """The file and line of the program that made it."""

    def to_dict(self) -> dict[str, Any]:
        known = self.kernel.known()
        if "required_local" in known:
            known["required_local"] = as_list(self.kernel.required_local)
        return {"kernel": self.name, **self.launch.to_dict(), **known, "count": self.count}

    def to_saved(self) -> dict[str, Any]:
        """A line of a saved trace."""
        return {"gensim_trace": TRACE_FORMAT, **self.to_dict(), "site": self.site}


def key_for(heading: str) -> str | None:
    return _SPELLINGS.get(re.sub(r"[\W_]", "", heading.lower()))


def record_from(values: Mapping[str, Any]) -> LaunchRecord:
    """From values under `KEYS`. JSON's are read as their text, so that 16, 16.0 and "16" are alike."""
    given = {key: _parsed(key, value) for key, value in values.items() if key != "kernel"}
    if given.get("global") is None:
        raise InputError("global must be a size such as 1024 or 1920x1080, not empty")
    launch = Launch(given["global"], given.get("local"), given.get("offset"))
    doubt_dimensions(str(values["global"]), launch.local_size is not None)
    if "local" not in values:
        doubt(
            "A launch has no local key or cell, and was judged with no local size. Write NULL to mean that."
        )
    name = values.get("kernel")
    spec = KernelSpec(**{key: given.get(key) for key in KERNEL_PROPERTIES})
    return LaunchRecord("" if name is None else str(name).strip(), launch, spec)


def saved_record_from(values: Mapping[str, Any], line: Mapping[str, Any]) -> LaunchRecord:
    if line["gensim_trace"] != TRACE_FORMAT:
        raise must_be(
            "gensim_trace", f"{TRACE_FORMAT}, the format that this gensim reads", line["gensim_trace"]
        )
    record, site = record_from(values), line.get("site")
    count = whole_number("count", line.get("count", 1), 1, 2**63)
    return LaunchRecord(record.name, record.launch, record.kernel, count, None if site is None else str(site))


def _parsed(key: str, given: Any) -> Any:
    value = "x".join(map(str, given)) if isinstance(given, list) else str(given)
    if key in ("global", "local", "offset", "required_local"):
        return parse_size(key, value)
    word = value.strip().lower()
    if is_nothing(word):
        return None
    if key == "uses_slm":
        if word not in _TRUTH:
            raise must_be(key, "true, false, yes, no, 1 or 0", value)
        return _TRUTH[word]
    if key == "simd":
        return {"8": 8, "16": 16}.get(word.removeprefix("simd").removesuffix(".0"), value)
    return parse_bytes(key, value)
