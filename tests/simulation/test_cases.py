"""Tests that simulating many cases with a `CaseSet` agrees with simulating each separately."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from device_tables.selection import select_targets
from gensim import Kernel, KernelSpec, Launch
from gensim.advice.cautions import cautions_of
from gensim.advice.reasons import describe_result
from gensim.simulation import CaseSet, cases_of, simulate

KERNELS = [
    *KernelSpec().variants(),
    Kernel(16, curbe_bytes=2016),
    Kernel(8, slm_bytes=70000),
    Kernel(8, scratch_bytes=16384),
    Kernel(required_local=(8, 8)),
]
CASES = CaseSet(
    cases_of(
        select_targets("all", ["0.9", "patch", "4a60269c", "1.2.1", "debian"], per_product=True),
        KERNELS,
    )
)
axes = st.tuples(
    st.integers(0, 3000), st.sampled_from([0, 1, 8, 16, 289, 449, 513, 1024]) | st.integers(1, 40)
)


def summary_of(run):
    dwords = [batch.words for batch in run.batches]
    return (
        run.fate,
        run.status,
        run.warnings,
        list(cautions_of(run)),
        run.work_items,
        describe_result(run),
        dwords,
    )


@given(st.lists(axes, min_size=1, max_size=2), st.booleans())
@example([(2048, 1024)], True)
@example([(1024, 512)], True)
@example([(1120, 560)], True)
@example([(64, 8), (64, 8)], True)
@pytest.mark.slow
def test_each_case_has_the_same_result_as_when_simulated_alone(sizes, has_local_size):
    extent, local = zip(*sizes, strict=True)
    launch = Launch(extent, local if has_local_size else None)
    together = {
        case: summary_of(run)
        for run, equivalent_cases in CASES.simulate(launch)
        for case in equivalent_cases
    }
    assert together == {case: summary_of(simulate(*case, launch)) for case in CASES.cases}


def test_runs_correctly_is_true_only_if_every_case_runs_correctly():
    cases = CaseSet(cases_of(select_targets(["hsw-gt2", "skl-gt2"], "1.3.2"), [Kernel()]))
    assert [cases.runs_correctly(Launch((1920, 1080), (16, rows))) for rows in (8, 16)] == [
        True,
        False,
    ]
