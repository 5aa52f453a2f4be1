"""Finds the failures that no single message announces, in backtraces and in listings of devices."""

import re
from itertools import takewhile

from .text import Text

OPENCL_FUNCTION = re.compile(
    r"\bcl(?:Create|Get|Set|Enqueue|SVM|Clone|Retain|Release|Build|Compile|Link|Wait|Fl|Fi)\w+"
)
_NOT_NEGATED = r"(?<!no longer )(?<!nothing )(?<!not )(?<!n't )(?<!\bno )"
_CRASH = re.compile(
    rf"{_NOT_NEGATED}\b(?:segmentation|segfault|SIGSEGV|SIGABRT|abort|crash)", re.IGNORECASE
)
_CRASH_WORDS = ("segmentation", "segfault", "sigsegv", "sigabrt", "abort", "crash")
_HANG = re.compile(
    rf"{_NOT_NEGATED}\b(?:h[au]ng(?:s|ing)?\b|deadlock|never returns|forever)", re.IGNORECASE
)
_HANG_WORDS = ("hang", "hung", "deadlock", "never returns", "forever")
# A frame as gdb, glibc, LLVM, Julia or a sanitizer prints it.
_FRAME = re.compile(r"^#\d|^\d+ |\[0x|\+0x|\S at /\S+")
_LLVM_VERSION = re.compile(r"libLLVM\w*(?:-|\.so\.)(\d+(?:\.[1-9])?)")
_CLANG_READS_HEADER = re.compile(r"clang(?:::|\d+)AST(?:Stmt|Decl|Record)?Reader")

_PCI_DEVICE = re.compile(r"(?:[0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}\.\d ")
_INTEL_GPU_ON_BUS = re.compile(r"\.0 (?:VGA compatible|Display) controller.*Intel")
_NO_KERNEL_DRIVER = re.compile(
    r"(?:BOOT_IMAGE|[Cc]ommand line|\bro |\bquiet ).{0,200}\b(?:nomodeset|i915\.modeset=0)"
    r"|cannot access \W?/dev/dri/?\W?: No such|Intel.{0,120}Graphics.{0,80} driver: N/A"
)
_AFTER_SHORT_LISTING = re.compile(r"$|Platform #|\S{0,80} ?[$%](?: |$)")
_DEVICE_COUNT = re.compile(r"Number of devices\W*(\d+)", re.IGNORECASE)
_BEIGNET_PLATFORM = re.compile(r"Platform (?:Name|#\d):? (?:Experiment )?Intel Gen OCL Driver$")


def find_symptoms(text: Text) -> dict[str, list[int]]:
    """Returns the lines that show each symptom, by the code of its entry in messages.toml."""
    crashes = text.lines_matching(_CRASH, _CRASH_WORDS)
    hangs = text.lines_matching(_HANG, _HANG_WORDS)
    found = {
        "two-llvms": _frames_of_two_llvms(text),
        "stale-clang": text.lines_matching(_CLANG_READS_HEADER, ["reader"])[:1] if crashes else [],
        "crash-in-call": _lines_about_a_call(text, crashes),
        "hang-in-call": _lines_about_a_call(text, hangs),
        "no-kernel-driver": _lines_without_kernel_driver(text),
        "no-devices": _empty_platforms(text),
    }
    return {code: lines for code, lines in found.items() if lines}


def _frames_of_two_llvms(text: Text) -> list[int]:
    """Returns the first backtrace line of each LLVM version, if there are several."""
    first_line_by_version: dict[str, int] = {}
    for number in text.lines_with(["libllvm"]):
        line = text.lines[number]
        if _FRAME.search(line) and (version := _LLVM_VERSION.search(line)):
            first_line_by_version.setdefault(version[1], number)
    return list(first_line_by_version.values()) if len(first_line_by_version) > 1 else []


def _lines_about_a_call(text: Text, endings: list[int]) -> list[int]:
    """Returns the lines that tie a crash or a hang, reported on the lines `endings`, to a call.

    The call is named either on one of those lines or in a frame of a backtrace.
    """
    if direct := [n for n in endings if OPENCL_FUNCTION.search(text.lines[n])]:
        return direct
    for number in text.lines_with(["cl"]) if endings else ():
        line = text.lines[number]
        if _FRAME.search(line) and OPENCL_FUNCTION.search(line):
            return [*endings, number]
    return []


def _lines_without_kernel_driver(text: Text) -> list[int]:
    found = [
        n
        for n in text.lines_matching(_NO_KERNEL_DRIVER, ["modeset", "/dev/dri", "driver: n/a"])
        if not text.lines[n].startswith("#")
    ]
    found += [  # lshw names the maker a few lines further down.
        n
        for n in text.lines_with(["*-display unclaimed"])
        if any(line.startswith("vendor: Intel") for line in text.lines[n : n + 4])
    ]
    # Only `lspci -k` or `-v` shows drivers. A GPU whose details end without one has none.
    for number in text.lines_with(["controller"]):
        if _PCI_DEVICE.match(line := text.lines[number]) and _INTEL_GPU_ON_BUS.search(line):
            following = text.lines[number + 1 : number + 80]
            details = "\n".join(takewhile(lambda line: not _PCI_DEVICE.match(line), following))
            if re.search("Kernel (?:modules|driver in use):", details) and not re.search(
                r"Kernel driver in use: (?:i915|xe)\b", details
            ):
                found.append(number)
    return found


def _empty_platforms(text: Text) -> list[int]:
    """Returns the lines in which clinfo shows that Beignet, or every platform, has no device."""
    counts = {
        n: int(count[1])
        for n in text.lines_with(["number of devices"])
        if (count := _DEVICE_COUNT.search(text.lines[n]))
    }
    is_empty_by_line = {}
    for number in text.lines_with(["intel gen ocl"]):
        line, following = text.lines[number], "".join(text.lines[number + 1 : number + 2])
        if _BEIGNET_PLATFORM.match(line) and "#" in line:  # This is the output of `clinfo -l`.
            is_empty_by_line[number] = bool(_AFTER_SHORT_LISTING.match(following))
        elif _BEIGNET_PLATFORM.match(line) and number + 1 in counts:
            is_empty_by_line[number] = not counts[number + 1]
    # Beignet may be installed twice, and one working copy is enough.
    beignets = list(is_empty_by_line) if all(is_empty_by_line.values()) else []
    return beignets + ([] if any(counts.values()) else list(counts))
