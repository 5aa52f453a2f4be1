"""Tests that each check in checks.toml can be triggered, but only in revisions that have it."""

import pytest

from device_tables.checks import checks
from device_tables.target import target_of
from gensim.advice.refusals import explain_refusal
from gensim.driver.calls.refusal import Refusal, refusals_that_apply
from tests.driver.queues.race_examples import RACES
from tests.driver.refusal_examples import CALLS, OTHER_TARGETS, RULES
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
