"""The race detector, on the parts of a trace that the reference model does not have."""

import gc

import pytest

from device_tables import Change, find_revision
from gensim.driver.queues.commands import Command
from gensim.driver.queues.detector import LONGEST_CHAIN
from tests.driver.queues.race_examples import (
    BUSY,
    PATTERN_CHANGED,
    QUEUED_READ,
    RACES,
    access,
    callback_on,
    enqueue,
    finder_after,
    kernel,
    races_in,
    read_buffer,
    reads,
    release,
    set_event,
    synchronise,
    user_event,
    wait,
    writes,
)

FLUSH, FINISH = synchronise("clFlush"), synchronise("clFinish")


def checks_in(steps, driver="debian"):
    return [check for check, *_ in races_in(steps, driver)]


@pytest.mark.parametrize("check", RACES)
def test_each_kind_of_race_is_found(check):
    driver, steps, details = RACES[check]
    assert races_in(steps, driver) == [(check, *details)]


@pytest.mark.parametrize("check", [name for name in RACES if "callback" not in name])
def test_clfinish_before_the_last_call_prevents_the_race(check):
    driver, (*earlier, last), _ = RACES[check]
    assert races_in([*earlier, FINISH, last], driver) == []


@pytest.mark.parametrize("check", RACES)
def test_a_fork_can_remove_the_race(check):
    driver, steps, _ = RACES[check]
    fork = find_revision(driver).with_change(Change("fix", "", removes={"checks": (check,)}))
    assert races_in(steps, fork) == []


def test_only_debians_build_and_its_successor_reorder_commands_with_no_wait_list():
    _, steps, _ = RACES["reordered"]
    found = [checks_in(steps, driver) for driver in ("1.2.1", "1.3.2", "debian", "1.4")]
    assert found == [[], [], ["reordered"], ["reordered"]]


@pytest.mark.parametrize(
    ("earlier", "later", "is_race"),
    [
        (reads(1), reads(1), False),
        (writes(1), writes(2), False),
        (writes(1, 0, 64), writes(1, 64, 128), False),
        (writes(1, 64, 128), writes(1, 0, 64), False),
        (writes(1, 0, 65), reads(1, 64, 128), True),
        (writes(1, 63, 127), reads(1, 126, 127), True),
        (writes(1, 64, 128), reads(1, 0, 65), True),
        (reads(1, 2**20, 2**20 + 1), writes(1, 0, 2**21), True),
        (writes(1, 0, 2**21), reads(1, 2**20, 2**20 + 1), True),
        (writes(1, 8, 8), writes(1), False),
        (writes(1), writes(1, 8, 8), False),
        (writes(1, memory=2), reads(1, memory=3), True),
        (writes(0, 2**40, 2**40 + 8), reads(0, 2**40, 2**40 + 8), True),
    ],
)
def test_two_accesses_conflict_if_they_overlap_and_one_writes(earlier, later, is_race):
    assert bool(races_in([BUSY, kernel(earlier), kernel(later)])) == is_race


def test_a_writer_is_compared_with_every_pending_reader():
    steps = [BUSY, *[kernel(reads(1))] * 200, kernel(writes(1))]
    assert [earlier for *_, earlier, _ in races_in(steps)] == list(range(1, 201))


@pytest.mark.parametrize(
    ("first", "second", "rest"), [((0, 64), (0, 32), (32, 64)), ((0, 64), (32, 64), (0, 32))]
)
def test_a_partial_write_does_not_hide_the_rest_of_an_earlier_access(first, second, rest):
    steps = [BUSY, *(kernel(writes(1, *each)) for each in (first, second, second))]
    races = races_in([*steps, kernel(reads(1, *rest))], same_site={2: 1})
    assert ("reordered", "read-after-write", 1, 4) in races


def test_a_read_does_not_hide_an_earlier_write():
    steps = [BUSY, kernel(writes(1)), kernel(writes(1), event=1), kernel(reads(1), after=[1])]
    assert ("reordered", "write-after-write", 1, 1) in races_in(steps, same_site={2: 1})


def test_of_two_writes_from_one_call_site_the_later_is_kept():
    """The last launch waits for the first write, but can overtake the second."""
    steps = [BUSY, kernel(writes(1), event=1), *[kernel(writes(1), after=[9])] * 2]
    races = races_in([*steps, kernel(reads(1), after=[1])], "1.3.2", same_site={2: 1})
    assert ("overtaken", "read-after-write", 1, 4) in races


@pytest.mark.parametrize(
    ("first", "second", "between", "last"),
    [
        (writes(1, 0, 32), writes(1, 32, 64), [reads(1), writes(2)], reads(1, 0, 32)),
        (reads(1, 0, 64), reads(1, 0, 40), [writes(1, 0, 32)], writes(1, 48, 64)),
        (reads(1, 0, 64), reads(1, 24, 64), [writes(1, 32, 64)], writes(1, 0, 16)),
    ],
)
def test_an_access_is_kept_unless_a_write_covers_it(first, second, between, last):
    loop = [kernel(first, after=[9], event=1), kernel(second, after=[9], event=2)]
    steps = [BUSY, *loop, kernel(*between, after=[1, 2]), kernel(last)]
    assert [pair for _, _, *pair in races_in(steps, "1.3.2", same_site={2: 1})] == [[1, 4]]


AGAIN = kernel(writes(1), is_repeat=True)


@pytest.mark.parametrize(
    ("launches", "is_race"),
    [
        ([kernel(writes(1)), AGAIN, AGAIN], False),
        ([kernel(writes(1)), AGAIN, kernel(writes(1))], True),
        ([kernel(writes(1)), kernel(queue=2), AGAIN], True),
        ([kernel(writes(1), thread=2), AGAIN], True),
        ([kernel(writes(1), after=[9]), AGAIN], True),
        ([kernel(writes(1)), kernel(writes(1), after=[9], is_repeat=True)], True),
    ],
)
def test_the_order_of_identical_launches_does_not_matter(launches, is_race):
    assert bool(races_in([BUSY, *launches])) == is_race


def test_forgetting_one_access_keeps_its_neighbour():
    halves = [kernel(writes(1, 0, 32), after=[9], event=1), kernel(writes(1, 32, 64), after=[9])]
    assert checks_in([BUSY, *halves, wait(1), kernel(reads(1, 32, 64))], "1.3.2") == ["overtaken"]


def in_other_queue(name="NDRangeKernel", *accesses, **fields):
    return enqueue(name, *accesses, queue=2, is_in_order=False, **fields)


@pytest.mark.parametrize(
    ("between", "is_race"),
    [
        ([], False),
        ([in_other_queue("Barrier")], True),
        ([in_other_queue("Barrier", after=[3])], True),
        ([in_other_queue("Barrier", after=[9])], False),
        ([in_other_queue("Marker", event=4), wait(4)], True),
        ([in_other_queue(event=4), wait(4)], False),
        ([synchronise("clFinish", queue=2, is_in_order=False)], True),
    ],
)
def test_only_an_order_that_opencl_promises_is_beignets_fault(between, is_race):
    """Event 3 comes after the write only because the first queue is in order."""
    before = [BUSY, kernel(writes(1), after=[9]), kernel(event=2)]
    steps = [*before, in_other_queue(after=[2], event=3), *between]
    assert bool(races_in([*steps, in_other_queue("NDRangeKernel", reads(1))], "1.3.2")) == is_race


def test_a_promise_follows_wait_lists_through_an_out_of_order_queue():
    steps = [
        in_other_queue(event=1),
        in_other_queue("NDRangeKernel", writes(1), after=[1], event=2),
        in_other_queue(after=[2], event=3),
        kernel(after=[3]),
        kernel(reads(1)),
    ]
    assert races_in(steps, "1.3.2") == [("overtaken", "read-after-write", 1, 4)]


def test_only_a_transfer_can_return_early():
    steps = [BUSY, kernel(writes(1), after=[9]), read_buffer(reads(2), is_blocking=True)]
    assert races_in(steps, "1.3.2") == []


def test_a_blocking_read_waits_for_a_launch_however_large_its_buffer():
    steps = [BUSY, kernel(writes(1, 0, 2**20)), read_buffer(reads(1), is_blocking=True)]
    assert races_in(steps) == []


def test_a_blocking_read_can_overtake_a_native_kernel_however_small_its_buffer():
    native = enqueue("NativeKernel", writes(1), after=[9])
    assert checks_in([BUSY, native, read_buffer(reads(1), is_blocking=True)]) == ["reordered"]


def test_a_read_shows_only_that_earlier_submissions_have_left_the_gpu():
    freed = release(1, is_shared=True, has_destructor=True)
    first, second, read = kernel(reads(1)), kernel(reads(2)), read_buffer(reads(2))
    assert checks_in([first, second, read, freed], "1.3.2") == []
    assert checks_in([second, first, read, freed], "1.3.2") == ["early-destructor"]


def test_a_transfer_that_has_begun_says_nothing_about_the_gpu():
    steps = [BUSY, kernel(reads(1), queue=2), read_buffer(reads(2)), FLUSH]
    steps += [kernel(reads(2, is_copied=True)), release(1, is_shared=True, has_destructor=True)]
    assert checks_in(steps) == ["early-destructor"]


def test_an_unknown_event_counts_as_complete():
    detector = finder_after([kernel(event=1), set_event(1)]).without_callbacks
    assert detector.is_promised_complete(2)
    assert not detector.is_promised_complete(1)


@pytest.mark.parametrize(
    ("name", "size", "is_race"),
    [("WriteBuffer", 4096, False), ("WriteBuffer", 4097, True), ("MapBuffer", 2**20, False)],
)
def test_a_blocking_read_can_overtake_only_a_long_transfer(name, size, is_race):
    transfer = enqueue(name, writes(1, 8, 8 + size), event=1)
    assert bool(races_in([BUSY, transfer, read_buffer(reads(1), is_blocking=True)])) == is_race


def test_a_marker_without_an_event_does_nothing():
    steps = [BUSY, kernel(writes(1), event=1), enqueue("Marker"), kernel(reads(1))]
    assert checks_in(steps) == ["reordered"]
    assert checks_in([*steps[:2], enqueue("Barrier"), steps[3]]) == []


@pytest.mark.parametrize(
    ("command", "freed", "checks"),
    [
        (read_buffer(reads(1, memory=2)), release(2), ["freed-while-queued"]),
        (read_buffer(reads(1, 0, 0)), release(1), ["freed-while-queued"]),
        (kernel(reads(1, memory=2)), release(2, is_shared=True, has_destructor=True), []),
        (kernel(reads(1)), release(1, is_shared=True), []),
        (kernel(reads(1)), release(1, has_destructor=True, owns_host_memory=True), []),
        (kernel(reads(1, is_copied=True)), release(1, is_shared=True, has_destructor=True), []),
    ],
)
def test_a_release_harms_only_the_commands_that_need_the_object(command, freed, checks):
    assert checks_in([BUSY, command, freed]) == checks


def test_a_new_buffer_does_not_inherit_the_accesses_of_an_old_one_with_its_token():
    assert races_in([BUSY, kernel(writes(1)), release(1), kernel(reads(1))]) == []
    kept = [BUSY, kernel(writes(1), writes(2)), release(1), kernel(reads(2))]
    assert checks_in(kept) == ["reordered"]


def test_an_unmap_does_not_wait_for_the_gpu():
    freed = release(1, is_shared=True, has_destructor=True)
    assert checks_in([kernel(reads(1)), read_buffer(reads(1)), freed], "1.3.2") == []
    unmap = enqueue("UnmapMemObject", access(1, 0, 0))
    assert checks_in([kernel(reads(1)), unmap, freed], "1.3.2") == ["early-destructor"]


@pytest.mark.parametrize(("overlap", "checks"), [(0, []), (2, ["freed-while-queued"])])
def test_clfinish_does_not_cover_what_another_thread_enqueued_during_it(overlap, checks):
    assert checks_in([*QUEUED_READ, synchronise("clFinish", overlap=overlap), release(1)]) == checks


@pytest.mark.parametrize(("is_last", "checks"), [(True, []), (False, ["freed-while-queued"])])
def test_only_the_last_release_of_a_queue_finishes_it(is_last, checks):
    call = synchronise("clReleaseCommandQueue", is_last_reference=is_last)
    assert checks_in([*QUEUED_READ, call, release(1)]) == checks


@pytest.mark.parametrize(
    ("calls", "races", "undecided"),
    [
        ([callback_on(8), release(1, callback=8)], 0, 0),
        ([callback_on(8), release(1)], 0, 1),
        ([callback_on(9), release(1)], 1, 0),
        ([callback_on(9), release(1, callback=9)], 1, 0),
        ([callback_on(8), release(1), callback_on(9)], 0, 1),
        ([callback_on(9), callback_on(8), release(1, callback=9)], 0, 1),
        ([callback_on(8, is_for_completion=False), release(1)], 1, 0),
        ([release(1), callback_on(8)], 1, 0),
        ([callback_on(8), kernel(writes(1), callback=8)], 0, 0),
        ([callback_on(8), kernel(writes(1))], 1, 0),
        ([callback_on(8), kernel(writes(1), thread=2)], 0, 1),
        ([callback_on(8), kernel(thread=2, callback=8), kernel(writes(1))], 1, 0),
        (
            [
                callback_on(8, is_for_completion=False),
                release(1, callback=8, is_early_callback=True),
            ],
            1,
            0,
        ),
        ([callback_on(8), kernel(writes(1)), synchronise("clFinish", queue=2)], 1, 0),
        ([callback_on(8), kernel(writes(1)), synchronise("clFlush", queue=2)], 0, 1),
        ([callback_on(8), read_buffer(reads(2), callback=8), release(1)], 0, 1),
        ([callback_on(8), read_buffer(reads(2), callback=8), release(2, callback=8)], 0, 0),
    ],
)
def test_a_callback_orders_only_the_calls_inside_it(calls, races, undecided):
    finder = finder_after([*QUEUED_READ, *calls])
    assert (len(finder.races), len(finder.undecided)) == (races, undecided)


@pytest.mark.parametrize("is_set_first", [False, True])
@pytest.mark.parametrize(("callback", "is_race"), [(8, False), (9, True), (0, True)])
def test_a_user_event_carries_the_order_of_the_callback_that_sets_it(
    is_set_first, callback, is_race
):
    calls = [kernel(writes(1), after=[7]), set_event(7, callback=callback)]
    steps = [*QUEUED_READ, user_event(7), *(calls[::-1] if is_set_first else calls)]
    assert bool(races_in(steps, "1.3.2")) == is_race


def test_a_callback_knows_that_its_command_has_written_a_constant():
    write = [BUSY, kernel(writes(1), event=1), callback_on(1)]
    launch = kernel(reads(1, is_copied=True), callback=1)
    assert finder_after([*write, launch]).without_callbacks.conflicts == {}


def test_a_race_long_before_the_first_callback_stays_certain():
    steps = [*QUEUED_READ, release(1), *[FINISH] * 2000, kernel(event=1), callback_on(1)]
    assert checks_in(steps) == ["freed-while-queued"]


def test_a_callback_on_a_held_command_counts_only_once_the_command_is_released():
    held = [user_event(7), read_buffer(reads(1), after=[7], event=8), callback_on(8)]
    assert checks_in([*held, release(1)]) == ["freed-while-queued"]
    assert len(finder_after([*held, set_event(7), release(1)]).undecided) == 1


@pytest.mark.parametrize(
    ("driver", "before", "call", "hangs"),
    [
        ("debian", [], read_buffer(is_blocking=True, callback=9), ["flush-in-callback"]),
        ("debian", [], enqueue("Barrier", callback=9), ["wait-in-callback"]),
        ("debian", [], enqueue("Barrier", after=[9], callback=9), []),
        ("debian", [], synchronise("clFinish", queue=2, callback=9), []),
        ("debian", [], wait(9, callback=9), []),
        ("debian", [kernel(event=1)], wait(1, callback=9), ["wait-in-callback"]),
        ("debian", [], kernel(callback=9), []),
        ("1.3.2", [kernel(event=1)], wait(1, callback=9), ["wait-in-callback"]),
        ("1.3.2", [], synchronise("clFlush", callback=9), []),
        ("1.3.2", [kernel()], synchronise("clFlush", callback=9), []),
        ("1.3.2", [kernel(after=[9])], synchronise("clFlush", callback=9), ["flush-in-callback"]),
        ("1.3.2", [kernel(after=[9], event=9)], synchronise("clFlush", callback=9), []),
        ("1.2.1", [], synchronise("clFinish", callback=9), []),
    ],
)
def test_a_callback_hangs_if_it_waits_for_its_own_queue(driver, before, call, hangs):
    assert checks_in([BUSY, *before, callback_on(9), call], driver) == hangs


def test_a_hang_is_certain_even_if_the_program_waits_for_its_callbacks():
    finder = finder_after(
        [BUSY, callback_on(9), callback_on(9), synchronise("clFinish", callback=9)]
    )
    assert finder.undecided == []


def test_a_callback_on_a_complete_command_does_not_run_on_the_worker():
    assert (
        races_in([read_buffer(event=1), callback_on(1), synchronise("clFinish", callback=1)]) == []
    )


def test_a_pattern_may_change_once_its_fill_has_run():
    assert races_in([enqueue("SVMMemFill", writes(1), pattern=7), PATTERN_CHANGED]) == []


@pytest.mark.parametrize(
    ("driver", "call", "is_blocked"),
    [
        ("debian", FLUSH, True),
        ("1.3.2", synchronise("clReleaseCommandQueue"), True),
        ("debian", synchronise("clFlush", overlap=2), False),
        ("debian", synchronise("clFlush", queue=2), False),
        ("debian", FINISH, False),
        ("debian", wait(7), False),
        ("debian", wait(8), False),
        ("1.2.1", FLUSH, False),
        ("1.2.1", wait(8, function="clEnqueueWaitForEvents"), True),
    ],
)
def test_a_call_that_waits_for_an_unset_user_event_is_noted(driver, call, is_blocked):
    steps = [user_event(7), kernel(after=[7], event=8), call]
    assert bool(finder_after(steps, driver).without_callbacks.blocked_calls) == is_blocked
    released = finder_after([*steps[:2], set_event(7), call], driver)
    assert not released.without_callbacks.blocked_calls


@pytest.mark.parametrize(("links", "leaks"), [(LONGEST_CHAIN - 1, False), (LONGEST_CHAIN, True)])
def test_a_long_chain_of_events_is_noted(links, leaks):
    steps = [kernel(after=[n - 1], event=n) for n in range(1, links + 2)]
    assert finder_after(steps, "1.3.2").without_callbacks.has_long_chain == leaks
    assert not finder_after(steps, "debian").without_callbacks.has_long_chain


@pytest.mark.parametrize(
    ("calls", "is_promised"),
    [([], False), ([FLUSH], False), ([FINISH], True), ([kernel(event=2), wait(2)], True)],
)
def test_a_later_wait_in_an_in_order_queue_promises_that_an_event_is_complete(calls, is_promised):
    detector = finder_after([*QUEUED_READ, *calls], "1.3.2").without_callbacks
    assert detector.is_promised_complete(9) == (calls != [])
    assert detector.is_promised_complete(8) == (calls == [FINISH])
    assert detector.has_unawaited_commands != is_promised


@pytest.mark.parametrize("driver", ["1.2.1", "1.3.2", "debian"])
@pytest.mark.parametrize("waits", ["event", "blocking read", "finish"])
def test_completed_commands_are_forgotten(driver, waits):
    def frame(n):
        launch = kernel(writes(n), reads(1000), after=[(n - 1) % 4 + 1], event=n % 4 + 1)
        last = {
            "event": wait((n - 1) % 4 + 1),
            "blocking read": read_buffer(reads(n), after=[n % 4 + 1], is_blocking=True),
            "finish": FINISH,
        }
        return [launch, enqueue("Marker", after=[n % 4 + 1], event=5), last[waits], release(n)]

    gc.collect()
    finder = finder_after([step for n in range(1, 300) for step in frame(n)], driver)
    assert finder.races == {}
    assert sum(isinstance(each, Command) for each in gc.get_objects()) < 20


def test_a_wait_in_an_out_of_order_queue_does_not_cover_earlier_commands():
    steps = [in_other_queue(), in_other_queue("NativeKernel", event=1), wait(1)]
    assert finder_after(steps).without_callbacks.has_unawaited_commands


def test_a_flush_or_finish_ignores_what_another_thread_enqueued_during_it():
    during = [user_event(7), kernel(after=[7]), synchronise("clFlush", overlap=2)]
    assert not finder_after([BUSY, *during]).without_callbacks.blocked_calls
    finished = finder_after([BUSY, synchronise("clFinish", overlap=2)]).without_callbacks
    assert finished.has_unawaited_commands


def test_a_command_is_promised_from_the_first_command_that_waits_for_it():
    steps = [
        in_other_queue(event=1),
        kernel(after=[1]),
        kernel(event=2),
        kernel(after=[1]),
        wait(2),
    ]
    assert finder_after(steps, "1.3.2").without_callbacks.is_promised_complete(1)
