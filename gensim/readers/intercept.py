"""Call logs of Intel's OpenCL Intercept Layer, 2.2 to 3.0."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from attrs import define, field

from device_tables import InputError
from device_tables.errors import LikelyCause, NotJudged, point_out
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
    """Whether the Intercept Layer wrote the line."""
    return "Kernel Info for: " in line or ("cl" in line and bool(_CALL.search(line)))


@define
class _Build:
    """What a `Kernel Info` block says. The block's SIMD width and maximum are another machine's."""

    required_local: str = ""
    slm_bytes: int | None = None


@define
class _Builds:
    """One name may be built many times, so a kernel's handle decides which build it is."""

    by_handle: dict[str, _Build] = field(factory=dict)
    by_name: dict[str, list[_Build]] = field(factory=lambda: defaultdict(list))
    awaiting_info: list[str] = field(factory=list)
    latest: _Build | None = None
    """The last block. A figure that it has already, or one before any block, is the program's own
    output.
    """

    def read(self, line: str) -> None:
        if "Kernel Info for: " in line:
            self.latest = _Build()
            namesakes = self.by_name[line.partition("Kernel Info for: ")[2].strip()]
            namesakes[:] = [
                build for n, build in enumerate(namesakes) if build not in namesakes[:n]
            ]
            namesakes.append(self.latest)
            # With several kernels, the blocks follow in the reverse order of the handles.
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

    def of(self, handle: str, name: str) -> _Build:
        if build := self.by_handle.get(handle):
            return build
        first, *others = self.by_name.get(name) or [_Build()]
        if all(other == first for other in others):
            return first
        point_out(
            f"The log does not say which build of {name} a launch used, so that launch was judged "
            "without its required size, and with the least local memory of any build.",
            NotJudged,
        )
        return _Build(slm_bytes=min(build.slm_bytes or 0 for build in (first, *others)))


def read_log(lines: Lines) -> Iterator[LaunchRecord]:
    """Gives each launch of a log, with what the log says of its kernel's build."""
    builds = _Builds()
    for number, line in lines:
        if "clEnqueue" in line or "_work_size" in line or "clCommand" in line:
            with at_line(number):
                records = list(_launches(" ".join(line.split()), builds))
            yield from records
        elif (
            "Size:" in line
            or "Kernel Info" in line
            or ("Kernel" in line and "SetKernelArg" not in line)
        ):
            with at_line(number):
                builds.read(line)


def _launches(line: str, builds: _Builds) -> Iterator[LaunchRecord]:
    if other := _OTHER_LAUNCH.search(line):
        point_out(
            f"The log has {other[0]}, which Beignet does not launch as a kernel. It was not "
            "judged.",
            LikelyCause,
        )
        return
    # Threads that share stderr can put several calls on one line.
    calls = list(_LAUNCH.finditer(line))
    if len(calls) < max(len(_LAUNCH_BEGINS.findall(line)), line.count("local_work_size = <")):
        raise InputError("a launch must be one line with both of its sizes, not cut or wrapped")
    for call in calls:
        name = call["name"] or ""
        build = builds.of(call["handle"], name)
        sizes = (
            ("1", "1", "")
            if call["task"]
            else (call["global"], call["local"], call["offset"] or "")
        )
        if record := _record(name, *sizes, build.required_local, build.slm_bytes):
            yield record
        else:
            point_out(
                f"A launch of {name} has no global size (NULL), and was not judged. Beignet "
                "returns -63 for it.",
                NotJudged,
            )


@lru_cache(maxsize=256)
def _record(
    name: str, extent: str, local: str, offset: str, required: str, slm_bytes: int | None
) -> LaunchRecord | None:
    if (global_size := parse_size("global_work_size", extent)) is None:
        return None
    launch = Launch(
        global_size, parse_size("local_work_size", local), parse_size("global_work_offset", offset)
    )
    # No static local memory settles nothing: the log shows neither barriers nor __local arguments.
    kernel = KernelSpec(
        slm_bytes=slm_bytes or None, required_local=parse_size("Required Work Group Size", required)
    )
    return LaunchRecord(name, launch, kernel, static_slm_bytes=slm_bytes or None, origin="log")
