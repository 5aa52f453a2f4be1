"""Why a launch ends as it does, in words: what happens, and the rule behind it."""

from math import prod

from gensim.driver import Stop, thread_n
from gensim.driver.enqueue import HALF_SLICE_ITEMS
from gensim.driver.sizing import enforced_limit
from gensim.sizes import counted, show, triple
from gensim.words import MAX_THREADS

from .coverage import Region
from .run import Run

_STATUS_NAMES = {
    -5: "CL_OUT_OF_RESOURCES",
    -54: "CL_INVALID_WORK_GROUP_SIZE",
    -55: "CL_INVALID_WORK_ITEM_SIZE",
    1: "no OpenCL code",
}
_OVERSIZE_MESSAGE = "Work group size exceed Kernel's work group size"
_DEATHS = {
    "exit": 'prints "error occured." and calls exit(-1)',
    "abort": f"fails the assertion thread_n <= {MAX_THREADS} and aborts",
    "sigfpe": "divides by it and dies of SIGFPE",
}


def describe_stop(stop: Stop) -> str:
    """What the driver does, to follow "Beignet"."""
    return (
        _DEATHS[stop.ending]
        if stop.status is None
        else f"returns {stop.status} ({_STATUS_NAMES[stop.status]})"
    )


def what_happens(run: Run) -> str:
    """One sentence that names no device, so that equal fates read the same."""
    if stop := run.outcome.stop:
        return f"{_failed_check(run, stop)}, so Beignet {describe_stop(stop)}."
    items = run.work_items
    if run.verdict == "runs":
        return (
            "Each work-item runs exactly once."
            if items.requested
            else "The global size is zero: nothing runs."
        )
    lost = f"{items.dropped:,} of {items.requested:,} work-items never run{_where(run, items.dropped_ranges)}"
    if items.duplicated:
        times = "twice" if items.most_runs == 2 else f"up to {items.most_runs} times"
        lost += f", and {items.duplicated:,} run {times}{_where(run, items.duplicated_ranges)}"
    return f"Beignet reports success, but {lost}."


def _failed_check(run: Run, stop: Stop) -> str:
    kernel, row, items = run.kernel, run.target.row, prod(run.local)
    shape = show(run.local[: len(run.launch.global_size)])
    local = f"The local size {shape}" if run.launch.local_size else f"The driver's own local size {shape}"
    group = local if len(run.launch.global_size) == 1 else f"{local} ({items} work-items)"
    return {
        "zero-local": f"{local} has a zero",
        "divides": f"{local} does not divide the global size {show(run.launch.global_size)}",
        "required-local": f"{local} is not the kernel's reqd_work_group_size {show(kernel.required_local)}",
        "oversize": f"{group} is over the limit {enforced_limit(run.target, kernel).items}",
        "half-slice": f"{group} is over the limit {HALF_SLICE_ITEMS} for SLM at SIMD8",
        "scratch": f"A thread spills {kernel.scratch_bytes:,} bytes, over the limit {row.scratch_bytes:,}",
        "local-memory": f"The kernel uses {kernel.slm_bytes:,} bytes of local memory, "
        f"over the limit {row.local_mem_bytes:,}",
        "assertion": f"{local} is within the limit but takes {thread_n(items, kernel.simd)} threads",
    }[stop.check]


def _where(run: Run, regions: tuple[Region, ...]) -> str:
    rank = len(run.launch.global_size)
    if len(regions) != 1:
        return f" ({'; '.join(r.describe(rank) for r in regions)})" if 1 < len(regions) <= 3 else ""
    (region,) = regions
    extent, offset = triple(run.launch.global_size), run.launch.origin
    partial = [n for n, span in enumerate(region) if span.length != extent[n]]
    if len(partial) == 1 and region[axis := partial[0]].repeats == 1:
        span = region[axis]
        unit = ("column" if rank > 1 else "id", "row", "plane")[axis]
        for end, start in (("first", offset[axis]), ("last", offset[axis] + extent[axis] - span.length)):
            if span.start == start:
                return f" (the {end} {counted(span.length, unit)}, {'xyz'[axis]} {span})"
    return f": {region.describe(rank)}"


def rule_behind(run: Run) -> str:
    """The rule or mistake that decides it, where `what_happens` does not say."""
    stop, kernel = run.outcome.stop, run.kernel
    threads = thread_n(prod(run.local), kernel.simd)
    if stop:
        limit = enforced_limit(run.target, kernel)
        rule = f"The limit {limit.items} is {limit.rule}." if stop.check in ("oversize", "assertion") else ""
        return f'{rule} The message is "{_OVERSIZE_MESSAGE}".' if stop.status == 1 else rule
    if run.verdict == "runs":
        groups = sum(execution.walk.group_count for execution in run.executions)
        size = f"{'up to ' if len(run.executions) > 1 else ''}{counted(threads, f'SIMD{kernel.simd} thread')}"
        return f"That is {counted(groups, 'group')} of {size}." if groups else ""
    started = len(run.executions[0].walk.masks)
    if started < threads:
        return (
            f"A group takes {threads} threads, but the walker's six-bit count wraps and starts {started} "
            "[I: reserved bits are ignored]."
        )
    if any(
        extent // local >= 2**32 - 1 for extent, local in zip(run.launch.global_size, run.local, strict=False)
    ):
        return "The walker counts groups in 32 bits, and the driver cuts larger counts."
    return (
        "The local size does not divide the global size, and on Gen7 and 7.5 the driver starts the "
        "remainder's walker at group 0."
    )
