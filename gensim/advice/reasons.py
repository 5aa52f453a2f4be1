"""Why a launch ends as it does, in words: what happens, and the rule behind it."""

from math import prod

from device_tables.opencl import STATUS_NAMES, named_status
from gensim.batch import GEN7, MAX_THREADS
from gensim.batch.shapes import triple
from gensim.driver import Stop, thread_n
from gensim.output.wording import INFERRED, counted, show
from gensim.simulation import Region, Simulation

_DEATHS = {
    "exit": 'prints "error occured." and ends the program with exit(-1)',
    "abort": f"fails the assertion thread_n <= {MAX_THREADS} and aborts the program",
    "sigfpe": "divides by it, and the program dies of SIGFPE",
}


def describe_stop(stop: Stop) -> str:
    """Says what the driver does, in words that can follow "Beignet"."""
    if stop.status is None:
        return _DEATHS[stop.ending]
    if stop.status in STATUS_NAMES:
        return f"returns {named_status(stop.status)}"
    return f"returns {stop.status}, which is not an OpenCL error code"


def what_happens(run: Simulation, with_limit: bool = True) -> str:
    """Says what happens in one sentence. It names no device, so that equal fates read alike."""
    if stop := run.outcome.stop:
        limit = f"the limit {stop.limit:,}" if with_limit else "the limit"
        return f"{_failed_check(run, stop, limit)}, so Beignet {describe_stop(stop)}."
    items = run.work_items
    if run.verdict == "runs" and run.hazards:
        return "Beignet accepts the launch, but the manuals do not define what the GPU then does."
    if run.verdict == "runs":
        return (
            "Each work-item runs exactly once."
            if items.requested
            else "The global size is zero: nothing runs."
        )
    times = "twice" if items.most_runs == 2 else f"up to {items.most_runs} times"
    faults = []
    if items.dropped:
        faults.append(
            f"{items.dropped:,} of {items.requested:,} work-items never "
            f"run{_where(run, items.dropped_ranges)}"
        )
    if items.duplicated:
        faults.append(f"{items.duplicated:,} run {times}{_where(run, items.duplicated_ranges)}")
    if items.outside:
        faults.append(f"{items.outside:,} run outside the global size")
    return f"Beignet reports success, but {', and '.join(faults)}."


def _failed_check(run: Simulation, stop: Stop, limit: str) -> str:
    extent = run.launch.global_size
    shape = show(run.local[: len(extent)])
    local = (
        f"The local size {shape}"
        if run.launch.local_size
        else f"The driver's own local size {shape}"
    )
    group = local if len(extent) == 1 else f"{local} ({stop.amount:,} work-items)"
    return {
        "zero-local": f"{local} has a zero",
        "divides": f"{local} does not divide the global size {show(extent)}",
        "required-local": (
            f"{local} is not the kernel's reqd_work_group_size {show(run.kernel.required_local)}"
        ),
        "oversize": f"{group} is over {limit}",
        "half-slice": f"{group} is over {limit} for SLM at SIMD8",
        "scratch": f"Each thread spills {stop.amount:,} bytes of registers, which is over {limit}",
        "local-memory": (
            f"The kernel uses {stop.amount:,} bytes of local memory, which is over {limit}"
        ),
        "assertion": f"{local} is within the kernel's maximum but takes {stop.amount} threads",
    }[stop.check]


def _where(run: Simulation, regions: tuple[Region, ...]) -> str:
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


def causes_of_loss(run: Simulation) -> dict[str, str]:
    """Finds the mistakes in the walkers of a launch that is wrong, as sentences by short names."""
    causes = {}
    for part, execution in zip(run.outcome.parts, run.executions, strict=True):
        walker = execution.walk.walker
        needed = thread_n(prod(part.local), walker.simd)
        if needed > MAX_THREADS and walker.threads == (needed - 1) % MAX_THREADS + 1:
            causes["thread-count"] = (
                f"A group takes {needed} threads, but the walker's count has six bits: "
                f"{needed - 1} is written, {walker.width_max} is read, and {walker.threads} "
                f"threads start ({INFERRED})."
            )
        starts = walker.start_x, walker.start_y, walker.start_z
        ends = walker.dimension_x, walker.dimension_y, walker.dimension_z
        for first, groups, start, end in zip(
            part.first_group, part.groups, starts, ends, strict=True
        ):
            if execution.walk.layout is GEN7 and first and start == 0 and all(part.groups):
                causes["misplaced-edge"] = (
                    "The local size does not divide the global size, and before Broadwell the "
                    "driver starts the remainder at group 0 (recorded from the driver; the loss "
                    "has not been seen on hardware)."
                )
            meant = groups if execution.walk.layout is GEN7 else first + groups
            if meant >= 2**32 and end == meant % 2**32:
                causes["group-count"] = (
                    f"The walker counts groups in 32 bits: {meant:,} is written, and {end:,} is "
                    "read."
                )
    return causes


def rule_behind(run: Simulation) -> str:
    """The rule or mistake that decides it, where `what_happens` does not say."""
    if stop := run.outcome.stop:
        limit = {"oversize": stop.limit, "assertion": run.kernel_wg_size}.get(stop.check)
        return "" if limit is None else _origin_of_limit(run, limit)
    if run.verdict == "wrong":
        return (
            " ".join(causes_of_loss(run).values())
            or "The cause is unknown: it is none of Beignet's known mistakes."
        )
    groups = sum(execution.walk.group_count for execution in run.executions)
    threads = counted(thread_n(prod(run.local), run.kernel.simd), f"SIMD{run.kernel.simd} thread")
    size = f"up to {threads}" if len(run.executions) > 1 else threads
    return f"That is {counted(groups, 'group')} of {size}." if groups else ""


def _origin_of_limit(run: Simulation, limit: int) -> str:
    """Names the figure that the limit equals.

    The driver's arithmetic is not repeated to decide anything.
    """
    row, simd = run.target.row, run.kernel.simd
    figures = {"the device's maximum": row.max_work_group_size}
    if run.kernel.uses_slm and run.target.rules.slm_limit == "device":
        figures["half the device's maximum, for SLM or a barrier at SIMD8"] = (
            row.max_work_group_size // 2
        )
    elif run.kernel.uses_slm and row.subslices:
        threads = row.threads // row.subslices
        figures[f"a subslice's {threads} threads x {simd} lanes, for SLM or a barrier"] = (
            threads * simd
        )
    figures[f"the walker's {MAX_THREADS} threads x {simd} lanes"] = MAX_THREADS * simd
    figures[f"the GPU's {row.threads} threads x {simd} lanes"] = row.threads * simd
    return next(
        (
            f"The limit {limit:,} is {words}."
            for words, figure in figures.items()
            if figure == limit
        ),
        "",
    )
