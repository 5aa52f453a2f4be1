"""Tests the values that gensim.testing's strategies generate, and its errors for bad arguments."""

import pytest
from hypothesis import find, given, settings
from hypothesis.vendor.pretty import pretty

from device_tables.target import target_of
from gensim import GensimError, InputError, Kernel, KernelSpec
from gensim.testing import GpuCase, assert_runs, cases, global_sizes, local_sizes

CASE = GpuCase(target_of("hsw-gt2", "1.3.2"), Kernel())


def examples_of(strategy):
    seen = []
    settings(max_examples=60)(given(strategy)(lambda value: seen.append(value)))()
    return seen


def test_cases_generates_real_gpus_with_the_specified_kernel_properties():
    found = examples_of(cases("Cherryview", KernelSpec(simd=8)))
    assert {(case.compute_units, case.kernel.simd) for case in found} == {(12, 8), (16, 8)}
    assert pretty(found[0]) == repr(found[0])


@pytest.mark.parametrize(("dimensions", "ranks"), [(None, {1, 2, 3}), (1, {1}), (3, {3})])
def test_local_sizes_have_the_requested_number_of_dimensions(dimensions, ranks):
    assert set(map(len, examples_of(local_sizes(CASE, dimensions)))) == ranks


@pytest.mark.parametrize(("dimensions", "size"), [(None, (8, 4, 1)), (2, (8, 4)), (1, (8, 4, 1))])
def test_local_sizes_generates_only_the_required_work_group_size(dimensions, size):
    case = GpuCase(CASE.target, Kernel(required_local=(8, 4)))
    assert examples_of(local_sizes(case, dimensions)) == [size]


def test_global_sizes_have_one_to_a_thousand_work_groups():
    assert find(global_sizes((8, 3)), bool) == (8, 3)
    assert find(global_sizes(8, dividing=False), bool) == (1,)
    assert find(global_sizes(8), lambda size: size > (8,)) == (16,)
    assert find(global_sizes(8), lambda size: size >= (8000,)) == (8000,)
    assert max(examples_of(global_sizes(8, dividing=False))) <= (8000,)
    assert all(x % 8 == 0 and x <= 8000 for (x,) in examples_of(global_sizes(8)))


def test_assert_runs_uses_the_specified_driver():
    assert_runs(768, 768, "hsw-gt2", Kernel(), driver="patch")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: local_sizes(7), "case must be a GpuCase drawn from cases(), not 7"),
        (lambda: local_sizes(CASE, 4), "dimensions must be a whole number from 1 to 3, not 4"),
        (
            lambda: assert_runs(8, 8, CASE, driver="0.9"),
            "driver must be omitted when `on` is a GpuCase",
        ),
        (
            lambda: assert_runs(8, 8, covers=(8, 2)),
            "covers must be 1-dimensional like the global size 8, not '8x2'",
        ),
    ],
)
def test_the_error_for_a_bad_argument_names_the_argument(call, message):
    with pytest.raises(InputError) as error:
        call()
    assert str(error.value) == message


def test_a_covers_failure_lists_the_missed_ids_and_a_fix():
    with pytest.raises(InputError, match=r"^covers must be"):
        assert_runs(8, 8, covers=-1)
    with pytest.raises(
        AssertionError, match=r"8\.\.8 never run\. Start at offset 0, .* the kernel\.$"
    ):
        assert_runs(8, 8, covers=9)


@pytest.mark.parametrize("call", [cases, lambda: local_sizes(CASE), lambda: global_sizes(8)])
def test_each_strategy_names_the_extra_that_it_needs(monkeypatch, call):
    monkeypatch.setattr("gensim.system.optional.find_spec", lambda _: None)
    with pytest.raises(GensimError, match=r"install hypothesis, or pip install '\.\[testing\]'"):
        call()
