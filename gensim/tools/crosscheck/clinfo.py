"""Parses clinfo's plain, --raw and --json output, even if it is quoted, wrapped or truncated."""

import json
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from attrs import evolve

from device_tables import InputError, identities, revisions
from device_tables.errors import must_be
from device_tables.names.spelling import normalized
from gensim.readers.files import open_text, read_document
from gensim.system.saving import StrPath
from gensim.tools.explain.pasted import Pasted, read_pasted

from .observations import VECTOR_TYPES, DeviceReport

# Maps each field to its label in clinfo's plain output and its key in the raw and JSON output.
_LABELS = {
    "platform": (r"Platform Name|Platform #?\d+:", "CL_PLATFORM_NAME"),
    "platform_version": ("Platform Version", "CL_PLATFORM_VERSION"),
    "name": (r"Device Name|Device #?\d+:", "CL_DEVICE_NAME"),
    "version": (r"Device Version|Version:(?= OpenCL)", "CL_DEVICE_VERSION"),
    "driver_version": ("Driver Version", "CL_DRIVER_VERSION"),
    "compute_units": ("Max compute units", "CL_DEVICE_MAX_COMPUTE_UNITS"),
    "max_clock_mhz": ("Max clock frequency", "CL_DEVICE_MAX_CLOCK_FREQUENCY"),
    "max_work_group_size": ("Max work group size", "CL_DEVICE_MAX_WORK_GROUP_SIZE"),
    "max_work_item_sizes": ("Max work item sizes", "CL_DEVICE_MAX_WORK_ITEM_SIZES"),
    "local_mem_bytes": ("Local memory size", "CL_DEVICE_LOCAL_MEM_SIZE"),
    "preferred_multiple": (
        r"(?:Kernel )?Preferred work group size multiple(?: \(kernel\))?",
        "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE",
    ),
    **{
        name: (
            rf"{name}(?= \d+ ?/)|Preferred vector width {name}",
            f"CL_DEVICE_PREFERRED_VECTOR_WIDTH_{name.upper()}",
        )
        for name in VECTOR_TYPES
    },
    # Old versions of clinfo print one line for each dimension. AMD's clinfo does too, and it prints
    # a device's name after the device's limits ("late_name").
    **{
        f"items_{n}": (
            rf"Max work item(?:s| size)\[{n}\]",
            rf"CL_DEVICE_MAX_WORK_ITEM_SIZES\[{n}\]",
        )
        for n in range(3)
    },
    "late_name": ("Name:", "Name:"),
    "dump_start": ("Number of platforms", "#PLATFORMS"),
    "dump_end": ("NULL platform behaviou?r", "CL_ICDL_NAME"),
}
_LABEL = re.compile(
    r"(?:\[[^\]]{0,40}\]|\+?--)?\s*(?:"
    + "|".join(f"(?P<{name}>{plain}|{raw})" for name, (plain, raw) in _LABELS.items())
    + r")(?!\w|\[\d\]):?",
    re.IGNORECASE,
)
_JSON_START = re.compile(r'\{\s*"(?:platforms|devices|icd_loader)"')
_TIMESTAMP = re.compile(
    r"^(?:\[ ?\d+\.\d+\]|.{0,24}?\d\d:\d\d:\d\d[\d.,:+Z-]*(?: \d{4})?\]?)"
    r"(?: \S+ [^\s\[:]+\[\d+\]:)?(?: \[?(?:INFO|DEBUG|stdout)\]?:?)?[ :|]*"
)
# Beignet prints its self-test to stdout, where it lands in the middle of clinfo's JSON.
_SELF_TEST = re.compile(
    r"(?mi)(?:Beignet: |^See README|^This can usually be fixed|^see /usr/share/doc/beignet).*$"
)
_TEXT_FIELDS = ("name", "version", "driver_version")


class ClinfoListing(NamedTuple):
    """The platforms and devices that one run of clinfo lists."""

    platforms: list[str]
    devices: list[DeviceReport]


def read_clinfo(path: StrPath) -> list[DeviceReport]:
    """Returns the Beignet devices in a file of clinfo output. Raises InputError if it has none."""
    with open_text(path) as file:
        lines = list(map(_strip_markup, read_document(file).splitlines()))
        text = "\n".join(lines)
        start = _JSON_START.search(text)
        listing = _group_by_device(
            _json_pairs(_SELF_TEST.sub("", text[start.start() :])) if start else _text_pairs(lines)
        )
        pasted = read_pasted(text, revisions()[-1])
        if not (found := [device for device in listing.devices if device.is_beignet]):
            raise InputError(_no_device_message(listing, pasted))
        # The text may list a device a second time without its limits, as `clinfo -l` does.
        found = [device for device in found if device.has_limits] or found
        return [_fill_missing_fields(found[0], pasted)] if len(found) == 1 else found


def _strip_markup(line: str) -> str:
    """Removes log timestamps, quote markers and Markdown or HTML emphasis from a line."""
    line = " ".join(re.sub(r"[*`]|</?[a-z]{1,6}>|\[/?[bi]\]", "", line).split())
    return _TIMESTAMP.sub("", line.lstrip("> |")).strip("> |")


def _fill_missing_fields(report: DeviceReport, pasted: Pasted) -> DeviceReport:
    """Fills in a missing name, EU count or version from lines that are not in clinfo's format."""
    named = [
        sighting
        for sighting in pasted.sightings
        if sighting.mention and sighting.mention.kind == "reported-name"
    ]
    names, eus = (
        {sighting.mention.text for sighting in named if sighting.mention},
        {sighting.eus for sighting in named} - {None},
    )
    versions = pasted.versions
    return evolve(
        report,
        name=report.name or (names.pop() if len(names) == 1 else ""),
        compute_units=report.compute_units or (eus.pop() if len(eus) == 1 else None),
        driver_version=report.driver_version or (versions[0] if len(versions) == 1 else ""),
    )


def _no_device_message(listing: ClinfoListing, pasted: Pasted) -> str:
    """Returns the error message for clinfo output that contains no usable Beignet device."""
    advice = "Try `gensim explain` on this text instead"
    names = [
        sighting.mention.text
        for sighting in pasted.sightings
        if sighting.mention and sighting.mention.kind == "reported-name"
    ]
    if names:
        return (
            f"too little to compare: found {names[0]}, but no limits in clinfo's format. {advice}"
        )
    devices = "; ".join(
        f"{d.name} on {d.platform}" if d.platform else d.name for d in listing.devices[:8] if d.name
    )
    found = f"Found {devices or 'no device'}"
    if any(DeviceReport(platform).is_beignet for platform in listing.platforms):
        return (
            "Beignet is installed but lists no device, or the output is truncated. "
            f"{found}. {advice}"
        )
    if listing.platforms and not pasted.is_beignet:
        return (
            f"no Beignet device: the driver is not Beignet ({', '.join(listing.platforms[:8])}). "
            f"{found}"
        )
    return f"expected clinfo output that includes a Beignet device and its limits. {advice}"


def _text_pairs(lines: list[str]) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(lines):
        if (label := _LABEL.match(line)) and label.lastgroup:
            value = line[label.end() :].strip(" |=")
            following = [
                later for later in lines[number + 1 : number + 2] if not _LABEL.match(later)
            ]
            if label.lastgroup == "name":
                value = _restore_name(value, "".join(following))
            # On a narrow page, the value may have wrapped onto the next line.
            yield label.lastgroup, value or "".join(following)


def _restore_name(value: str, next_line: str) -> str:
    """Restores a device name that was split by line wrapping or by the driver's error output."""
    known = {
        normalized(name): name for identity in identities() for name in identity.reported_names
    }
    return known.get(normalized(value + next_line)) or known.get(normalized(next_line)) or value


def _json_pairs(text: str) -> Iterator[tuple[str, str]]:
    try:
        data, _ = json.JSONDecoder().raw_decode(text.replace("\n", ""))
        sections = []
        for platform, devices in zip_longest(data.get("platforms", []), data.get("devices", [])):
            sections += [dict(platform or {}), *map(dict, (devices or {}).get("online", []))]
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"clinfo's JSON is truncated or invalid ({error}); use the output of plain `clinfo` "
            "instead"
        ) from None
    for section in sections:
        yield from (
            (name, _as_printed(section[raw]))
            for name, (_, raw) in _LABELS.items()
            if raw in section
        )


def _as_printed(value: object) -> str:
    return "x".join(map(str, value)) if isinstance(value, list) else str(value)


def _group_by_device(pairs: Iterator[tuple[str, str]]) -> ClinfoListing:
    versions: dict[str, str] = {}
    devices: list[dict[str, str]] = []
    platform, in_final_section, device = "", False, None
    for key, value in pairs:
        if key in ("dump_start", "dump_end"):
            # clinfo's final section repeats the device names without their limits, so skip it.
            in_final_section, device = key == "dump_end", None
        elif in_final_section:
            continue
        elif key == "platform":
            platform, device = value, None
            versions.setdefault(platform, "")
        elif key == "platform_version":
            versions[platform] = value
        else:
            if device is None or key in device or key == "name":
                devices.append(device := {"platform": platform})
            device[key] = value
    reports = [_parse_device(device, versions.get(device["platform"], "")) for device in devices]
    return ClinfoListing(list(filter(None, versions)), reports)


def _parse_device(found: dict[str, str], platform_version: str) -> DeviceReport:
    if "late_name" in found:
        found.setdefault("name", found.pop("late_name"))
    if all(per_dimension := [found.pop(f"items_{n}", "") for n in range(3)]):
        found["max_work_item_sizes"] = "x".join(per_dimension)
    values: dict[str, Any] = {"platform": found.pop("platform"), "vector_widths": {}}
    for key, text in found.items():
        # If a query fails, clinfo prints an error instead of the value. Such a value is skipped.
        digits = re.sub(
            r"\b\d{1,2}(?:[,.']\d{3}\b)+", lambda n: re.sub(r"\D", "", n[0]), text
        ).lstrip("_[(")
        numbers = re.match(
            r"(\d{1,18})(?:[x×,/ ]+(\d{1,18})[x×,/ ]+(\d{1,18}))?(?![\d,.]?\d)", digits
        )
        if key == "local_mem_bytes" and (kib := re.match(r"(\d{1,9}) ?Ki?B", text, re.IGNORECASE)):
            values[key] = int(kib[1]) * 1024
        elif key in _TEXT_FIELDS:
            values[key] = text
        elif numbers and key in VECTOR_TYPES:
            values["vector_widths"][key] = int(numbers[1])
        elif numbers and key != "max_work_item_sizes":
            values[key] = int(numbers[1])
        elif numbers and numbers[3]:
            values[key] = tuple(map(int, numbers.groups()))
        elif key.startswith("max_work") and text and not re.match(r"<.*error", text):
            raise must_be(key.replace("_", " "), "in clinfo's format", text)
    if not values.get("version", "").startswith("OpenCL"):
        # If lines were removed, this device may not belong to the most recently named platform.
        platform_matches = values.get("driver_version", "") in platform_version
        values["version"] = (
            platform_version if platform_matches else f"driver {values['driver_version']}"
        )
    return DeviceReport(**values)
