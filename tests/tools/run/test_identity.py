"""A finding is known by what the program chose: not by chance, and not by its words."""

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


def overlapping(size=256, offset=0, length=64, earlier_buffers=0):
    program = Program(simd=16)
    for _ in range(earlier_buffers):
        program.buffer(8)
    buffer = program.memory(program.buffer(size))
    ends = {"source": buffer, "destination": buffer, "source_offset": offset, "offset": offset}
    assert program.ask(command("clEnqueueCopyBuffer", size=length, **ends)).status == -8
    return program.end()


@pytest.fixture
def baseline(tmp_path):
    overlapping().save_baseline(tmp_path / "baseline")
    return tmp_path / "baseline"


@pytest.mark.parametrize(
    ("change", "status"),
    [({"earlier_buffers": 3}, 0), ({"size": 512}, 1), ({"offset": 8}, 1), ({"length": 32}, 1)],
)
def test_a_call_with_other_values_is_new(baseline, change, status):
    assert overlapping(**change).exit_status(baseline=baseline) == status


@pytest.mark.parametrize("name", ["run-3.jsonl", "run-4.jsonl", "baseline-1.jsonl"])
def test_rewording_breaks_no_baseline(monkeypatch, name):
    reworded = {
        key: evolve(check, cause="Other words", fault="", remedy="Mend it.")
        for key, check in checks().items()
    }
    monkeypatch.setattr("gensim.advice.refusals.checks", lambda: reworded)
    outcome = overlapping(size=4096)
    assert outcome.problems[0].startswith("clEnqueueCopyBuffer: Other words")
    assert outcome.exit_status(baseline=ROOT / "tests/released" / name) == 0


@pytest.mark.parametrize(("size", "status"), [(5 * 2**30, 0), (6 * 2**30, 1), (0, 1)])
def test_an_older_run_still_tells_calls_apart_by_the_values_that_it_shows(size, status):
    program = Program(simd=16)
    program.ask(calls.NewBuffer(1, size))
    assert program.end().exit_status(baseline=ROOT / "tests/released/run-3.jsonl") == status


def test_a_pointers_place_in_its_page_is_no_part_of_it():
    def made(place):
        return values_of_call(calls.NewBuffer(8, 64, calls.Pointer(True), place), {})

    def told(place):
        text = old_reason_templates()["constant-offset"]["text"]
        sentence = f"{text.format(given=1, limit=place)}. The call succeeds."
        return parse_old_reason(sentence, "clEnqueueNDRangeKernel", 0)

    assert made(64) == made(2048) == (("flags", "8"), ("size", "64"))
    assert told(64) == told(2048) == ("constant-offset", (("given", "1"),))


BAD = "kernel void k(global T *o) { o[SEED] = x; }"


def fault_of(text=BAD, options="-DSEED=1 -D T=int -I /a", place="/a/own.h:1:40", error="x"):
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
        ({"text": f'#line 1 "/b/own.h"\n// A note.\n{BAD.replace(" ", "  ")}'}, True),
        ({"place": "/b/own.h:9:40"}, True),
        ({"text": BAD.replace("= x", "+= x")}, False),
        ({"options": "-DSEED=1 -DT=half"}, False),
        ({"options": "-DT=int"}, False),
        ({"options": "-DSEED=1 -DT=int -Werror"}, False),
        ({"error": "y"}, False),
    ],
)
def test_a_build_is_known_by_its_code_its_errors_and_its_settled_options(change, is_same):
    assert (fault_of(**change) == fault_of()) == is_same


def test_a_baseline_has_only_findings_in_a_stable_order(gensim, tmp_path):
    def written(*extents):
        program = Program(simd=16)
        kernel = program.kernel()
        for extent in extents:
            program.launch(kernel, extent, 16)
        program.end().save(tmp_path / "run")
        gensim("check --save-baseline", tmp_path / "baseline", tmp_path / "run")
        return (tmp_path / "baseline").read_text()

    assert written(100, 32, 20) == written(20, 100, 64)
    lines = list(map(json.loads, written(20, 32).splitlines()))
    assert [line.get("values") for line in lines] == [None, {"global": "20", "local": "16"}]
    assert written(32) == '{"gensim_baseline": 1}\n'
    assert gensim("check --baseline", tmp_path / "baseline", tmp_path / "run").status == 0


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ('"gensim_baseline": 1, "call"', '"gensim_baseline": 2, "call"', "must be 1, the format"),
        ('["hsw-gt2"]', "7", "a baseline must be as gensim wrote it: gpus"),
        ("}\n{", "}\n<<<<<<< HEAD\n{", "line 2: must be one whole JSON object"),
    ],
)
def test_a_damaged_baseline_is_an_error(gensim, baseline, before, after, message):
    baseline.write_text(baseline.read_text().replace(before, after))
    answer = gensim("check --global 8 --local 8 --baseline", baseline)
    assert (answer.status, message in answer.err) == (2, True)


def test_a_baseline_is_no_list_of_launches(gensim, baseline):
    assert "give it to --baseline" in gensim("check", baseline).err


def test_every_old_sentence_belongs_to_a_current_check():
    assert old_reason_templates().keys() <= checks().keys()
