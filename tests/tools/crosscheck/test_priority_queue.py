"""Tests the launch order and error handling of `PriorityQueue`, on PoCL."""

import threading
import time
from itertools import pairwise
from pathlib import Path

import pytest

from gensim import GensimError, PriorityQueue
from tests.processes import wait_until

pytestmark = pytest.mark.usefixtures("pocl")

SOURCE = Path(__file__).with_name("take_turn.cl").read_text()


class Bench:
    """An OpenCL context with a kernel that records the order in which its launches start."""

    def __init__(self):
        import numpy as np
        import pyopencl as cl

        self.cl, self.np, self.context = cl, np, cl.create_some_context(False)
        self.reader = cl.CommandQueue(self.context)
        self.kernel = cl.Kernel(cl.Program(self.context, SOURCE).build(), "take_turn")
        self.turns = cl.Buffer(
            self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(64, np.int32)
        )

    def submit(self, queue, launch_id, priority, loops=3_000_000, local=(1,)):
        return queue.submit(
            self.kernel,
            (1,),
            local,
            self.turns,
            self.np.int32(launch_id),
            self.np.int32(loops),
            priority=priority,
        )

    def order(self):
        """Returns the ids of the launches in the order in which they started."""
        self.cl.enqueue_copy(self.reader, turns := self.np.zeros(64, self.np.int32), self.turns)
        return turns[1 : 1 + turns[0]].tolist()


@pytest.fixture
def bench():
    """Provides a `Bench`, and checks that the test leaves no thread running."""
    before = threading.enumerate()
    yield Bench()
    assert threading.enumerate() == before


# Imitates three kinds of driver by changing the flags that request an out-of-order queue.
# Bit 0 enables out-of-order execution, and 2**20 is an invalid flag.
DRIVERS = {
    "supports out-of-order": lambda flags: flags,
    "rejects out-of-order": lambda _: 2**20,
    "ignores out-of-order": lambda flags: flags & ~1,
}


@pytest.mark.parametrize("driver", DRIVERS)
def test_urgent_work_overtakes_thirty_queued_launches(bench, monkeypatch, driver):
    real_queue, out_of_order = bench.cl.CommandQueue, driver != "rejects out-of-order"
    monkeypatch.setattr(
        bench.cl,
        "CommandQueue",
        lambda context, device, flags: real_queue(
            context, device, DRIVERS[driver](flags) if flags & 1 else flags
        ),
    )
    with PriorityQueue(bench.context) as queue:
        first = bench.submit(queue, -1, "high", loops=100_000_000)
        low = [bench.submit(queue, launch_id, "low") for launch_id in range(30)]
        urgent = bench.submit(queue, 99, "high")
        try:
            wait_until(lambda: urgent.command_execution_status == 0)
        except AssertionError:  # Release the waiting launches, or the `with` block would hang.
            for held in list(queue._held):
                held.gate.set_status(0)
            raise
    order = bench.order()
    assert queue.out_of_order == out_of_order
    assert set(order[:2]) == {-1, 99}
    assert order[2:] == list(range(30))
    assert low[0].profile.start >= max(first.profile.end, urgent.profile.end)
    assert all(later.profile.start >= earlier.profile.end for earlier, later in pairwise(low))


def test_filler_launches_run_during_idle_time_only_with_keep_warm(bench):
    for keep_warm in (False, True):
        with PriorityQueue(bench.context, keep_warm=keep_warm) as queue:
            bench.submit(queue, 1, "low").wait()
            deadline = time.monotonic() + (30 if keep_warm else 0.1)
            while queue.filler_launches < 3 and time.monotonic() < deadline:
                time.sleep(0.01)
        assert (queue.filler_launches >= 3) == keep_warm


@pytest.mark.parametrize("priority", ["low", "high"])
def test_a_refused_launch_raises_and_the_other_launches_still_run(bench, priority):
    def work():
        with PriorityQueue(bench.context) as queue:
            bench.submit(queue, 1, "low")
            bench.submit(queue, 2, "low")
            bench.submit(queue, 3, priority, local=(2**20,))

    with pytest.raises(bench.cl.Error, match="INVALID_WORK"):
        work()
    assert bench.order() == [1, 2]


def test_a_launch_that_fails_after_submission_raises_when_the_with_block_exits(bench, monkeypatch):
    real_wait = bench.cl.Event.wait
    monkeypatch.setattr(bench.cl.Event, "wait", lambda event: (real_wait(event), 1 / 0))
    with pytest.raises(ZeroDivisionError), PriorityQueue(bench.context) as queue:
        bench.submit(queue, 1, "low")


def test_submitting_outside_the_with_block_or_with_an_unknown_priority_raises(bench):
    queue = PriorityQueue(bench.context)
    with pytest.raises(GensimError, match="inside its `with` block"):
        bench.submit(queue, 1, "low")
    with pytest.raises(GensimError, match="priority must be 'low' or 'high'"):
        bench.submit(queue, 1, "urgent")
