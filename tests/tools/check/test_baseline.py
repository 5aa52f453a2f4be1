"""Tests baselines: the findings in a baseline do not fail `gensim check`, but new findings do."""

import pytest
from attrs import evolve

from gensim.tools.run.layer import calls
from tests.tools.run.in_process import Program


@pytest.fixture
def save_run(tmp_path):
    """Returns a function that saves a run with the given launches, and returns the file's path."""

    def save(name, *launches, device="hsw-gt2", buffer_size=8, **run_fields):
        program = Program(device, simd=16)
        kernel = program.kernel()
        for site, global_size, local in launches:
            program.ask(calls.Enqueue(kernel, 1, (global_size,), (local,), (), (), ()), site)
        program.ask(calls.NewBuffer(1, buffer_size))
        evolve(program.end(), **run_fields).save(tmp_path / name)
        return tmp_path / name

    return save


# Each launch is (call site, global size, local size).
NON_DIVIDING, OVERSIZE = ("a.py:1", 100, 16), ("a.py:2", 1024, 1024)


@pytest.mark.parametrize(
    ("launches", "changes", "status"),
    [
        ([NON_DIVIDING, OVERSIZE], {}, 0),
        ([("moved.py:9", 100, 16)], {}, 0),
        ([("a.py:1", 101, 16)], {}, 1),
        ([OVERSIZE], {"device": "byt"}, 1),
        ([NON_DIVIDING], {"buffer_size": 0}, 1),
    ],
    ids=["same", "another line", "other values", "another GPU", "a new call"],
)
def test_only_a_finding_that_is_not_in_the_baseline_fails(
    gensim, save_run, launches, changes, status
):
    baseline = save_run("baseline", NON_DIVIDING, OVERSIZE)
    assert (
        gensim("check --baseline", baseline, save_run("now", *launches, **changes)).status == status
    )


def test_the_report_counts_known_findings_and_lists_findings_that_no_longer_occur(gensim, save_run):
    baseline = save_run("baseline", NON_DIVIDING, OVERSIZE)
    out = " ".join(gensim("check --baseline", baseline, save_run("now", NON_DIVIDING)).out.split())
    assert "not counting 1 known from the baseline" in out
    assert "1024" in out.partition("1 of 2 baseline findings no longer occur")[2]


def test_an_allow_flag_that_matches_no_refusal_is_reported(gensim, save_run):
    out = gensim("check --allow fill", save_run("now")).out
    assert "--allow fill has no effect" in out


def test_a_saved_run_truncated_at_any_line_is_an_error(gensim, save_run):
    path = save_run("now", buffer_size=0)
    lines = path.read_text().splitlines(keepends=True)
    assert gensim("check", path).status == 1
    for kept in range(len(lines)):
        path.write_text("".join(lines[:kept]))
        assert gensim("check", path).status == 2


@pytest.mark.parametrize(
    "run_fields",
    [{"program_status": 3}, {"gaps": ["unseen"]}, {"untested": ["untested"]}, {"device": "byt"}],
)
def test_an_incomplete_run_only_adds_to_a_baseline(gensim, save_run, tmp_path, run_fields):
    baseline, complete = tmp_path / "baseline", save_run("complete", NON_DIVIDING, OVERSIZE)
    gensim("check --save-baseline", baseline, complete)
    before = set(baseline.read_text().splitlines())
    partial = save_run("partial", ("a.py:3", 101, 16), **run_fields)
    answer = gensim("check --baseline", baseline, "--save-baseline", baseline, partial)
    assert "keeps 2 earlier findings" in " ".join(answer.out.split())
    assert "no longer occur" not in answer.out
    (added,) = set(baseline.read_text().splitlines()) - before
    assert '"global": "101"' in added
    assert gensim("check --baseline", baseline, complete).status == 0


def test_a_complete_run_removes_fixed_findings_from_a_baseline(gensim, save_run, tmp_path):
    baseline, complete = tmp_path / "baseline", save_run("complete", NON_DIVIDING, OVERSIZE)
    gensim("check --save-baseline", baseline, complete)
    gensim("check --save-baseline", baseline, save_run("fixed", ("a.py:1", 96, 16)))
    assert baseline.read_text() == '{"gensim_baseline": 1}\n'


def test_checking_only_launches_removes_only_launch_findings(gensim, save_run, tmp_path):
    baseline = tmp_path / "baseline"
    gensim("check --save-baseline", baseline, save_run("complete", NON_DIVIDING, buffer_size=0))
    answer = gensim("check --device hsw-gt2 --global 64 --local 8 --save-baseline", baseline)
    (kept,) = baseline.read_text().splitlines()[1:]
    assert '"cause": "empty-buffer"' in kept
    assert "Removed 1 finding" in answer.out


def test_a_blank_file_becomes_a_baseline(gensim, save_run, write):
    baseline = write("\n")
    assert gensim("check --save-baseline", baseline, save_run("clean")).status == 0
    assert baseline.read_text() == '{"gensim_baseline": 1}\n'


def test_a_hazard_is_saved_in_a_baseline(gensim, tmp_path):
    hazard = "check --device byt --driver 1.3.2 --global 8 --local 16"
    assert gensim(hazard, "--no-strict").status == 0
    assert gensim(hazard, "--save-baseline", tmp_path / "baseline").status == 1
    assert gensim(hazard, "--baseline", tmp_path / "baseline").status == 0
