"""Tests OpenCL calls whose result depends on earlier calls or on the revision of Beignet."""

import re
import sys
from functools import partial

import pytest

from gensim import run
from gensim.tools.run.layer import calls
from tests.tools.run.conftest import PROGRAMS
from tests.tools.run.in_process import CODES, SOME_POINTER, Program, command, image

ORIGIN = (0, 0, 0)


def marker_that_reuses_an_event_variable(_):
    return calls.Command("clEnqueueMarkerWithWaitList", wait_list="has-former-event")


def profile(_, was_awaited=False):
    code = CODES["CL_PROFILING_COMMAND_END"]
    return calls.Query("clGetEventProfilingInfo", code, was_awaited=was_awaited)


def uses_svm_pointer(program):
    return calls.Query("clGetMemObjectInfo", CODES["CL_MEM_USES_SVM_POINTER"], program.buffer())


def copy_of_whole_rows(program):
    return command(
        "clEnqueueCopyBufferRect",
        source=program.memory(program.buffer()),
        destination=program.memory(program.buffer()),
        source_origin=ORIGIN,
        origin=ORIGIN,
        region=(8, 2, 1),
    )


def read_of_empty_region(program):
    return command(
        "clEnqueueReadImage",
        memory=program.memory(program.image()),
        origin=ORIGIN,
        region=(0, 1, 1),
        pointer=SOME_POINTER,
    )


@pytest.mark.parametrize(
    ("make_call", "older", "older_result", "newer", "newer_result"),
    [
        (marker_that_reuses_an_event_variable, "1.0.3", -57, "1.1.0", 0),
        (profile, "1.1.0", -7, "1.1.1", 0),
        (partial(profile, was_awaited=True), "1.1.0", 0, "1.1.1", 0),
        (lambda _: calls.NewContext((), True), "1.1.1", -30, "1.4", -30),
        (uses_svm_pointer, "1.2.1", -30, "1.3.0", 0),
        (lambda _: calls.Query("clGetDeviceInfo", 0x40E0), "1.1.1", -30, "1.1.2", 0),
        (lambda _: calls.Query("clGetPipeInfo", 0x1120), "1.2.1", 11, "1.3.0", 0),
        (lambda _: calls.GetDevices(2), "1.2.1", -1, "1.3.0", 0),
        (lambda _: calls.GetDevices(2), "1.3.0", 0, "1.3.1", -1),
        (copy_of_whole_rows, "1.2.1", 0, "1.3.0", 11),
        (read_of_empty_region, "1.1.1", 0, "1.3.0", -30),
        (lambda _: command("clEnqueueNativeKernel", size=8), "1.2.1", 0, "1.3.0", -6),
    ],
)
def test_the_result_of_a_call_differs_between_revisions(
    make_call, older, older_result, newer, newer_result
):
    def result_on(driver):
        program = Program(driver=driver)
        answer = program.ask(make_call(program))
        return answer.signal or answer.status

    assert (result_on(older), result_on(newer)) == (older_result, newer_result)


def test_a_1d_image_is_as_wide_as_its_buffer():
    program = Program()
    description = image()._replace(image_type=0x10F6, height=0, buffer=program.buffer(1000))
    query = calls.Query(
        "clGetImageInfo", CODES["CL_IMAGE_WIDTH"], program.ask(description).reply.token
    )
    assert int.from_bytes(program.ask(query).reply.value, sys.byteorder) == 250


def test_a_copy_within_a_1d_image_array_overlaps_even_if_the_region_has_depth_0():
    program = Program()
    token = program.ask(image()._replace(image_type=0x10F5, array_size=3)).reply.token
    array = program.memory(token)
    where = {"source_origin": ORIGIN, "origin": ORIGIN, "region": (2, 2, 0)}
    copy = command("clEnqueueCopyImage", source=array, destination=array, **where)
    assert program.ask(copy).status == -8


def test_extensions_build_options_and_queries_depend_on_the_revision():
    def extensions(driver):
        return Program("skl-gt2", driver).query("CL_DEVICE_EXTENSIONS")

    assert "cl_khr_depth_images" in set(extensions("1.3.0")) - set(extensions("1.2.1"))
    assert "cl_intel_device_side_avc_motion_estimation" in set(extensions("1.4")) - set(
        extensions("1.3.2")
    )
    programs = [Program("skl-gt2", driver) for driver in ("1.3.0", "1.3.1")]
    assert [program.build(options="-cl-std=CL2.0").status for program in programs] == [-11, 0]
    spills = [
        program.query("CL_KERNEL_SPILL_MEM_SIZE_INTEL", program.kernel())
        for program in (Program(driver="1.2.1"), Program())
    ]
    assert spills == [-30, 0]


def test_allowing_a_function_does_not_accept_corrupt_data(gensim, tmp_path):
    program = Program()
    svm = program.ask(calls.NewSvm(1, 1024, 0)).reply.token
    inside = calls.Pointer(True, program.memory(svm), svm_offset=400)
    copy = command("clEnqueueSVMMemcpy", pointer=inside, source_pointer=SOME_POINTER, size=4)
    assert not program.ask(copy).ends_call
    program.end().save(tmp_path / "saved")
    answer = gensim("check --allow clEnqueueSVMMemcpy", tmp_path / "saved")
    assert answer.status == 1
    assert "clEnqueueSVMMemcpy may corrupt data" in answer.out


@pytest.mark.usefixtures("compiler")
def test_call_sequences_match_the_recording_from_debians_driver(c_program, capfd):
    outcome = run([c_program(PROGRAMS / "sequences.c", "-w")], "0x0412", driver="debian")
    recorded = (PROGRAMS / "sequences.hsw-gt2.txt").read_text().splitlines()
    differing = set(recorded) - set(capfd.readouterr().out.splitlines())
    names = {line.partition(":")[0] for line in differing}
    # Beignet accepts these two calls, which OpenCL forbids. The backend may accept or reject them.
    invalid = {"sampler_repeat": "clCreateSampler", "overlap": "clEnqueueCopyBuffer"}
    assert names - set(invalid) == {"svm_offsets", "constant_sub"}
    wrong = {call.function for call in outcome.refused_calls if call.verdict == "wrong-data"}
    assert wrong == {"clEnqueueSVMMemcpy", "clEnqueueNDRangeKernel"}
    assert re.findall(r"from (cl\w+)", " ".join(outcome.gaps)) == [
        function for name, function in invalid.items() if name in names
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
def test_failures_that_beignet_users_reported_are_reproduced(
    c_program, mode, failing, status, passing
):
    arguments = [c_program(PROGRAMS / "old-revisions.c", "-w"), mode]
    assert [call.status for call in run(arguments, "hsw-gt2", driver=failing).refused_calls] == [
        status
    ]
    assert not passing or run(arguments, "hsw-gt2", driver=passing).exit_status() == 0
