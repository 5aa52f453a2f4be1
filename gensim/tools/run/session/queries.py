"""What a program is shown for a query: Beignet's answer, kept within what the host can run."""

import sys
from array import array
from collections.abc import Mapping
from typing import Any

from device_tables import GensimError, InputError, Target
from device_tables.capabilities import capabilities_of
from gensim.driver.images import cl_image_get_supported_fmt
from gensim.driver.opencl import QUERY_NAMES, Status, answer_bytes, format_name
from gensim.driver.queries import cl_get_device_info, cl_get_platform_info
from gensim.output.wording import listed, show
from gensim.tools.run import hosts_part
from gensim.tools.run.calls import Answer, ChoosePlatform, GetFormats, GetFunction, Query
from gensim.tools.run.settings import NO_DEVICE

from .journal import Journal

_LIMITS = (
    "WORK_GROUP_SIZE WORK_ITEM_SIZES LOCAL_MEM_SIZE MAX_MEM_ALLOC_SIZE MAX_CONSTANT_BUFFER_SIZE "
    "MAX_CONSTANT_ARGS MAX_PARAMETER_SIZE MAX_SAMPLERS MAX_READ_IMAGE_ARGS MAX_WRITE_IMAGE_ARGS "
    "MAX_WIDTH MAX_HEIGHT MAX_DEPTH IMAGE_MAX_BUFFER_SIZE IMAGE_MAX_ARRAY_SIZE IMAGE_SUPPORT"
)
_DIFFERING = {
    "CL_DEVICE_ADDRESS_BITS": (
        "Addresses: the program asked for their width, and got the host's, not 32 bits."
    ),
    "CL_DEVICE_BUILT_IN_KERNELS": (
        "Built-in kernels: the program asked for them, and was shown the host's."
    ),
}


def is_limit(name: str) -> bool:
    return name.endswith(tuple(_LIMITS.split())) and name != "CL_KERNEL_LOCAL_MEM_SIZE"


def packed(value: Any, name: str) -> bytes:
    if isinstance(value, str):
        return value.encode() + b"\0"
    return (
        array("Q", value).tobytes()
        if isinstance(value, list)
        else int(value).to_bytes(answer_bytes(name), sys.byteorder)
    )


def unpacked(value: bytes, like: object) -> Any:
    if isinstance(like, str):
        return value.partition(b"\0")[0].decode(errors="replace")
    return (
        array("Q", value).tolist()
        if isinstance(like, list)
        else int.from_bytes(value, sys.byteorder)
    )


class Queries:
    def __init__(self, target: Target, journal: Journal, platform: str | None) -> None:
        self._target, self._journal, self._wanted = target, journal, platform
        self.host_platform = ""
        self.own = {
            "clGetPlatformInfo": cl_get_platform_info(target),
            "clGetDeviceInfo": cl_get_device_info(target),
        }

    def choose_platform(self, call: ChoosePlatform) -> Answer:
        fitting = [
            name for name in call.names if name and (self._wanted or "").lower() in name.lower()
        ]
        if not fitting and self._wanted and any(call.names):
            names = " or ".join(filter(None, call.names))
            raise InputError(
                f"--platform must be part of the name of {names}, not {self._wanted!r}"
            )
        if not fitting:
            raise GensimError(NO_DEVICE)
        # A real Beignet would make its own mistakes on top of the simulated ones.
        self.host_platform = min(
            fitting, key=lambda name: name == self.own["clGetPlatformInfo"]["CL_PLATFORM_NAME"]
        )
        return Answer(token=call.names.index(self.host_platform))

    def answer(self, call: Query, own: Mapping[str, Any] | None = None) -> Answer:
        """Answers a query. `own` are Beignet's answers about the call's kernel.

        An error is no finding: the program only asked.
        """
        name = QUERY_NAMES.get(call.code, "")
        if name.startswith(hosts_part.QUERIES):
            if name in _DIFFERING:
                self._journal.add_untested(_DIFFERING[name])
            return Answer(is_hosts=True)
        if (beignets := (own or self.own.get(call.function, {})).get(name)) is None:
            return Answer(Status.INVALID_VALUE)
        return Answer(
            value=packed(self._within_host(name, beignets, unpacked(call.hosts, beignets)), name)
        )

    def _within_host(self, name: str, beignets: Any, hosts: Any) -> Any:
        """Lowers Beignet's answer to the host's, which has to build and run what the program
        chooses.
        """
        if name == "CL_DEVICE_EXTENSIONS":
            shown = [each for each in beignets.split() if each in (*hosts.split(), "cl_khr_icd")]
            if denied := [each for each in beignets.split() if each not in shown]:
                self._journal.add_untested(
                    "Extensions: the program asked for them, and was not shown "
                    f"{listed(denied, 20)}, which the host lacks."
                )
            return " ".join(shown)
        if name == "CL_PLATFORM_EXTENSIONS":
            return " ".join(each for each in beignets.split() if each in hosts.split())
        if not is_limit(name):
            return beignets
        value = (
            list(map(min, beignets, hosts)) if isinstance(beignets, list) else min(beignets, hosts)
        )
        if value != beignets:
            lower, higher = (
                show(n) if isinstance(n, list) else f"{n:,}" for n in (value, beignets)
            )
            self._journal.add_untested(
                f"{name} is {lower} (not {higher}), as the host has no more, so the program may "
                "choose other sizes."
            )
        return value

    def formats(self, call: GetFormats) -> Answer:
        hosts = {
            format_name(*pair): pair for pair in zip(call.hosts[::2], call.hosts[1::2], strict=True)
        }
        own = cl_image_get_supported_fmt(self._target, call.flags)
        if denied := [name for name in own if name not in hosts]:
            self._journal.add_untested(
                f"Image formats: the program asked for them, and was not shown {listed(denied)}, "
                "which the host lacks."
            )
        return Answer(numbers=tuple(number for name in own for number in hosts.get(name, ())))

    def function(self, call: GetFunction) -> Answer:
        """Looks up an extension's function.

        Only the loader's own are found, as they lead back through the layer.
        """
        if call.name in hosts_part.LOADERS_FUNCTIONS:
            return Answer(is_hosts=True)
        if call.name in capabilities_of(self._target).extension_functions:
            self._journal.add_untested(
                f"{call.name}: the program looked for it, and only Beignet has it."
            )
        return Answer()
