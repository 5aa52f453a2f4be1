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
def test_the_limits_of_the_patch(device, limits):
    assert [max_wg_size(device, simd, slm) for slm in (False, True) for simd in (8, 16)] == limits


def test_the_counts_of_linux_matter_from_1_1_0():
    device = find_device("bdw-gt2", eus=8, subslices=3)
    assert [max_wg_size(device, 8, True, driver) for driver in ("1.0.3", "1.1.0")] == [448, 144]


def test_thread_n_rounds_up():
    assert [thread_n(size, 16) for size in (1, 16, 17, 100)] == [1, 1, 2, 7]


@pytest.mark.parametrize("simd", [32, 8.0, "8", None, [8], True])
def test_a_remembered_answer_does_not_excuse_a_bad_width(simd):
    assert max_wg_size("byt", 8, False) == 256
    with pytest.raises(ValueError, match="simd must be 8 or 16, not"):
        max_wg_size("byt", simd, False)
