"""Every size within the limit runs each work-item once, and none over it is accepted."""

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
from tests.properties.drawn import ALL, SOUND, dispatched, loses_work, runs

# The patch's limits for SIMD8 and for SIMD16, each without and with SLM.
PATCH = {
    "ivb-gt1": (512, 256, 1024, 512),
    "ivb-gt2": (512, 512, 1024, 1024),
    "byt": (256, 256, 1024, 512),
    "hsw-gt1": (512, 512, 1024, 1024),
    "hsw-gt2": (512, 512, 1024, 1024),
    "hsw-gt3": (512, 512, 1024, 1024),
}
KINDS = list(product((8, 16), (False, True)))


@pytest.mark.parametrize(("device", "kind"), list(product(PATCH, range(4))))
def test_each_of_the_patchs_cases_at_its_limit_and_one_past_it(device, kind):
    limit, kernel = PATCH[device][kind], Kernel(*KINDS[kind])
    assert max_wg_size(device, *KINDS[kind]) == limit
    at, past = (dispatch(device, kernel, 2 * size, size) for size in (limit, limit + 1))
    assert (at.status, at.work_items.executed, at.work_items.duplicated) == (0, 2 * limit, 0)
    assert (past.status, past.work_items.executed) == (-55, 0)


def test_each_limit_is_the_one_that_the_real_driver_gave():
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
@given(runs(SOUND))
def test_every_size_within_the_limit_runs_each_work_item_once(run):
    assert (run.status, run.verdict) == (0, "runs")
    assert not loses_work(run)


@settings(max_examples=200)
@given(cases(driver=ALL[1:]), st.data())
def test_no_size_over_the_limit_is_accepted(case, data):
    *others, _ = data.draw(local_sizes(case))
    local = (*others, case.max_wg_size // prod(others) + data.draw(st.sampled_from([1, 1, 2, 99])))
    run = dispatched(case, data.draw(global_sizes(local)), local)
    assert run.outcome.stop.check == "oversize"
    assert run.status != 0
    assert not run.batches


@pytest.mark.parametrize("target", select_targets("all", "0.9"), ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_before_the_patch_only_the_devices_limit_and_a_half_slice_hold(target, kind):
    limit = min(target.row.max_work_group_size, 512 if kind == (8, True) else 2**20)
    case = GpuCase(target, Kernel(*kind))
    assert [dispatched(case, size, size).status == 0 for size in (limit, limit + 1)] == [
        True,
        False,
    ]


@settings(max_examples=200)
@given(runs(ALL[1:], dividing=False) | runs(ALL[1:]))
def test_threads_and_masks_account_for_every_lane_and_no_group_has_over_64(run):
    simd = run.kernel.simd
    for execution in run.executions:
        lanes, masks = execution.batch.payload.local_ids.lanes, execution.walk.masks
        items = sum(lane is not None for lane in lanes)
        assert len(masks) == thread_n(items, simd) <= 64
        assert 0 <= len(masks) * simd - items < simd
        enabled = [bool(mask >> lane & 1) for mask in masks for lane in range(simd)]
        assert enabled == [lane is not None for lane in lanes]


@pytest.mark.parametrize("simd", [8, 16])
def test_the_assertion_stops_a_65th_thread_and_no_earlier_one(simd):
    at, past = (
        dispatch("hsw-gt3", Kernel(simd, True), size, size, driver="4a60269c")
        for size in (64 * simd, 64 * simd + 1)
    )
    assert (at.verdict, past.ending) == ("runs", "abort")


@given(cases(driver=ALL), st.sampled_from(["slm_bytes", "scratch_bytes"]), st.integers(0, 1))
def test_memory_is_accepted_up_to_the_devices_own(case, kind, over):
    row = case.target.row
    most = row.local_mem_bytes if kind == "slm_bytes" else row.scratch_bytes
    run = dispatched(GpuCase(case.target, Kernel(**{kind: most + over})), 8, 8)
    assert run.status == (-5 if over else 0)


@settings(max_examples=300)
@given(runs(SOUND, dividing=False))
def test_any_other_global_size_is_refused_or_runs_or_loses_just_its_edges(run):
    axes = list(zip(run.launch.global_size, run.launch.local_size, strict=True))
    if all(extent % n == 0 for extent, n in axes):
        assert run.verdict == "runs"
    elif not run.target.rules.splits_edges:
        assert run.status == -54
    elif run.target.gpu.generation >= 8:
        assert run.verdict == "runs"
    else:
        # Along each axis the body runs; with no body, the edge is rightly at group 0.
        reached = prod(extent - extent % n or extent for extent, n in axes)
        assert (run.status, run.work_items.executed, run.work_items.outside) == (0, reached, 0)
        assert (run.verdict == "runs") == (reached == run.work_items.requested)


def test_before_the_patch_a_group_of_128_threads_loses_half():
    items = dispatch("ivb-gt2", Kernel(8), 2048, 1024, driver="0.9").work_items
    assert (items.executed, items.dropped) == (1024, 1024)


@pytest.mark.parametrize("driver", ["4a60269c", "1.0.0"])
def test_a_row_with_no_subslices_counts_as_one(driver):
    (target,) = select_targets("ivb-gt1", driver)
    assert target.row.subslices == 1
    without = evolve(target, row=evolve(target.row, subslices=None))
    assert GpuCase(without, Kernel(8, True)).max_wg_size == 36 * 8
