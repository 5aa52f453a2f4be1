"""The checks of devices, contexts, queues and wait lists, from src/cl_api_*.c, cl_context.c and
cl_event.c.
"""

from collections.abc import Sequence
from typing import Literal

from device_tables import Target
from device_tables.capabilities import capabilities_of

from .opencl import Status
from .refusal import Refusal

WaitList = Literal["sound", "malformed", "has-own-event", "has-failed-event"]
"""With `has-own-event`, the call's `event` points into its wait list."""

_DEFAULT, _GPU, _EVERY_TYPE = 1, 4, 31
_OUT_OF_ORDER, _PROFILING, _ON_DEVICE, _ON_DEVICE_DEFAULT = 1, 2, 4, 8
_CL_QUEUE_PROPERTIES, _CL_QUEUE_SIZE = 0x1093, 0x1094
_CONTEXT_PROPERTIES = (
    0x1084,
    *range(0x2008, 0x200D),
)  # The platform, and those for sharing with OpenGL.


def clGetDeviceIDs(device_type: int) -> int:
    if not device_type & _EVERY_TYPE:
        return Status.INVALID_DEVICE_TYPE
    return 0 if device_type & (_GPU | _DEFAULT) else Status.DEVICE_NOT_FOUND


def clCreateSubDevices() -> Refusal:
    return Refusal("sub-devices", Status.INVALID_DEVICE_PARTITION_COUNT)


def cl_context_properties_process(names: Sequence[int]) -> Refusal | None:
    unknown = [name for name in names if name not in _CONTEXT_PROPERTIES or names.count(name) > 1]
    return Refusal("context-property", Status.INVALID_PROPERTY, unknown[0]) if unknown else None


def clCreateCommandQueue(target: Target, properties: int) -> Refusal | None:
    if target.rules.plain_call_gives_out_of_order_queue:  # It then hands them on to the newer call.
        return clCreateCommandQueueWithProperties(target, (_CL_QUEUE_PROPERTIES, properties))
    if properties & ~(_OUT_OF_ORDER | _PROFILING):
        return Refusal("queue-properties", Status.INVALID_VALUE, properties)
    return (
        Refusal("out-of-order-queue", Status.INVALID_QUEUE_PROPERTIES)
        if properties & _OUT_OF_ORDER
        else None
    )


def clCreateCommandQueueWithProperties(target: Target, properties: Sequence[int]) -> Refusal | None:
    """Checks a queue's properties: pairs of a name and a value, without the closing zero."""
    names, given = properties[::2], dict(zip(properties[::2], properties[1::2], strict=True))
    if (
        given.keys() - {_CL_QUEUE_PROPERTIES, _CL_QUEUE_SIZE}
        or names.count(_CL_QUEUE_PROPERTIES) > 1
    ):
        return Refusal("queue-property-names", Status.INVALID_VALUE, ", ".join(map(hex, names)))
    flags, on_device = given.get(_CL_QUEUE_PROPERTIES, 0), _OUT_OF_ORDER | _ON_DEVICE
    if flags & ~_PROFILING not in (0, _OUT_OF_ORDER, on_device, on_device | _ON_DEVICE_DEFAULT):
        return Refusal("queue-properties", Status.INVALID_VALUE, flags)
    most = capabilities_of(target).device["QUEUE_ON_DEVICE_MAX_SIZE"]
    if _CL_QUEUE_SIZE in given and (not flags & _ON_DEVICE or given[_CL_QUEUE_SIZE] > most):
        return Refusal("queue-size", Status.INVALID_VALUE, given[_CL_QUEUE_SIZE], most)
    return None


def is_on_device(properties: Sequence[int]) -> bool:
    return bool(
        dict(zip(properties[::2], properties[1::2], strict=True)).get(_CL_QUEUE_PROPERTIES, 0)
        & _ON_DEVICE
    )


def cl_event_check_waitlist(wait_list: WaitList) -> Refusal | None:
    is_refused = wait_list in ("malformed", "has-own-event")
    return Refusal(f"{wait_list}-wait-list", Status.INVALID_EVENT_WAIT_LIST) if is_refused else None


def cl_event_is_ready(wait_list: WaitList) -> Refusal | None:
    has_failed = wait_list == "has-failed-event"
    return (
        Refusal("failed-event", Status.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        if has_failed
        else None
    )
