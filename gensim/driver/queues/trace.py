"""The records that the OpenCL layer appends to a process's trace, in the order of its calls.

Queues and events are identified by their handles, and memory objects by their tokens. `site` is the
number of the call site. `callback` is the event whose callback made the call, or 0.
`is_early_callback` means that the callback was set for a status before completion.
"""

from typing import NamedTuple


class MemoryAccess(NamedTuple):
    """A range of bytes that a command reads or writes."""

    memory: int
    """The memory object that the command was given, or 0 for host memory."""
    buffer: int
    """The outermost parent of that memory object. The range is within this buffer."""
    start: int
    end: int
    writes: int = False
    is_copied: int = False
    """Whether this is a `__constant` argument that is copied when the launch is enqueued."""
    argument: int = 0
    """The kernel argument's position plus one, or 0 if the command is not a launch."""


class Enqueued(NamedTuple):
    """A clEnqueue call has returned."""

    site: int
    queue: int
    is_in_order: bool = True
    wait_list: tuple[int, ...] = ()
    accesses: tuple[MemoryAccess, ...] = ()
    event: int = 0
    is_blocking: bool = False
    pattern: int = 0
    """The address of the fill pattern, if the command is clEnqueueSVMMemFill."""
    thread: int = 0
    is_repeat: bool = False
    """Whether it is the same launch, with the same arguments, as its thread's previous command."""
    callback: int = 0
    is_early_callback: bool = False


class Waited(NamedTuple):
    """The program has waited for these events, or has polled them until they completed."""

    site: int
    events: tuple[int, ...]
    callback: int = 0
    is_early_callback: bool = False


class Synchronised(NamedTuple):
    """clFlush, clFinish or clReleaseCommandQueue has returned."""

    site: int
    queue: int
    is_in_order: bool = True
    is_last_reference: bool = False
    overlap: int = 0
    """How far other threads advanced the trace during the call. It does not wait for those."""
    callback: int = 0
    is_early_callback: bool = False


class UserEventCreated(NamedTuple):
    """clCreateUserEvent has returned."""

    event: int


class UserEventSet(NamedTuple):
    """clSetUserEventStatus was called."""

    event: int
    callback: int = 0
    is_early_callback: bool = False


class CallbackSet(NamedTuple):
    """clSetEventCallback was called."""

    site: int
    event: int
    is_for_completion: bool = True


class Freed(NamedTuple):
    """The last reference to a memory object was released."""

    site: int
    memory: int
    is_shared: bool = False
    """Whether the GPU accesses the object's host memory directly."""
    owns_host_memory: bool = False
    """Whether Beignet allocated that host memory."""
    has_destructor: bool = False
    callback: int = 0
    is_early_callback: bool = False


class PatternChanged(NamedTuple):
    """The pattern of an SVM fill has been overwritten or freed since the fill was enqueued."""

    site: int
    pattern: int


Record = (
    Enqueued | Waited | Synchronised | UserEventCreated | UserEventSet | CallbackSet | Freed
    | PatternChanged
)  # fmt: skip
