"""Works out what is certain about the order of commands, however slow the GPU or a worker is.

This follows src/cl_command_queue_enqueue.c and the clEnqueue functions. It never looks at memory:
`detector` asks it about the commands that conflict.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from itertools import takewhile

from .behaviour import Behaviour
from .commands import Clock, Command, Lane, Queue, is_complete, is_ready, join

_KEEPS_LIST_ORDER = (Behaviour.LIST_ORDER, Behaviour.STRICT_ORDER)


class Schedule:
    """The commands of one process that may be incomplete.

    `on_ready` is called once no user event holds a command back, and before the command can be
    known to have run. `on_complete` is called once a command is known to be complete.
    """

    def __init__(
        self, on_ready: Callable[[Command], None], on_complete: Callable[[Command], None]
    ) -> None:
        self._on_ready, self._on_complete = on_ready, on_complete
        self._held: list[Command] = []
        self.now = 0
        """The position of the current record."""

    def enqueue(self, command: Command, waits_for_queue: bool, known: Clock) -> None:
        """Adds a command. `known` is what the calling thread alone knows to be complete."""
        queue = _queue_of(command)
        if waits_for_queue:
            self._wait_for_worker(queue)
            command.waits_for += queue.since_marker
            queue.since_marker = {}
        if queue.barrier:
            command.waits_for.append(queue.barrier)
        if command.kind.is_barrier:
            queue.barrier = command
        command.waits_for = [each for each in command.waits_for if not each.complete_to]
        command.is_held = any(each.is_held for each in command.waits_for)
        if queue.behaviour in _KEEPS_LIST_ORDER:
            self._put_in_list_order(command, queue)
        is_list_empty = self._is_list_empty(queue, known)
        for commands in (queue.pending, queue.listed, queue.unflushed, queue.since_marker):
            commands[command] = None
        if command.is_held:
            queue.held += 1
            self._held.append(command)
            return
        command.may_be_queued = not (
            is_ready(command, known) and (is_list_empty or command.kind.ignores_list)
        )
        self._start(command)

    def set_user_event(self, event: Command) -> None:
        """Completes a user event, and starts the commands that were held only by it."""
        event.is_held, event.complete_to = False, event.position
        still_held, blocked_queues = [], set()
        for command in self._held:
            queue = _queue_of(command)
            is_behind = queue in blocked_queues and queue.behaviour in _KEEPS_LIST_ORDER
            if is_behind or any(each.is_held for each in command.waits_for):
                still_held.append(command)
                blocked_queues.add(queue)
            else:
                command.is_held, command.was_held = False, True
                queue.held -= 1
                self._start(command)
        self._held = still_held

    def wait(self, commands: Iterable[Command]) -> None:
        """Notes that the program has waited for commands, or will have once they are released."""
        for command in reversed(list(commands)):
            command.is_awaited = True
            for key, position in command.at_end.items():
                if isinstance(key, Lane):
                    self._complete_lane(key, position)
                elif not key.complete_to:
                    self._complete(key)

    def flush(self, queue: Queue, position: int) -> None:
        """Follows cl_command_queue_wait_flush, for the commands up to a position."""
        if queue.behaviour is Behaviour.SYNCHRONOUS:
            return
        keeps_order = queue.behaviour in _KEEPS_LIST_ORDER
        if keeps_order:
            self._wait_for_worker(queue)
        for command in [each for each in _up_to(queue.unflushed, position) if not each.is_held]:
            self.wait(command.waits_for)
            del queue.unflushed[command]
            if keeps_order and (command.was_held or not command.kind.ignores_list):
                self.finish(queue, command.position - 1)
            # A GPU command that its own call submitted does not hold up a flush.
            if command.was_held or not command.kind.is_on_gpu:
                _mark_taken(command, queue)
            if command.kind.is_on_gpu or (keeps_order and not command.is_long):
                self._issue(command)

    def prepare_blocking_call(self, queue: Queue) -> None:
        """Follows a blocking call up to the point where it enqueues its own command."""
        self.flush(queue, self.now)
        # A short transfer that has begun is over before this command is.
        self.wait(c for c in queue.taken if c.issued_at is not None and not c.kind.is_on_gpu)

    def finish(self, queue: Queue, position: int) -> None:
        """Follows clFinish, for the commands up to a position."""
        self.wait(_up_to(queue.pending, position))

    def _wait_for_worker(self, queue: Queue) -> None:
        """Completes the commands that the worker is known to have taken."""
        self.wait(queue.taken)

    def _put_in_list_order(self, command: Command, queue: Queue) -> None:
        if not queue.lanes:
            queue.lanes.append(Lane())
        command.lane = queue.lanes[0]
        command.lane.commands.append(command)
        if command.kind.ignores_list and not command.is_held:
            queue.unlisted.append(command)
        else:
            command.is_held |= queue.held > 0
            command.follows, queue.unlisted = queue.unlisted, []

    def _is_list_empty(self, queue: Queue, known: Clock) -> bool:
        """Returns whether the queue certainly lets a new command run at once."""
        if queue.behaviour not in _KEEPS_LIST_ORDER:
            return True
        in_the_way = queue.listed if queue.behaviour is Behaviour.LIST_ORDER else queue.pending
        return all(is_complete(each, known) for each in reversed(in_the_way))

    def _start(self, command: Command) -> None:
        """Computes a command's clocks, now that no user event holds it back."""
        queue, is_on_gpu = _queue_of(command), command.kind.is_on_gpu
        command.earliest = self.now
        command.before_start = join(each.at_end for each in command.waits_for)
        # A GPU command is put on the list even if its own call submits it, to be completed there.
        is_listed = command.was_held or is_on_gpu
        if queue.behaviour is Behaviour.SYNCHRONOUS:
            self.wait(command.waits_for)
            command.at_end = {command: command.position}
        elif queue.behaviour is Behaviour.ANY_ORDER:
            self._start_in_any_order(command, queue, is_listed)
        else:
            self._start_in_list_order(command, queue, is_listed)
        self._on_ready(command)
        runs_now = not command.may_be_queued or queue.behaviour is Behaviour.SYNCHRONOUS
        if runs_now:
            self._issue(command)
        if command.is_awaited or (runs_now and (command.was_held or not is_on_gpu)):
            self.wait([command])

    def _start_in_list_order(self, command: Command, queue: Queue, is_listed: bool) -> None:
        assert command.lane
        if command.was_held or not command.kind.ignores_list:
            # Whether it runs at once or from the list, every earlier command was ready before it.
            earlier = (each.before_start for each in command.follows)
            command.before_start = queue.empty_list = join(
                [queue.empty_list, command.before_start, *earlier]
            )
            if command.was_held or queue.behaviour is Behaviour.STRICT_ORDER:
                command.before_start = {**command.before_start, command.lane: command.position - 1}
                is_listed = True
        own = command.lane if is_listed else command
        command.at_end = {**command.before_start, own: command.position}

    def _start_in_any_order(self, command: Command, queue: Queue, is_listed: bool) -> None:
        ready = command.before_start
        at_end = dict(ready)
        queue.lanes = [lane for lane in queue.lanes if lane.commands]
        for lane in queue.lanes:
            # In each lane, a command is ready no later than the next, so the worker takes a prefix
            # along with this command, or before it.
            def is_later(other: Command) -> bool:
                return other.position > command.position or not is_ready(other, ready)

            if not is_later(lane.commands[-1]):
                last = lane.commands[-1]
                command.lane = command.lane or lane
            elif is_listed and (count := bisect_left(lane.commands, True, key=is_later)):
                last = lane.commands[count - 1]
            else:
                continue
            if is_listed and last.position > at_end.get(lane, 0):
                at_end[lane] = last.position
        if not command.lane:
            queue.lanes.append(lane := Lane())
            command.lane = lane
        earlier = command.lane.commands
        if not earlier or _covers_lane_up_to(earlier[-1], at_end):
            at_end[command.lane] = command.position
        else:
            at_end[command] = command.position
        earlier.append(command)
        command.at_end = at_end

    def _issue(self, command: Command) -> None:
        if command.issued_at is None:
            command.issued_at = self.now

    def _complete_lane(self, lane: Lane, position: int) -> None:
        while lane.commands and lane.commands[0].position <= position:
            self._complete(lane.commands[0])

    def _complete(self, command: Command) -> None:
        """Marks one command as complete, and drops its references to other commands."""
        queue, lane = _queue_of(command), command.lane
        self._issue(command)
        command.complete_to = command.position
        if queue.behaviour in _KEEPS_LIST_ORDER and not command.kind.ignores_list:
            for earlier in _up_to(queue.listed, command.position):
                _mark_taken(earlier, queue)
        for commands in (
            queue.pending,
            queue.listed,
            queue.taken,
            queue.unflushed,
            queue.since_marker,
        ):
            commands.pop(command, None)
        while lane and lane.commands and lane.commands[0].complete_to:
            lane.complete_to = lane.commands.popleft().position
        if not queue.pending:
            queue.unlisted = []
        self._on_complete(command)
        command.waits_for, command.follows, command.before_start, command.at_end = [], [], {}, {}


def is_issued_before(earlier: Command, later: Command) -> bool:
    """Returns whether one command is certain to be issued before another that has become ready."""
    if earlier.issued_at is not None or is_complete(earlier, later.before_start):
        return True
    queue = _queue_of(later)
    if not later.was_held or earlier.queue is not queue:
        return False
    # The worker runs a command that was held. It first submits all the ready GPU commands, and
    # then runs the ready CPU commands in order.
    goes_first = earlier.kind.is_on_gpu or not later.kind.is_on_gpu
    return earlier in queue.taken or (goes_first and is_ready(earlier, later.before_start))


def _mark_taken(command: Command, queue: Queue) -> None:
    queue.listed.pop(command, None)
    queue.taken[command] = None


def _covers_lane_up_to(last: Command, clock: Clock) -> bool:
    """Returns whether a clock contains a command and all the earlier ones in its lane."""
    return last.lane is not None and clock.get(last.lane, 0) >= last.position


def _queue_of(command: Command) -> Queue:
    assert command.queue
    return command.queue


def _up_to(commands: Iterable[Command], position: int) -> list[Command]:
    return list(takewhile(lambda command: command.position <= position, commands))
