"""Reads clinfo's plain, --raw and --json output as people paste it: quoted, wrapped or cut."""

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

# Our name: the label in plain output, and the key in raw and JSON output.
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
    # Old versions give each dimension a line. AMD's does too, and names a device after its limits.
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
_TEXTS = ("name", "version", "driver_version")


class Dump(NamedTuple):
    """The platforms and the devices of one output of clinfo."""

    platforms: list[str]
    devices: list[DeviceReport]


def read_clinfo(path: StrPath) -> list[DeviceReport]:
    """The Beignet devices of a dump. Having none is an error that says what it has."""
    with open_text(path) as file:
        lines = list(map(_bare, read_document(file).splitlines()))
        text = "\n".join(lines)
        start = _JSON_START.search(text)
        dump = _collect(
            _json_pairs(_SELF_TEST.sub("", text[start.start() :])) if start else _text_pairs(lines)
        )
        pasted = read_pasted(text, revisions()[-1])
        if not (found := [device for device in dump.devices if device.is_beignet]):
            raise InputError(_why_none(dump, pasted))
        # A paste may name a device again without its figures, as `clinfo -l` does.
        found = [device for device in found if device.has_limits] or found
        return [_completed(found[0], pasted)] if len(found) == 1 else found


def _bare(line: str) -> str:
    """Gives a line without a log's timestamp, a quote's marks or Markdown's emphasis."""
    line = " ".join(re.sub(r"[*`]|</?[a-z]{1,6}>|\[/?[bi]\]", "", line).split())
    return _TIMESTAMP.sub("", line.lstrip("> |")).strip("> |")


def _completed(report: DeviceReport, pasted: Pasted) -> DeviceReport:
    """Fills a report's gaps from the facts that other programs print under other labels."""
    named = [
        seen for seen in pasted.sightings if seen.mention and seen.mention.kind == "reported-name"
    ]
    names, eus = {s.mention.text for s in named if s.mention}, {seen.eus for seen in named} - {None}
    versions = pasted.versions
    return evolve(
        report,
        name=report.name or (names.pop() if len(names) == 1 else ""),
        compute_units=report.compute_units or (eus.pop() if len(eus) == 1 else None),
        driver_version=report.driver_version or (versions[0] if len(versions) == 1 else ""),
    )


def _why_none(dump: Dump, pasted: Pasted) -> str:
    elsewhere = "`gensim explain` says what can be told from this text"
    names = [
        seen.mention.text
        for seen in pasted.sightings
        if seen.mention and seen.mention.kind == "reported-name"
    ]
    if names:
        return (
            f"too little to compare: found {names[0]}, but no limits of it in clinfo's words. "
            f"{elsewhere}"
        )
    devices = "; ".join(
        f"{d.name} on {d.platform}" if d.platform else d.name for d in dump.devices[:8] if d.name
    )
    found = f"Found {devices or 'no device'}"
    if any(DeviceReport(platform).is_beignet for platform in dump.platforms):
        return (
            "Beignet is installed but has no device in this dump, unless it was cut short. "
            f"{found}. {elsewhere}"
        )
    if dump.platforms and not pasted.is_beignet:
        return (
            f"no Beignet device: the driver is not Beignet ({', '.join(dump.platforms[:8])}). "
            f"{found}"
        )
    return (
        "must be the output of clinfo, with a Beignet device and its limits, not other text. "
        f"{elsewhere}"
    )


def _text_pairs(lines: list[str]) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(lines):
        if (label := _LABEL.match(line)) and label.lastgroup:
            value = line[label.end() :].strip(" |=")
            following = [
                later for later in lines[number + 1 : number + 2] if not _LABEL.match(later)
            ]
            if label.lastgroup == "name":
                value = _whole_name(value, "".join(following))
            # A narrow page wraps a value onto a line of its own.
            yield label.lastgroup, value or "".join(following)


def _whole_name(value: str, next_line: str) -> str:
    """Mends a name that a forum wrapped or the driver's stderr interrupted."""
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
            f"clinfo's JSON is cut short or damaged ({error}); give the output of plain `clinfo` "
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


def _collect(pairs: Iterator[tuple[str, str]]) -> Dump:
    versions: dict[str, str] = {}
    devices: list[dict[str, str]] = []
    platform, ended, device = "", False, None
    for key, value in pairs:
        if key in ("dump_start", "dump_end"):
            # What follows the end repeats the names, without the figures.
            ended, device = key == "dump_end", None
        elif ended:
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
    reports = [_report(device, versions.get(device["platform"], "")) for device in devices]
    return Dump(list(filter(None, versions)), reports)


def _report(found: dict[str, str], platform_version: str) -> DeviceReport:
    if "late_name" in found:
        found.setdefault("name", found.pop("late_name"))
    if all(per_dimension := [found.pop(f"items_{n}", "") for n in range(3)]):
        found["max_work_item_sizes"] = "x".join(per_dimension)
    values: dict[str, Any] = {"platform": found.pop("platform"), "vector_widths": {}}
    for key, text in found.items():
        # clinfo prints an error in place of a figure that it cannot get; that is no figure.
        digits = re.sub(
            r"\b\d{1,2}(?:[,.']\d{3}\b)+", lambda n: re.sub(r"\D", "", n[0]), text
        ).lstrip("_[(")
        numbers = re.match(
            r"(\d{1,18})(?:[x×,/ ]+(\d{1,18})[x×,/ ]+(\d{1,18}))?(?![\d,.]?\d)", digits
        )
        if key == "local_mem_bytes" and (kib := re.match(r"(\d{1,9}) ?Ki?B", text, re.IGNORECASE)):
            values[key] = int(kib[1]) * 1024
        elif key in _TEXTS:
            values[key] = text
        elif numbers and key in VECTOR_TYPES:
            values["vector_widths"][key] = int(numbers[1])
        elif numbers and key != "max_work_item_sizes":
            values[key] = int(numbers[1])
        elif numbers and numbers[3]:
            values[key] = tuple(map(int, numbers.groups()))
        elif key.startswith("max_work") and text and not re.match(r"<.*error", text):
            raise must_be(key.replace("_", " "), "written as clinfo writes it", text)
    if not values.get("version", "").startswith("OpenCL"):
        # With lines cut out, the last platform named may not be this device's.
        is_its_own = values.get("driver_version", "") in platform_version
        values["version"] = platform_version if is_its_own else f"driver {values['driver_version']}"
    return DeviceReport(**values)
