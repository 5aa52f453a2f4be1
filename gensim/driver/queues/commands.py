"""Commands, queues, and the vector clocks that say which commands are complete.

A command's position is that of its record in the trace, so later commands have higher positions.
"""

from __future__ import annotations

from collections import OrderedDict, deque
from collections.abc import Iterable

from attrs import define, field

from .behaviour import Behaviour, CommandKind, kind_of

_USER_EVENT = kind_of("clCreateUserEvent")


@define(eq=False)
class Lane:
    """A sequence of one queue's commands, so that a clock needs only one entry for any prefix."""

    commands: deque[Command] = field(factory=deque)
    """The commands from the first that may be incomplete."""
    complete_to: int = 0


@define(eq=False)
class Queue:
    """A command queue, with what the program's calls so far guarantee about it."""

    behaviour: Behaviour
    is_in_order: bool
    pending: OrderedDict[Command, None] = field(factory=OrderedDict)
    """The commands that may be incomplete, oldest first."""
    unflushed: OrderedDict[Command, None] = field(factory=OrderedDict)
    since_marker: dict[Command, None] = field(factory=dict)
    """The pending commands from the last marker or barrier that waits for the whole queue."""
    held: int = 0
    """The number of commands that cannot run until a user event is set."""
    barrier: Command | None = None
    lanes: list[Lane] = field(factory=list)
    listed: OrderedDict[Command, None] = field(factory=OrderedDict)
    """The pending commands that may still be on the worker's list."""
    taken: dict[Command, None] = field(factory=dict)
    """The other pending commands, which the worker has taken or their own call has run."""
    empty_list: Clock = field(factory=dict)
    """What must be complete before the worker can have taken every command off the list."""
    unlisted: list[Command] = field(factory=list)
    """The recent commands that ignore the list, and are not in `empty_list` yet."""
    promise: dict[Queue, int] = field(factory=dict)
    """What OpenCL promises once all its commands are complete, as in promises.py."""


@define(eq=False)
class Command:
    """An enqueued command, or a user event."""

    position: int
    queue: Queue | None = None
    """None for a user event."""
    kind: CommandKind = _USER_EVENT
    site: int = 0
    waits_for: list[Command] = field(factory=list)
    """The incomplete commands in its wait list, and the barrier that it is behind."""
    is_long: bool = False
    """For CPU work, whether it may still be under way after the next call has begun."""

    is_held: bool = False
    """Whether it cannot run until a user event is set."""
    was_held: bool = False
    """Whether a user event held it back earlier, so that the worker certainly runs it."""
    may_be_queued: bool = True
    """Whether its own call may have left it to the worker."""
    is_awaited: bool = False
    earliest: int = 0
    """The position before which it cannot have run."""
    issued_at: int | None = None
    """The position from which it is known to have been submitted to the GPU or run on the CPU."""
    complete_to: int = 0
    """Its position once it is known to be complete, and 0 until then, as for a `Lane`."""

    lane: Lane | None = None
    follows: list[Command] = field(factory=list)
    """The commands that ignore the list, and were enqueued directly before this one."""
    before_start: Clock = field(factory=dict)
    """What is complete, in every execution, before it is issued."""
    at_end: Clock = field(factory=dict)
    """What is complete, in every execution, once it is complete itself."""

    promise: dict[Queue, int] = field(factory=dict)
    """What OpenCL promises once it is complete, as in promises.py."""
    precedes: dict[Queue, int] = field(factory=dict)
    """For each in-order queue, the first position from which OpenCL puts it before the rest."""
    callback_site: int = 0
    first_copy: int = 0
    """The position of the first launch in a row of identical ones, whose order does not matter."""
    chain_length: int = 0
    """The length of the longest chain of wait lists that leads to it."""


Clock = dict[Lane | Command, int]
"""A set of commands. A `Lane` stands for its commands up to a position, and a `Command` for itself.

Commands that are already known to be complete are left out.
"""


def join(clocks: Iterable[Clock]) -> Clock:
    """Returns the union of the clocks."""
    union: Clock = {}
    for clock in clocks:
        for key, position in clock.items():
            if position > key.complete_to and position > union.get(key, 0):
                union[key] = position
    return union


def is_complete(command: Command, clock: Clock) -> bool:
    """Returns whether a command is known to be complete, or is in the clock."""
    return bool(
        command.complete_to
        or command in clock
        or (command.lane and clock.get(command.lane, 0) >= command.position)
    )


def is_ready(command: Command, clock: Clock) -> bool:
    """Returns whether everything that a command waits for is complete, given the clock."""
    return all(is_complete(awaited, clock) for awaited in command.waits_for)
