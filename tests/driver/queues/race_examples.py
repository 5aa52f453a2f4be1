"""Short traces written by hand, with one example for each kind of race in checks.toml."""

from typing import NamedTuple

from device_tables.target import target_of
from gensim.driver.queues import trace
from gensim.driver.queues.callbacks import RaceFinder


class Step(NamedTuple):
    function: str
    record: tuple


def access(buffer, start=0, end=64, writes=False, memory=None, is_copied=False):
    return trace.MemoryAccess(memory or buffer, buffer, start, end, writes, is_copied)


def reads(buffer, *extent, **more):
    return access(buffer, *extent, **more)


def writes(buffer, *extent, **more):
    return access(buffer, *extent, writes=True, **more)


def enqueue(name, *accesses, queue=1, after=(), **fields):
    record = trace.Enqueued(0, queue, wait_list=tuple(after), accesses=accesses, **fields)
    return Step(f"clEnqueue{name}", record)


def kernel(*accesses, **fields):
    return enqueue("NDRangeKernel", *accesses, **fields)


def read_buffer(*accesses, **fields):
    return enqueue("ReadBuffer", *accesses, **fields)


def wait(*events, function="clWaitForEvents", **fields):
    return Step(function, trace.Waited(0, events, **fields))


def synchronise(function, queue=1, **fields):
    return Step(function, trace.Synchronised(0, queue, **fields))


def release(memory, **fields):
    return Step("clReleaseMemObject", trace.Freed(0, memory, **fields))


def callback_on(event, **fields):
    return Step("clSetEventCallback", trace.CallbackSet(0, event, **fields))


def user_event(event):
    return Step("clCreateUserEvent", trace.UserEventCreated(event))


def set_event(event, **fields):
    return Step("clSetUserEventStatus", trace.UserEventSet(event, **fields))


def finder_after(steps, driver="debian", same_site=None):
    """Reads a trace. A step's call site is its index, unless `same_site` gives another."""
    finder = RaceFinder(target_of("hsw-gt2", driver), lambda site: steps[site - 1].function)
    for position, step in enumerate(steps, 1):
        site = (same_site or {}).get(position - 1, position - 1) + 1
        record = step.record._replace(site=site) if hasattr(step.record, "site") else step.record
        finder.read(record, position)
    return finder


def described(conflicts):
    return sorted((each.check, each.hazard, each.earlier - 1, each.later - 1) for each in conflicts)


def races_in(steps, driver="debian", **options):
    return described(finder_after(steps, driver, **options).races)


# Keeps the queue busy, so that the next command may be left on the list.
BUSY = kernel(event=9)
QUEUED_READ = [BUSY, read_buffer(reads(1), after=[9], event=8)]
PATTERN_CHANGED = Step("clFinish", trace.PatternChanged(0, 7))

# For each check: a revision, a trace, and the race's hazard and two calls.
RACES = {
    "overtaken": ("1.3.2", [*QUEUED_READ, kernel(writes(1))], ("write-after-read", 1, 2)),
    "reordered": (
        "debian",
        [BUSY, kernel(writes(1)), kernel(reads(1))],
        ("read-after-write", 1, 2),
    ),
    "transfer-outrun": (
        "1.3.2",
        [BUSY, read_buffer(reads(1), after=[9]), read_buffer(reads(2), is_blocking=True)],
        ("early-return", 1, 2),
    ),
    "native-overtakes": (
        "debian",
        [BUSY, kernel(writes(1)), enqueue("NativeKernel", writes(1))],
        ("write-after-write", 1, 2),
    ),
    "stale-constant": (
        "debian",
        [BUSY, kernel(writes(1)), kernel(reads(1, is_copied=True))],
        ("read-after-write", 1, 2),
    ),
    "late-pattern": (
        "debian",
        [BUSY, enqueue("SVMMemFill", writes(1), pattern=7), PATTERN_CHANGED],
        ("write-after-read", 1, 2),
    ),
    "freed-while-queued": ("debian", [*QUEUED_READ, release(1)], ("use-after-free", 1, 2)),
    "freed-host-pages": (
        "debian",
        [kernel(reads(1)), release(1, is_shared=True, owns_host_memory=True)],
        ("use-after-free", 0, 1),
    ),
    "early-destructor": (
        "debian",
        [kernel(reads(1)), release(1, is_shared=True, has_destructor=True)],
        ("use-after-free", 0, 1),
    ),
    "flush-in-callback": (
        "debian",
        [BUSY, callback_on(9), synchronise("clFlush", callback=9)],
        ("deadlock", 1, 2),
    ),
    "wait-in-callback": (
        "1.3.2",
        [BUSY, callback_on(9), synchronise("clFinish", callback=9)],
        ("deadlock", 1, 2),
    ),
}
