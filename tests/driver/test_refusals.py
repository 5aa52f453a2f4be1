"""Tests that each check in checks.toml can be triggered, but only in revisions that have it."""

import pytest

from device_tables.checks import checks
from device_tables.target import target_of
from gensim.advice.refusals import explain_refusal
from gensim.compiler import Source
from gensim.driver.calls.refusal import Refusal, refusals_that_apply
from gensim.tools.run.layer import calls
from gensim.tools.run.session.binaries import trailer_for
from tests.driver import refusal_examples as examples
from tests.driver.queues.race_examples import RACES
from tests.driver.refusal_examples import CALLS, OTHER_TARGETS, RULES
from tests.tools.run.conftest import PLAIN
from tests.tools.run.in_process import Program


def first_refusal(target, function, refusals):
    return next(refusals_that_apply(target, function, refusals), None)


def test_every_check_has_an_example():
    assert sorted([*CALLS, *RULES, *RACES]) == sorted(checks())


@pytest.mark.parametrize("name", CALLS)
def test_a_call_fails_its_check_and_no_other(name):
    program = Program(*OTHER_TARGETS.get(name, ("skl-gt2", "1.3.2")), simd=16)
    program.ask(CALLS[name](program))
    outcome = program.session.outcome()
    assert [finding.check for finding in outcome.refused_calls] == [name]
    assert outcome.gaps == []


@pytest.mark.parametrize("name", RULES)
def test_ported_driver_code_reports_the_expected_check(name):
    function, refusals = RULES[name]()
    refusal = first_refusal(target_of("skl-gt2", "1.3.2"), function, refusals)
    assert refusal.check == name
    assert checks()[name].applies_to(function)
    assert "{" not in explain_refusal(function, refusal)


def test_a_check_that_the_revision_lacks_is_skipped():
    refusals = [Refusal("whole-rows"), Refusal("overlap")]
    reported = [
        first_refusal(target_of("byt", driver), "clEnqueueCopyBufferRect", refusals).check
        for driver in ("1.2.1", "1.3.0")
    ]
    assert reported == ["overlap", "whole-rows"]


def test_a_misspelt_check_name_is_an_error():
    with pytest.raises(KeyError, match="whole-row"):
        first_refusal(target_of("byt", "1.3.2"), "clFinish", [Refusal("whole-row")])


def test_wrong_data_does_not_hide_a_later_check_but_a_crash_does():
    failed = [Refusal(check) for check in ("constant-offset", "ragged-size", "moved-memory")]
    applying = refusals_that_apply(target_of("byt", "debian"), "clEnqueueNDRangeKernel", failed)
    assert list(applying) == failed[:2]


@pytest.mark.parametrize(
    ("width", "offset", "harmed_under"),
    [
        (4096, 1, []),
        (4100, 0, ["1.0.1"]),
        (4099, 0, ["1.0.1", "1.0.2", "debian"]),
        (4100, 2, ["1.0.1", "1.0.2", "debian", "1.4"]),
    ],
)
def test_the_revisions_that_copy_a_wide_image_wrongly(width, offset, harmed_under):
    def is_harmed(driver):
        program = Program("hsw-gt2", driver)
        objects = examples.image(program, width=width), examples.buffer(program, 2**16)
        function, region = "clEnqueueCopyImageToBuffer", (width, 1, 1)
        return program.ask(examples.copy(*objects, function, region=region, offset=offset)).findings

    assert list(filter(is_harmed, ("1.0.1", "1.0.2", "debian", "1.4"))) == harmed_under


@pytest.mark.parametrize(
    ("driver", "height", "row_pitch", "is_reported"),
    [
        ("1.4", 4104, 2**16, True),
        ("1.4", 4104, 2**15, False),
        ("1.4", 4096, 2**16, False),
        ("debian", 4104, 2**16, False),
    ],
)
def test_only_a_large_image_in_1_4_needs_packed_host_memory(driver, height, row_pitch, is_reported):
    call = examples.new_image(
        width=8192, height=height, flags=32, has_host_pointer=True, row_pitch=row_pitch
    )
    program = Program("hsw-gt2", driver)
    program.ask(call)
    assert bool(program.session.outcome().refused_calls) == is_reported


@pytest.mark.parametrize(
    ("binary", "status"),
    [(b"junk bytes", -42), (b"abc", -30), (b"BC\xc0\xde...", 0), (b"\1GENC...", 0)],
)
def test_a_binary_with_an_unknown_header_never_reaches_the_backend(binary, status):
    program = Program()
    assert program.ask(calls.LoadBinary(binary, "")).status == status
    assert bool(program.session.outcome().gaps) == bool(status)


@pytest.mark.parametrize(("options", "status"), [("", -19), ("-cl-kernel-arg-info", 0)])
def test_a_loaded_binary_has_argument_information_only_if_its_own_build_asks(options, status):
    program, source = Program(), Source(PLAIN, "-cl-kernel-arg-info", ".", "", ())
    token = program.ask(calls.LoadBinary(trailer_for(source, []), "")).reply.token
    program.ask(calls.Build("clBuildProgram", token, options, ".", ()))
    kernel = program.ask(calls.NewKernel(token, 1, "mark", 0, (0, 0, 0), 0)).reply.token
    assert program.ask(calls.Query("clGetKernelArgInfo", 0x119A, kernel)).status == status
