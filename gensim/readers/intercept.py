"""Reads launches from the call logs of Intel's OpenCL Intercept Layer, versions 2.2 to 3.0."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from attrs import define, field

from device_tables import InputError
from device_tables.errors import LikelyCauseWarning, NotCheckedWarning, warn_about_input
from gensim.launch import KernelSpec, Launch

from .lines import Lines, at_line
from .record import LaunchRecord
from .sizes import parse_bytes, parse_size

_PREFIX = r"(?:(?:Time: |TID = |TNum = ) *\d+ )*"
_NAME = r"(?:\( ?(?P<name>.{0,2000}?) ?\))?"
_CALL = re.compile(rf"(?:>>>>|<<<<) {_PREFIX}cl[A-Z]|cl[A-Z]\w{{1,40}}{_NAME}: queue = ")
_LAUNCH_BEGINS = re.compile(
    rf">>>> {_PREFIX}clEnqueue(?:NDRangeKernel|Task)\b|clEnqueue(?:NDRangeKernel|Task)(?:\( |: q)"
)
_LAUNCH = re.compile(
    rf"clEnqueue(?:(?P<task>Task)|NDRangeKernel){_NAME}: queue = [^,]*, kernel = (?P<handle>\w*)"
    r"(?(task)|, (?:global_work_offset = <(?P<offset>[^<>]*)>, )?"
    r"global_work_size = <(?P<global>[^<>]*)>, local_work_size = <(?P<local>[^<>]*)>)"
)
_OTHER_LAUNCH = re.compile(
    r"cl(?:CommandNDRange\w*|EnqueueNativeKernel|EnqueueCommandBuffer\w*|EnqueueND\w+Kernel\w+)"
)
_CREATED = re.compile(r"cl(Create|Clone)Kernel\w*:? .*?(?:returned (\w+)|kernels = \[([^\]]*)\])")
_RELEASED = re.compile(r"clReleaseKernel: \[ ref count = 1 \] kernel = (\w+)")


def is_log_line(line: str) -> bool:
    """Returns whether a line looks like output of the Intercept Layer."""
    return "Kernel Info for: " in line or ("cl" in line and bool(_CALL.search(line)))


@define
class _KernelInfo:
    """The kernel properties from one `Kernel Info` block of the log.

    The block's SIMD width and maximum work-group size are ignored, because they describe the
    machine that made the log.
    """

    required_local: str = ""
    slm_bytes: int | None = None


@define
class _BuildTracker:
    """Tracks which build each kernel handle belongs to, since a kernel may be built many times."""

    by_handle: dict[str, _KernelInfo] = field(factory=dict)
    by_name: dict[str, list[_KernelInfo]] = field(factory=lambda: defaultdict(list))
    awaiting_info: list[str] = field(factory=list)
    latest: _KernelInfo | None = None
    """The most recent `Kernel Info` block.

    A property that this block already has, or that comes before any block, is ignored as the
    program's own output.
    """

    def read(self, line: str) -> None:
        if "Kernel Info for: " in line:
            self.latest = _KernelInfo()
            same_name_builds = self.by_name[line.partition("Kernel Info for: ")[2].strip()]
            same_name_builds[:] = [
                build
                for n, build in enumerate(same_name_builds)
                if build not in same_name_builds[:n]
            ]
            same_name_builds.append(self.latest)
            # When one call creates several kernels, their blocks are logged in reverse order.
            if self.awaiting_info:
                self.by_handle[self.awaiting_info.pop()] = self.latest
        elif self.latest and not self.latest.required_local and "Required Work Group Size:" in line:
            self.latest.required_local = line.partition("Size:")[2].strip()
        elif self.latest and self.latest.slm_bytes is None and "Local Mem Size:" in line:
            self.latest.slm_bytes = parse_bytes(
                "Local Mem Size", line.partition("Size:")[2].strip()
            )
        elif created := _CREATED.search(line):
            handles = re.findall(r"\w+", created[2] or created[3])
            for handle in handles:
                self.by_handle.pop(handle, None)
            self.awaiting_info = handles
        elif released := _RELEASED.search(line):
            self.by_handle.pop(released[1], None)

    def build_for(self, handle: str, name: str) -> _KernelInfo:
        if build := self.by_handle.get(handle):
            return build
        first, *others = self.by_name.get(name) or [_KernelInfo()]
        if all(other == first for other in others):
            return first
        warn_about_input(
            f"The kernel {name} was built several times, and the log does not say which build a "
            "launch used. The launch was checked with no required work-group size, and with the "
            "least local memory of any build.",
            NotCheckedWarning,
        )
        return _KernelInfo(slm_bytes=min(build.slm_bytes or 0 for build in (first, *others)))


def read_log(lines: Lines) -> Iterator[LaunchRecord]:
    """Yields each launch in a log, with the kernel properties that the log records."""
    builds = _BuildTracker()
    for number, line in lines:
        if "clEnqueue" in line or "_work_size" in line or "clCommand" in line:
            with at_line(number):
                records = list(_parse_launches(" ".join(line.split()), builds))
            yield from records
        elif (
            "Size:" in line
            or "Kernel Info" in line
            or ("Kernel" in line and "SetKernelArg" not in line)
        ):
            with at_line(number):
                builds.read(line)


def _parse_launches(line: str, builds: _BuildTracker) -> Iterator[LaunchRecord]:
    if other := _OTHER_LAUNCH.search(line):
        warn_about_input(
            f"The log contains a call to {other[0]}, which Beignet does not launch as a kernel. "
            "The call was not checked.",
            LikelyCauseWarning,
        )
        return
    # Threads that share stderr can put several calls on one line.
    calls = list(_LAUNCH.finditer(line))
    if len(calls) < max(len(_LAUNCH_BEGINS.findall(line)), line.count("local_work_size = <")):
        raise InputError(
            "the launch is truncated or wrapped; its global and local sizes must be on one line"
        )
    for call in calls:
        name = call["name"] or ""
        build = builds.build_for(call["handle"], name)
        sizes = (
            ("1", "1", "")
            if call["task"]
            else (call["global"], call["local"], call["offset"] or "")
        )
        if record := _make_record(name, *sizes, build.required_local, build.slm_bytes):
            yield record
        else:
            warn_about_input(
                f"A launch of {name} has a NULL global size, so it was not checked. Beignet "
                "returns -63 (CL_INVALID_GLOBAL_WORK_SIZE) for such a launch.",
                NotCheckedWarning,
            )


@lru_cache(maxsize=256)
def _make_record(
    name: str, global_text: str, local: str, offset: str, required: str, slm_bytes: int | None
) -> LaunchRecord | None:
    if (global_size := parse_size("global_work_size", global_text)) is None:
        return None
    launch = Launch(
        global_size, parse_size("local_work_size", local), parse_size("global_work_offset", offset)
    )
    # Treat 0 bytes of static local memory as unknown. The kernel may still use barriers or __local
    # arguments, and the log shows neither.
    kernel = KernelSpec(
        slm_bytes=slm_bytes or None, required_local=parse_size("Required Work Group Size", required)
    )
    return LaunchRecord(name, launch, kernel, static_slm_bytes=slm_bytes or None, origin="log")
