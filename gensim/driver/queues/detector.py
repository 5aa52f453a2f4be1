"""Finds the races in a trace: pairs of calls that go wrong if the GPU or a worker is slow.

The result depends only on the order of the records, and not on when the backend ran any command.
"""

from collections import deque
from collections.abc import Callable
from typing import Literal, NamedTuple

from attrs import define, field

from device_tables import Target

from . import trace
from .accesses import AccessIndex, PendingAccess
from .behaviour import Behaviour, behaviour_of, kind_of
from .commands import Clock, Command, Queue, is_complete
from .promises import Promise, combined, is_promised, mark_predecessors
from .schedule import Schedule, is_issued_before
from .trace import MemoryAccess

LONGEST_CHAIN = 10_000
"""The most events that a run lets a revision keep alive. Each holds pages of GPU memory."""
SHORT_TRANSFER_BYTES = 4096
"""A flush returns once the last transfer has begun. One of this size is assumed to be over by the
time the next command starts. On Debian's driver, transfers of 16 KiB and more were overtaken."""

Hazard = Literal[
    "read-after-write",
    "write-after-read",
    "write-after-write",
    "early-return",
    "use-after-free",
    "deadlock",
]

_MayBeInCallback = (
    trace.Enqueued | trace.Waited | trace.Synchronised | trace.Freed | trace.UserEventSet
)


class Conflict(NamedTuple):
    """Two calls that nothing orders. `earlier` and `later` are call sites."""

    check: str
    hazard: Hazard
    earlier: int
    later: int


@define(eq=False)
class _Buffer:
    """What the detector knows about a memory object that has no parent."""

    synchronised_at: int = 0
    """The GPU has finished every command on this buffer that was submitted by this position."""


@define(eq=False)
class _Usage:
    """The memory that a pending command uses."""

    accesses: tuple[MemoryAccess, ...]
    buffers: list[_Buffer]
    promise: Promise
    known: Clock
    """What the callback that enqueued the command, if any, knows to be complete."""
    indexed: list[PendingAccess] = field(factory=list)
    conflicts: list[tuple[PendingAccess, MemoryAccess]] = field(factory=list)
    """The earlier accesses to check once no user event holds the command back."""


class Detector:
    """Reads the records of one process in order, and forgets the commands that have completed.

    `function_of` returns the OpenCL function of a call site. With `waits_for_callbacks`, setting a
    callback counts as waiting for its event.
    """

    def __init__(
        self, target: Target, function_of: Callable[[int], str], waits_for_callbacks: bool = False
    ) -> None:
        self._target, self._function_of = target, function_of
        self._waits_for_callbacks = waits_for_callbacks
        self.conflicts: dict[Conflict, MemoryAccess | None] = {}
        """Each race, with the earlier command's access if it has one."""
        self.blocked_calls: dict[int, None] = {}
        """The call sites that return only once another thread has set a user event."""
        self.has_long_chain = False

        self._schedule = Schedule(self._check_order, self._forget)
        self._queues: dict[tuple[int, bool], Queue] = {}
        self._events: dict[int, Command] = {}
        self._promise: Promise = {}
        self._usage: dict[Command, _Usage] = {}
        self._reads, self._writes = AccessIndex(), AccessIndex()
        self._users: dict[int, dict[Command, MemoryAccess]] = {}
        """The pending CPU commands of each memory object, and the GPU commands of each buffer."""
        self._buffers: dict[int, _Buffer] = {}
        self._gpu_finished_to = 0
        self._unobservable: dict[Queue, deque[Command]] = {}
        """The queued transfers that have no event, so that only a later wait can cover them."""
        self._fills: dict[int, Command] = {}
        self._previous = trace.Enqueued(0, 0), 0

    @property
    def has_unawaited_commands(self) -> bool:
        """Whether there is a command that the program's waits so far do not cover."""
        return not all(is_promised(command, self._promise) for command in reversed(self._usage))

    def is_promised_complete(self, event: int) -> bool:
        """Returns whether the program's waits so far entitle it to find an event complete.

        A command that Beignet may have left in the queue is not, whatever OpenCL promises.
        """
        command = self._events.get(event)
        if not command or command.complete_to:
            return True
        return command.issued_at is not None and is_promised(command, self._promise)

    def read(self, record: trace.Record, position: int) -> None:
        """Takes in the next record. Positions are above 0, and increase."""
        self._schedule.now = position
        match record:
            case trace.Enqueued():
                self._enqueue(record, position)
            case trace.Waited():
                self._wait(record)
            case trace.Synchronised():
                self._synchronise(record, position - record.overlap)
            case trace.Freed():
                self._free(record)
            case trace.UserEventCreated():
                self._events[record.event] = Command(position, is_held=True)
            case trace.UserEventSet():
                self._set_user_event(record)
            case trace.CallbackSet():
                if command := self._events.get(record.event):
                    if not command.complete_to:  # Otherwise Beignet calls back at once.
                        command.callback_site = record.site
                    if self._waits_for_callbacks and record.is_for_completion:
                        self._observe([command], record.site)
            case trace.PatternChanged():
                fill = self._fills.pop(record.pattern, None)
                if fill and fill.issued_at is None:
                    self._report("late-pattern", "write-after-read", fill.site, record.site)

    # Commands

    def _enqueue(self, record: trace.Enqueued, position: int) -> None:
        function, queue = self._function_of(record.site), self._queue(record)
        kind = kind_of(function)
        awaited = [self._events[event] for event in record.wait_list if event in self._events]
        if kind.is_marker and not kind.is_barrier and not record.event:
            return  # Beignet drops a marker that nothing can wait for.
        command = Command(position, queue, kind, record.site, list(awaited))
        command.is_long = _is_long(function, record.accesses)
        command.first_copy = self._first_copy_of(record, position)
        waits_for_queue = kind.is_marker and not record.wait_list
        known = self._known_in(record)
        self._check_chain(command, awaited)
        if record.is_blocking:
            self._check_flush_in_callback(record, queue)
            self._schedule.prepare_blocking_call(queue)
        elif waits_for_queue:
            self._check_wait_in_callback(record, queue)

        promise = self._promise_for(command, queue, awaited, waits_for_queue)
        self._usage[command] = usage = _Usage(record.accesses, [], promise, known)
        for access in record.accesses:
            self._find_conflicts(command, access, usage, known)
        self._schedule.enqueue(command, waits_for_queue, known)
        if not command.complete_to:
            self._keep(command, queue, record, usage)
        if record.event:
            self._events[record.event] = command
        if record.is_blocking:
            self._observe([command], record.site)

    def _first_copy_of(self, record: trace.Enqueued, position: int) -> int:
        """Returns the position from which this launch has been enqueued again and again."""
        previous, first = self._previous
        is_copy = record.is_repeat and (previous.thread, previous.queue) == (
            record.thread,
            record.queue,
        )
        if not is_copy or previous.wait_list or record.wait_list:
            first = position
        self._previous = record, first
        return first

    def _promise_for(
        self, command: Command, queue: Queue, awaited: list[Command], waits_for_queue: bool
    ) -> Promise:
        """Sets what OpenCL promises once the command is complete, and returns what precedes it."""
        if queue.is_in_order or waits_for_queue:
            inherited = queue.promise
        else:
            inherited = queue.barrier.promise if queue.barrier else {}
        before = combined([self._promise, inherited, *(other.promise for other in awaited)])
        if queue.is_in_order:
            mark_predecessors(command, queue)
            command.promise = queue.promise = {**before, queue: command.position}
        else:
            command.promise, queue.promise = before, combined([queue.promise, before])
        return before

    def _find_conflicts(
        self, command: Command, access: MemoryAccess, usage: _Usage, known: Clock
    ) -> None:
        if access.start == access.end:
            return
        writes = list(self._writes.overlapping(access))
        if access.is_copied:
            for earlier in writes:
                if earlier.command.issued_at is None and not is_complete(earlier.command, known):
                    self._report_access("stale-constant", earlier, access, command.site)
            if buffer := self._buffers.get(access.buffer):
                buffer.synchronised_at = command.position
            return
        reads = self._reads.overlapping(access) if access.writes else ()
        usage.conflicts += [(earlier, access) for earlier in (*writes, *reads)]
        if access.buffer:
            if access.buffer not in self._buffers:
                self._buffers[access.buffer] = _Buffer()
            usage.buffers.append(self._buffers[access.buffer])
        if access.writes:
            self._thin_out([earlier for earlier, own in usage.conflicts if own is access], access)

    def _thin_out(self, overlapping: list[PendingAccess], write: MemoryAccess) -> None:
        """Keeps only one access from each call site, among those that a write covers.

        A later command that overtakes a dropped access also overtakes the write, unless the write
        itself overtakes that access. Either way a race is reported.
        """
        kept: dict[tuple[int, int], PendingAccess] = {}
        for earlier in overlapping:
            if write.start <= earlier.access.start and earlier.access.end <= write.end:
                key = earlier.command.site, earlier.access.writes
                if key in kept:
                    self._index_for(earlier.access).discard(kept[key])
                kept[key] = earlier

    def _check_order(self, command: Command) -> None:
        """Reports each earlier access that the command may overtake."""
        usage = self._usage[command]
        for earlier, access in usage.conflicts:
            other = earlier.command
            if other.first_copy == command.first_copy:
                continue
            is_ordered = is_issued_before(other, command) or is_complete(other, usage.known)
            if not is_ordered and is_promised(other, usage.promise):
                self._report_access(self._overtaking_check(command), earlier, access, command.site)
        usage.conflicts = []

    def _overtaking_check(self, later: Command | None = None) -> str:
        """Returns the name under which this revision's loss of order is reported."""
        checks = self._target.capabilities.checks
        is_native = later and later.kind.ignores_list
        if "overtaken" in checks:
            return "overtaken" if later else "transfer-outrun"
        return "reordered" if "reordered" in checks and not is_native else "native-overtakes"

    def _keep(self, command: Command, queue: Queue, record: trace.Enqueued, usage: _Usage) -> None:
        """Remembers how a later call could conflict with a pending command."""
        for access in record.accesses:
            if access.is_copied:
                continue
            if command.issued_at is None and access.start < access.end:
                usage.indexed.append(pending := PendingAccess(command, access))
                self._index_for(access).add(pending)
            if access.memory:
                self._users.setdefault(_owner(command, access), {})[command] = access
        if record.pattern:
            self._fills[record.pattern] = command
        if command.kind.uses_host_memory and not record.event:
            self._unobservable.setdefault(queue, deque()).append(command)

    def _forget(self, command: Command) -> None:
        """Drops a command that has completed, and notes what that shows about the GPU."""
        usage = self._usage.pop(command)
        for pending in usage.indexed:
            self._index_for(pending.access).discard(pending)
        for access in usage.accesses:
            if users := self._users.get(owner := _owner(command, access)):
                users.pop(command, None)
                if not users:
                    del self._users[owner]
        if command.kind.is_on_gpu:
            self._gpu_finished_to = max(self._gpu_finished_to, command.earliest)
        else:
            for buffer in usage.buffers:  # Mapping a buffer waits for the GPU to finish with it.
                buffer.synchronised_at = max(buffer.synchronised_at, command.earliest)

    # Waits

    def _wait(self, record: trace.Waited) -> None:
        commands = [self._events[event] for event in record.events if event in self._events]
        known = self._known_in(record)
        for command in commands:
            if command.queue and not is_complete(command, known):
                self._check_wait_in_callback(record, command.queue)
            if command.is_held and self._function_of(record.site) == "clEnqueueWaitForEvents":
                self.blocked_calls[record.site] = None
        self._observe(commands, record.site)

    def _set_user_event(self, record: trace.UserEventSet) -> None:
        if not (event := self._events.get(record.event)) or event.queue:
            return
        # Waiting for an event that a command's callback sets is as good as waiting for the command.
        if cause := self._called_back_for(record):
            event.at_end, self._events[record.event] = cause.at_end, cause
        self._schedule.set_user_event(event)

    def _synchronise(self, record: trace.Synchronised, began: int) -> None:
        queue, function = self._queue(record), self._function_of(record.site)
        if function != "clFinish":  # Every release of a queue flushes it.
            self._check_flush_in_callback(record, queue)
            is_held = queue.held and any(c.is_held and c.position < began for c in queue.pending)
            if is_held and queue.behaviour is not Behaviour.SYNCHRONOUS:
                self.blocked_calls[record.site] = None
            self._schedule.flush(queue, began)
        if function == "clFinish" or record.is_last_reference:
            self._check_wait_in_callback(record, queue)
            promise = {**queue.promise, queue: began}
            self._schedule.finish(queue, began)
            self._extend_promise([promise], record.site)
        if record.is_last_reference:
            del self._queues[record.queue, record.is_in_order]

    def _observe(self, commands: list[Command], site: int) -> None:
        """Notes that the program has seen these commands complete."""
        self._schedule.wait(commands)
        self._extend_promise([each.promise for each in commands if not each.is_held], site)

    def _extend_promise(self, promises: list[Promise], site: int) -> None:
        """Reports the transfers that OpenCL now says are complete, but that may not have run."""
        self._promise = combined([self._promise, *promises])
        for queue, transfers in list(self._unobservable.items()):
            while transfers and (
                transfers[0].complete_to or is_promised(transfers[0], self._promise)
            ):
                transfer = transfers.popleft()
                if transfer.issued_at is None:
                    access = next(iter(self._usage[transfer].accesses), None)
                    self._report(
                        self._overtaking_check(), "early-return", transfer.site, site, access
                    )
            if not transfers:
                del self._unobservable[queue]

    # Releases

    def _free(self, record: trace.Freed) -> None:
        known = self._known_in(record)
        for command, access in self._users.get(record.memory, {}).items():
            if is_complete(command, known):
                continue
            if not command.kind.is_on_gpu:
                check = "freed-while-queued"
            elif not record.is_shared or self._has_left_gpu(command):
                continue
            elif record.owns_host_memory:
                check = "freed-host-pages"
            elif record.has_destructor:
                check = "early-destructor"
            else:
                continue
            self._report(check, "use-after-free", command.site, record.site, access)
        # A new memory object may get the same token.
        for command in self._users.pop(record.memory, ()):
            for pending in self._usage[command].indexed:
                if pending.access.buffer == record.memory:
                    self._index_for(pending.access).discard(pending)
        self._buffers.pop(record.memory, None)

    def _has_left_gpu(self, command: Command) -> bool:
        """Returns whether the GPU has run a command, which it does in the order of submission."""
        if command.issued_at is None:
            return False
        if command.issued_at <= self._gpu_finished_to:
            return True
        for later, usage in reversed(self._usage.items()):
            if later is not command and later.position < command.position:
                break
            if later.kind.is_on_gpu and later.issued_at is not None:
                is_after = later is command or later.earliest >= command.issued_at
                if is_after and any(b.synchronised_at >= later.issued_at for b in usage.buffers):
                    return True
        return False

    # Callbacks

    def _called_back_for(self, record: _MayBeInCallback) -> Command | None:
        """Returns the command whose completion led to the callback that made a call, if any."""
        return None if record.is_early_callback else self._events.get(record.callback)

    def _known_in(self, record: _MayBeInCallback) -> Clock:
        """Returns what a callback knows to be complete, beyond what the whole program knows."""
        command = self._called_back_for(record)
        return command.at_end if command else {}

    def _callback_on(
        self, record: trace.Enqueued | trace.Waited | trace.Synchronised, queue: Queue
    ) -> Command | None:
        """Returns the command whose callback made a call, if that runs on the queue's worker."""
        command = self._events.get(record.callback)
        return command if command and command.callback_site and command.queue is queue else None

    def _check_flush_in_callback(
        self, record: trace.Enqueued | trace.Synchronised, queue: Queue
    ) -> None:
        if not (command := self._callback_on(record, queue)):
            return
        # In list order, a flush waits for the worker's whole batch.
        if queue.behaviour is not Behaviour.ANY_ORDER or any(
            other.issued_at is None and not is_complete(other, command.at_end)
            for other in queue.unflushed
        ):
            self._report("flush-in-callback", "deadlock", command.callback_site, record.site)

    def _check_wait_in_callback(
        self, record: trace.Enqueued | trace.Waited | trace.Synchronised, queue: Queue
    ) -> None:
        if command := self._callback_on(record, queue):
            self._report("wait-in-callback", "deadlock", command.callback_site, record.site)

    # Helpers

    def _queue(self, record: trace.Enqueued | trace.Synchronised) -> Queue:
        key = record.queue, record.is_in_order
        if key not in self._queues:
            behaviour = behaviour_of(self._target, record.is_in_order)
            self._queues[key] = Queue(behaviour, record.is_in_order)
        return self._queues[key]

    def _check_chain(self, command: Command, awaited: list[Command]) -> None:
        if awaited and not self._target.rules.frees_awaited_events:
            command.chain_length = 1 + max(other.chain_length for other in awaited)
            self.has_long_chain |= command.chain_length >= LONGEST_CHAIN

    def _index_for(self, access: MemoryAccess) -> AccessIndex:
        return self._writes if access.writes else self._reads

    def _report_access(
        self, check: str, earlier: PendingAccess, access: MemoryAccess, site: int
    ) -> None:
        hazard: Hazard = "write-after-read"
        if earlier.access.writes:
            hazard = "write-after-write" if access.writes else "read-after-write"
        self._report(check, hazard, earlier.command.site, site, earlier.access)

    def _report(
        self,
        check: str,
        hazard: Hazard,
        earlier: int,
        later: int,
        access: MemoryAccess | None = None,
    ) -> None:
        if check in self._target.capabilities.checks:
            self.conflicts.setdefault(Conflict(check, hazard, earlier, later), access)


def _owner(command: Command, access: MemoryAccess) -> int:
    """Returns the object whose release harms a command. The GPU needs only the parent's memory."""
    return access.buffer if command.kind.is_on_gpu else access.memory


def _is_long(function: str, accesses: tuple[MemoryAccess, ...]) -> bool:
    if "Map" in function:
        return False
    return function == "clEnqueueNativeKernel" or any(
        access.end - access.start > SHORT_TRANSFER_BYTES for access in accesses
    )
