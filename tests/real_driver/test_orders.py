"""On Debian's driver over a simulated GPU, commands run only in orders that the model predicts.

The kernels really compute, so the contents of the buffers show the order of conflicting commands.
"""

import os
import random
from collections import Counter

import pytest

from gensim.driver.queues.behaviour import Behaviour
from tests.driver.queues.model import Call, Enqueue, Model
from tests.driver.queues.programs import draw_program, parsed

PROGRAMS = int(os.environ.get("GENSIM_ORDER_PROGRAMS", 12))
CHOICES = "kernel kernel kernel kernel kernel transfer transfer barrier wait flush".split()
KNOWN_TO_REORDER = {
    Behaviour.LIST_ORDER: "kernel writes=3 reads=1; kernel writes=2 reads=1; "
    "kernel writes=1 reads=2; kernel writes=2 reads=1; kernel writes=1 reads=2; transfer reads=1",
    Behaviour.ANY_ORDER: "kernel writes=3 reads=1; kernel writes=2 reads=1 after=0; "
    "kernel writes=1 reads=2",
}


@pytest.fixture
def timed_gpu(c_program):
    return c_program(
        "tests/real_driver/timed_gpu.c", "-w", "-shared", "-fPIC", "-I/usr/include/libdrm"
    )


def playable(call):
    """Gives each kernel an input, and assumes nothing about how long a transfer takes."""
    if isinstance(call, Call):
        return call
    reads = call.reads or frozenset([0]) if call.kind == "kernel" else call.reads
    return call._replace(reads=reads, constants=frozenset(), is_long=True)


def argument_for(call):
    if isinstance(call, Call):
        return (
            f"e 0 0 0 0 {1 << call.target}" if call.name == "wait" else f"f {call.target} 0 0 0 0"
        )
    letter = call.kind[0] if call.kind != "transfer" else "w" if call.writes else "r"
    first, second, *_ = *call.writes, *call.reads, 0, 0
    mask = sum(1 << event for event in call.wait_list)
    return f"{letter} {call.queue} {first} {second} {call.is_blocking:d} {mask}"


def result_of(program, order):
    """Returns what play_program.c prints if the commands run in this order."""
    buffers, data = list(range(4)), [0] * len(program)
    for index in order:
        command = program[index]
        if command.kind == "kernel":
            buffers[min(command.writes)] = buffers[min(command.reads)] * 3 + index
        elif command.writes:
            buffers[min(command.writes)] = 100 + index
        elif command.reads:
            data[index] = buffers[min(command.reads)]
    return " ".join(map(str, buffers + data))


@pytest.mark.parametrize("behaviour", KNOWN_TO_REORDER, ids=lambda each: each.name)
def test_every_observed_order_is_predicted(real_driver, c_program, timed_gpu, behaviour):
    """Debian's out-of-order queues run the code that upstream uses for all queues."""
    player = c_program("tests/real_driver/play_program.c", "-ldl")
    variables = {"LD_PRELOAD": str(timed_gpu), "GPU_US": "300"}
    variables |= {"OUT_OF_ORDER": "1"} if behaviour is Behaviour.ANY_ORDER else {}
    drawn = (draw_program(random.Random(n), (True, True), CHOICES) for n in range(PROGRAMS))
    counts = Counter()
    for calls in (parsed(KNOWN_TO_REORDER[behaviour]), *drawn):
        program = list(map(playable, calls))
        finished = [*program, Call("finish", 0), Call("finish", 1)]
        model = Model(finished, [behaviour] * 2, (True, True), keeps_history=True).explore()
        predicted = {result_of(program, state.order) for state in model.final_states}
        run = real_driver.run([player, *map(argument_for, program)], "0x0412", **variables)
        observed = [line.strip() for line in run.stdout.splitlines() if line[0].isdigit()]
        assert len(observed) == 40, run.stderr
        assert set(observed) <= predicted, program
        in_order = [n for n, call in enumerate(program) if isinstance(call, Enqueue)]
        counts.update(each == result_of(program, in_order) for each in observed)
    print(f"{counts[False]} of {counts.total()} runs were out of order")
    assert counts[False]
