"""What the strategies draw, and what they and `assert_runs` say of bad arguments."""

import pytest
from hypothesis import find, given, settings
from hypothesis.vendor.pretty import pretty

from device_tables.target import target_of
from gensim import GensimError, InputError, Kernel, KernelSpec
from gensim.testing import GpuCase, assert_runs, cases, global_sizes, local_sizes

CASE = GpuCase(target_of("hsw-gt2", "1.3.2"), Kernel())


def drawn(strategy):
    seen = []
    settings(max_examples=60)(given(strategy)(lambda each: seen.append(each)))()
    return seen


def test_cases_are_real_gpus_with_the_kernel_that_is_known():
    found = drawn(cases("Cherryview", KernelSpec(simd=8)))
    assert {(case.compute_units, case.kernel.simd) for case in found} == {(12, 8), (16, 8)}
    assert pretty(found[0]) == repr(found[0])


@pytest.mark.parametrize(("dimensions", "ranks"), [(None, {1, 2, 3}), (1, {1}), (3, {3})])
def test_local_sizes_have_the_dimensions_that_are_asked_for(dimensions, ranks):
    assert set(map(len, drawn(local_sizes(CASE, dimensions)))) == ranks


@pytest.mark.parametrize(("dimensions", "size"), [(None, (8, 4, 1)), (2, (8, 4)), (1, (8, 4, 1))])
def test_a_required_size_is_the_only_one(dimensions, size):
    case = GpuCase(CASE.target, Kernel(required_local=(8, 4)))
    assert drawn(local_sizes(case, dimensions)) == [size]


def test_global_sizes_have_one_to_a_thousand_groups():
    assert find(global_sizes((8, 3)), bool) == (8, 3)
    assert find(global_sizes(8, dividing=False), bool) == (1,)
    assert find(global_sizes(8), lambda size: size > (8,)) == (16,)
    assert find(global_sizes(8), lambda size: size >= (8000,)) == (8000,)
    assert max(drawn(global_sizes(8, dividing=False))) <= (8000,)
    assert all(x % 8 == 0 and x <= 8000 for (x,) in drawn(global_sizes(8)))


def test_a_launch_is_judged_under_the_driver_that_is_named():
    assert_runs(768, 768, "hsw-gt2", Kernel(), driver="patch")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: local_sizes(7), "case must be one that cases() has drawn, not 7"),
        (lambda: local_sizes(CASE, 4), "dimensions must be a whole number from 1 to 3, not 4"),
        (
            lambda: assert_runs(8, 8, CASE, driver="0.9"),
            "kernel and driver must be left out, as the case has its own, not '0.9'",
        ),
        (
            lambda: assert_runs(8, 8, covers=(8, 2)),
            "covers must be 1-dimensional like the global size 8, not '8x2'",
        ),
    ],
)
def test_a_bad_argument_is_named(call, message):
    with pytest.raises(InputError) as error:
        call()
    assert str(error.value) == message


def test_what_is_not_covered_comes_with_its_remedy():
    with pytest.raises(InputError, match=r"^covers must be"):
        assert_runs(8, 8, covers=-1)
    with pytest.raises(AssertionError, match=r"8\.\.8 never run\. Start at 0, .* the kernel\.$"):
        assert_runs(8, 8, covers=9)


@pytest.mark.parametrize("call", [cases, lambda: local_sizes(CASE), lambda: global_sizes(8)])
def test_each_strategy_names_the_extra_that_it_needs(monkeypatch, call):
    monkeypatch.setattr("gensim.system.optional.find_spec", lambda _: None)
    with pytest.raises(GensimError, match=r"install hypothesis, or pip install '\.\[testing\]'"):
        call()
