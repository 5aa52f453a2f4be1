"""No legal local size drops a work-item, except in the two revisions where one does."""

from math import prod

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from device_tables import find_revision, revisions
from gensim import Kernel, dispatch, find_device, max_wg_size

FAULTY = ("0.9", "4a60269c")


@st.composite
def legal_launches(draw, driver, widths=(8, 16), most_dimensions=3):
    device = draw(st.sampled_from(sorted(find_revision(driver).rows)))
    if find_revision(driver).gpus[device].generation >= 8 and draw(st.booleans()):
        device = find_device(device, eus=draw(st.integers(9, 72)), subslices=draw(st.integers(1, 9)))
    kernel = Kernel(draw(st.sampled_from(widths)), draw(st.booleans()))
    room, local = max_wg_size(device, kernel.simd, kernel.uses_slm, driver), []
    for _ in range(draw(st.integers(1, most_dimensions))):
        # The larger of two leans towards the limit, where the faults are, and still shrinks.
        local.append(max(draw(st.integers(1, room)), draw(st.integers(1, room))))
        room //= local[-1]
    local = draw(st.permutations(local))
    extent = [n * draw(st.integers(1, 10_000)) for n in local]
    offset = [draw(st.integers(0, 1000)) for _ in local]
    return dispatch(device, kernel, extent, local, offset=offset, driver=driver)


def loses_work(run):
    items = run.work_items
    return run.ending == "abort" or (
        run.status == 0 and (items.executed, items.duplicated) != (items.requested, 0)
    )


@pytest.mark.parametrize("driver", [revision.name for revision in revisions() if revision.name not in FAULTY])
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
    assert (prod(run.local), run.verdict) == (513, verdict)
