"""Tests gensim's counts of executed work-items against a brute-force enumeration.

The enumeration is a second implementation of the walker, written from Intel's manuals.
"""

from collections import Counter
from itertools import product
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from gensim import Kernel, dispatch, load_tables
from gensim.batch import GEN7, GEN8, Batch, LocalIds, Payload, State, Walker
from gensim.batch.shapes import triple
from gensim.hardware import execute
from gensim.simulation.coverage import compute_coverage

STATE = State(1, 1, 32, 1, 0, False, 0)


def triples(minimum, maximum):
    return st.tuples(*[st.integers(minimum, maximum)] * 3)


def enumerate_groups(layout, walker):
    start, end = (
        [walker.start_x, walker.start_y, walker.start_z],
        [walker.dimension_x, walker.dimension_y, walker.dimension_z],
    )
    if any(s >= e for s, e in zip(start, end, strict=True)):
        return
    position = list(start)
    while position[2] < end[2]:
        yield tuple(position)
        position[0] += 1
        for axis in (0, 1):
            if position[axis] == end[axis]:
                position[axis] = 0 if layout is GEN7 else start[axis]
                position[axis + 1] += 1


def enumerate_global_ids(layout, walker, payload):
    threads = list(
        product(
            range(walker.depth_max + 1), range(walker.height_max + 1), range(walker.width_max + 1)
        )
    )
    lanes = payload.local_ids.lanes
    for group, (number, (_, row, column)), lane in product(
        enumerate_groups(layout, walker), enumerate(threads), range(walker.simd)
    ):
        off_right = column == walker.width_max and not walker.right_mask >> lane & 1
        off_bottom = row == walker.height_max and not walker.bottom_mask >> lane & 1
        slot = number * walker.simd + lane
        if not (off_right or off_bottom) and slot < len(lanes) and lanes[slot]:
            axes = zip(group, payload.enqueued_local, lanes[slot], payload.offset, strict=True)
            yield tuple(g * size + local + offset for g, size, local, offset in axes)


def ids_in(regions):
    return sorted(
        point for region in regions for point in product(*(span.ids() for span in region))
    )


def live_ids(groups):
    return [
        lane.global_id
        for g in groups
        for t in g.threads()
        for lane in t.lanes
        if lane.state == "live"
    ]


def assert_counts(coverage, ran, extent, offset):
    requested = set(product(*(range(o, o + n) for o, n in zip(offset, extent, strict=True))))
    runs = Counter(ran)
    dropped, duplicated = (
        sorted(requested - runs.keys()),
        sorted(point for point in requested if runs[point] > 1),
    )
    assert coverage.requested == len(requested)
    assert coverage.executed == len(requested) - len(dropped)
    assert coverage.dropped == len(dropped)
    assert coverage.duplicated == len(duplicated)
    assert ids_in(coverage.dropped_ranges) == dropped
    assert ids_in(coverage.duplicated_ranges) == duplicated
    assert coverage.outside == len(runs.keys() - requested)


masks = st.just(2**32 - 1) | st.integers(0, 2**32 - 1)
walkers = st.builds(
    lambda **fields: Walker(**fields),
    **dict.fromkeys(("simd_size", "width_max"), st.integers(0, 2)),
    **dict.fromkeys(
        ("height_max", "depth_max", "start_x", "start_y", "start_z"), st.integers(0, 1)
    ),
    **dict.fromkeys(("dimension_x", "dimension_y", "dimension_z"), st.integers(1, 3)),
    **dict.fromkeys(("right_mask", "bottom_mask"), masks),
)


@settings(max_examples=200)
@given(
    st.data(),
    st.sampled_from([GEN7, GEN8]),
    triples(1, 4),
    triples(0, 9),
    triples(0, 2),
    triples(0, 2),
)
def test_counts_match_enumeration_for_arbitrary_walkers_and_payloads(
    data, layout, local, extent, offset, payload_offset
):
    in_order = [point[::-1] for point in product(*map(range, local[::-1]))]
    executions, ran = [], []
    for walker in data.draw(st.lists(walkers, min_size=1, max_size=3)):
        lanes = data.draw(
            st.just(in_order) | st.lists(st.sampled_from([None, *in_order]), max_size=40)
        )
        payload = Payload(
            LocalIds((*lanes, *[None] * (-len(lanes) % 32))), local, payload_offset, extent
        )
        executions.append(execute(Batch(layout.pack(walker), STATE, payload)))
        ran += enumerate_global_ids(layout, walker, payload)
    assert_counts(compute_coverage(executions, extent, offset), ran, extent, offset)
    assert live_ids(group for execution in executions for group in execution.groups()) == ran


@given(
    st.sampled_from([("1.3.2", "hsw-gt2"), ("1.3.2", "skl-gt2")]),
    triples(0, 12),
    triples(1, 6),
    triples(0, 50),
)
@example(("0.9", "hsw-gt2"), (20, 42, 6), (10, 21, 3), (0, 0, 0))
@example(("0.9", "hsw-gt2"), (1202, 1, 1), (601, 1, 1), (7, 0, 0))
def test_counts_match_enumeration_for_simulated_launches(target, extent, local, offset):
    run = dispatch(target[1], Kernel(8), extent, local, offset=offset, driver=target[0])
    assert_counts(run.work_items, live_ids(run.groups()), triple(extent), offset)


def test_a_huge_launch_is_counted_and_walked_lazily():
    side = 2**30 + 1
    run = dispatch("hsw-gt2", Kernel(), (side, side, side), (4, 4, 4), driver="1.3.2")
    assert run.work_items.dropped == side**3 - (side - 1) ** 3
    assert next(run.groups()).id == (0, 0, 0)


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(0, 1)), min_size=1, max_size=3))
def test_a_gen7_walker_with_a_start_is_right_unless_a_remainder_wraps_around(axes):
    fork = load_tables(Path(__file__).parents[2] / "docs/examples/remainders.toml")
    extent = [2 * groups + rest for groups, rest in axes]
    run = dispatch("hsw-gt2", Kernel(), extent, [2] * len(axes), driver=fork)
    wraps = any(rest and any(g > 1 for g, _ in axes[n + 1 :]) for n, (_, rest) in enumerate(axes))
    assert (run.verdict, run.work_items.dropped) == ("wrong" if wraps else "runs", 0)
    assert ("returns to x = 0" in run.reason) == wraps
