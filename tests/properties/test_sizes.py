"""Property tests of the work-group size limit.

Every local size within the limit must run each work-item once, and every larger size must be
refused. "The patch" is Beignet's commit a1ebbf7d, which gave each kernel its own limit.
"""

from itertools import product
from math import prod

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from device_tables.selection import select_targets
from gensim import Kernel, dispatch, max_wg_size, thread_n
from gensim.testing import GpuCase, cases, global_sizes, local_sizes
from tests import recorded
from tests.properties.drawn import (
    ALL_REVISIONS,
    CORRECT_REVISIONS,
    dispatch_case,
    loses_work_items,
    runs,
)

# The work-group limits at commit a1ebbf7d, for SIMD8, SIMD8 with SLM, SIMD16 and SIMD16 with SLM.
PATCH_LIMITS = {
    "ivb-gt1": (512, 256, 1024, 512),
    "ivb-gt2": (512, 512, 1024, 1024),
    "byt": (256, 256, 1024, 512),
    "hsw-gt1": (512, 512, 1024, 1024),
    "hsw-gt2": (512, 512, 1024, 1024),
    "hsw-gt3": (512, 512, 1024, 1024),
}
KINDS = list(product((8, 16), (False, True)))


@pytest.mark.parametrize(("device", "kind"), list(product(PATCH_LIMITS, range(4))))
def test_the_patch_accepts_each_limit_and_refuses_one_more_work_item(device, kind):
    limit, kernel = PATCH_LIMITS[device][kind], Kernel(*KINDS[kind])
    assert max_wg_size(device, *KINDS[kind]) == limit
    at, past = (dispatch(device, kernel, 2 * size, size) for size in (limit, limit + 1))
    assert (at.status, at.work_items.executed, at.work_items.duplicated) == (0, 2 * limit, 0)
    assert (past.status, past.work_items.executed) == (-55, 0)


def test_each_limit_matches_the_recorded_limit():
    recorded_limits = {
        (line["driver"], line["device"], line["kernel"]["simd"], line["kernel"]["uses_slm"]): line[
            "result"
        ]["kernel_wg_size"]
        for line in recorded.launches("launches.jsonl.gz")
        if "eus" not in line and "subslices" not in line
    }
    assert len(recorded_limits) > 900
    for (driver, device, simd, uses_slm), limit in recorded_limits.items():
        assert max_wg_size(device, simd, uses_slm, driver) == limit


@settings(max_examples=300)
@given(runs(CORRECT_REVISIONS))
def test_every_size_within_the_limit_runs_each_work_item_once(run):
    assert (run.status, run.verdict) == (0, "runs")
    assert not loses_work_items(run)


@settings(max_examples=200)
@given(cases(driver=ALL_REVISIONS[1:]), st.data())
def test_no_size_over_the_limit_is_accepted(case, data):
    *others, _ = data.draw(local_sizes(case))
    local = (*others, case.max_wg_size // prod(others) + data.draw(st.sampled_from([1, 1, 2, 99])))
    run = dispatch_case(case, data.draw(global_sizes(local)), local)
    assert run.outcome.stop.check == "oversize"
    assert run.status != 0
    assert not run.batches


@pytest.mark.parametrize("target", select_targets("all", "0.9"), ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_before_the_patch_only_the_device_and_half_slice_limits_apply(target, kind):
    limit = min(target.row.max_work_group_size, 512 if kind == (8, True) else 2**20)
    case = GpuCase(target, Kernel(*kind))
    assert [dispatch_case(case, size, size).status == 0 for size in (limit, limit + 1)] == [
        True,
        False,
    ]


@settings(max_examples=200)
@given(runs(ALL_REVISIONS[1:], dividing=False) | runs(ALL_REVISIONS[1:]))
def test_masks_enable_one_lane_per_work_item_in_at_most_64_threads(run):
    simd = run.kernel.simd
    for execution in run.executions:
        lanes, masks = execution.batch.payload.local_ids.lanes, execution.walk.masks
        items = sum(lane is not None for lane in lanes)
        assert len(masks) == thread_n(items, simd) <= 64
        assert 0 <= len(masks) * simd - items < simd
        enabled = [bool(mask >> lane & 1) for mask in masks for lane in range(simd)]
        assert enabled == [lane is not None for lane in lanes]


@pytest.mark.parametrize("simd", [8, 16])
def test_beignets_assertion_allows_64_threads_and_aborts_at_65(simd):
    at, past = (
        dispatch("hsw-gt3", Kernel(simd, True), size, size, driver="4a60269c")
        for size in (64 * simd, 64 * simd + 1)
    )
    assert (at.verdict, past.ending) == ("runs", "abort")


@given(
    cases(driver=ALL_REVISIONS), st.sampled_from(["slm_bytes", "scratch_bytes"]), st.integers(0, 1)
)
def test_slm_and_scratch_are_accepted_up_to_the_device_limit(case, kind, over):
    row = case.target.row
    limit = row.local_mem_bytes if kind == "slm_bytes" else row.scratch_bytes
    run = dispatch_case(GpuCase(case.target, Kernel(**{kind: limit + over})), 8, 8)
    assert run.status == (-5 if over else 0)


@settings(max_examples=300)
@given(runs(CORRECT_REVISIONS, dividing=False))
def test_a_non_dividing_global_size_is_refused_or_runs_or_loses_only_the_remainder(run):
    axes = list(zip(run.launch.global_size, run.launch.local_size, strict=True))
    if all(extent % n == 0 for extent, n in axes):
        assert run.verdict == "runs"
    elif not run.target.rules.splits_edges:
        assert run.status == -54
    elif run.target.gpu.generation >= 8:
        assert run.verdict == "runs"
    else:
        # In each dimension only the full work-groups run. If there are none, the remainder runs
        # correctly, because Gen7 places it at work-group 0.
        reached = prod(extent - extent % n or extent for extent, n in axes)
        assert (run.status, run.work_items.executed, run.work_items.outside) == (0, reached, 0)
        assert (run.verdict == "runs") == (reached == run.work_items.requested)


def test_before_the_patch_a_work_group_of_128_threads_loses_half_its_work_items():
    items = dispatch("ivb-gt2", Kernel(8), 2048, 1024, driver="0.9").work_items
    assert (items.executed, items.dropped) == (1024, 1024)


@pytest.mark.parametrize("driver", ["4a60269c", "1.0.0"])
def test_a_table_entry_without_a_subslice_count_has_one_subslice(driver):
    (target,) = select_targets("ivb-gt1", driver)
    assert target.row.subslices == 1
    without = evolve(target, row=evolve(target.row, subslices=None))
    assert GpuCase(without, Kernel(8, True)).max_wg_size == 36 * 8
