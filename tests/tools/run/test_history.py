"""Calls whose fate depends on their objects' history, and on the revision."""

import re

import pytest

from gensim import run
from gensim.tools.run import calls
from tests.tools.run.in_process import CODES, Program, image

WAITS_FOR_OLD_VALUE = calls.Command("clEnqueueMarkerWithWaitList", (), "has-former-event")
PROFILE = calls.Query("clGetEventProfilingInfo", CODES["CL_PROFILING_COMMAND_END"])
BUFFER, OTHER, IMAGE = range(2**48, 2**48 + 3)
WHOLE_ROWS = calls.Command("clEnqueueCopyBufferRect", (BUFFER, OTHER, *[0] * 6, 8, 2, 1, *[0] * 4))
EMPTY_REGION = calls.Command("clEnqueueReadImage", (IMAGE, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 1))


@pytest.mark.parametrize(
    ("call", "last", "then", "first", "now"),
    [
        (WAITS_FOR_OLD_VALUE, "1.0.3", -57, "1.1.0", 0),
        (PROFILE, "1.1.0", -7, "1.1.1", 0),
        (PROFILE._replace(was_awaited=True), "1.1.0", 0, "1.1.1", 0),
        (calls.NewContext((), True), "1.1.1", -30, "1.4", -30),
        (calls.Query("clGetMemObjectInfo", 0x1109, BUFFER), "1.2.1", -30, "1.3.0", 0),
        (calls.Query("clGetDeviceInfo", 0x40E0), "1.1.1", -30, "1.1.2", 0),
        (calls.GetDevices(2), "1.2.1", -1, "1.3.0", 0),
        (calls.GetDevices(2), "1.3.0", 0, "1.3.1", -1),
        (WHOLE_ROWS, "1.2.1", 0, "1.3.0", 11),
        (EMPTY_REGION, "1.1.1", 0, "1.3.0", -30),
        (calls.Command("clEnqueueNativeKernel", (8, 0)), "1.2.1", 0, "1.3.0", -6),
    ],
)
def test_a_call_changes_with_its_commit(call, last, then, first, now):
    def ending(driver):
        program = Program(driver=driver)
        assert (program.buffer(), program.buffer(), program.ask(image()).token) == (
            BUFFER,
            OTHER,
            IMAGE,
        )
        answer = program.ask(call)
        return answer.signal or answer.status

    assert (ending(last), ending(first)) == (then, now)


def test_what_a_revision_offers():
    def extensions(driver):
        return Program("skl-gt2", driver).query("CL_DEVICE_EXTENSIONS")

    assert "cl_khr_depth_images" in set(extensions("1.3.0")) - set(extensions("1.2.1"))
    assert "cl_intel_device_side_avc_motion_estimation" in set(extensions("1.4")) - set(
        extensions("1.3.2")
    )
    programs = [Program("skl-gt2", driver) for driver in ("1.3.0", "1.3.1")]
    assert [program.build(options="-cl-std=CL2.0").status for program in programs] == [-11, 0]
    spills = [
        each.query("CL_KERNEL_SPILL_MEM_SIZE_INTEL", each.kernel())
        for each in (Program(driver="1.2.1"), Program())
    ]
    assert spills == [-30, 0]


def test_wrong_data_is_a_finding_that_no_allow_excuses(gensim, tmp_path):
    program = Program()
    svm = program.ask(calls.NewSvm(1, 1024, 0)).token
    assert not program.ask(calls.Command("clEnqueueSVMMemcpy", (1, svm, 400, 0, 1, 4))).ends_call
    program.end().save(tmp_path / "saved")
    answer = gensim("check --allow clEnqueueSVMMemcpy", tmp_path / "saved")
    assert answer.status == 1
    assert "clEnqueueSVMMemcpy gives wrong data" in answer.out


@pytest.mark.usefixtures("compiler")
def test_the_recorded_sequences(samples, c_program, capfd):
    outcome = run([c_program(samples / "programs/sequences.c", "-w")], "0x0412", driver="debian")
    recorded = (samples / "programs/sequences.hsw-gt2.txt").read_text().splitlines()
    differing = set(recorded) - set(capfd.readouterr().out.splitlines())
    assert {line.partition(":")[0] for line in differing} == {
        "svm_offsets",
        "constant_sub",
        "sampler_repeat",
        "overlap",
    }
    wrong = {call.function for call in outcome.refused_calls if call.verdict == "wrong-data"}
    assert wrong == {"clEnqueueSVMMemcpy", "clEnqueueNDRangeKernel"}
    assert re.findall(r"from (cl\w+)", " ".join(outcome.gaps)) == [
        "clCreateSampler",
        "clEnqueueCopyBuffer",
    ]


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(
    ("mode", "failing", "status", "passing"),
    [
        ("stale-event", "1.0.3", -57, "1.1.0"),
        ("profile", "1.1.0", -7, "1.1.1"),
        ("user-data", "1.1.1", -30, None),
        ("same-slot", "1.3.2", -57, None),
        ("argb", "1.3.2", -10, None),
        ("new-queue", "1.2.1", None, "1.3.0"),
    ],
)
def test_the_calls_that_users_reported(samples, c_program, mode, failing, status, passing):
    command = [c_program(samples / "programs/old-revisions.c", "-w"), mode]
    assert [call.status for call in run(command, "hsw-gt2", driver=failing).refused_calls] == [
        status
    ]
    assert not passing or run(command, "hsw-gt2", driver=passing).exit_status() == 0
