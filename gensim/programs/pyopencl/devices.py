"""Hooks for platforms, devices, contexts and queues."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any

from gensim.opencl import QUERY_NAMES
from gensim.programs.calls import ChoosePlatform, GetDevices, NewContext, NewQueue, Query
from gensim.programs.queries import packed, unpacked

from .line import Line, Replacement, cl, constructed_by, is_asked_by_pyopencl

_CL_QUEUE_PROPERTIES = cl.command_queue_info.PROPERTIES
hosts_device_info = cl.Device.get_info


def answered(line: Line, function: str, code: int, ask_host: Any, kernel: int = 0) -> Any:
    """The session's answer to a query, as the type that pyopencl gives it."""
    hosts = 0
    with suppress(cl.Error):
        hosts = ask_host()
    is_plain = isinstance(hosts, int | str) or (isinstance(hosts, list) and all(isinstance(n, int) for n in hosts))
    own = packed(hosts, QUERY_NAMES.get(code, "_SIZE")) if is_plain and code in QUERY_NAMES else b""
    answer = line.allowed(
        function, Query(function, code, kernel, own, code == cl.device_info.NAME and is_asked_by_pyopencl())
    )
    return ask_host() if answer.is_hosts else unpacked(answer.value, hosts)


def device_hooks(line: Line) -> Iterator[Replacement]:
    real_platforms, real_devices, real_platform_info = cl.get_platforms, cl.Platform.get_devices, cl.Platform.get_info
    real_context, real_queue = cl.Context, cl.CommandQueue
    wanted = os.environ.get("PYOPENCL_CTX", "").partition(":")[0].lower()

    @cache
    def the_platform() -> Any:
        platforms = []
        with suppress(cl.Error):
            platforms = real_platforms()
        names = [real_platform_info(each, cl.platform_info.NAME) if real_devices(each) else "" for each in platforms]
        # pyopencl's own variable still chooses the host, by its place or a part of its name.
        chosen = [
            name if wanted in (str(n), "") or (wanted in name.lower() and not wanted.isdigit()) else ""
            for n, name in enumerate(names)
        ]
        answer = line.ask(ChoosePlatform(tuple(chosen if any(chosen) else names)))
        return platforms[answer.token]

    def get_devices(platform: Any, device_type: int = cl.device_type.ALL) -> list[Any]:
        return [] if line.ask(GetDevices(device_type)).status else real_devices(platform)[:1]

    def context(devices: Any = None, properties: Any = None, dev_type: Any = None, **rest: Any) -> Any:
        if devices is None:
            line.allowed(
                "clCreateContextFromType", GetDevices(cl.device_type.DEFAULT if dev_type is None else dev_type)
            )
            devices, dev_type = get_devices(the_platform()), None
        names = tuple(number for name, _ in properties or () for number in (name, 0))
        with line.calling("clCreateContext", NewContext(names)):
            return real_context(devices, properties, dev_type, **rest)

    def queue(context: Any, device: Any = None, properties: Any = 0) -> Any:
        # pyopencl chooses the call by the platform's version, as here.
        is_new = not context.devices[0].platform.version.startswith("OpenCL 1")
        function = "clCreateCommandQueueWithProperties" if is_new else "clCreateCommandQueue"
        pairs = (_CL_QUEUE_PROPERTIES, properties or 0) if isinstance(properties, int | None) else tuple(properties)
        with line.calling(function, NewQueue(function, pairs)):
            return real_queue(context, device, properties)

    def query(function: str, real: Any, owner: Any, code: int) -> Any:
        return answered(line, function, code, partial(real, owner, code))

    yield cl, "get_platforms", lambda: [the_platform()]
    yield cl.Platform, "get_devices", get_devices
    yield constructed_by(line, "Context", context)
    yield constructed_by(line, "CommandQueue", queue)
    for kind, codes, real in (
        (cl.Platform, cl.platform_info, real_platform_info),
        (cl.Device, cl.device_info, hosts_device_info),
    ):
        asking = partial(query, f"clGet{kind.__name__}Info", real)
        yield kind, "get_info", lambda owner, code, asking=asking: asking(owner, code)
        for name, code in vars(codes).items():
            if name.isupper() and name.lower() in vars(kind):
                yield kind, name.lower(), property(partial(asking, code=code))
