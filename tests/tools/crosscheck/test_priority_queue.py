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
    def __init__(self):
        import numpy as np
        import pyopencl as cl

        self.cl, self.np, self.context = cl, np, cl.create_some_context(False)
        self.reader = cl.CommandQueue(self.context)
        self.kernel = cl.Kernel(cl.Program(self.context, SOURCE).build(), "take_turn")
        self.turns = cl.Buffer(
            self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(64, np.int32)
        )

    def submit(self, queue, who, priority, loops=3_000_000, local=(1,)):
        return queue.submit(
            self.kernel,
            (1,),
            local,
            self.turns,
            self.np.int32(who),
            self.np.int32(loops),
            priority=priority,
        )

    def order(self):
        self.cl.enqueue_copy(self.reader, turns := self.np.zeros(64, self.np.int32), self.turns)
        return turns[1 : 1 + turns[0]].tolist()


@pytest.fixture
def bench():
    before = threading.enumerate()
    yield Bench()
    assert threading.enumerate() == before


# What a driver makes of the flags of an out-of-order queue.
DRIVERS = {
    "has one": lambda flags: flags,
    "refuses it": lambda _: 2**20,
    "keeps it in order": lambda flags: flags & ~1,
}


@pytest.mark.parametrize("driver", DRIVERS)
def test_urgent_work_overtakes_thirty_queued_launches(bench, monkeypatch, driver):
    real, out_of_order = bench.cl.CommandQueue, driver != "refuses it"
    monkeypatch.setattr(
        bench.cl,
        "CommandQueue",
        lambda context, device, flags: real(
            context, device, DRIVERS[driver](flags) if flags & 1 else flags
        ),
    )
    with PriorityQueue(bench.context) as queue:
        first = bench.submit(queue, -1, "high", loops=100_000_000)
        low = [bench.submit(queue, who, "low") for who in range(30)]
        urgent = bench.submit(queue, 99, "high")
        try:
            wait_until(lambda: urgent.command_execution_status == 0)
        except AssertionError:  # Leaving the block would never end.
            for held in list(queue._held):
                held.gate.set_status(0)
            raise
    order = bench.order()
    assert queue.out_of_order == out_of_order
    assert set(order[:2]) == {-1, 99}
    assert order[2:] == list(range(30))
    assert low[0].profile.start >= max(first.profile.end, urgent.profile.end)
    assert all(later.profile.start >= earlier.profile.end for earlier, later in pairwise(low))


def test_idle_time_is_filled_only_if_asked(bench):
    for keep_warm in (False, True):
        with PriorityQueue(bench.context, keep_warm=keep_warm) as queue:
            bench.submit(queue, 1, "low").wait()
            deadline = time.monotonic() + (30 if keep_warm else 0.1)
            while queue.filler_launches < 3 and time.monotonic() < deadline:
                time.sleep(0.01)
        assert (queue.filler_launches >= 3) == keep_warm


@pytest.mark.parametrize("priority", ["low", "high"])
def test_a_refused_launch_raises_and_the_rest_still_runs(bench, priority):
    def work():
        with PriorityQueue(bench.context) as queue:
            bench.submit(queue, 1, "low")
            bench.submit(queue, 2, "low")
            bench.submit(queue, 3, priority, local=(2**20,))

    with pytest.raises(bench.cl.Error, match="INVALID_WORK"):
        work()
    assert bench.order() == [1, 2]


def test_a_launch_that_fails_later_raises_on_leaving(bench, monkeypatch):
    real_wait = bench.cl.Event.wait
    monkeypatch.setattr(bench.cl.Event, "wait", lambda event: (real_wait(event), 1 / 0))
    with pytest.raises(ZeroDivisionError), PriorityQueue(bench.context) as queue:
        bench.submit(queue, 1, "low")


def test_misuse_is_told(bench):
    queue = PriorityQueue(bench.context)
    with pytest.raises(GensimError, match="inside its `with` block"):
        bench.submit(queue, 1, "low")
    with pytest.raises(GensimError, match="priority must be 'low' or 'high'"):
        bench.submit(queue, 1, "urgent")
