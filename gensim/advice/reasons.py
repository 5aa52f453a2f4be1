"""Builds the sentences that describe a launch's result and the rule or bug that caused it."""

from math import prod
from typing import Literal

from device_tables.opencl import STATUS_NAMES, format_error_code
from gensim.batch import MAX_THREADS
from gensim.batch.shapes import triple
from gensim.driver import Stop, thread_n
from gensim.output.wording import INFERRED, counted, format_size
from gensim.simulation import Region, Simulation

WalkerBug = Literal["thread-count", "misplaced-edge", "wrapped-edge", "group-count"]
"""The code of a bug that makes a launch run the wrong work-items."""

_CRASH_DESCRIPTIONS = {
    "exit": 'prints "error occured." and ends the program with exit(-1)',
    "abort": f"fails the assertion thread_n <= {MAX_THREADS} and aborts the program",
    "sigfpe": "divides by zero, and the program is terminated by SIGFPE",
}


def describe_stop(stop: Stop) -> str:
    """Describes how the driver stops a launch, as a phrase that follows the word "Beignet"."""
    if stop.status is None:
        return _CRASH_DESCRIPTIONS[stop.ending]
    if stop.status in STATUS_NAMES:
        return f"returns {format_error_code(stop.status)}"
    return f"returns {stop.status}, which is not an OpenCL error code"


def describe_result(run: Simulation, with_limit: bool = True) -> str:
    """Describes a launch's result in one sentence.

    The sentence names no GPU, so GPUs with the same result get the same text. With
    `with_limit=False` it also omits the value of an exceeded limit.
    """
    if stop := run.outcome.stop:
        limit = f"the limit of {stop.limit:,}" if with_limit else "the limit"
        return f"{_describe_failed_check(run, stop, limit)}, so Beignet {describe_stop(stop)}."
    items = run.work_items
    if run.verdict == "runs" and run.hazards:
        return "Beignet accepts the launch, but Intel's manuals do not define the result."
    if run.verdict == "runs":
        return (
            "Each work-item runs exactly once."
            if items.requested
            else "The global size is zero, so nothing runs."
        )
    times = "twice" if items.most_runs == 2 else f"up to {items.most_runs} times"
    faults = []
    if items.dropped:
        faults.append(
            f"{items.dropped:,} of {items.requested:,} work-items never "
            f"run{_describe_regions(run, items.dropped_ranges)}"
        )
    if items.duplicated:
        faults.append(
            f"{items.duplicated:,} run {times}{_describe_regions(run, items.duplicated_ranges)}"
        )
    if items.outside:
        faults.append(f"{items.outside:,} run outside the global size")
    return f"Beignet reports success, but {', and '.join(faults)}."


def _describe_failed_check(run: Simulation, stop: Stop, limit: str) -> str:
    """Describes the check that a launch failed, as the first half of a sentence."""
    extent = run.launch.global_size
    shape = format_size(run.local[: len(extent)])
    local = (
        f"The local size {shape}"
        if run.launch.local_size
        else f"The driver's chosen local size {shape}"
    )
    group = local if len(extent) == 1 else f"{local} ({stop.amount:,} work-items)"
    return {
        "zero-local": f"{local} contains a zero",
        "divides": f"{local} does not divide the global size {format_size(extent)}",
        "required-local": (
            f"{local} differs from the kernel's reqd_work_group_size "
            f"{format_size(run.kernel.required_local)}"
        ),
        "oversize": f"{group} exceeds {limit}",
        "half-slice": f"{group} exceeds {limit} for SLM at SIMD8",
        "scratch": f"Each thread spills {stop.amount:,} bytes of registers, which exceeds {limit}",
        "local-memory": (
            f"The kernel uses {stop.amount:,} bytes of local memory, which exceeds {limit}"
        ),
        "assertion": f"{local} is within the kernel's maximum but needs {stop.amount} threads",
    }[stop.check]


def _describe_regions(run: Simulation, regions: tuple[Region, ...]) -> str:
    """Describes where the regions lie in the launch, or returns "" if there are more than three."""
    rank = len(run.launch.global_size)
    if len(regions) != 1:
        return f" ({'; '.join(r.describe(rank) for r in regions)})" if len(regions) <= 3 else ""
    (region,) = regions
    extent, offset = triple(run.launch.global_size), run.launch.origin
    partial = [n for n, span in enumerate(region) if span.length != extent[n]]
    if len(partial) == 1 and region[axis := partial[0]].repeats == 1:
        span = region[axis]
        unit = ("column" if rank > 1 else "id", "row", "plane")[axis]
        for end, start in (
            ("first", offset[axis]),
            ("last", offset[axis] + extent[axis] - span.length),
        ):
            if span.start == start:
                return f" (the {end} {counted(span.length, unit)}, {'xyz'[axis]} {span})"
    return f": {region.describe(rank)}"


def causes_of_wrong_result(run: Simulation) -> dict[WalkerBug, str]:
    """Finds the walker bugs that made a launch run the wrong work-items.

    Returns an explanation of each bug, keyed by the bug's code.
    """
    causes: dict[WalkerBug, str] = {}
    has_start = run.target.gpu.generation >= 8 or run.target.rules.places_gen7_remainders
    for part, execution in zip(run.outcome.parts, run.executions, strict=True):
        walker = execution.walk.walker
        needed = thread_n(prod(part.local), walker.simd)
        if needed > MAX_THREADS and walker.threads == (needed - 1) % MAX_THREADS + 1:
            causes["thread-count"] = (
                f"A work-group needs {needed} threads, but the walker's thread count has only six "
                f"bits: the driver writes {needed - 1}, the GPU reads {walker.width_max}, and "
                f"{walker.threads} threads start ({INFERRED})."
            )
        if has_start and execution.walk.group_count > prod(part.groups):
            causes["wrapped-edge"] = (
                "The remainder starts at the right work-group. But before Broadwell, the walker "
                "returns to x = 0 for each new row and to y = 0 for each new plane, so it runs "
                "earlier work-groups again (documented for Ivy Bridge, and inferred for Bay Trail "
                "and Haswell)."
            )
        starts = walker.start_x, walker.start_y, walker.start_z
        ends = walker.dimension_x, walker.dimension_y, walker.dimension_z
        for first, groups, start, end in zip(
            part.first_group, part.groups, starts, ends, strict=True
        ):
            if not has_start and first and start == 0 and all(part.groups):
                causes["misplaced-edge"] = (
                    "The local size does not divide the global size, and before Broadwell the "
                    "driver starts the remainder at work-group 0 instead of after the full "
                    "work-groups (recorded from the driver; the lost work-items have not been "
                    "observed on hardware)."
                )
            intended_end = first + groups if has_start else groups
            if intended_end >= 2**32 and end == intended_end % 2**32:
                causes["group-count"] = (
                    f"The walker counts work-groups in 32 bits, so {intended_end:,} is truncated "
                    f"to {end:,}."
                )
    return causes


def explain_cause(run: Simulation) -> str:
    """Explains a launch's result: where the limit comes from, or which bug caused the result.

    For a launch that runs, it reports the numbers of work-groups and threads instead. Returns "" if
    there is nothing to add to the description of the result.
    """
    if stop := run.outcome.stop:
        limit = {"oversize": stop.limit, "assertion": run.kernel_wg_size}.get(stop.check)
        return "" if limit is None else _explain_limit(run, limit)
    if run.verdict == "wrong":
        return (
            " ".join(causes_of_wrong_result(run).values())
            or "The cause does not match any known Beignet bug."
        )
    groups = sum(execution.walk.group_count for execution in run.executions)
    threads = counted(thread_n(prod(run.local), run.kernel.simd), f"SIMD{run.kernel.simd} thread")
    size = f"up to {threads}" if len(run.executions) > 1 else threads
    return f"The launch has {counted(groups, 'work-group')} of {size}." if groups else ""


def _explain_limit(run: Simulation, limit: int) -> str:
    """Explains a work-group limit by naming the GPU value that equals it, or returns "".

    This only looks for a matching value. The driver's own calculation is not repeated here.
    """
    entry, simd = run.target.row, run.kernel.simd
    candidates = {"the device's maximum": entry.max_work_group_size}
    if run.kernel.uses_slm and run.target.rules.slm_limit == "device":
        candidates["half the device's maximum, for SLM or a barrier at SIMD8"] = (
            entry.max_work_group_size // 2
        )
    elif run.kernel.uses_slm and entry.subslices:
        threads = entry.threads // entry.subslices
        candidates[f"a subslice's {threads} threads x {simd} lanes, for SLM or a barrier"] = (
            threads * simd
        )
    candidates[f"the walker's {MAX_THREADS} threads x {simd} lanes"] = MAX_THREADS * simd
    candidates[f"the GPU's {entry.threads} threads x {simd} lanes"] = entry.threads * simd
    return next(
        (
            f"The limit of {limit:,} is {origin}."
            for origin, value in candidates.items()
            if value == limit
        ),
        "",
    )
