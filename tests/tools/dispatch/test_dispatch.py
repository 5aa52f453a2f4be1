"""Tests `dispatch`: the verdict for a single launch, its explanation, and input validation."""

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
    ("driver", "device", "kernel", "sizes", "verdict", "counts", "hazards", "phrase"),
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
            "inferred, not observed on hardware",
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
            "Every local size has the hazard",
        ),
    ],
)
def test_a_launch_has_the_expected_verdict_counts_hazards_and_reason(
    driver, device, kernel, sizes, verdict, counts, hazards, phrase
):
    answer = dispatch(device, kernel, *sizes, driver=driver).to_dict()
    assert answer["verdict"] == verdict
    assert (
        tuple(answer["work_items"][key] for key in ("executed", "dropped", "duplicated")) == counts
    )
    assert [hazard["code"] for hazard in answer["hazards"]] == hazards
    assert phrase in answer["reason"]


def test_the_stale_payload_hazard_reports_the_payload_and_thread_counts():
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
def test_a_workaround_is_found_and_runs_correctly(driver, device, kernel, axes):
    run = dispatch(device, kernel, *zip(*axes, strict=True), driver=driver)
    working, advice, _ = find_workaround((Case(run.target, kernel),), run.launch)
    if (driver, device) == ("0.9", "ivb-gt1"):
        assert "Every local size has the hazard" in advice
        return
    assert working[0].global_size == run.launch.global_size
    assert all(simulate(run.target, kernel, launch).clean for launch in working)


def test_numpy_sizes_become_plain_json_values():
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
def test_invalid_launch_sizes_are_rejected(sizes):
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
def test_invalid_kernel_properties_are_rejected(properties):
    with pytest.raises(ValueError, match=r"must be .*, not "):
        Kernel(**properties)


def test_kernel_fills_in_defaults_for_omitted_properties():
    assert Kernel(8, slm_bytes=4) == Kernel(8, True, 4, 128, 0, None)


def test_numpy_values_in_a_kernel_spec_become_plain_json_values():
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
        ("hsw-gt2", (2**33 - 1, 2), ["remainder at work-group 0"]),
        ("hsw-gt2", (2**33 + 1, 2), ["remainder at work-group 0", "work-groups in 32 bits"]),
        ("hsw-gt2", (2**32, 1), ["work-groups in 32 bits"]),
        ("skl-gt2", (2**33 - 1, 2), ["work-groups in 32 bits"]),
    ],
)
def test_the_reason_names_only_the_bugs_that_the_walkers_show(device, sizes, causes):
    reason = dispatch(device, Kernel(), *sizes, driver="1.3.2").reason
    phrases = [
        "remainder at work-group 0",
        "work-groups in 32 bits",
        "six bits",
        "does not match any known Beignet bug",
    ]
    assert [cause for cause in phrases if cause in reason] == causes


def test_the_thread_count_field_is_a_cause_only_on_overflow():
    assert "six bits" not in dispatch("hsw-gt2", Kernel(8), 513, 512, driver="1.3.2").reason
    assert (
        "the driver writes 64, the GPU reads 0"
        in dispatch("hsw-gt2", Kernel(8), 520, 520, driver="0.9").reason
    )


def test_a_misplaced_walker_with_no_work_groups_is_not_a_cause():
    assert (
        causes_of_wrong_result(dispatch("hsw-gt2", Kernel(), (5, 0), (2, 1), driver="1.3.2")) == {}
    )


def test_an_injected_bug_is_not_attributed_to_a_known_bug(monkeypatch):
    monkeypatch.setattr(gpgpu, "right_mask_for", lambda *_: 1)
    assert "The cause does not match any known Beignet bug" in result_and_cause(
        dispatch("skl-gt2", Kernel(), 100, 16, driver="1.3.2")
    )


def result_and_cause(run):
    return f"{describe_result(run)} {explain_cause(run)}"


def test_duplicated_work_items_alone_make_the_verdict_wrong(monkeypatch):
    real_plan_launch = enqueue.plan_launch
    monkeypatch.setattr(
        enqueue,
        "plan_launch",
        lambda *arguments: (plan := real_plan_launch(*arguments))._replace(parts=plan.parts * 2),
    )
    run = dispatch("byt", Kernel(), 64, 16)
    assert run.verdict == "wrong"
    assert run.work_items.dropped == 0
    assert run.work_items.duplicated == 64


def test_work_items_outside_the_global_size_alone_make_the_verdict_wrong(monkeypatch):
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
    assert "16 run outside the global size" in result_and_cause(run)


@pytest.mark.parametrize(("offset", "hazards"), [(2**32 - 65, []), (2**32 - 64, ["id-overflow"])])
def test_the_offset_counts_towards_id_overflow(offset, hazards):
    assert [
        hazard.code for hazard in dispatch("byt", Kernel(), 64, 16, offset=offset).hazards
    ] == hazards


@pytest.mark.parametrize(
    ("items", "hazards"),
    [(288, ["too-many-vfe-threads"]), (289, ["group-exceeds-subslice", "too-many-vfe-threads"])],
)
def test_a_work_group_may_fill_a_subslice_but_not_exceed_it(items, hazards):
    assert [
        h.code for h in dispatch("ivb-gt1", Kernel(8, True), items, items, driver="0.9").hazards
    ] == hazards


def test_the_empty_walker_hazard_names_the_dimension_with_no_work_groups():
    (hazard,) = dispatch("skl-gt2", Kernel(), (64, 4), (16, 8), driver="1.3.2").hazards
    assert (
        "larger than the global size in y, so the work-items run in smaller remainder work-groups. "
        "The driver also sends its usual command for the full work-groups, although there are none"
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
def test_the_reason_explains_where_the_limit_comes_from(device, kernel, driver, origin):
    assert origin in dispatch(device, kernel, 2048, 2048, driver=driver).reason


@pytest.mark.parametrize(
    ("kernel", "sizes", "advice"),
    [
        (
            Kernel(),
            (100, 16),
            "Use local size 100, or local size 16 with the global size rounded up to 112 and a "
            "bounds check in the kernel.",
        ),
        (Kernel(), (1024, 1024), "Use local size 256."),
        (
            Kernel(),
            (47 * 67, 47 * 67),
            "Use local size 67, or local size 256 with the global size rounded up to 3328 and a "
            "bounds check in the kernel.",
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
            "Simplify the kernel until it spills at most 12,288 bytes per thread.",
        ),
    ],
)
def test_the_reason_ends_with_the_workaround(kernel, sizes, advice):
    reason = dispatch("byt", kernel, *sizes, driver="1.3.2").reason
    assert reason.endswith(f". {advice}"), reason
    assert "hazard" not in reason, reason


def test_the_workaround_uses_the_widest_simd_width_and_the_smallest_limit():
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
        ("0.9", (2048, 1024), "never run: x 512..1023 (repeated every 1024 ids, 2 times in all)"),
    ],
)
def test_the_reason_locates_the_lost_and_duplicated_work_items(driver, sizes, where):
    assert where in dispatch("hsw-gt2", Kernel(8), *sizes, driver=driver).reason


@pytest.mark.parametrize(("global_size", "most_runs"), [(64, 1), (0, 0)])
def test_a_correct_launch_runs_each_work_item_at_most_once(global_size, most_runs):
    assert dispatch("byt", Kernel(), global_size, 16).work_items.most_runs == most_runs
