"""How each revision runs its queues, and how it handles each kind of command."""

import re
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from device_tables import Target


class Behaviour(Enum):
    """The way in which a queue runs its commands."""

    SYNCHRONOUS = auto()
    """Up to 1.2.1: each call runs its own command, unless the command waits for a user event."""
    ANY_ORDER = auto()
    """From 7fd45f15: a command runs at once if its events are complete. Otherwise it is put on a
    list, from which the queue's worker thread takes every command that has become ready."""
    LIST_ORDER = auto()
    """From ab45f14f: the worker runs the list in order, and a command runs at once only if the list
    is empty. But the worker empties the list before it runs the commands that it took."""
    STRICT_ORDER = auto()
    """In a fork that fixes this: a command runs at once only if the worker has finished too."""


def behaviour_of(target: Target, is_in_order: bool) -> Behaviour:
    """Returns the behaviour of an in-order or an out-of-order queue."""
    checks = target.capabilities.checks
    if not target.rules.queues_have_threads:
        return Behaviour.SYNCHRONOUS
    if not is_in_order or "overtaken" in checks:
        return Behaviour.ANY_ORDER
    return Behaviour.LIST_ORDER if "reordered" in checks else Behaviour.STRICT_ORDER


class CommandKind(NamedTuple):
    """How Beignet handles the commands of one OpenCL function."""

    is_on_gpu: bool
    """Whether it is submitted to the GPU. Copies and fills are kernels too."""
    uses_host_memory: bool
    """Whether the program must wait for the command before it touches its own memory."""
    is_marker: bool
    """Whether it is a marker or a barrier. With no wait list, these wait for the whole queue."""
    is_barrier: bool
    ignores_list: bool
    """Whether it runs as soon as its events are complete, even in an in-order queue."""


@cache
def kind_of(function: str) -> CommandKind:
    """Classifies a clEnqueue function."""
    is_marker = bool(re.search("Marker|Barrier", function))
    return CommandKind(
        is_on_gpu=bool(re.search("Copy|Fill(?:Buffer|Image)|NDRange", function)),
        uses_host_memory=bool(re.search("Read|Write|Map|Memcpy", function)),
        is_marker=is_marker,
        is_barrier="Barrier" in function,
        ignores_list=is_marker or function == "clEnqueueNativeKernel",
    )
