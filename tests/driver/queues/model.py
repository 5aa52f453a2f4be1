"""A reference model of Beignet's queues, which tries every interleaving of a short program.

The host, each queue's worker thread and the GPU take small steps in any order. Each step mirrors a
few lines of src/cl_command_queue_enqueue.c or of a clEnqueue function. The model shares no code
with the detector.

It makes one assumption about time: once the worker of an in-order queue has begun a short transfer,
that transfer is over before any later command runs.
"""

from itertools import chain
from typing import NamedTuple

from gensim.driver.queues.behaviour import Behaviour

NEW, QUEUED, SUBMITTED, COMPLETE = range(4)


class Enqueue(NamedTuple):
    """A command. Its event is its index in the program."""

    kind: str
    """kernel, transfer, native, marker or barrier."""
    queue: int = 0
    reads: frozenset = frozenset()
    writes: frozenset = frozenset()
    wait_list: tuple = ()
    is_blocking: bool = False
    has_event: bool = True
    is_long: bool = False
    constants: frozenset = frozenset()

    @property
    def buffers(self):
        return self.reads | self.writes


class Call(NamedTuple):
    """Any other call: user (create an event), set, wait, flush, finish or release."""

    name: str
    target: int = 0
    """An event, a queue or a buffer."""


class Worker(NamedTuple):
    listed: tuple = ()
    batch: tuple = ()
    """The steps that the worker has yet to take for the commands that it took off the list."""


class State(NamedTuple):
    next_step: int
    statuses: tuple
    issued: frozenset
    workers: tuple
    gpu: tuple
    """The commands that the GPU has yet to run, in the order of their submission."""
    saved: object = None
    """A local variable of the host's current call."""
    order: tuple = ()
    """The commands in the order of their issue, if the model keeps that."""


def promises(program, in_order):
    """For each call, the commands that OpenCL promises will be complete before it takes effect."""
    host, before, queues, barriers = set(), [], {}, {}

    def through(indices):
        return {*indices, *chain.from_iterable(before[index] for index in indices)}

    for index, call in enumerate(program):
        if isinstance(call, Enqueue):
            earlier = queues.setdefault(call.queue, [])
            waits_for_all = call.kind in ("marker", "barrier") and not call.wait_list
            ordered = earlier if in_order[call.queue] or waits_for_all else []
            before.append(
                host | through([*call.wait_list, *ordered, *barriers.get(call.queue, ())])
            )
            earlier.append(index)
            if call.kind == "barrier":
                barriers[call.queue] = [index]
            if call.is_blocking:
                host = host | through([index])
        else:
            before.append(set())
            if call.name == "wait":
                host = host | through([call.target])
            elif call.name == "finish":
                host = host | through(queues.get(call.target, []))
            before[index] = set() if call.name == "user" else host
    return before


def conflict(one, other):
    return bool(one.writes & other.buffers or other.writes & one.buffers)


class Model:
    """Explores a program. `harms` are tuples of a kind, an earlier call and a later call.

    With `is_relaxed`, the worker of an in-order queue may take each ready command separately, even
    while it is busy. The real worker takes all of them at once, and only when it is idle.
    """

    def __init__(self, program, behaviours, in_order, is_relaxed=False, keeps_history=False):
        self.keeps_history = keeps_history
        self.program, self.behaviours, self.in_order = program, behaviours, in_order
        self.is_relaxed, self.promised = is_relaxed, promises(program, in_order)
        self.commands = [n for n, call in enumerate(program) if isinstance(call, Enqueue)]
        self.awaited = {n: self._dependencies(n) for n in self.commands}
        self.steps = [(step, n) for n, call in enumerate(program) for step in self._steps_of(call)]
        self.harms, self.final_states = set(), set()

    def explore(self):
        statuses, workers = (NEW,) * len(self.program), (Worker(),) * len(self.behaviours)
        stack = [State(0, statuses, frozenset(), workers, ())]
        seen = set(stack)
        while stack:
            for state in self.successors(stack.pop()):
                if state and state not in seen:
                    seen.add(state)
                    stack.append(state)
        return self

    def successors(self, state):
        """Yields the state after each possible step. A step that has to wait gives None."""
        if state.next_step == len(self.steps):
            self.final_states.add(state)
        else:
            step, index = self.steps[state.next_step]
            yield step(state._replace(next_step=state.next_step + 1), index)
        if state.gpu:
            yield state._replace(gpu=state.gpu[1:])
        for queue, worker in enumerate(state.workers):
            if self.behaviours[queue] is not Behaviour.SYNCHRONOUS:
                yield self._take(state, queue)
                if worker.batch:
                    (step, index), *rest = worker.batch
                    yield step(self._with_worker(state, queue, batch=tuple(rest)), index)

    # What every kind of thread can do to a command.

    def _dependencies(self, index):
        command = self.program[index]
        earlier = [n for n in self.commands if n < index and self.program[n].queue == command.queue]
        if command.kind in ("marker", "barrier") and not command.wait_list:
            return earlier
        return [*command.wait_list, *(n for n in earlier if self.program[n].kind == "barrier")]

    def _is_ready(self, state, index):
        return all(state.statuses[n] == COMPLETE for n in self.awaited[index])

    def _is_gpu_using(self, state, buffers):
        return any(self.program[n].buffers & buffers for n in state.gpu)

    def _with_status(self, state, index, status):
        statuses = list(state.statuses)
        statuses[index] = max(status, statuses[index])
        return state._replace(statuses=tuple(statuses))

    def _with_worker(self, state, queue, **changes):
        workers = list(state.workers)
        workers[queue] = workers[queue]._replace(**changes)
        return state._replace(workers=tuple(workers))

    def _issue(self, state, index):
        """Fixes the command's place among the accesses to its buffers."""
        if index in state.issued:
            return state
        for earlier in self.promised[index] - state.issued:
            if earlier in self.awaited and conflict(self.program[earlier], self.program[index]):
                self.harms.add(("order", earlier, index))
        gpu = (*state.gpu, index) if self.program[index].kind == "kernel" else state.gpu
        order = (*state.order, index) if self.keeps_history else ()
        return state._replace(issued=state.issued | {index}, gpu=gpu, order=order)

    def _submit(self, state, index):
        """cl_event_exec up to CL_SUBMITTED, which does nothing for a CPU command."""
        command = self.program[index]
        is_under_way = self._keeps_order(command.queue) and not command.is_long
        if command.kind == "kernel" or is_under_way:
            state = self._issue(state, index)
        return self._with_status(state, index, SUBMITTED)

    def _complete(self, state, index):
        """cl_event_exec up to CL_COMPLETE. Mapping a buffer waits for the GPU to finish with it."""
        command = self.program[index]
        if command.kind == "kernel":
            is_waiting = index in state.gpu
        else:
            is_waiting = self._is_gpu_using(state, command.buffers)
        return None if is_waiting else self._with_status(self._issue(state, index), index, COMPLETE)

    # The worker thread.

    def _keeps_order(self, queue):
        return self.behaviours[queue] in (Behaviour.LIST_ORDER, Behaviour.STRICT_ORDER)

    def _take(self, state, queue):
        listed, batch = state.workers[queue]
        is_relaxed = self.is_relaxed and self._keeps_order(queue)
        if batch and not is_relaxed:
            return None
        taken = []
        for index in listed[:1] if is_relaxed else listed:
            if self._is_ready(state, index):
                taken.append(index)
            elif self._keeps_order(queue):
                break
        if self._keeps_order(queue):
            steps = [(step, n) for n in taken for step in (self._submit, self._complete)]
        else:
            steps = [(step, n) for step in (self._submit, self._complete) for n in taken]
        rest = tuple(index for index in listed if index not in taken)
        return self._with_worker(state, queue, listed=rest, batch=(*batch, *steps))

    # The host.

    def _steps_of(self, call):
        has_workers = self.behaviours[0] is not Behaviour.SYNCHRONOUS
        flush = [self._note_list, self._wait_for_submission, self._wait_for_noted] * has_workers
        if isinstance(call, Call):
            return {
                "user": [],
                "set": [self._set] + [self._run_released] * (0 if has_workers else 2 * 6),
                "wait": [self._wait, self._check_transfers],
                "flush": flush,
                "finish": [self._finish, self._check_transfers],
                "release": [self._release],
            }[call.name]
        steps = [self._copy_constants] if call.constants else []
        if not has_workers:
            steps += [self._run_or_defer]
        else:
            if call.is_blocking:
                steps += [self._wait_until_ready, *flush, self._outlast_short_transfer]
            if call.kind in ("marker", "barrier") and not call.wait_list:
                steps += [self._wait_for_idle_worker]
            steps += [
                self._check_list,
                self._check_events,
                self._submit_or_list,
                self._run_if_unlisted,
            ]
        return steps + [self._wait, self._check_transfers] * call.is_blocking

    def _queue_at(self, index):
        call = self.program[index]
        return call.queue if isinstance(call, Enqueue) else call.target

    def _copy_constants(self, state, index):
        constants = self.program[index].constants
        if self._is_gpu_using(state, constants):
            return None
        for n in self.commands:
            if n < index and n not in state.issued and self.program[n].writes & constants:
                self.harms.add(("stale", n, index))
        return state

    def _wait_until_ready(self, state, index):
        return state if self._is_ready(state, index) else None

    def _wait_for_idle_worker(self, state, index):
        return None if state.workers[self._queue_at(index)].batch else state

    def _check_list(self, state, index):
        """cl_command_queue_allow_bypass_submit."""
        command = self.program[index]
        behaviour, worker = self.behaviours[command.queue], state.workers[command.queue]
        is_busy = worker.listed or (behaviour is Behaviour.STRICT_ORDER and worker.batch)
        ignores_list = command.kind in ("native", "marker", "barrier")
        return state._replace(saved=behaviour is Behaviour.ANY_ORDER or ignores_list or not is_busy)

    def _check_events(self, state, index):
        """cl_event_is_ready."""
        return state._replace(saved=state.saved and self._is_ready(state, index))

    def _submit_or_list(self, state, index):
        command, runs_now = self.program[index], state.saved
        state = self._with_status(state._replace(saved=None), index, QUEUED)
        if runs_now and command.kind != "kernel":
            return state._replace(saved="run")
        if runs_now:
            state = self._submit(state, index)
        listed = (*state.workers[command.queue].listed, index)
        return self._with_worker(state, command.queue, listed=listed)

    def _run_if_unlisted(self, state, index):
        return self._complete(state._replace(saved=None), index) if state.saved else state

    def _note_list(self, state, index):
        return state._replace(saved=state.workers[self._queue_at(index)].listed)

    def _wait_for_submission(self, state, index):
        """Waits while in_exec_status is CL_QUEUED, which is for a whole batch if order is kept."""
        queue = self._queue_at(index)
        batch = state.workers[queue].batch
        is_submitting = any(step == self._submit for step, _ in batch)
        return None if is_submitting or (batch and self._keeps_order(queue)) else state

    def _wait_for_noted(self, state, _):
        is_done = all(state.statuses[n] >= SUBMITTED for n in state.saved)
        return state._replace(saved=None) if is_done else None

    def _outlast_short_transfer(self, state, index):
        queue = self._queue_at(index)
        for n in self.commands:
            command = self.program[n]
            is_short = command.kind != "kernel" and not command.is_long and self._keeps_order(queue)
            if command.queue == queue and is_short and state.statuses[n] == SUBMITTED:
                return None
        return state

    def _set(self, state, index):
        return self._with_status(state, self.program[index].target, COMPLETE)

    def _wait(self, state, index):
        call = self.program[index]
        return self._wait_for(state, [index if isinstance(call, Enqueue) else call.target])

    def _finish(self, state, index):
        queue = self.program[index].target
        earlier = [n for n in self.commands if n < index and self.program[n].queue == queue]
        return self._wait_for(state, earlier)

    def _wait_for(self, state, indices):
        for index in indices:
            # With no worker, the waiting call itself completes a submitted kernel.
            if self.behaviours[0] is Behaviour.SYNCHRONOUS and state.statuses[index] == SUBMITTED:
                state = self._complete(state, index)
            if not state or state.statuses[index] != COMPLETE:
                return None
        return state

    def _check_transfers(self, state, index):
        """The program may now use the host memory of every transfer that OpenCL says is done."""
        for n in self.promised[index] - state.issued:
            command = self.program[n]
            if n in self.awaited and command.kind == "transfer" and not command.has_event:
                self.harms.add(("early", n, index))
        return state

    def _release(self, state, index):
        buffer = self.program[index].target
        for n in self.commands:
            command = self.program[n]
            if n < index and buffer in command.buffers:
                if command.kind != "kernel" and state.statuses[n] != COMPLETE:
                    self.harms.add(("freed-cpu", n, index))
                if command.kind == "kernel" and (n in state.gpu or n not in state.issued):
                    self.harms.add(("freed-gpu", n, index))
        return state

    # The host, up to 1.2.1.

    def _is_deferred(self, state, index):
        """cl_event_wait_events. A user event that has not been set has the status NEW."""
        return any(state.statuses[n] in (NEW, QUEUED) for n in self.awaited[index])

    def _run_or_defer(self, state, index):
        if self._is_deferred(state, index):
            return self._with_status(state, index, QUEUED)
        state = self._wait_for(state, self.awaited[index])
        run = self._submit if self.program[index].kind == "kernel" else self._complete
        return state and run(state, index)

    def _run_released(self, state, _):
        """Takes one step of cl_event_set_status, which runs each released command to its end."""
        if state.saved is not None:
            return self._complete(state._replace(saved=None), state.saved)
        for index in self.commands:
            if state.statuses[index] == QUEUED and not self._is_deferred(state, index):
                state = self._run_or_defer(state, index)
                is_running = state and state.statuses[index] == SUBMITTED
                return state._replace(saved=index) if is_running else state
        return state
