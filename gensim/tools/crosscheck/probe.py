"""The child process of a cross-check, which makes the real OpenCL calls.

The process reads one JSON request per line and writes one JSON response. Any request may crash it.
"""

import json
import os
import signal
import sys
import time
from ctypes import CDLL
from functools import cache, cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from attrs import asdict, evolve

from device_tables import GensimError
from gensim.batch.shapes import triple

from .observations import VECTOR_TYPES, DeviceReport, LaunchReport, Timing
from .plan import PROBE_SLM_BYTES
from .priority_queue import PriorityQueue
from .timing import ITEMS, MADS_PER_LOOP, time_sizes


def find_device(wanted: str | None) -> cl.Device:
    """Returns the first device of the platform that matches `wanted`, by default Beignet."""
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        platforms = []
    matching = [
        p for p in platforms if (wanted or "beignet").lower() in f"{p.name} {p.version}".lower()
    ]
    for platform in matching:
        try:
            return platform.get_devices()[0]
        except (cl.Error, IndexError):
            continue
    if matching:
        raise GensimError(f"{matching[0].name} is installed but has no device")
    missing = f"no OpenCL platform matches {wanted!r}" if wanted else "found no Beignet platform"
    others = ", ".join(platform.name for platform in platforms)
    hint = (
        f"choose one of {others} with --platform"
        if others
        else "install Debian's pocl-opencl-icd to try a CPU"
    )
    raise GensimError(f"{missing}: install Beignet (Debian's beignet-opencl-icd), or {hint}")


class Probe:
    """Queries a real OpenCL device, and runs the probe kernels on it."""

    def __init__(self, platform: str | None) -> None:
        self.device = find_device(platform)
        # PoCL, if installed, handles SIGFPE, which would hide a division by zero in Beignet.
        signal.signal(signal.SIGFPE, signal.SIG_DFL)
        self.kernel = cache(lambda name: cl.Kernel(self.program, name))

    @cached_property
    def queue(self) -> cl.CommandQueue:
        """A command queue with profiling enabled, created on first use."""
        return cl.CommandQueue(
            cl.Context([self.device]), properties=cl.command_queue_properties.PROFILING_ENABLE
        )

    @cached_property
    def program(self) -> cl.Program:
        """The kernels of probe.cl, built on first use."""
        source = Path(__file__).with_suffix(".cl").read_text(encoding="utf-8")
        options = [f"-DSLM_BYTES={PROBE_SLM_BYTES}", f"-DMADS_PER_LOOP={MADS_PER_LOOP}"]
        program = cl.Program(self.queue.context, source)
        program.build(options)
        return program

    def describe(self) -> DeviceReport:
        """Returns the name, versions and limits that the device reports."""
        device = self.device
        return DeviceReport(
            platform=device.platform.name,
            name=device.name,
            version=device.version,
            driver_version=device.driver_version,
            compute_units=device.max_compute_units,
            max_clock_mhz=device.max_clock_frequency,
            max_work_group_size=device.max_work_group_size,
            max_work_item_sizes=tuple(device.max_work_item_sizes),
            local_mem_bytes=device.local_mem_size,
            vector_widths={
                name: getattr(device, f"preferred_vector_width_{name}") for name in VECTOR_TYPES
            },
        )

    def limits(self, kernel: str) -> list[object]:
        """Returns a kernel's maximum work-group size and preferred work-group size multiple."""
        info = cl.kernel_work_group_info
        queries = (info.WORK_GROUP_SIZE, info.PREFERRED_WORK_GROUP_SIZE_MULTIPLE)
        return [self.kernel(kernel).get_work_group_info(query, self.device) for query in queries]

    def launch(self, kernel: str, sizes: list[Any]) -> LaunchReport:
        """Launches a probe kernel, and counts the work-items that ran.

        `sizes` contains the global size, the local size and the offset.
        """
        extent, local, offset = (None if size is None else tuple(size) for size in sizes)
        assert extent is not None
        report = LaunchReport(extent, local, offset, "returned", 0)
        counts, ids = (
            np.zeros(prod(extent) + 1, np.uint32),
            np.zeros((prod(extent), 3, 3), np.uint32),
        )
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffers = [cl.Buffer(self.queue.context, flags, hostbuf=array) for array in (counts, ids)]
        vectors = [
            np.array([*size, 0], np.uint32) for size in (triple(extent), triple(offset or (0,), 0))
        ]
        probe_kernel = self.kernel(kernel)
        probe_kernel.set_args(*buffers, *vectors)
        try:
            cl.enqueue_nd_range_kernel(self.queue, probe_kernel, extent, local, offset)
        except cl.Error as error:
            return evolve(report, status=int(error.code))
        for array, buffer in zip((counts, ids), buffers, strict=True):
            cl.enqueue_copy(self.queue, array, buffer)
        return count_work_items(report, counts, ids)

    def time(self) -> Timing:
        """Times an arithmetic-only kernel at each local size."""
        kernel = self.kernel("mad_chain")
        out = cl.Buffer(self.queue.context, cl.mem_flags.WRITE_ONLY, 4 * ITEMS)

        def measure(items: int, local: int, loops: int) -> tuple[float, float]:
            kernel.set_args(out, np.float32(0.5), np.float32(1), np.uint32(loops))
            start = time.perf_counter()
            event = cl.enqueue_nd_range_kernel(self.queue, kernel, (items,), (local,))
            self.queue.finish()
            host = time.perf_counter() - start
            return (event.profile.end - event.profile.start) / 1e9, host

        limit = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, self.device)
        return time_sizes(measure, limit, PriorityQueue(self.queue.context, keep_warm=True))


def count_work_items(report: LaunchReport, counts: Any, ids: Any) -> LaunchReport:
    """Adds work-item counts to the report, and checks each work-item's local and group ids."""
    ran = counts[:-1] > 0
    report = evolve(
        report,
        executed=int(ran.sum()),
        dropped=int((~ran).sum()),
        duplicated=int((counts[:-1] > 1).sum()),
        outside=int(counts[-1]),
    )
    if not ran.any():
        return report
    local_ids, group_ids, local_sizes = ids[ran].transpose(1, 0, 2)
    observed_local = tuple(int(n) for n in local_sizes.max(axis=0))
    stride = np.maximum(triple(report.local_size or observed_local), 1)
    position = np.stack(
        np.unravel_index(np.flatnonzero(ran), triple(report.global_size), order="F"), axis=1
    )
    wrong = ((group_ids != position // stride) | (local_ids != position % stride)).any(axis=1)
    return evolve(report, wrong_ids=int(wrong.sum()), local_seen=observed_local)


def main(platform: str) -> None:
    """Handles requests from the parent process until standard input is closed."""
    # Drivers print to stdout, so the responses use a separate file descriptor.
    responses = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    probe = cache(lambda: Probe(platform))
    for line in sys.stdin:
        method, arguments = json.loads(line)
        try:
            response = {"result": getattr(probe(), method)(*arguments)}
        except GensimError as error:
            response = {"error": str(error)}
        except cl.Error as error:
            response = {"failed": f"{error.routine} returned {error.code}"}
        # Flush the driver's output first, because the parent reads it to explain an error.
        CDLL(None).fflush(None)
        print(json.dumps(response, default=asdict), file=responses, flush=True)
