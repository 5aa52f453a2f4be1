"""Tests gensim.testing and the library's result objects through the public API."""

import subprocess
import sys
from contextlib import nullcontext
from itertools import product
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gensim
from gensim import GensimError, InputError, Kernel, KernelSpec, Launch, load_tables
from gensim.cli import main
from gensim.driver.calls.queries import cl_get_device_info, cl_get_kernel_workgroup_info
from gensim.testing import assert_runs, cases, local_sizes
from tests.conftest import ROOT


def buggy_picker(size, limit):
    """Picks a local size that divides `size`, then halves y to fit, so y may stop dividing."""
    x, y = (max(n for n in range(1, 33) if side % n == 0) for side in size)
    while x * y > limit:
        y //= 2
    return x, y


def fixed_picker(size, limit):
    x, y = buggy_picker(size, limit)
    return x, max(n for n in range(1, y + 1) if size[1] % n == 0)


def picker_test(pick_local_size, seen):
    @settings(max_examples=500)
    @given(cases(), st.tuples(st.integers(1, 4096), st.integers(1, 4096)))
    def test_my_picker(case, size):
        seen.append(size)
        assert_runs(size, pick_local_size(size, case.max_wg_size), case)

    return test_my_picker


def test_a_property_test_finds_and_shrinks_a_size_pickers_bug_and_passes_after_the_fix():
    with pytest.raises(
        AssertionError, match=r"(?s)never run.*Use local size.*gensim dispatch --"
    ) as failure:
        picker_test(buggy_picker, seen := [])()
    # Check only the smaller dimension. How far the larger shrinks depends on Hypothesis' version.
    assert min(seen[-1]) <= 64
    assert len(str(getattr(failure.value, "__notes__", ""))) < 1000
    picker_test(fixed_picker, [])()


def test_local_sizes_are_often_at_the_limit_and_often_multidimensional():
    drawn = []

    @settings(max_examples=500)
    @given(cases(driver="patch"), st.data())
    def draw(case, data):
        drawn.append((data.draw(local_sizes(case)), case.max_wg_size))

    draw()
    at_limit = sum(prod(local) == limit for local, limit in drawn) / len(drawn)
    with_axes = sum(sum(side > 1 for side in local) >= 2 for local, _ in drawn) / len(drawn)
    print(f"{at_limit:.0%} are at the limit, and {with_axes:.0%} have two axes above 1")
    assert all(prod(local) <= limit for local, limit in drawn)
    assert at_limit >= 0.1
    assert with_axes >= 0.25


@given(cases("hsw-gt2", Kernel(8), driver=load_tables(ROOT / "tests/released/tables-1.toml")))
def test_a_case_carries_a_forks_tables(case):
    assert case.max_wg_size == gensim.max_wg_size(case.device, 8, False, case.driver)
    assert_runs(case.max_wg_size, case.max_wg_size, case)
    with pytest.raises(InputError, match="omitted when `on` is a GpuCase"):
        assert_runs(8, 8, case, driver="1.3.2")


@pytest.mark.parametrize(
    ("extent", "local", "word"),
    [(1024, 1024, "refused"), (8, 0, "crashes"), (100, 16, "wrong"), (8, 16, "hazard")],
)
def test_assert_runs_raises_for_each_kind_of_failure(extent, local, word):
    with pytest.raises(AssertionError, match=word):
        assert_runs(extent, local, "HD 4600")


def test_a_picker_that_rounds_down_does_not_cover_its_problem():
    assert_runs((96, 16), (16, 16))
    with pytest.raises(AssertionError, match=r"cover 100x20: the ids with x 96..99 or y 16..19 "):
        assert_runs((96, 16), (16, 16), covers=(100, 20))
    assert_runs((112, 32), (16, 16), covers=(100, 20))
    with pytest.raises(InputError, match="covers must be 2-dimensional like the global size 96x16"):
        assert_runs((96, 16), (16, 16), covers=100)


@given(st.lists(st.tuples(*[st.integers(n, 4) for n in (1, 0, 1)]), min_size=1, max_size=3))
def test_covers_passes_exactly_when_every_id_in_the_problem_is_launched(axes):
    extent, offset, problem = zip(*axes, strict=True)
    launched = set(product(*(range(start, start + count) for count, start, _ in axes)))
    is_covered = launched >= set(product(*map(range, problem)))
    with nullcontext() if is_covered else pytest.raises(AssertionError, match="does not cover"):
        assert_runs(extent, extent, "HD 520", Kernel(), offset=offset, covers=problem)


@given(cases(driver="all"))
def test_a_cases_properties_match_the_drivers_query_answers(case):
    answers = cl_get_device_info(case.target)
    answers |= cl_get_kernel_workgroup_info(case.target, case.kernel)
    for name, query in {
        "max_wg_size": "CL_KERNEL_WORK_GROUP_SIZE",
        "preferred_multiple": "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE",
        "device_max_wg_size": "CL_DEVICE_MAX_WORK_GROUP_SIZE",
        "max_work_item_sizes": "CL_DEVICE_MAX_WORK_ITEM_SIZES",
        "local_mem_size": "CL_DEVICE_LOCAL_MEM_SIZE",
        "compute_units": "CL_DEVICE_MAX_COMPUTE_UNITS",
    }.items():
        answer = answers[query]
        assert getattr(case, name) == (tuple(answer) if isinstance(answer, list) else answer)


def test_gensims_frames_are_hidden_from_the_traceback(write):
    test = write("from gensim.testing import *\ndef test_it(): assert_runs(100, 16)", "test_it.py")
    out = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", test],
        capture_output=True,
        text=True,
    ).stdout
    assert "For details, run: gensim dispatch" in out
    assert "asserting.py" not in out


def test_only_the_strategies_need_hypothesis(monkeypatch):
    monkeypatch.setattr("gensim.system.optional.find_spec", lambda _: None)
    assert_runs(64, 8)
    with pytest.raises(GensimError, match="pip install hypothesis"):
        cases()


def test_each_result_has_a_short_repr_and_a_reason():
    launch, small = Launch(100, 16), ("byt", Kernel(8, True))
    results = [
        *gensim.check([launch]),
        gensim.suggest(100),
        gensim.dispatch(*small, 100, 16),
        *gensim.verify(*small),
        gensim.diff("0.9", "patch")[0],
        gensim.explain("HD 4600, CL_INVALID_ARG_SIZE"),
        gensim.ProgramOutcome(),
    ]
    for result in results:
        assert isinstance(result, getattr(gensim, type(result).__name__))
        assert len(repr(result)) < 200
        assert str(result) != repr(result)


def test_the_table_reports_the_size_that_is_safe_for_all_kernels(capsys):
    (row,) = gensim.table("byt")
    assert (row.max_wg_size[16, False], row.safe_for_all) == (1024, 256)
    main(["table"])
    assert "a1ebbf7d (patch)" in capsys.readouterr().out


def test_check_keeps_the_order_of_its_input():
    launches = [Launch(64, 8), Launch(100, 16), Launch(2048, 2048)]
    assert [judgement.record.launch for judgement in gensim.check(launches)] == launches


def test_a_driver_that_allows_more_threads_than_the_gpu_has_is_a_hazard():
    runs = [gensim.dispatch("ivb-gt1", Kernel(), 16, 16, driver=name) for name in ("0.9", "patch")]
    assert [[hazard.code for hazard in run.hazards] for run in runs] == [
        ["too-many-vfe-threads"],
        [],
    ]


def test_the_offset_is_part_of_the_launch():
    assert_runs(64, 16, "hsw-gt2", offset=64)
    with pytest.raises(AssertionError, match="--offset 4294967288"):
        assert_runs(64, 16, "hsw-gt2", offset=2**32 - 8)


def picks_with_slm(strategy, pick, bytes_per_item):
    @given(strategy)
    def test(case):
        items = pick(case)
        assert_runs(items, items, case, KernelSpec(slm_bytes=bytes_per_item * items))

    test()


def test_a_kernel_can_use_local_memory_that_grows_with_the_work_group():
    picks_with_slm(cases(), lambda case: min(case.max_wg_size, case.local_mem_size // 256 - 1), 256)
    with pytest.raises(AssertionError, match="local memory"):
        picks_with_slm(cases(), lambda case: case.max_wg_size, 256)


def test_a_picker_is_not_blamed_for_the_limit_of_a_kernel_without_slm():
    picks_with_slm(cases("bxt"), lambda case: case.max_wg_size, 4)
    with pytest.raises(AssertionError, match="exceeds the limit of 288"):
        picks_with_slm(cases("bxt"), lambda case: case.device_max_wg_size, 4)
    with pytest.raises(AssertionError, match="exceeds the limit of 288"):
        picks_with_slm(cases("bxt", KernelSpec(uses_slm=False)), lambda case: case.max_wg_size, 4)


@pytest.mark.parametrize(
    ("extent", "local", "slm_bytes"), [(512, 512, 0), (2**32 + 1, None, 0), (8, 8, 65536)]
)
def test_a_failure_advises_no_flag(extent, local, slm_bytes):
    with pytest.raises(AssertionError) as failure:
        assert_runs(extent, local, "HD 520", KernelSpec(slm_bytes=slm_bytes))
    assert "--" not in str(failure.value).partition("For details")[0]


def test_an_undetermined_launch_is_not_described_as_running():
    with pytest.raises(AssertionError, match=r"^gensim cannot determine whether"):
        assert_runs(8, 8, "HD 520", KernelSpec(slm_bytes=65536))
