"""Extracts GPU names, Beignet versions, failures and launches from free-form text."""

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

from .failures import find_failures, is_about_opencl
from .messages import Message
from .origin import OtherSetup, find_other_setup, find_versions
from .text import Text

_BEIGNET = re.compile(r"beignet|intel gen ocl", re.IGNORECASE)
# Releases up to 0.8 report this name for every Ivy Bridge, and 1.3.2 reports it for Gemini Lake.
_GENERIC_NAME = "Intel HD Graphics Family"
_OLD_PLATFORM = re.compile("Experiment Intel Gen OCL Driver")
_TRUSTY = re.compile(r"Ubuntu 14\.04|\btrusty\b", re.IGNORECASE)  # It shipped Beignet 0.3.
_DRIVER_VERSION = re.compile(
    r"driver[ _]?version[^\w\n]{0,60}([01]\.\d(?:\.\d)?)(?![\d.])", re.IGNORECASE
)
_EUS = re.compile(
    r"(?:compute[ _-]?(?:units?|cores)|device cores|\bEUs?\b(?= *[:=]))[^\w\n]{0,60}(\d{1,3})\b"
    r"|\b(\d{1,3}) ?(?:M?CUs?|EUs)\b",
    re.IGNORECASE,
)
_DEVICE_HEADING = re.compile(
    r"(?:device|platform)[ _#\d()]*(?:name)?\W{0,60}:|(?:device|platform)[ _]name", re.IGNORECASE
)
_PLATFORM_HEADING = re.compile(r"platform[ _#\d]*(?:name\b|:)", re.IGNORECASE)
_OPENCV_CALL = re.compile(r"clEnqueueNDRangeKernel\(\W?[^,]{0,200},\s?dims=")
_OPENCV_LAUNCH = re.compile(
    r"clEnqueueNDRangeKernel\(\W?([^,]{0,200}?)\W?, dims=([123]), "
    r"globalsize=([\dx]+), localsize=([\dx]+|NULL)\)"
)
_MAY_NAME_A_GPU = re.compile(
    r"hd|iris|arc|gma|8086|0x[0-9a-f]{3,4}\b|device|graphics|vga|display|mesa|gpu|gt\d",
    re.IGNORECASE,
)
# Every line about a device, a platform, a driver version or an EU count contains one of these.
_DEVICE_WORDS = (
    "hd,iris,arc ,gma,8086,device,platform,graphics,vga,display,mesa,gpu,gt,beignet,intel,driver,"
    "compute,cu,eus,eu:,eu=,eu "
    ",pci,chip,(0x,[0x,id 0x,id: 0x,id=0x"
).split(",")
_PROCESSOR_WORDS = "i3 i5 i7 i9 m3 m5 m7 core celeron pentium atom xeon".split()


class Sighting(NamedTuple):
    """A GPU that appears in the text. `mention` is None if the text has only the GPU's EU count."""

    mention: Mention | None
    eus: int | None = None


class Pasted(NamedTuple):
    """The raw information extracted from a pasted text, before any conflicts are resolved."""

    is_beignet: bool
    versions: list[str]
    sightings: list[Sighting]
    processor: Processor | None
    messages: list[Message]
    launches: list[LaunchRecord]
    truncated_launches: int
    """The number of launches whose sizes could not be read because the line is truncated."""
    other_setup: OtherSetup | None
    """Another system, driver or GPU that the text may be about."""
    sign_of_old_release: str
    """Words in the text, other than a version, that point to a release before 0.9."""
    has_ambiguous_name: bool
    """Whether the device's name fits both Gemini Lake and a release before 0.9."""
    revisions_by_code: dict[str, str]
    """Maps a message's code to the range of revisions that use the wording found in the text."""
    failure_lines: list[tuple[str, set[str]]]
    """Each line that reports a failure, with the codes of any messages that explain the line."""

    @property
    def lists_device(self) -> bool:
        """Whether the text has a device name that Beignet reports, so that a device works."""
        return any(each.mention and each.mention.kind == "reported-name" for each in self.sightings)


def read_pasted(raw_text: str, revision: Revision) -> Pasted:
    """Extracts the GPUs, versions and failures from a text, looking up GPU names in `revision`."""
    text = Text(raw_text)

    def lines_with(*words: str) -> str:
        return "\n".join(dict.fromkeys(text.lines[number] for number in text.lines_with(words)))

    sightings, driver_versions = _find_gpus_and_versions(text, revision)
    processor = processor_in(lines_with(*_PROCESSOR_WORDS) if text.lines[1:] else text.whole)
    mentions = [sighting.mention for sighting in sightings if sighting.mention]
    failures = find_failures(text, bool(mentions or processor) or is_about_opencl(text))
    # Intel's Windows driver reports the generic name too.
    is_beignet = bool(
        lines_with("beignet", "intel gen ocl")
        or any(each.kind == "reported-name" and not _is_generic(each) for each in mentions)
        or any(message.whose == "beignet" for message in failures.messages)
    )
    other_setup = find_other_setup(text, is_beignet, bool(mentions))
    has_generic_name = any(map(_is_generic, mentions))
    is_beignet |= has_generic_name and not other_setup
    versions = list(dict.fromkeys(find_versions(text) + (driver_versions if is_beignet else [])))

    old_sign = text.first_match(_OLD_PLATFORM, ["experiment"])
    if is_beignet and not versions and not text.lines_with(["git", "built", "compiled", "source"]):
        old_sign = old_sign or text.first_match(_TRUSTY, ["14.04", "trusty"])
    is_gemini_lake = has_generic_name and _is_gemini_lake(sightings, processor, versions)
    if has_generic_name and not is_gemini_lake:
        sightings = [
            each._replace(mention=None) if each.mention and _is_generic(each.mention) else each
            for each in sightings
        ]
        is_other_gpu = any(each.mention for each in sightings) or (processor and processor.families)
        old_sign = old_sign or (_GENERIC_NAME if is_other_gpu and is_beignet else "")
    if processor and processor.is_unsupported and not any(each.mention for each in sightings):
        sightings.append(Sighting(Mention("family", processor.name, [])))

    calls = list(text.matches(_OPENCV_CALL, ["clenqueuendrangekernel("], context_lines=2))
    launches = [
        _parse_opencv_launch(" ".join(text.whole[call.start() : call.start() + 500].split()))
        for call in calls
    ]
    launch_lines = {number for call in calls for number in text.lines_of(call)}
    return Pasted(
        is_beignet,
        versions=versions,
        sightings=sightings,
        processor=processor,
        messages=failures.messages,
        launches=list(dict.fromkeys(filter(None, launches))),
        truncated_launches=launches.count(None),
        other_setup=other_setup,
        sign_of_old_release=old_sign,
        has_ambiguous_name=has_generic_name and not (is_gemini_lake or old_sign or versions),
        revisions_by_code=failures.revisions_by_code,
        failure_lines=[
            (text.lines[n], codes | ({"launch"} if n in launch_lines else set()))
            for n, codes in failures.lines.items()
        ],
    )


def _is_generic(mention: Mention) -> bool:
    return mention.text.lower().endswith("hd graphics family")


def _is_gemini_lake(
    sightings: list[Sighting], processor: Processor | None, versions: list[str]
) -> bool:
    """Returns whether anything but the generic device name points to Gemini Lake."""
    return (
        any(version >= "1.3" for version in versions)
        or (processor is not None and "glk" in processor.families)
        or any(
            device.key.startswith("glk") and (eus in (12, 18) or not _is_generic(mention))
            for mention, eus in sightings
            if mention
            for device in mention.devices
        )
    )


def _find_gpus_and_versions(text: Text, revision: Revision) -> tuple[list[Sighting], list[str]]:
    """Returns the Intel GPUs that the text mentions, and their driver versions.

    An EU count or a driver version belongs to the most recently named device. Counts and
    versions that follow another vendor's device are ignored.
    """
    sightings: list[Sighting] = []
    versions: list[str] = []
    in_beignet_section = True
    mentions_of = cache(partial(_gpu_mentions, revision=revision))
    for number in text.lines_with(_DEVICE_WORDS):
        line, next_line = text.lines[number], "".join(text.lines[number + 1 : number + 2])[:200]
        if found := _MAY_NAME_A_GPU.search(line) and mentions_of(line, next_line):
            sightings += map(Sighting, found)
            in_beignet_section = True
        elif _BEIGNET.search(line):
            in_beignet_section = True
        elif _PLATFORM_HEADING.search(line) or _DEVICE_HEADING.search(line):
            in_beignet_section = False
        if in_beignet_section:
            versions += _DRIVER_VERSION.findall(line)
        if (
            in_beignet_section
            and (count := _EUS.search(line))
            and 0 < (eus := int(count[1] or count[2])) <= MAX_EUS
        ):
            if not sightings:
                sightings.append(Sighting(None))
            if sightings[-1].eus is None:
                sightings[-1] = sightings[-1]._replace(eus=eus)
    return sightings, versions


def _gpu_mentions(line: str, next_line: str, revision: Revision) -> list[Mention]:
    found = mentions_in(line, revision)
    # The rest of the name may be on the next line.
    if len(found) == 1 and len(found[0].devices) > 1:
        whole = mentions_in(f"{line} {next_line}", revision)
        return whole[:1] if whole and whole[0].text.startswith(found[0].text) else found
    return found


def _parse_opencv_launch(call: str) -> LaunchRecord | None:
    """Parses the launch in an OpenCV error line. Returns None if the line is truncated."""
    if found := _OPENCV_LAUNCH.match(call):
        with suppress(InputError):
            extent, local = (parse_size("a size", size) for size in found.groups()[2:])
            rank = int(found[2])
            return LaunchRecord(found[1], Launch((extent or ())[:rank], local and local[:rank]))
    return None
