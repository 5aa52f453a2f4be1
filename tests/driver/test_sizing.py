"""Tests `max_wg_size` and `thread_n`."""

import pytest

from gensim import find_device, max_wg_size, thread_n


@pytest.mark.parametrize(
    ("device", "limits"),
    [
        ("ivb-gt1", [512, 1024, 256, 512]),
        *(
            (device, [512, 1024, 512, 1024])
            for device in ("ivb-gt2", "hsw-gt1", "hsw-gt2", "hsw-gt3")
        ),
        ("byt", [256, 1024, 256, 512]),
    ],
)
def test_max_wg_size_defaults_to_the_limits_of_commit_a1ebbf7d(device, limits):
    assert [max_wg_size(device, simd, slm) for slm in (False, True) for simd in (8, 16)] == limits


def test_eu_and_subslice_counts_from_linux_are_used_from_1_1_0():
    device = find_device("bdw-gt2", eus=8, subslices=3)
    assert [max_wg_size(device, 8, True, driver) for driver in ("1.0.3", "1.1.0")] == [448, 144]


def test_thread_n_rounds_up():
    assert [thread_n(size, 16) for size in (1, 16, 17, 100)] == [1, 1, 2, 7]


@pytest.mark.parametrize("simd", [32, 8.0, "8", None, [8], True])
def test_a_cached_result_does_not_hide_an_invalid_simd_width(simd):
    assert max_wg_size("byt", 8, False) == 256
    with pytest.raises(ValueError, match="simd must be 8 or 16, not"):
        max_wg_size("byt", simd, False)
