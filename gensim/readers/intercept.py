"""Call logs of Intel's OpenCL Intercept Layer, 2.2 to 3.0."""

import re
from collections.abc import Iterator
from functools import lru_cache

from attrs import define

from device_tables import InputError
from gensim.launch import KernelSpec, Launch
from gensim.sizes import parse_bytes, parse_size

from .lists import Lines, at_line
from .record import LaunchRecord

_PREFIX = r"(?:(?:Time: |TID = |TNum = ) *\d+ )*"
_CALL = re.compile(rf"(?:>>>>|<<<<) {_PREFIX}cl[A-Z]")
_LAUNCH_BEGINS = re.compile(rf">>>> {_PREFIX}clEnqueueNDRangeKernel")
_LAUNCH = re.compile(
    r"clEnqueueNDRangeKernel(?:\( ?(?P<name>[^ ]*?) ?\))?: queue = [^,]*, kernel = (?P<handle>[^,]*), "
    r"(?:global_work_offset = <(?P<offset>[^<>]*)>, )?"
    r"global_work_size = <(?P<global>[^<>]*)>, local_work_size = <(?P<local>[^<>]*)>"
)
_CREATED = re.compile(r"clCreateKernel:? .*?returned (\w+)")
_RELEASED = re.compile(r"clReleaseKernel: \[ ref count = 1 \] kernel = (\w+)")


def is_log_line(line: str) -> bool:
    return bool(_CALL.search(line) or _LAUNCH.search(line)) or "Kernel Info for: " in line


@define
class _Build:
    """What a `Kernel Info` block says. The block's SIMD width and maximum are another machine's."""

    name: str
    required_local: str = ""
    slm_bytes: int = 0


def read_log(lines: Lines) -> Iterator[LaunchRecord]:
    by_handle: dict[str, _Build | None] = {}
    by_name: dict[str, _Build] = {}
    new_handle, build = None, None
    for number, line in lines:
        if "clEnqueueNDRangeKernel" in line:
            # Threads that share stderr can put several calls on one line.
            text = " ".join(line.split())
            matches = list(_LAUNCH.finditer(text)) if "global_work_size" in text else []
            with at_line(number):
                if len(matches) < max(len(_LAUNCH_BEGINS.findall(text)), "global_work_size" in text):
                    raise InputError("a launch must be one line with both of its sizes, not cut or wrapped")
                records = [_launch(match, by_handle, by_name) for match in matches]
            yield from records
        elif "Kernel Info for: " in line:
            build = _Build(line.partition("Kernel Info for: ")[2].strip())
            by_name[build.name] = build
            if new_handle:
                by_handle[new_handle], new_handle = build, None
        elif build and "Required Work Group Size:" in line:
            build.required_local = line.partition("Size:")[2]
        elif build and "Local Mem Size:" in line:
            with at_line(number):
                build.slm_bytes = parse_bytes("Local Mem Size", line.partition("Size:")[2].strip())
        elif "clCreateKernel" in line:
            created = _CREATED.search(line)
            if new_handle := created and created[1]:
                by_handle[new_handle] = None
        elif released := "clReleaseKernel" in line and _RELEASED.search(line):
            by_handle.pop(released[1], None)


def _launch(
    match: re.Match[str], by_handle: dict[str, _Build | None], by_name: dict[str, _Build]
) -> LaunchRecord:
    name = match["name"] or ""
    # One name may be built many times, so the handle decides. clCreateKernelsInProgram logs no handles.
    build = by_handle.get(match["handle"])
    if build is None or build.name != name:
        build = by_name.get(name) or build or _Build(name)
    return _record(
        name, match["global"], match["local"], match["offset"] or "", build.required_local, build.slm_bytes
    )


@lru_cache(maxsize=256)
def _record(
    name: str, extent: str, local: str, offset: str, required_local: str, slm_bytes: int
) -> LaunchRecord:
    global_size = parse_size("global_work_size", extent)
    if global_size is None:
        raise InputError("global_work_size must be a size, not NULL")
    launch = Launch(
        global_size, parse_size("local_work_size", local), parse_size("global_work_offset", offset)
    )
    # No static local memory settles nothing: the log shows neither barriers nor __local arguments.
    required = parse_size("Required Work Group Size", required_local)
    return LaunchRecord(name, launch, KernelSpec(slm_bytes=slm_bytes or None, required_local=required))
