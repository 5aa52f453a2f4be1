"""Generates short OpenCL programs for the reference model, and runs the detector on them."""

from hypothesis import strategies as st

from device_tables import Change, find_revision
from device_tables.target import target_of
from gensim.driver.queues import trace
from gensim.driver.queues.behaviour import Behaviour, behaviour_of
from gensim.driver.queues.detector import Detector
from tests.driver.queues.model import Call, Enqueue, Model, conflict, promises

_FIXED = Change("fix", "Keeps the order", removes={"checks": ("reordered",)})
TARGETS = {
    Behaviour.SYNCHRONOUS: target_of("hsw-gt2", "1.2.1"),
    Behaviour.ANY_ORDER: target_of("hsw-gt2", "1.3.2"),
    Behaviour.LIST_ORDER: target_of("hsw-gt2", "debian"),
    Behaviour.STRICT_ORDER: target_of("hsw-gt2", find_revision("debian").with_change(_FIXED)),
}
FUNCTIONS = {
    "kernel": "clEnqueueNDRangeKernel",
    "transfer": "clEnqueueReadBuffer",
    "native": "clEnqueueNativeKernel",
    "marker": "clEnqueueMarkerWithWaitList",
    "barrier": "clEnqueueBarrierWithWaitList",
    "wait": "clWaitForEvents",
    "flush": "clFlush",
    "finish": "clFinish",
}
HARMS = {"stale-constant": "stale", "freed-while-queued": "freed-cpu"} | dict.fromkeys(
    ("freed-host-pages", "early-destructor"), "freed-gpu"
)
MAX_COMMANDS = 6
CHOICES = (
    "kernel kernel kernel kernel kernel transfer transfer transfer native marker barrier "
    "user set wait wait flush finish release"
).split()


def draw_program(random, in_order, choices=CHOICES):
    """Returns a valid program: one that cannot hang, and whose conflicts OpenCL itself orders."""
    program, buffers = [], [1, 2, 3]
    for _ in range(random.randint(2, 11)):
        call = _draw_call(random, program, buffers, choices)
        if call and _is_valid([*program, call], in_order):
            program.append(call)
            if isinstance(call, Call) and call.name == "release":
                buffers.remove(call.target)
    return program + [Call("set", event) for event in _unset_events(program)]


def _draw_call(random, program, buffers, choices):
    name, queue = random.choice(choices), random.choice([0, 0, 0, 1])
    commands = [call for call in program if isinstance(call, Enqueue)]
    events = [n for n, call in enumerate(program) if getattr(call, "has_event", call[0] == "user")]
    targets = {
        "user": [0],
        "set": _unset_events(program),
        "wait": events,
        "flush": [queue],
        "finish": [queue],
        "release": buffers,
    }
    if name in targets:
        return Call(name, random.choice(targets[name])) if targets[name] else None
    if len(commands) == MAX_COMMANDS or not buffers:
        return None
    wait_list = tuple(
        sorted({random.choice(events) for _ in range(random.randint(0, 2) * bool(events))})
    )
    command = Enqueue(name, queue, wait_list=wait_list)
    first, second = (frozenset([random.choice(buffers)]) for _ in range(2))
    if name == "kernel":
        use = random.choice(["reads", "reads", "reads", "constants", None])
        return command._replace(writes=first, **({use: second - first} if use else {}))
    if name == "native":
        return command._replace(writes=first, is_long=True)
    if name == "transfer":
        style = random.choice(["event", "event", "no event", "blocking"])
        return command._replace(
            **{random.choice(["reads", "writes"]): first},
            has_event=style != "no event",
            is_blocking=style == "blocking",
            is_long=random.choice([False, True]),
        )
    return command


def _unset_events(program):
    created = [n for n, call in enumerate(program) if call == Call("user")]
    return [event for event in created if Call("set", event) not in program]


def _is_valid(program, in_order):
    *_, call = program
    promised, unset = promises(program, in_order), set(_unset_events(program))
    earlier = [n for n, other in enumerate(program[:-1]) if isinstance(other, Enqueue)]
    is_command = isinstance(call, Enqueue)
    flushes = call.is_blocking if is_command else call.name == "flush"
    queue = call.queue if is_command else call.target
    if flushes and any(promised[n] & unset for n in earlier if program[n].queue == queue):
        return False
    if (not is_command or call.is_blocking) and promised[-1] & unset:
        return False
    return not is_command or all(n in promised[-1] for n in earlier if conflict(program[n], call))


@st.composite
def programs(draw, behaviour):
    """Generates a program with whether each of its two queues is in order. Shrinks to few calls."""
    has_choice = behaviour is not Behaviour.SYNCHRONOUS
    in_order = (True, not (has_choice and draw(st.booleans())))
    return draw_program(draw(st.randoms(use_true_random=False)), in_order), in_order


def parsed(text):
    """Reads calls such as "kernel writes=1 after=0,2 queue=1; transfer reads=1 long; wait 0"."""
    program = []
    for name, *words in map(str.split, text.split(";")):
        if name not in ("kernel", "transfer", "native", "marker", "barrier"):
            program.append(Call(name, *map(int, words)))
            continue
        pairs = (word.split("=") for word in words if "=" in word)
        numbers = {key: tuple(map(int, value.split(","))) for key, value in pairs}
        program.append(
            Enqueue(
                name,
                *numbers.pop("queue", (0,)),
                wait_list=numbers.pop("after", ()),
                is_blocking="blocking" in words,
                has_event="no-event" not in words,
                is_long="long" in words or name == "native",
                **{key: frozenset(buffers) for key, buffers in numbers.items()},
            )
        )
    return program


def explored(program, behaviour, in_order=(True, True), is_relaxed=False):
    behaviours = [behaviour_of(TARGETS[behaviour], each) for each in in_order]
    return Model(program, behaviours, in_order, is_relaxed).explore()


def records_of(program, in_order):
    """Yields the trace of a program. Each call's index plus one is its call site and its event."""
    for number, call in enumerate(program, 1):
        if isinstance(call, Enqueue):
            size = 2**20 if call.is_long else 64
            accesses = [
                trace.MemoryAccess(
                    buffer, buffer, 0, 2**20 if call.kind == "kernel" else size, *how
                )
                for buffers, how in (
                    (call.reads, ()),
                    (call.writes, (1,)),
                    (call.constants, (0, 1)),
                )
                for buffer in buffers
            ]
            yield trace.Enqueued(
                number,
                call.queue,
                in_order[call.queue],
                tuple(event + 1 for event in call.wait_list),
                tuple(accesses),
                number * call.has_event,
                call.is_blocking,
            )
        elif call.name in ("flush", "finish"):
            yield trace.Synchronised(number, call.target, in_order[call.target])
        else:
            yield {
                "user": trace.UserEventCreated(number),
                "set": trace.UserEventSet(call.target + 1),
                "wait": trace.Waited(number, (call.target + 1,)),
                "release": trace.Freed(number, call.target, True, True),
            }[call.name]


def detected(program, behaviour, in_order=(True, True)):
    """Returns the detector's races, in the form of the model's harms."""
    detector = Detector(TARGETS[behaviour], lambda site: FUNCTIONS.get(program[site - 1][0], ""))
    for position, record in enumerate(records_of(program, in_order), 1):
        detector.read(record, 2 * position)
    return {
        (
            "early" if each.hazard == "early-return" else HARMS.get(each.check, "order"),
            each.earlier - 1,
            each.later - 1,
        )
        for each in detector.conflicts
    }
