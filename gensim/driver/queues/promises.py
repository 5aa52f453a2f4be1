"""The order that OpenCL promises a program, which Beignet does not always keep."""

from collections.abc import Iterable

from .commands import Command, Queue

Promise = dict[Queue, int]
"""For each in-order queue, the position up to which OpenCL says that its commands are complete."""


def combined(promises: Iterable[Promise]) -> Promise:
    """Returns the union of the promises, without the queues that have no pending command."""
    union: Promise = {}
    for promise in promises:
        for queue, position in promise.items():
            if queue.pending and position > union.get(queue, 0):
                union[queue] = position
    return union


def mark_predecessors(command: Command, queue: Queue) -> None:
    """Notes that the command, and those that it waits for, precede the rest of an in-order queue.

    Only the commands of out-of-order queues need this mark, as a promise covers the others.
    """
    command.precedes[queue] = command.position
    stack = list(command.waits_for)
    while stack:
        other = stack.pop()
        if other.queue and not other.queue.is_in_order and queue not in other.precedes:
            other.precedes[queue] = command.position
            stack += other.waits_for


def is_promised(command: Command, promise: Promise) -> bool:
    """Returns whether a promise includes a command, by way of an in-order queue."""
    return any(promise.get(queue, 0) >= position for queue, position in command.precedes.items())
