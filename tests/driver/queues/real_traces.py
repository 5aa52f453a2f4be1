"""Finds an interleaving in the reference model for a race in a real program's trace."""

from gensim.driver.queues import trace
from gensim.driver.queues.behaviour import kind_of
from tests.driver.queues.model import Call, Enqueue
from tests.driver.queues.programs import explored

LONGEST_EXCERPT = 40


def has_interleaving(records, function_of, behaviour, earlier_site):
    """Returns whether the last record can overtake a command from the given call site.

    The model runs the end of the trace, as if everything before it had completed.
    """
    kinds = trace.Enqueued | trace.Waited | trace.Synchronised
    records = [record for record in records if isinstance(record, kinds)]
    for length in range(2, LONGEST_EXCERPT):
        excerpt = records[-length:]
        if earlier_site in [record.site for record in excerpt[:-1]]:
            program, sites = zip(*_calls(excerpt, function_of), strict=True)
            for kind, earlier, later in explored(list(program), behaviour).harms:
                if (kind, sites[earlier], later) == ("order", earlier_site, len(program) - 1):
                    return True
    return False


def _calls(records, function_of):
    calls, queues, events = [], {}, {}
    for record in records:
        function = function_of(record.site)
        if isinstance(record, trace.Waited):
            waits = [Call("wait", events[event]) for event in record.events if event in events]
            calls += [(call, record.site) for call in waits]
            continue
        assert record.is_in_order
        queue = queues.setdefault(record.queue, len(queues))
        if isinstance(record, trace.Synchronised):
            finishes = function == "clFinish" or record.is_last_reference
            calls.append((Call("finish" if finishes else "flush", queue), record.site))
        else:
            calls.append((_command(record, kind_of(function), queue, events), record.site))
            events[record.event] = len(calls) - 1
    return calls


def _command(record, kind, queue, events):
    name = "kernel" if kind.is_on_gpu else "transfer"
    if kind.is_marker:
        name = "barrier" if kind.is_barrier else "marker"
    used = [access for access in record.accesses if access.buffer and access.start < access.end]
    return Enqueue(
        name,
        queue,
        reads=frozenset(each.buffer for each in used if not each.writes and not each.is_copied),
        writes=frozenset(each.buffer for each in used if each.writes),
        constants=frozenset(each.buffer for each in used if each.is_copied),
        wait_list=tuple(events[event] for event in record.wait_list if event in events),
        is_blocking=record.is_blocking,
        is_long=any(access.end - access.start > 4096 for access in record.accesses),
    )
