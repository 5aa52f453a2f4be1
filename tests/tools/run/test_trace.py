"""The trace reaches the detector whole, apart from iterations of a loop that cannot add a race."""

import random
from itertools import count

import pytest

from gensim.driver.queues import trace
from gensim.driver.queues.behaviour import Behaviour
from gensim.driver.queues.detector import Detector
from gensim.tools.run.layer import calls, protocol
from gensim.tools.run.layer.trace_file import ITERATIONS_READ, records_in
from tests.driver.queues.programs import FUNCTIONS, TARGETS, draw_program, records_of
from tests.tools.run.in_process import Program


def encoded(*records):
    return b"".join(map(protocol.encode_record, records))


def races(records, program, behaviour):
    detector = Detector(TARGETS[behaviour], lambda site: FUNCTIONS.get(program[site - 1][0], ""))
    for record, position in records:
        detector.read(record, position)
    return set(detector.conflicts)


@pytest.mark.parametrize("behaviour", Behaviour, ids=lambda each: each.name)
def test_skipping_the_rest_of_a_loop_changes_no_race(behaviour):
    skipped = 0
    for seed in range(60):
        chance = random.Random(seed)
        program = draw_program(chance, (True, True))
        calls_made = list(records_of(program, (True, True)))
        start = chance.randrange(len(program))
        end = chance.randint(start + 1, len(program))
        loop = [
            each._replace(wait_list=()) if isinstance(each, trace.Enqueued) else each
            for each in calls_made[start:end]
        ]
        whole = [*calls_made[:start], *loop * 12, *calls_made[end:]]
        shortened = list(records_in(encoded(*whole)))
        skipped += len(whole) - len(shortened)
        numbered = [(each, n) for n, each in enumerate(whole, 1)]
        assert races(shortened, program, behaviour) == races(numbered, program, behaviour), program
    assert skipped > 500


def test_a_loop_with_wait_lists_is_read_in_full():
    loop = [trace.Enqueued(1, 1, wait_list=(2,), event=1), trace.Enqueued(1, 1, event=2)] * 50
    assert [record for record, _ in records_in(encoded(*loop))] == loop


def test_records_that_were_sent_before_a_crash_are_not_read_twice():
    program = Program(driver="debian")
    site = program.ask(calls.RegisterCallSite("clEnqueueNDRangeKernel")).reply.number
    launch = encoded(trace.Enqueued(site, 1, accesses=(trace.MemoryAccess(1, 1, 0, 8, True),)))
    for _ in range(2):
        program.ask(calls.ReadTrace("file", 0, launch * 2))
    assert program.session.outcome().races == []
    program.ask(calls.ReadTrace("file", 0, launch * 3))
    assert [race.check for race in program.session.outcome().races] == ["reordered"]


@pytest.mark.parametrize("behaviour", Behaviour, ids=lambda each: each.name)
def test_leaving_out_the_later_copies_of_one_call_changes_no_race(behaviour):
    """The layer does this even if the call has a wait list."""
    for seed in range(60):
        program = draw_program(random.Random(seed), (True, True))
        calls_made = list(records_of(program, (True, True)))
        for n, call in enumerate(calls_made):
            few, many = (
                [*calls_made[:n], *[call] * copies, *calls_made[n + 1 :]]
                for copies in (ITERATIONS_READ, 9)
            )
            found = [races(zip(each, count(1)), program, behaviour) for each in (few, many)]
            assert found[0] == found[1], program


def test_the_last_iteration_of_a_loop_keeps_its_position():
    data = encoded(*[trace.Enqueued(1, 1)] * 200)
    *first, (_, position) = records_in(data)
    assert (len(first), position) == (ITERATIONS_READ, len(data))
