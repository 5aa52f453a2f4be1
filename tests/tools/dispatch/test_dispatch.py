import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gensim import (
    Device,
    GensimError,
    Kernel,
    KernelSpec,
    Launch,
    check,
    dispatch,
    load_tables,
    verify,
)
from gensim.advice.reasons import causes_of_wrong_result, describe_result, explain_cause
from gensim.advice.workarounds import find_workaround
from gensim.driver import enqueue, gpgpu
from gensim.simulation import Case, simulate

FULL_HD = (1920, 1080), (16, 16)


@pytest.mark.parametrize(
    ("driver", "device", "kernel", "sizes", "verdict", "counts", "hazards", "words"),
    [
        ("0.9", "ivb-gt2", Kernel(8), (2048, 1024), "wrong", (1024, 1024, 0), [], "128 threads"),
        (
            "0.9",
            "hsw-gt2",
            Kernel(8),
            (601, 601),
            "wrong",
            (89, 512, 0),
            [],
            "inferred, not seen on hardware",
        ),
        ("patch", "ivb-gt2", Kernel(8), (2048, 1024), "refused", (0, 0, 0), [], "returns -55"),
        (
            "patch",
            "ivb-gt1",
            Kernel(8),
            (512, 512),
            "runs",
            (512, 0, 0),
            ["stale-payload"],
            "local size 256",
        ),
        (
            "4a60269c",
            "hsw-gt2",
            Kernel(8, True),
            (560, 560),
            "crashes",
            (0, 0, 0),
            [],
            "thread_n <= 64",
        ),
        (
            "1.3.2",
            "hsw-gt2",
            Kernel(),
            FULL_HD,
            "wrong",
            (2058240, 15360, 15360),
            [],
            "the last 8 rows",
        ),
        ("1.3.2", "skl-gt2", Kernel(), FULL_HD, "runs", (2073600, 0, 0), [], "exactly once"),
        (
            "1.3.2",
            "hsw-gt2",
            Kernel(),
            ((256, 256), (512, 1)),
            "runs",
            (65536, 0, 0),
            ["empty-walker"],
            "local size 64x1",
        ),
        (
            "1.2.1",
            "hsw-gt2",
            Kernel(),
            ((256, 256), (512, 1)),
            "refused",
            (0, 0, 0),
            [],
            "returns -54",
        ),
        ("1.3.2", "byt", Kernel(), (8, 0), "crashes", (0, 0, 0), [], "SIGFPE"),
        ("1.3.2", "byt", Kernel(), (0, 8), "runs", (0, 0, 0), ["empty-walker"], "Skip the launch"),
        (
            "1.3.2",
            "byt",
            Kernel(),
            (2**32, 256),
            "runs",
            (2**32, 0, 0),
            ["id-overflow"],
            "Split the launch",
        ),
        (
            "1.3.2",
            "byt",
            Kernel(),
            (2**32 + 5, 1),
            "wrong",
            (5, 2**32, 0),
            ["id-overflow"],
            "in 32 bits",
        ),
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
        (
            "1.3.2",
            "byt",
            Kernel(required_local=8),
            (64, None),
            "refused",
            (0, 0, 0),
            [],
            "Use local size 8 ",
        ),
        (
            "0.9",
            "ivb-gt1",
            Kernel(8, True),
            (512, 512),
            "runs",
            (512, 0, 0),
            ["group-exceeds-subslice", "too-many-vfe-threads"],
            "No local size avoids the hazard",
        ),
    ],
)
def test_verdicts(driver, device, kernel, sizes, verdict, counts, hazards, words):
    answer = dispatch(device, kernel, *sizes, driver=driver).to_dict()
    assert answer["verdict"] == verdict
    assert (
        tuple(answer["work_items"][key] for key in ("executed", "dropped", "duplicated")) == counts
    )
    assert [hazard["code"] for hazard in answer["hazards"]] == hazards
    assert words in answer["reason"]


def test_the_stale_payload_has_its_numbers():
    assert (
        "36 payloads loaded for 64 threads"
        in dispatch("ivb-gt1", Kernel(8), 512, 512).hazards[0].reason
    )


@given(
    st.sampled_from(["0.9", "patch", "4a60269c", "1.3.2"]),
    st.sampled_from(["ivb-gt1", "byt", "hsw-gt2"]),
    st.sampled_from(KernelSpec().variants()),
    st.lists(st.tuples(st.integers(1, 5000), st.integers(0, 700)), min_size=1, max_size=3),
)
def test_there_is_always_a_remedy_and_it_works(driver, device, kernel, axes):
    run = dispatch(device, kernel, *zip(*axes, strict=True), driver=driver)
    working, advice, _ = find_workaround((Case(run.target, kernel),), run.launch)
    if (driver, device) == ("0.9", "ivb-gt1"):
        assert "No local size avoids the hazard" in advice
        return
    assert working[0].global_size == run.launch.global_size
    assert all(simulate(run.target, kernel, launch).clean for launch in working)


def test_numpy_sizes_give_plain_json():
    plain = dispatch("byt", Kernel(8), (64, 4), (8, 2), offset=(1, 0)).to_dict()
    numpy = dispatch(
        "byt", Kernel(np.int64(8)), np.array([64, 4]), (np.uint8(8), 2), offset=[np.int32(1), 0]
    )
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


def test_numpy_values_in_a_spec_give_plain_json():
    spec = KernelSpec(
        np.int64(8), np.True_, np.int32(64), np.uint16(128), np.int8(0), np.array([8])
    )
    assert (
        json.loads(json.dumps(check([Launch(64, 8)], "byt", spec)[0].to_dict()))["slm_bytes"] == 64
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda: Device("bdw-gt2", -5),
        lambda: Device("bdw-gt2", 2, 3),
        lambda: dispatch(Device("bdw-gt2", 2), Kernel(), 8, driver="1.3.2"),
        lambda: verify(jobs=0),
        lambda: load_tables(None),
    ],
)
def test_bad_library_input_is_an_input_error(call):
    with pytest.raises(GensimError, match=r"must be .*, not "):
        call()


@pytest.mark.parametrize(
    ("device", "sizes", "causes"),
    [
        ("hsw-gt2", (2**33 - 1, 2), ["remainder at group 0"]),
        ("hsw-gt2", (2**33 + 1, 2), ["remainder at group 0", "groups in 32 bits"]),
        ("hsw-gt2", (2**32, 1), ["groups in 32 bits"]),
        ("skl-gt2", (2**33 - 1, 2), ["groups in 32 bits"]),
    ],
)
def test_a_cause_is_named_only_when_the_walkers_show_it(device, sizes, causes):
    reason = dispatch(device, Kernel(), *sizes, driver="1.3.2").reason
    known = ["remainder at group 0", "groups in 32 bits", "six bits", "unknown"]
    assert [cause for cause in known if cause in reason] == causes


def test_the_thread_count_is_blamed_only_when_it_overflows():
    assert "six bits" not in dispatch("hsw-gt2", Kernel(8), 513, 512, driver="1.3.2").reason
    assert (
        "64 is written, 0 is read" in dispatch("hsw-gt2", Kernel(8), 520, 520, driver="0.9").reason
    )


def test_a_misplaced_walker_with_no_groups_is_not_blamed():
    assert (
        causes_of_wrong_result(dispatch("hsw-gt2", Kernel(), (5, 0), (2, 1), driver="1.3.2")) == {}
    )


def test_another_fault_has_an_unknown_cause(monkeypatch):
    monkeypatch.setattr(gpgpu, "right_mask_for", lambda *_: 1)
    assert "The cause is unknown" in what_happens_and_why(
        dispatch("skl-gt2", Kernel(), 100, 16, driver="1.3.2")
    )


def what_happens_and_why(run):
    return f"{describe_result(run)} {explain_cause(run)}"


def test_a_work_item_that_runs_twice_is_wrong_though_none_is_lost(monkeypatch):
    planned = enqueue.plan_launch
    monkeypatch.setattr(
        enqueue,
        "plan_launch",
        lambda *given: (plan := planned(*given))._replace(parts=plan.parts * 2),
    )
    run = dispatch("byt", Kernel(), 64, 16)
    assert run.verdict == "wrong"
    assert run.work_items.dropped == 0
    assert run.work_items.duplicated == 64


def test_a_work_item_outside_the_request_is_wrong_though_none_is_lost(monkeypatch):
    walker = gpgpu.intel_gpgpu_walker_gen7
    monkeypatch.setattr(
        gpgpu,
        "intel_gpgpu_walker_gen7",
        lambda threads, part: walker(threads, part._replace(groups=(5, 1, 1))),
    )
    run = dispatch("byt", Kernel(), 64, 16)
    assert run.verdict == "wrong"
    assert run.work_items.dropped == 0
    assert run.work_items.outside == 16
    assert "16 run outside the global size" in what_happens_and_why(run)


@pytest.mark.parametrize(("offset", "hazards"), [(2**32 - 65, []), (2**32 - 64, ["id-overflow"])])
def test_the_offset_counts_towards_id_overflow(offset, hazards):
    assert [
        hazard.code for hazard in dispatch("byt", Kernel(), 64, 16, offset=offset).hazards
    ] == hazards


@pytest.mark.parametrize(
    ("items", "hazards"),
    [(288, ["too-many-vfe-threads"]), (289, ["group-exceeds-subslice", "too-many-vfe-threads"])],
)
def test_a_group_may_fill_its_subslice(items, hazards):
    assert [
        h.code for h in dispatch("ivb-gt1", Kernel(8, True), items, items, driver="0.9").hazards
    ] == hazards


def test_an_empty_walker_is_explained_by_its_sizes():
    (hazard,) = dispatch("skl-gt2", Kernel(), (64, 4), (16, 8), driver="1.3.2").hazards
    assert (
        "larger than the global size in y, so the driver sends a command with no groups"
        in hazard.reason
    )


@pytest.mark.parametrize(
    ("device", "kernel", "driver", "origin"),
    [
        ("hsw-gt2", Kernel(), "1.3.2", "512 is the device's maximum"),
        ("skl-gt2", Kernel(8, True), "1.3.2", "448 is a subslice's 56 threads x 8 lanes"),
        ("ivb-gt1", Kernel(8, True), "patch", "256 is half the device's maximum"),
        ("hsw-gt2", Kernel(8), "patch", "512 is the walker's 64 threads x 8 lanes"),
        ("byt", Kernel(8), "patch", "256 is the GPU's 32 threads x 8 lanes"),
    ],
)
def test_a_limit_is_traced_to_its_figure(device, kernel, driver, origin):
    assert origin in dispatch(device, kernel, 2048, 2048, driver=driver).reason


@pytest.mark.parametrize(
    ("kernel", "sizes", "advice"),
    [
        (
            Kernel(),
            (100, 16),
            "Use local size 100, or local size 16 with the global size rounded up to 112 and a "
            "bounds check.",
        ),
        (Kernel(), (1024, 1024), "Use local size 256."),
        (
            Kernel(),
            (47 * 67, 47 * 67),
            "Use local size 67, or local size 256 with the global size rounded up to 3328 and a "
            "bounds check.",
        ),
        (Kernel(slm_bytes=65536, scratch_bytes=12288), (1024, 1024), "Use local size 256."),
        (Kernel(), (7, 0), "Use local size 7 (which uses only 43.7% of its lanes)."),
        (
            Kernel(required_local=512),
            (512, 512),
            "Use local size 256 (change reqd_work_group_size to match).",
        ),
        (
            Kernel(scratch_bytes=2**14),
            (64, 16),
            "Simplify the kernel until it spills at most 12,288 bytes a thread.",
        ),
    ],
)
def test_the_remedy_in_words(kernel, sizes, advice):
    reason = dispatch("byt", kernel, *sizes, driver="1.3.2").reason
    assert reason.endswith(f". {advice}"), reason
    assert "hazard" not in reason, reason


def test_the_remedy_suits_the_widest_kernel_and_the_smallest_limit():
    (judgement,) = check([Launch(8, 0)], "byt")
    assert "50.0% of its lanes" in judgement.remedy
    (judgement,) = check([Launch(8, 8)], ["gen7", "hsw"], KernelSpec(scratch_bytes=2**22))
    assert "at most 12,288 bytes" in judgement.remedy


@pytest.mark.parametrize(
    ("driver", "sizes", "where"),
    [
        (
            "1.3.2",
            ((20, 8), (16, 8)),
            "never run (the last 4 columns, x 16..19), and 32 run twice (the first 4 columns, x "
            "0..3)",
        ),
        ("1.3.2", (17, 16), "never run (the last 1 id, x 16)"),
        (
            "1.3.2",
            ((3, 3), (2, 2)),
            "never run (x 2, y 0..1; x 0..2, y 2), and 3 run up to 4 times",
        ),
        ("0.9", (2048, 1024), "never run: x 512..1023 (and every 1024, 2 times in all)"),
    ],
)
def test_the_lost_work_items_in_words(driver, sizes, where):
    assert where in dispatch("hsw-gt2", Kernel(8), *sizes, driver=driver).reason


@pytest.mark.parametrize(("extent", "most_runs"), [(64, 1), (0, 0)])
def test_a_clean_launch_runs_each_work_item_once_at_most(extent, most_runs):
    assert dispatch("byt", Kernel(), extent, 16).work_items.most_runs == most_runs
