"""Finds the signs that a text is not about Beignet, and the versions of Beignet that it names."""

import re
from typing import Literal, NamedTuple

from .text import Text

_OTHER_SYSTEMS = {
    "Windows": re.compile(
        r"\b(?:[Ww]indows|Win) ?(?:XP|Vista|Server|7|8|8\.1|10|11)\b|\bWin(?:32|64)\b"
        r"|(?:\b(?:[Oo]n|[Uu]nder|[Uu]sing|run|Microsoft)|\bOS\W*|[Ss]ystem\W*) Windows\b"
        r"|\b[C-F]:\\+\w|\w\.dll\b"
    ),
    "macOS": re.compile(
        r"(?i:\bmac ?os\b|\bOS ?X\b)|\bDarwin (?:\d|Kernel)|OpenCL\.framework|\w\.dylib\b"
        r"|Platform (?:Name|Vendor)\W+Apple"
    ),
}
_SYSTEM_WORDS = (
    "windows,win3,win6,win7,win8,win1,win 7,win 8,win 1,darwin,:\\,.dll,"
    "macos,mac os,os x,osx,.framework,.dylib,apple"
).split(",")
_LINUX = re.compile(
    r"linux|ubuntu|debian|fedora|gentoo|suse|manjaro|centos|\b(?:arch|mint)\b|lspci|i915"
    r"|/dev/dri|/usr/lib|/etc/opencl",
    re.IGNORECASE,
)
_LINUX_WORDS = (
    "linux ubuntu debian fedora gentoo suse manjaro centos arch mint lspci i915 /dev/ /usr/ /etc/"
).split()
# A line with one of these words mentions another system or GPU only for comparison.
_COMPARISON = re.compile(
    r"\b(?:works|worked|fine|ok|pass(?:es|ed)|right|correct(?:ly)?|whereas|unlike)\b", re.IGNORECASE
)
_OTHER_DRIVER_FOR_INTEL = re.compile(
    r"\bNEO\b|Intel\(R\) OpenCL|rusticl|compute-runtime|intel-opencl-icd"
)
_OTHER_VENDORS_DRIVER = re.compile(
    r"NVIDIA CUDA|AMD Accelerated Parallel Processing"
    r"|Portable Computing Language|\bClover\b|\bROCm\b"
)
_DRIVER_WORDS = "neo opencl rusticl compute computing cuda amd clover rocm".split()
_OTHER_MAKERS_GPU = re.compile(
    r"\b(?:GeForce|Quadro|Tesla [A-Z]\d+|[GR]TX ?\d+|NVIDIA|Radeon|FirePro|gfx\d{3,4}|Mali-\w+"
    r"|Adreno|PowerVR|Apple M\d)\b",
    re.IGNORECASE,
)
_GPU_WORDS = (
    "geforce quadro tesla gtx rtx nvidia radeon firepro gfx mali adreno powervr apple".split()
)
_DEVICE_IN_USE = re.compile(r"\b(?:using|selected|chosen|running on)\b", re.IGNORECASE)

# Fedora's release suffix, as in 1.3.1-5.fc26, is left out so that it is not mistaken for a Debian
# package version.
_NUMBER = r"([01]\.\d+(?:\.\d+)?(?:-\d+(?!\d|\.[a-z]))?)"
# A package name may be followed by an architecture or a suite. dpkg marks a removed one with rc.
_VERSION = re.compile(
    r"(?<!since )(?<!^rc )"
    r"beignet(?:-opencl-icd|-dev|-git)?(?:[:.](?:amd64|i386|x86_64|i686))?(?:/[\w,-]{1,80})?"
    rf"(?:[ :=_(*`-]|version|\bv|\bto\b){{1,20}}{_NUMBER}(?!\d| ?m?s\b)",
    re.IGNORECASE | re.MULTILINE,
)
# The records that pacman, rpm, dpkg and apt print for a package.
_VERSION_IN_RECORD = re.compile(
    r"^(?:(?:Name|Package) ?: beignet[\w-]*|beignet[\w-]*:)\n(?:(?!Name|Package).*\n){0,9}?"
    rf"(?:Version|Installed) ?: {_NUMBER}",
    re.MULTILINE,
)
_ARCH_PACKAGE = re.compile(
    r"pacman|Arch ?Linux|Manjaro|(?:local|extra|community|aur)/beignet|^Name : beignet",
    re.IGNORECASE | re.MULTILINE,
)


class OtherSetup(NamedTuple):
    """An operating system, OpenCL driver or GPU with which Beignet is not used."""

    name: str
    kind: Literal["system", "driver", "GPU"]
    is_in_use: bool = False
    """Whether the text says that the program ran on it, instead of merely listing it."""
    rules_out_beignet: bool = True
    """Whether nothing suggests that Beignet printed any of the text."""


def find_other_setup(text: Text, is_beignet: bool, names_intel_gpu: bool) -> OtherSetup | None:
    """Returns the strongest sign that the text comes from a driver other than Beignet."""

    def line_of(match: re.Match[str]) -> str:
        return text.lines[text.lines_of(match)[0]]

    for system, pattern in _OTHER_SYSTEMS.items():
        if lines := {line_of(match) for match in text.matches(pattern, _SYSTEM_WORDS)}:
            may_be_linux = all(map(_COMPARISON.search, lines)) or text.first_match(
                _LINUX, _LINUX_WORDS
            )
            is_only_sign = not (is_beignet or may_be_linux)
            return OtherSetup(system, "system", is_in_use=True, rules_out_beignet=is_only_sign)
    if driver := text.first_match(_OTHER_DRIVER_FOR_INTEL, _DRIVER_WORDS):
        return OtherSetup(driver, "driver", rules_out_beignet=not is_beignet)
    gpus = [
        gpu
        for gpu in text.matches(_OTHER_MAKERS_GPU, _GPU_WORDS)
        if not _COMPARISON.search(line_of(gpu))
    ]
    for gpu in gpus:
        if _DEVICE_IN_USE.search(line_of(gpu)):
            is_only_sign = not (is_beignet or names_intel_gpu)
            return OtherSetup(gpu[0], "GPU", is_in_use=True, rules_out_beignet=is_only_sign)
    # Other vendors' drivers cannot drive an Intel GPU, and many machines have two GPUs.
    if is_beignet or names_intel_gpu:
        return None
    if driver := text.first_match(_OTHER_VENDORS_DRIVER, _DRIVER_WORDS):
        return OtherSetup(driver, "driver")
    return OtherSetup(gpus[0][0], "GPU") if gpus else None


def find_versions(text: Text) -> list[str]:
    """Returns the version numbers that follow Beignet's name."""
    found = [
        match[1]
        for pattern, context_lines in ((_VERSION, 0), (_VERSION_IN_RECORD, 10))
        for match in text.matches(pattern, ["beignet"], context_lines)
    ]
    # Arch numbers its packages as Debian does, but lacks Debian's patches.
    if any(text.matches(_ARCH_PACKAGE, ["beignet", "pacman", "linux", "manjaro"])):
        return [version.partition("-")[0] for version in found]
    return found
