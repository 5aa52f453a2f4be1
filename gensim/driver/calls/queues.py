"""Beignet's checks of devices, contexts, queues and wait lists (src/cl_api_*.c and cl_event.c)."""

from collections.abc import Sequence
from typing import Literal

from device_tables import Target
from device_tables.opencl import Status

from .refusal import Refusal, Refusals

WaitList = Literal[
    "sound",
    "malformed",
    "has-own-event",
    "has-former-event",
    "has-foreign-event",
    "has-failed-event",
]
"""The condition of a call's event wait list. "sound" means valid.

"has-own-event" means that the call's `event` output pointer points into the wait list.
"has-former-event" means that the variable that `event` points to still contains an event from the
wait list. "has-foreign-event" means that an event belongs to another context than the queue.
"""

_DEFAULT, _GPU, _EVERY_TYPE = 1, 4, 31
_OUT_OF_ORDER, _PROFILING, _ON_DEVICE, _ON_DEVICE_DEFAULT = 1, 2, 4, 8
_CL_QUEUE_PROPERTIES, _CL_QUEUE_SIZE = 0x1093, 0x1094
# CL_CONTEXT_PLATFORM, and the properties for sharing with OpenGL.
_CONTEXT_PROPERTIES = (0x1084, *range(0x2008, 0x200D))


def clGetDeviceIDs(target: Target, device_type: int) -> int:
    """Returns the error code of a search for devices of the given type.

    Finding no device is a normal result, so this function does not yield a `Refusal`.
    """
    if not device_type & _EVERY_TYPE:
        return Status.INVALID_DEVICE_TYPE
    is_found = device_type & (_GPU | _DEFAULT) or target.rules.any_device_type_finds_gpu
    return 0 if is_found else Status.DEVICE_NOT_FOUND


def clCreateSubDevices() -> Refusals:
    """Refuses every call, because Beignet cannot partition a GPU."""
    yield Refusal("sub-devices")


def clCreateContext(
    names: Sequence[int], has_data_without_callback: bool, device_count: int
) -> Refusals:
    """Checks a call of clCreateContext. `names` lists the names of the context properties."""
    if has_data_without_callback:
        yield Refusal("context-data")
    if device_count > 1:
        yield Refusal("several-devices", device_count)
    for name in names:
        if name not in _CONTEXT_PROPERTIES or names.count(name) > 1:
            yield Refusal("context-property", name)


def clCreateCommandQueue(target: Target, flags: int) -> Refusals:
    """Checks the flags of a new command queue.

    Revisions that lack the first two checks pass the flags on to
    clCreateCommandQueueWithProperties.
    """
    if flags & ~(_OUT_OF_ORDER | _PROFILING):
        yield Refusal("plain-queue-properties", flags)
    if flags & _OUT_OF_ORDER:
        yield Refusal("out-of-order-queue")
    yield from clCreateCommandQueueWithProperties(target, (_CL_QUEUE_PROPERTIES, flags))


def clCreateCommandQueueWithProperties(target: Target, properties: Sequence[int]) -> Refusals:
    """Checks a queue's properties: alternating names and values, without the terminating zero."""
    names, given = properties[::2], dict(zip(properties[::2], properties[1::2], strict=True))
    if (
        given.keys() - {_CL_QUEUE_PROPERTIES, _CL_QUEUE_SIZE}
        or names.count(_CL_QUEUE_PROPERTIES) > 1
    ):
        yield Refusal("queue-property-names", ", ".join(map(hex, names)))
    flags, on_device = given.get(_CL_QUEUE_PROPERTIES, 0), _OUT_OF_ORDER | _ON_DEVICE
    if flags & ~_PROFILING not in (0, _OUT_OF_ORDER, on_device, on_device | _ON_DEVICE_DEFAULT):
        yield Refusal("queue-properties", flags)
    max_size = target.capabilities.number("CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE")
    if _CL_QUEUE_SIZE in given and (not flags & _ON_DEVICE or given[_CL_QUEUE_SIZE] > max_size):
        yield Refusal("queue-size", given[_CL_QUEUE_SIZE], max_size)


def _flags_in(properties: Sequence[int]) -> int:
    return dict(zip(properties[::2], properties[1::2], strict=True)).get(_CL_QUEUE_PROPERTIES, 0)


def is_on_device(properties: Sequence[int]) -> bool:
    """Returns whether the properties request a device queue, to which kernels enqueue work."""
    return bool(_flags_in(properties) & _ON_DEVICE)


def cl_event_check_waitlist(wait_list: WaitList) -> Refusals:
    """Checks that a wait list is well formed and does not contain the call's own output event."""
    if wait_list == "malformed":
        yield Refusal("malformed-wait-list")
    if wait_list == "has-own-event":
        yield Refusal("has-own-event-wait-list")
    # If `event` points into the wait list, the value that it points to is in the list too.
    if wait_list in ("has-own-event", "has-former-event"):
        yield Refusal("has-former-event-wait-list")
    if wait_list == "has-foreign-event":
        yield Refusal("foreign-event")


def cl_event_is_ready(wait_list: WaitList) -> Refusals:
    """Checks that no event in the wait list has failed."""
    if wait_list == "has-failed-event":
        yield Refusal("failed-event")


def clEnqueueWaitForEvents(has_events: bool) -> Refusals:
    """Checks that the call is given at least one event."""
    if not has_events:
        yield Refusal("no-events")


def clGetEventProfilingInfo(was_awaited: bool, is_queue_released: bool) -> Refusals:
    """Checks that the event's queue still exists, and that the program has waited for the event.

    Calling clFinish does not count as such a wait.
    """
    if is_queue_released:
        yield Refusal("profiled-after-release")
    if not was_awaited:
        yield Refusal("profiled-too-soon")
