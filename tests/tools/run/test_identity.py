"""Tests how a finding is matched with a baseline, the file that lists the known findings.

A finding is identified by the values that the program chose. Its message, and values that vary
from run to run, are ignored.
"""

import json

import pytest
from attrs import evolve

from device_tables.checks import checks
from device_tables.target import target_of
from gensim.compiler import BuildError, Source
from gensim.tools.run.findings import FailedBuild
from gensim.tools.run.layer import calls
from gensim.tools.run.older_runs import old_reason_templates, parse_old_reason
from gensim.tools.run.session.identity import values_of_build, values_of_call
from tests.conftest import ROOT
from tests.tools.run.in_process import Program, command


def overlapping_copy(size=256, offset=0, length=64, earlier_buffers=0):
    """Returns the outcome of a program that copies part of a buffer onto itself."""
    program = Program(simd=16)
    for _ in range(earlier_buffers):
        program.buffer(8)
    buffer = program.memory(program.buffer(size))
    copy_arguments = {
        "source": buffer,
        "destination": buffer,
        "source_offset": offset,
        "offset": offset,
    }
    assert program.ask(command("clEnqueueCopyBuffer", size=length, **copy_arguments)).status == -8
    return program.end()


@pytest.fixture
def baseline(tmp_path):
    overlapping_copy().save_baseline(tmp_path / "baseline")
    return tmp_path / "baseline"


@pytest.mark.parametrize(
    ("change", "status"),
    [({"earlier_buffers": 3}, 0), ({"size": 512}, 1), ({"offset": 8}, 1), ({"length": 32}, 1)],
)
def test_a_call_with_different_arguments_does_not_match_the_baseline(baseline, change, status):
    assert overlapping_copy(**change).exit_status(baseline=baseline) == status


@pytest.mark.parametrize("name", ["run-3.jsonl", "run-4.jsonl", "baseline-1.jsonl"])
def test_a_baseline_still_matches_after_messages_are_reworded(monkeypatch, name):
    reworded = {
        key: evolve(check, cause="Other words", fault="", remedy="Fix it.")
        for key, check in checks().items()
    }
    monkeypatch.setattr("gensim.advice.refusals.checks", lambda: reworded)
    outcome = overlapping_copy(size=4096)
    assert outcome.problems[0].startswith("clEnqueueCopyBuffer: Other words")
    assert outcome.exit_status(baseline=ROOT / "tests/released" / name) == 0


@pytest.mark.parametrize(("size", "status"), [(5 * 2**30, 0), (6 * 2**30, 1), (0, 1)])
def test_an_older_saved_run_distinguishes_calls_by_the_values_in_its_messages(size, status):
    program = Program(simd=16)
    program.ask(calls.NewBuffer(1, size))
    assert program.end().exit_status(baseline=ROOT / "tests/released/run-3.jsonl") == status


def test_a_pointers_offset_in_its_page_does_not_identify_a_finding():
    def values_from_call(place):
        return values_of_call(calls.NewBuffer(8, 64, calls.Pointer(True), place), {})

    def values_from_old_message(place):
        text = old_reason_templates()["constant-offset"]["text"]
        sentence = f"{text.format(given=1, limit=place)}. The call succeeds."
        return parse_old_reason(sentence, "clEnqueueNDRangeKernel", 0)

    assert values_from_call(64) == values_from_call(2048) == (("flags", "8"), ("size", "64"))
    assert (
        values_from_old_message(64)
        == values_from_old_message(2048)
        == ("constant-offset", (("given", "1"),))
    )


BAD_SOURCE = "kernel void k(global T *o) { o[SEED] = x; }"


def build_faults(
    text=BAD_SOURCE, options="-DSEED=1 -D T=int -I /a", place="/a/own.h:1:40", error="x"
):
    log = f"{place}: error: use of undeclared identifier '{error}'"
    values = values_of_build((Source(text, options),))
    failed = FailedBuild(
        target_of("byt", "1.3.2"), BuildError("", log), None, ("k",), options, values=values
    )
    return list(failed.faults(strict=True))


@pytest.mark.parametrize(
    ("change", "is_same"),
    [
        ({"options": "-DSEED=48213 -DT=int -DRUN_77 -DFOLDER=/tmp/a8 -I/b"}, True),
        ({"text": f'#line 1 "/b/own.h"\n// A note.\n{BAD_SOURCE.replace(" ", "  ")}'}, True),
        ({"place": "/b/own.h:9:40"}, True),
        ({"text": BAD_SOURCE.replace("= x", "+= x")}, False),
        ({"options": "-DSEED=1 -DT=half"}, False),
        ({"options": "-DT=int"}, False),
        ({"options": "-DSEED=1 -DT=int -Werror"}, False),
        ({"error": "y"}, False),
    ],
)
def test_a_failed_build_is_identified_by_its_code_errors_and_stable_options(change, is_same):
    assert (build_faults(**change) == build_faults()) == is_same


def test_a_baseline_has_only_findings_in_a_stable_order(gensim, tmp_path):
    def baseline_text(*extents):
        program = Program(simd=16)
        kernel = program.kernel()
        for extent in extents:
            program.launch(kernel, extent, 16)
        program.end().save(tmp_path / "run")
        gensim("check --save-baseline", tmp_path / "baseline", tmp_path / "run")
        return (tmp_path / "baseline").read_text()

    assert baseline_text(100, 32, 20) == baseline_text(20, 100, 64)
    lines = list(map(json.loads, baseline_text(20, 32).splitlines()))
    assert [line.get("values") for line in lines] == [None, {"global": "20", "local": "16"}]
    assert baseline_text(32) == '{"gensim_baseline": 1}\n'
    assert gensim("check --baseline", tmp_path / "baseline", tmp_path / "run").status == 0


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ('"gensim_baseline": 1, "call"', '"gensim_baseline": 2, "call"', "must be 1 (the format"),
        ('["hsw-gt2"]', "7", "a baseline is not in the format that gensim writes: gpus"),
        (
            "}\n{",
            "}\n<<<<<<< HEAD\n{",
            "line 2: invalid JSON (Expecting value); expected a complete JSON object",
        ),
    ],
)
def test_a_damaged_baseline_is_an_error(gensim, baseline, before, after, message):
    baseline.write_text(baseline.read_text().replace(before, after))
    answer = gensim("check --global 8 --local 8 --baseline", baseline)
    assert (answer.status, message in answer.err) == (2, True)


def test_check_rejects_a_baseline_given_as_a_list_of_launches(gensim, baseline):
    assert "pass it to --baseline" in gensim("check", baseline).err


def test_every_message_of_an_older_saved_run_belongs_to_a_current_check():
    assert old_reason_templates().keys() <= checks().keys()
