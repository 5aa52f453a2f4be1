"""Tests that `gensim explain` bases its report on the user's own GPU, driver and launch sizes."""

import re
from pathlib import Path

import pytest

from gensim import explain

PASTED = Path(__file__).with_name("pasted")
LAUNCH = (PASTED / "opencv-error.txt").read_text()
IRIS_XE = "00:02.0 VGA compatible controller [0300]: Intel Corporation [Iris Xe] [8086:9a49]"


def test_an_unsupported_gpu_is_reported_first_and_checked_under_a_driver_that_supports_it(gensim):
    out = gensim("explain --driver 1.3.2", f"UHD 630\n{LAUNCH}").out
    assert "does not support it" in out.splitlines()[0]
    assert "gensim check --driver 1.3.2-8 --device cfl-gt2 --global 640x480 --local 32x32" in out
    assert "hsw" not in out


def test_launches_are_not_checked_on_a_gpu_that_no_beignet_version_supports(gensim):
    answer = gensim("explain", f"{IRIS_XE}\n{LAUNCH}")
    assert (answer.status, "No version of Beignet supports" in answer.out.splitlines()[0]) == (
        1,
        True,
    )
    assert not re.search("gensim check|are the cause", answer.out)
    assert explain(f"{IRIS_XE}\n{LAUNCH}").judgements == []


def test_the_verdict_and_advice_come_first_and_the_suggested_command_repeats_the_reason(gensim):
    out = gensim("explain", PASTED / "opencv-error.txt", PASTED / "device-line.txt").out
    verdict, advice = out.splitlines()[3:5]
    assert verdict.startswith("  refused under Beignet 1.3.2 on hsw-gt2: The local size 32x32")
    assert advice == "  Use local size 16x16."
    assert "are the cause" not in out
    (command,) = re.findall(r"gensim (check .*)", out)
    assert verdict.partition(": ")[2] in gensim(command).out


@pytest.mark.parametrize(("driver", "is_reported"), [("1.3.2", False), ("1.2.1", True)])
def test_a_driver_flag_that_contradicts_the_text_is_reported(gensim, driver, is_reported):
    out = gensim(f"explain --driver {driver}", "HD 4600, beignet 1.3").out
    assert ("This overrides version 1.3 in the text." in out) == is_reported


@pytest.mark.parametrize(("second", "codes"), [("7", ["two-llvms"]), ("9", [])])
def test_two_llvm_versions_in_a_backtrace_are_recognised_as_a_conflict(second, codes):
    frames = ["/usr/lib/libLLVM-9.so.1", *["/usr/lib/libOpenCL.so.1"] * 9, f"libLLVM-{second}.so.1"]
    text = "".join(f"#{n} 0x00007f in ?? () from {name}\n" for n, name in enumerate(frames))
    found = explain(f"beignet 1.3 gets SIGABRT\n{text}")
    assert [message.code for message in found.pasted.messages] == codes


@pytest.mark.parametrize(
    ("machine", "loses_remainder"),
    [
        ("HD 4600, beignet 1.3", True),
        ("HD 520, beignet 1.3", False),
        ("HD 4600, beignet 1.2", False),
    ],
)
def test_the_causes_of_wrong_results_depend_on_the_gpu_and_the_revision(machine, loses_remainder):
    found = explain(f"{machine}\nThe kernel gives wrong results.")
    causes = " ".join(found.causes_of_wrong_values)
    assert (found.exit_status, "last rows never run" in causes) == (2, loses_remainder)
    assert "__constant" in causes
    assert "packed struct" in causes


HASWELL_LOG = """Device Name  Intel(R) HD Graphics Haswell GT2 Desktop
Max compute units  20
Device Version  OpenCL 1.2 beignet 1.3
clEnqueueNDRangeKernel('blur', dims=1, globalsize=448x1x1, localsize=448x1x1)
"""


@pytest.mark.parametrize(
    ("text", "devices", "checked"),
    [
        (HASWELL_LOG, "HD 520", ["skl-gt2"]),
        (HASWELL_LOG, ["HD 520", "HD 4600"], ["skl-gt2", "hsw-gt2"]),
        ("HD 520, 23 EUs", "skl-gt2", ["skl-gt2 (23 EUs)"]),
        ("HD 520, 23 EUs", ["HD 520", "HD 5500"], ["skl-gt2 (23 EUs)", "bdw-gt2"]),
        ("beignet 1.3, 16 EUs", "chv", ["chv (16 EUs)"]),
        ("beignet 1.3, 20 EUs", ["HD 4600", "HD 520"], ["hsw-gt2", "skl-gt2"]),
    ],
)
def test_an_eu_count_applies_only_to_the_gpu_that_it_describes(text, devices, checked):
    assert explain(text, devices).to_dict()["gpus"][0]["devices"] == checked


def test_a_haswell_eu_count_does_not_make_a_launch_fail_on_skylake():
    assert [judgement.verdict for judgement in explain(HASWELL_LOG, "HD 520").judgements] == [
        "runs"
    ]


def test_an_eu_count_that_matches_no_product_of_the_selected_gpu_is_reported(gensim):
    out = " ".join(gensim("explain --device 'HD 520'", "beignet 1.3, 20 EUs").out.split())
    assert "reports 20 EUs, so gensim simulated skl-gt2 with that count" in out


@pytest.mark.parametrize(
    ("driver", "cause"),
    [("debian", "A new command skips the queue"), ("1.3.2", "waiting for an event")],
)
def test_intermittent_wrong_results_lead_with_the_revisions_race(driver, cause):
    text = "My OpenCV loop gives wrong pixels every few seconds on an HD 4600"
    first, *others = explain(text, driver=driver).causes_of_wrong_values
    assert cause in first
    assert "Even in an in-order queue" not in " ".join(others)
