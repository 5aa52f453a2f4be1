"""Tests the occupancy model: lane use, thread use, resident work-groups and waves."""

from fractions import Fraction

import pytest

from device_tables import Topology
from gensim import Kernel, dispatch, find_device
from gensim.hardware import residency


def occupancy(device, kernel, *sizes):
    return dispatch(device, kernel, *sizes, driver="1.3.2").occupancy


@pytest.mark.parametrize(("groups", "per_mille"), [(1, 47), (8, 380), (20, 952), (24, 1000)])
def test_thread_use_without_a_barrier_matches_intels_examples(groups, per_mille):
    assert int(occupancy("skl-gt2", Kernel(), 128 * groups, 128).thread_use * 1000) == per_mille


@pytest.mark.parametrize(
    ("threads", "groups", "percent"), [(4, 16, 100), (12, 5, 93.75), (20, 3, 93.75), (24, 2, 75)]
)
def test_residency_with_a_barrier_matches_intels_examples(threads, groups, percent):
    resident = residency(Topology(8, 8, 1, 32), 1000, threads, True, 0)
    assert resident.groups == groups
    assert 100 * resident.threads / 64 == percent


def test_32_kib_of_slm_allows_two_work_groups_per_subslice():
    use = occupancy("skl-gt2", Kernel(slm_bytes=32768), 6400, 64)
    assert use.resident_groups == 2 * 3
    assert use.waves == 17
    assert use.limited_by == ("slm",)


@pytest.mark.parametrize(("device", "groups"), [("bdw-gt2", 16 * 3), ("skl-gt2", 32 * 3)])
def test_small_work_groups_are_limited_by_the_number_of_barriers(device, groups):
    use = occupancy(device, Kernel(uses_slm=True), 16000, 16)
    assert use.resident_groups == groups
    assert use.limited_by == ("barriers",)


def test_hd_4600_holds_2240_work_items(gensim):
    assert (
        gensim("devices 'HD 4600' --format json").json[0]["work_items_in_flight"]["simd16"] == 2240
    )


def test_one_work_item_uses_one_lane_of_one_thread():
    assert occupancy("HD 4000", Kernel(), 1, 1) == (
        Fraction(1, 16),
        Fraction(1, 128),
        1,
        1,
        ("launch-size",),
    )


def test_lanes_and_waves_are_summed_over_batches():
    use = occupancy("skl-gt2", Kernel(), 33, 16)
    assert use.lane_use == Fraction(33, 48)
    assert use.waves == 2
    assert use.resident_groups == 2


@pytest.mark.parametrize("sizes", [(0, 16), (2048, 2048)])
def test_occupancy_is_none_when_nothing_runs(sizes):
    assert occupancy("skl-gt2", Kernel(), *sizes) is None


def test_occupancy_uses_the_specified_eu_and_subslice_counts():
    def resident(kernel, **counts):
        return occupancy(find_device("skl-gt2", **counts), kernel, 2**20, 16).resident_groups

    assert [resident(Kernel(), **counts) for counts in ({}, {"eus": 12})] == [168, 84]
    assert [resident(Kernel(slm_bytes=32768), **counts) for counts in ({}, {"subslices": 2})] == [
        6,
        4,
    ]


@pytest.mark.parametrize(("groups", "waves"), [(168, 1), (169, 2), (336, 2), (337, 3)])
def test_waves_round_up_without_a_barrier(groups, waves):
    assert occupancy("skl-gt2", Kernel(), 16 * groups, 16).waves == waves


@pytest.mark.parametrize(("groups", "waves"), [(96, 1), (97, 2)])
def test_waves_round_up_with_a_barrier(groups, waves):
    assert occupancy("skl-gt2", Kernel(uses_slm=True), 16 * groups, 16).waves == waves


def test_thread_use_is_capped_when_a_work_group_exceeds_its_subslice():
    use = dispatch("ivb-gt1", Kernel(8, True), 5120, 512, driver="0.9").occupancy
    assert use.resident_groups == 1
    assert use.thread_use == 1


def test_a_work_group_larger_than_the_gpu_still_counts_as_resident():
    assert occupancy("byt", Kernel(8), 2560, 256).resident_groups == 1
    assert dispatch("byt", Kernel(), 2048, 1024).occupancy.resident_groups == 1
