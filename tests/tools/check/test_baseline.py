"""A baseline excuses the findings that it has, and no others."""

import pytest
from attrs import evolve

from gensim.tools.run.layer import calls
from tests.tools.run.in_process import Program


@pytest.fixture
def saved(tmp_path):
    def save(name, *launches, device="hsw-gt2", buffer_size=8, **ending):
        program = Program(device, simd=16)
        kernel = program.kernel()
        for site, extent, local in launches:
            program.ask(calls.Enqueue(kernel, 1, (extent,), (local,), (), (), ()), site)
        program.ask(calls.NewBuffer(1, buffer_size))
        evolve(program.end(), **ending).save(tmp_path / name)
        return tmp_path / name

    return save


STRIPE, OVERSIZE = ("a.py:1", 100, 16), ("a.py:2", 1024, 1024)


@pytest.mark.parametrize(
    ("launches", "more", "status"),
    [
        ([STRIPE, OVERSIZE], {}, 0),
        ([("moved.py:9", 100, 16)], {}, 0),
        ([("a.py:1", 101, 16)], {}, 1),
        ([OVERSIZE], {"device": "byt"}, 1),
        ([STRIPE], {"buffer_size": 0}, 1),
    ],
    ids=["same", "another line", "other values", "another GPU", "a new call"],
)
def test_only_what_is_new_fails(gensim, saved, launches, more, status):
    baseline = saved("baseline", STRIPE, OVERSIZE)
    assert gensim("check --baseline", baseline, saved("now", *launches, **more)).status == status


def test_it_tells_what_is_known_and_what_has_gone(gensim, saved):
    baseline = saved("baseline", STRIPE, OVERSIZE)
    out = " ".join(gensim("check --baseline", baseline, saved("now", STRIPE)).out.split())
    assert "apart from 1 known from the baseline" in out
    assert "1024" in out.partition("No longer")[2]


def test_an_allow_that_matches_nothing_is_told(gensim, saved):
    assert "--allow matches no refusal for fill" in gensim("check --allow fill", saved("now")).out


def test_a_file_with_any_line_cut_off_does_not_pass(gensim, saved):
    path = saved("now", buffer_size=0)
    lines = path.read_text().splitlines(keepends=True)
    assert gensim("check", path).status == 1
    for kept in range(len(lines)):
        path.write_text("".join(lines[:kept]))
        assert gensim("check", path).status == 2


@pytest.mark.parametrize(
    "how",
    [{"program_status": 3}, {"gaps": ["unseen"]}, {"untested": ["untested"]}, {"device": "byt"}],
)
def test_a_run_that_did_not_see_everything_only_adds_to_a_baseline(gensim, saved, tmp_path, how):
    baseline, whole = tmp_path / "baseline", saved("whole", STRIPE, OVERSIZE)
    gensim("check --save-baseline", baseline, whole)
    before = set(baseline.read_text().splitlines())
    partial = saved("partial", ("a.py:3", 101, 16), **how)
    answer = gensim("check --baseline", baseline, "--save-baseline", baseline, partial)
    assert "keeps 2 earlier findings" in " ".join(answer.out.split())
    assert "No longer found" not in answer.out
    (added,) = set(baseline.read_text().splitlines()) - before
    assert '"global": "101"' in added
    assert gensim("check --baseline", baseline, whole).status == 0


def test_a_complete_run_removes_what_was_fixed(gensim, saved, tmp_path):
    baseline, whole = tmp_path / "baseline", saved("whole", STRIPE, OVERSIZE)
    gensim("check --save-baseline", baseline, whole)
    gensim("check --save-baseline", baseline, saved("fixed", ("a.py:1", 96, 16)))
    assert baseline.read_text() == '{"gensim_baseline": 1}\n'


def test_a_list_of_launches_removes_only_the_findings_of_launches(gensim, saved, tmp_path):
    baseline = tmp_path / "baseline"
    gensim("check --save-baseline", baseline, saved("whole", STRIPE, buffer_size=0))
    answer = gensim("check --device hsw-gt2 --global 64 --local 8 --save-baseline", baseline)
    (kept,) = baseline.read_text().splitlines()[1:]
    assert '"cause": "empty-buffer"' in kept
    assert "Removed 1 finding" in answer.out


def test_a_blank_file_becomes_a_baseline(gensim, saved, write):
    baseline = write("\n")
    assert gensim("check --save-baseline", baseline, saved("clean")).status == 0
    assert baseline.read_text() == '{"gensim_baseline": 1}\n'


def test_a_hazard_is_saved_in_a_baseline(gensim, tmp_path):
    hazard = "check --device byt --driver 1.3.2 --global 8 --local 16"
    assert gensim(hazard, "--no-strict").status == 0
    assert gensim(hazard, "--save-baseline", tmp_path / "baseline").status == 1
    assert gensim(hazard, "--baseline", tmp_path / "baseline").status == 0
