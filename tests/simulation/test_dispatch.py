import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gensim import GensimError, Kernel, KernelSpec, dispatch
from gensim.simulation import Case, simulate
from gensim.simulation.remedy import working_launches

FULL_HD = (1920, 1080), (16, 16)


@pytest.mark.parametrize(
    ("driver", "device", "kernel", "sizes", "verdict", "counts", "hazards", "words"),
    [
        ("0.9", "ivb-gt2", Kernel(8), (2048, 1024), "wrong", (1024, 1024, 0), [], "128 threads"),
        ("0.9", "hsw-gt2", Kernel(8), (601, 601), "wrong", (89, 512, 0), [], "[I"),
        ("patch", "ivb-gt2", Kernel(8), (2048, 1024), "refused", (0, 0, 0), [], "returns -55"),
        ("patch", "ivb-gt1", Kernel(8), (512, 512), "runs", (512, 0, 0), ["stale-payload"], "local size 256"),
        ("4a60269c", "hsw-gt2", Kernel(8, True), (560, 560), "crashes", (0, 0, 0), [], "thread_n <= 64"),
        ("1.3.2", "hsw-gt2", Kernel(), FULL_HD, "wrong", (2058240, 15360, 15360), [], "the last 8 rows"),
        ("1.3.2", "skl-gt2", Kernel(), FULL_HD, "runs", (2073600, 0, 0), [], "exactly once"),
        (
            "1.3.2",
            "hsw-gt2",
            Kernel(),
            ((256, 256), (512, 1)),
            "runs",
            (65536, 0, 0),
            ["empty-walker"],
            "256x1",
        ),
        ("1.2.1", "hsw-gt2", Kernel(), ((256, 256), (512, 1)), "refused", (0, 0, 0), [], "returns -54"),
        ("1.3.2", "byt", Kernel(), (8, 0), "crashes", (0, 0, 0), [], "SIGFPE"),
        ("1.3.2", "byt", Kernel(), (0, 8), "runs", (0, 0, 0), ["empty-walker"], "Skip the launch"),
        ("1.3.2", "byt", Kernel(), (2**32, 256), "runs", (2**32, 0, 0), ["id-overflow"], "Split the launch"),
        ("1.3.2", "byt", Kernel(), (2**32 + 5, 1), "wrong", (5, 2**32, 0), ["id-overflow"], "in 32 bits"),
        (
            "1.3.2",
            "byt",
            Kernel(slm_bytes=65537),
            (8, 8),
            "refused",
            (0, 0, 0),
            [],
            "Use at most 65,536 bytes",
        ),
        ("1.3.2", "byt", Kernel(required_local=8), (64, None), "refused", (0, 0, 0), [], "Use local size 8 "),
        (
            "0.9",
            "ivb-gt1",
            Kernel(8, True),
            (512, 512),
            "runs",
            (512, 0, 0),
            ["group-exceeds-subslice"],
            "256",
        ),
    ],
)
def test_verdicts(driver, device, kernel, sizes, verdict, counts, hazards, words):
    answer = dispatch(device, kernel, *sizes, driver=driver).to_dict()
    assert answer["verdict"] == verdict
    assert tuple(answer["work_items"][key] for key in ("executed", "dropped", "duplicated")) == counts
    assert [hazard["code"] for hazard in answer["hazards"]] == hazards
    assert words in answer["reason"]


def test_the_stale_payload_has_its_numbers():
    assert "36 payloads loaded for 64 threads" in dispatch("ivb-gt1", Kernel(8), 512, 512).hazards[0].reason


@given(
    st.sampled_from(["0.9", "patch", "4a60269c", "1.3.2"]),
    st.sampled_from(["ivb-gt1", "byt", "hsw-gt2"]),
    st.sampled_from(KernelSpec().variants()),
    st.lists(st.tuples(st.integers(1, 5000), st.integers(0, 700)), min_size=1, max_size=3),
)
def test_there_is_always_a_remedy_and_it_works(driver, device, kernel, axes):
    run = dispatch(device, kernel, *zip(*axes, strict=True), driver=driver)
    working = working_launches([Case(run.target, kernel)], run.launch)
    assert working[0].global_size == run.launch.global_size
    assert all(simulate(run.target, kernel, launch).clean for launch in working)


def test_numpy_sizes_give_plain_json():
    plain = dispatch("byt", Kernel(8), (64, 4), (8, 2), offset=(1, 0)).to_dict()
    numpy = dispatch("byt", Kernel(np.int64(8)), np.array([64, 4]), (np.uint8(8), 2), offset=[np.int32(1), 0])
    assert repr(numpy.to_dict()) == repr(plain)


@pytest.mark.parametrize(
    "sizes",
    [
        (-1,),
        (1.5,),
        ("64",),
        (True,),
        (None,),
        ((),),
        ((1, 1, 1, 1),),
        ((8, 8), 8),
        (2**48 + 1,),
        (8, 2**20 + 1),
    ],
)
def test_what_is_no_launch(sizes):
    with pytest.raises(GensimError, match=r"must be .*, not ") as raised:
        dispatch("byt", Kernel(), *sizes)
    assert isinstance(raised.value, ValueError)


@pytest.mark.parametrize(
    "properties",
    [
        {"simd": 32},
        {"uses_slm": False, "slm_bytes": 4},
        {"uses_slm": "no"},
        {"curbe_bytes": 100},
        {"curbe_bytes": 2048},
        {"scratch_bytes": -1},
        {"required_local": (0, 1, 1)},
    ],
)
def test_what_is_no_kernel(properties):
    with pytest.raises(ValueError, match=r"must be .*, not "):
        Kernel(**properties)


def test_kernel_defaults():
    assert Kernel(8, slm_bytes=4) == Kernel(8, True, 4, 128, 0, None)
