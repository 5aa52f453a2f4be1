"""Picks the facts about Beignet out of any text, wherever they stand in it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from device_tables import InputError, Revision
from device_tables.mentions import Mention, mentions_in
from device_tables.models import MAX_EUS
from device_tables.processors import Processor, processor_in
from gensim.launch import Launch

from .messages import MESSAGES, Message
from .record import LaunchRecord
from .sizes import parse_size

_LONGEST_LINE = 2000
_BEIGNET = re.compile(r"beignet|intel gen ocl", re.IGNORECASE)
# A package's name may be followed by its architecture or its suite. Fedora's release numbers are not Debian's.
_VERSION = re.compile(
    r"beignet(?:-opencl-icd|-dev)?(?:[:.](?:amd64|i386|x86_64|i686))?(?:/[\w,-]{1,80})?(?:[ :=_(*`-]|version|\bv){0,20}"
    r"([01]\.\d+(?:\.\d+)?(?:-\d+(?!\d|\.[a-z]))?)",
    re.IGNORECASE,
)
_OTHER_DRIVER = re.compile(r"\bNEO\b|Intel\(R\) OpenCL|rusticl")
_DRIVER_VERSION = re.compile(r"driver[ _]?version[^\w\n]{0,60}([01]\.\d(?:\.\d)?)(?![\d.])", re.IGNORECASE)
_EUS = re.compile(
    r"(?:compute[ _-]?(?:units?|cores)|device cores|\bEUs?\b(?= *[:=]))[^\w\n]{0,60}(\d{1,3})\b"
    r"|\b(\d{1,3}) ?(?:M?CUs?|EUs)\b",
    re.IGNORECASE,
)
_SOME_DEVICE = re.compile(r"(?:device|platform)[ _#\d()]*(?:name)?\W{0,60}:|(?:device|platform)[ _]name", re.IGNORECASE)
_SOME_PLATFORM = re.compile(r"platform[ _#\d]*(?:name\b|:)", re.IGNORECASE)
_OPENCV_CALL = re.compile(r"clEnqueueNDRangeKernel\(\W?[^,]{0,200}, ?dims=")
_OPENCV_LAUNCH = re.compile(
    r"clEnqueueNDRangeKernel\(\W?([^,]{0,200}?)\W?, dims=([123]), globalsize=([\dx]+), localsize=([\dx]+|NULL)\)"
)
_MAY_NAME_A_GPU = re.compile(r"hd|iris|8086|0x|device|graphics|vga|display|mesa|gpu|gt\d", re.IGNORECASE)


class Sighting(NamedTuple):
    """A GPU that the text names, or None for one that it describes without a name."""

    mention: Mention | None
    eus: int | None = None


class Pasted(NamedTuple):
    is_beignet: bool
    versions: list[str]
    sightings: list[Sighting]
    processor: Processor | None
    messages: list[Message]
    launches: list[LaunchRecord]
    cut_launches: int
    other_driver: str
    """The name of one of Intel's or Mesa's other OpenCL drivers, if the text has one."""


def read_pasted(text: str, revision: Revision) -> Pasted:
    """`revision` supplies the GPUs' names."""
    lines = [" ".join(line.split()).lstrip("> ")[:_LONGEST_LINE] for line in text.splitlines()]
    lines = [line for line in lines if line]
    distinct = "\n".join(dict.fromkeys(lines))
    flowing = distinct.replace("\n", " ")  # A page may have wrapped a message or a launch.
    sightings, driver_versions = _devices(lines, revision)
    has_reported_name = any(s.mention and s.mention.kind == "reported-name" for s in sightings)
    is_beignet = has_reported_name or bool(_BEIGNET.search(distinct))
    flags, launches = re.IGNORECASE | re.MULTILINE, list(_launches(flowing))
    return Pasted(
        is_beignet,
        list(dict.fromkeys(_VERSION.findall(distinct) + (driver_versions if is_beignet else []))),
        sightings,
        processor_in(distinct),
        [m for m in MESSAGES if re.search(m.pattern, distinct if m.status else flowing, flags)],
        list(dict.fromkeys(launches)),
        len(_OPENCV_CALL.findall(flowing)) - len(launches),
        other[0] if (other := _OTHER_DRIVER.search(distinct)) else "",
    )


def _devices(lines: list[str], revision: Revision) -> tuple[list[Sighting], list[str]]:
    """An EU count or a driver version belongs to the last device named, so another vendor's are left out."""
    sightings: list[Sighting] = []
    versions: list[str] = []
    is_ours = True
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if found := _mentions(line, following, revision):
            sightings += map(Sighting, found)
            is_ours = True
        elif _BEIGNET.search(line):
            is_ours = True
        elif _SOME_PLATFORM.search(line) or _SOME_DEVICE.search(line):
            is_ours = False
        if is_ours:
            versions += _DRIVER_VERSION.findall(line)
        if is_ours and (count := _EUS.search(line)) and 0 < (eus := int(count[1] or count[2])) <= MAX_EUS:
            if not sightings:
                sightings.append(Sighting(None))
            if sightings[-1].eus is None:
                sightings[-1] = sightings[-1]._replace(eus=eus)
    return sightings, versions


def _mentions(line: str, following: str, revision: Revision) -> list[Mention]:
    found = mentions_in(line, revision) if _MAY_NAME_A_GPU.search(line) else []
    if len(found) == 1 and len(found[0].devices) > 1:  # The rest of the name may be on the next line.
        whole = mentions_in(f"{line} {following}", revision)
        return whole[:1] if whole and whole[0].text.startswith(found[0].text) else found
    return found


def _launches(text: str) -> Iterator[LaunchRecord]:
    for name, dimensions, *sizes in _OPENCV_LAUNCH.findall(text):
        with suppress(InputError):
            extent, local = (parse_size("a size", size) for size in sizes)
            rank = int(dimensions)
            yield LaunchRecord(name, Launch((extent or ())[:rank], local and local[:rank]))
