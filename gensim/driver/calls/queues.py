"""The checks of devices, contexts, queues and wait lists, from src/cl_api_*.c, cl_context.c and
cl_event.c.
"""

import re
from collections.abc import Sequence
from typing import Literal

from device_tables import Rules, Target
from device_tables.capabilities import capabilities_of
from device_tables.opencl import Status

from .refusal import Refusal, first_in

WaitList = Literal["sound", "malformed", "has-own-event", "has-former-event", "has-failed-event"]
"""With `has-own-event`, the call's `event` points into its wait list.

With `has-former-event`, what it points at is in the list.
"""

_DEFAULT, _GPU, _EVERY_TYPE = 1, 4, 31
_OUT_OF_ORDER, _PROFILING, _ON_DEVICE, _ON_DEVICE_DEFAULT = 1, 2, 4, 8
_CL_QUEUE_PROPERTIES, _CL_QUEUE_SIZE = 0x1093, 0x1094
# The platform, and those for sharing with OpenGL.
_CONTEXT_PROPERTIES = (0x1084, *range(0x2008, 0x200D))


def clGetDeviceIDs(target: Target, device_type: int) -> int:
    if not device_type & _EVERY_TYPE:
        return Status.INVALID_DEVICE_TYPE
    traits = capabilities_of(target).traits
    takes_any = "reworked-calls" in traits and "checks-device-type" not in traits
    return 0 if device_type & (_GPU | _DEFAULT) or takes_any else Status.DEVICE_NOT_FOUND


def clCreateSubDevices() -> Refusal:
    return Refusal("sub-devices")


def clCreateContext(names: Sequence[int], has_data_without_callback: bool) -> Refusal | None:
    if has_data_without_callback:
        return Refusal("context-data")
    unknown = [name for name in names if name not in _CONTEXT_PROPERTIES or names.count(name) > 1]
    return Refusal("context-property", unknown[0]) if unknown else None


def clCreateCommandQueue(target: Target, properties: int) -> Refusal | None:
    if target.rules.plain_call_gives_out_of_order_queue:  # It then hands them on to the newer call.
        return clCreateCommandQueueWithProperties(target, (_CL_QUEUE_PROPERTIES, properties))
    if properties & ~(_OUT_OF_ORDER | _PROFILING):
        return Refusal("queue-properties", properties)
    return Refusal("out-of-order-queue") if properties & _OUT_OF_ORDER else None


def clCreateCommandQueueWithProperties(target: Target, properties: Sequence[int]) -> Refusal | None:
    """Checks a queue's properties: pairs of a name and a value, without the closing zero."""
    names, given = properties[::2], dict(zip(properties[::2], properties[1::2], strict=True))
    if (
        given.keys() - {_CL_QUEUE_PROPERTIES, _CL_QUEUE_SIZE}
        or names.count(_CL_QUEUE_PROPERTIES) > 1
    ):
        return Refusal("queue-property-names", ", ".join(map(hex, names)))
    flags, on_device = given.get(_CL_QUEUE_PROPERTIES, 0), _OUT_OF_ORDER | _ON_DEVICE
    if flags & ~_PROFILING not in (0, _OUT_OF_ORDER, on_device, on_device | _ON_DEVICE_DEFAULT):
        return Refusal("queue-properties", flags)
    most = capabilities_of(target).device["QUEUE_ON_DEVICE_MAX_SIZE"]
    if _CL_QUEUE_SIZE in given and (not flags & _ON_DEVICE or given[_CL_QUEUE_SIZE] > most):
        return Refusal("queue-size", given[_CL_QUEUE_SIZE], most)
    return None


def is_on_device(properties: Sequence[int]) -> bool:
    return bool(
        dict(zip(properties[::2], properties[1::2], strict=True)).get(_CL_QUEUE_PROPERTIES, 0)
        & _ON_DEVICE
    )


def cl_event_check_waitlist(target: Target, wait_list: WaitList) -> Refusal | None:
    if wait_list in ("sound", "has-failed-event"):
        return None
    # An event that is written into the list has its former value there too.
    return first_in(target, map(Refusal, (f"{wait_list}-wait-list", "has-former-event-wait-list")))


def cl_event_is_ready(wait_list: WaitList) -> Refusal | None:
    has_failed = wait_list == "has-failed-event"
    return Refusal("failed-event") if has_failed else None


def runs_on_cpu(function: str) -> bool:
    """Whether cl_enqueue_handle carries a command out itself. Copies and fills are kernels."""
    return not re.search("Copy|Fill(?:Buffer|Image)|NDRange|Marker|Barrier", function)


def may_overtake(rules: Rules, earlier: str, is_blocking: bool) -> bool:
    """Whether a command that is ready runs before an earlier one that waits (7fd45f15).

    A blocking one first waits until the others are submitted, which is enough for those on the GPU.
    """
    return not rules.keeps_queues_in_order and (runs_on_cpu(earlier) or not is_blocking)


def clEnqueueWaitForEvents(has_events: bool) -> Refusal | None:
    return None if has_events else Refusal("no-events")


def clGetEventProfilingInfo(target: Target, was_awaited: bool) -> Refusal | None:
    return None if was_awaited else first_in(target, [Refusal("profiled-too-soon")])


def waits_for_user_events(target: Target, function: str) -> bool:
    """Whether the call returns only once the queue's commands have all that they wait for."""
    return (
        function == "clEnqueueWaitForEvents" or "reworked-calls" in capabilities_of(target).traits
    )
