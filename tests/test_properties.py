"""No legal local size drops a work-item, except where Beignet is known to, and there Hypothesis
finds it.
"""

from math import prod

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from device_tables import find_revision, revisions
from gensim import Kernel, dispatch, find_device, max_wg_size

FAULTY = ("0.9", "4a60269c")


@st.composite
def legal_launches(draw, driver, widths=(8, 16), most_dimensions=3, dividing=True):
    device = draw(st.sampled_from(sorted(find_revision(driver).rows)))
    if find_revision(driver).gpus[device].generation >= 8 and draw(st.booleans()):
        device = find_device(
            device, eus=draw(st.integers(9, 72)), subslices=draw(st.integers(1, 9))
        )
    kernel = Kernel(draw(st.sampled_from(widths)), draw(st.booleans()))
    room, local = max_wg_size(device, kernel.simd, kernel.uses_slm, driver), []
    for _ in range(draw(st.integers(1, most_dimensions))):
        # The larger of two leans towards the limit, where the faults are, and still shrinks.
        local.append(max(draw(st.integers(1, room)), draw(st.integers(1, room))))
        room //= local[-1]
    local = draw(st.permutations(local))
    extent = [n * draw(st.integers(1, 10_000)) for n in local]
    if not dividing:
        extent = [
            draw(st.sampled_from([whole, 0])) + draw(st.integers(1, n))
            for whole, n in zip(extent, local, strict=True)
        ]
    offset = [draw(st.integers(0, 1000)) for _ in local]
    return dispatch(device, kernel, extent, local, offset=offset, driver=driver)


def loses_work(run):
    items = run.work_items
    return run.ending == "abort" or (
        run.status == 0 and (items.executed, items.duplicated) != (items.requested, 0)
    )


@pytest.mark.parametrize(
    "driver", [revision.name for revision in revisions() if revision.name not in FAULTY]
)
@given(data=st.data())
def test_no_legal_local_size_loses_work(driver, data):
    run = data.draw(legal_launches(driver))
    assert run.status == 0
    assert not loses_work(run)
    assert run.verdict == "runs"


@pytest.mark.parametrize(("driver", "verdict"), [("0.9", "wrong"), ("4a60269c", "crashes")])
def test_hypothesis_finds_the_fault(driver, verdict):
    launches = legal_launches(driver, widths=(8,), most_dimensions=1)
    run = find(launches, loses_work, settings=settings(max_examples=2000))
    assert prod(run.local) == 513
    assert run.verdict == verdict


@pytest.mark.parametrize(
    "driver", [revision.name for revision in revisions() if revision.name not in FAULTY]
)
@given(data=st.data())
def test_any_other_global_size_is_refused_or_runs_or_loses_just_its_edges(driver, data):
    run = data.draw(legal_launches(driver, dividing=False))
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
        assert run.status == 0
        assert run.work_items.executed == reached
        assert run.work_items.outside == 0
        assert (run.verdict == "runs") == (reached == run.work_items.requested)


def test_hypothesis_finds_the_misplaced_edge():
    run = find(legal_launches("1.3.2", most_dimensions=1, dividing=False), loses_work)
    assert run.target.gpu.generation < 8
    assert run.work_items.dropped == 1
    assert run.work_items.duplicated == 1
