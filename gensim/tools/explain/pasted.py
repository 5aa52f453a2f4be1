"""Picks the facts about Beignet out of any text, wherever they stand in it."""

import re
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from device_tables import InputError, Revision
from device_tables.models import MAX_EUS
from device_tables.names.mentions import Mention, mentions_in
from device_tables.names.processors import Processor, processor_in
from gensim.launch import Launch
from gensim.readers.record import LaunchRecord
from gensim.readers.sizes import parse_size

from .failures import failures_in, is_about_opencl
from .messages import Message
from .text import Text

_BEIGNET = re.compile(r"beignet|intel gen ocl", re.IGNORECASE)
# A package's name may be followed by its architecture or its suite. Fedora's release numbers are
# not Debian's.
_VERSION = re.compile(
    r"beignet(?:-opencl-icd|-dev)?(?:[:.](?:amd64|i386|x86_64|i686))?(?:/[\w,-]{1,80})?"
    r"(?:[ :=_(*`-]|version|\bv|\bto\b){0,20}"
    r"([01]\.\d+(?:\.\d+)?(?:-\d+(?!\d|\.[a-z]))?)",
    re.IGNORECASE,
)
_OTHER_DRIVER_FOR_INTEL = re.compile(
    r"\bNEO\b|Intel\(R\) OpenCL|rusticl|compute-runtime|intel-opencl-icd"
)
_OTHER_MAKERS_DRIVER = re.compile(
    r"NVIDIA CUDA|AMD Accelerated Parallel Processing"
    r"|Portable Computing Language|\bClover\b|\bROCm\b"
)
_DRIVER_VERSION = re.compile(
    r"driver[ _]?version[^\w\n]{0,60}([01]\.\d(?:\.\d)?)(?![\d.])", re.IGNORECASE
)
_EUS = re.compile(
    r"(?:compute[ _-]?(?:units?|cores)|device cores|\bEUs?\b(?= *[:=]))[^\w\n]{0,60}(\d{1,3})\b"
    r"|\b(\d{1,3}) ?(?:M?CUs?|EUs)\b",
    re.IGNORECASE,
)
_SOME_DEVICE = re.compile(
    r"(?:device|platform)[ _#\d()]*(?:name)?\W{0,60}:|(?:device|platform)[ _]name", re.IGNORECASE
)
_SOME_PLATFORM = re.compile(r"platform[ _#\d]*(?:name\b|:)", re.IGNORECASE)
_OPENCV_CALL = re.compile(r"clEnqueueNDRangeKernel\(\W?[^,]{0,200},\s?dims=")
_OPENCV_LAUNCH = re.compile(
    r"clEnqueueNDRangeKernel\(\W?([^,]{0,200}?)\W?, dims=([123]), "
    r"globalsize=([\dx]+), localsize=([\dx]+|NULL)\)"
)
_MAY_NAME_A_GPU = re.compile(
    r"hd|iris|8086|0x[0-9a-f]{3,4}\b|device|graphics|vga|display|mesa|gpu|gt\d", re.IGNORECASE
)
# A line about a device, a platform, a driver's version or a count of EUs has one of these.
_DEVICE_WORDS = (
    "hd,iris,8086,device,platform,graphics,vga,display,mesa,gpu,gt,beignet,intel,driver,"
    "compute,cu,eus,eu:,eu=,eu "
    ",pci,chip,(0x,[0x,id 0x,id: 0x,id=0x"
).split(",")
_PROCESSOR_WORDS = "i3 i5 i7 i9 m3 m5 m7 core celeron pentium atom xeon".split()


class Sighting(NamedTuple):
    """A GPU that the text names, or None for one that it describes without a name."""

    mention: Mention | None
    eus: int | None = None


class Pasted(NamedTuple):
    """The facts in a text, before any is weighed against another."""

    is_beignet: bool
    versions: list[str]
    sightings: list[Sighting]
    processor: Processor | None
    messages: list[Message]
    launches: list[LaunchRecord]
    cut_launches: int
    other_driver: str
    """The name of another OpenCL driver that the text may be about."""
    dates: dict[str, str]
    """By a message's code, the revisions that spell it as the text does."""
    failure_lines: list[tuple[str, set[str]]]
    """Each line that tells of a failure, with the codes of the messages that explain it, if any."""


def read_pasted(given: str, revision: Revision) -> Pasted:
    """Picks the facts out of a text. `revision` supplies the GPUs' names."""
    text = Text(given)

    def lines_with(*words: str) -> str:
        return "\n".join(dict.fromkeys(text.lines[number] for number in text.lines_with(words)))

    sightings, driver_versions = _devices(text, revision)
    mentions = [sighting.mention for sighting in sightings if sighting.mention]
    failures = failures_in(text, bool(mentions) or is_about_opencl(text))
    about_beignet = lines_with("beignet", "intel gen ocl")
    is_beignet = bool(
        about_beignet
        or any(mention.kind == "reported-name" for mention in mentions)
        or any(message.whose == "beignet" for message in failures.messages)
    )
    # Another maker's driver cannot be the one that drives an Intel GPU.
    drivers = lines_with(
        "neo", "opencl", "rusticl", "compute", "computing", "cuda", "amd", "clover", "rocm"
    )
    other = _OTHER_DRIVER_FOR_INTEL.search(drivers) or (
        None if mentions or is_beignet else _OTHER_MAKERS_DRIVER.search(drivers)
    )

    calls = list(text.matches(_OPENCV_CALL, ["clenqueuendrangekernel("], reach=2))
    launches = [
        _launch(" ".join(text.whole[call.start() : call.start() + 500].split())) for call in calls
    ]
    with_launch = {number for call in calls for number in text.lines_of(call)}
    return Pasted(
        is_beignet,
        versions=list(
            dict.fromkeys(_VERSION.findall(about_beignet) + (driver_versions if is_beignet else []))
        ),
        sightings=sightings,
        processor=processor_in(lines_with(*_PROCESSOR_WORDS) if text.lines[1:] else text.whole),
        messages=failures.messages,
        launches=list(dict.fromkeys(filter(None, launches))),
        cut_launches=launches.count(None),
        other_driver=other[0] if other else "",
        dates=failures.dates,
        failure_lines=[
            (text.lines[n], codes | ({"launch"} if n in with_launch else set()))
            for n, codes in failures.lines.items()
        ],
    )


def _devices(text: Text, revision: Revision) -> tuple[list[Sighting], list[str]]:
    """An EU count or a driver version belongs to the last device named, so another vendor's are
    left out.
    """
    sightings: list[Sighting] = []
    versions: list[str] = []
    is_ours = True
    mentions_of = cache(partial(_mentions, revision=revision))
    for number in text.lines_with(_DEVICE_WORDS):
        line, following = text.lines[number], "".join(text.lines[number + 1 : number + 2])[:200]
        if found := _MAY_NAME_A_GPU.search(line) and mentions_of(line, following):
            sightings += map(Sighting, found)
            is_ours = True
        elif _BEIGNET.search(line):
            is_ours = True
        elif _SOME_PLATFORM.search(line) or _SOME_DEVICE.search(line):
            is_ours = False
        if is_ours:
            versions += _DRIVER_VERSION.findall(line)
        if (
            is_ours
            and (count := _EUS.search(line))
            and 0 < (eus := int(count[1] or count[2])) <= MAX_EUS
        ):
            if not sightings:
                sightings.append(Sighting(None))
            if sightings[-1].eus is None:
                sightings[-1] = sightings[-1]._replace(eus=eus)
    return sightings, versions


def _mentions(line: str, following: str, revision: Revision) -> list[Mention]:
    found = mentions_in(line, revision)
    # The rest of the name may be on the next line.
    if len(found) == 1 and len(found[0].devices) > 1:
        whole = mentions_in(f"{line} {following}", revision)
        return whole[:1] if whole and whole[0].text.startswith(found[0].text) else found
    return found


def _launch(call: str) -> LaunchRecord | None:
    """Reads the launch of OpenCV's error line, or gives None if that is cut short."""
    if found := _OPENCV_LAUNCH.match(call):
        with suppress(InputError):
            extent, local = (parse_size("a size", size) for size in found.groups()[2:])
            rank = int(found[2])
            return LaunchRecord(found[1], Launch((extent or ())[:rank], local and local[:rank]))
    return None
