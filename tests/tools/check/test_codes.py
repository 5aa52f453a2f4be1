"""Each finding has a code, which --allow accepts without hiding any other kind."""

import pytest

from gensim.tools.check.policy import Policy
from gensim.tools.run.report import program_report
from tests.driver.refusal_examples import CALLS
from tests.released.describe import FOLDER
from tests.tools.run.in_process import Program

CHECK = "check --device hsw-gt2 --simd 16 --no-slm"


@pytest.mark.parametrize(
    ("sizes", "codes"),
    [
        ("--global 50 --local 20", ["misplaced-edge"]),
        ("--global 2048 --local 2048", ["oversize"]),
        ("--global 8 --local 0", ["zero-local"]),
        ("--global 0 --local 8", ["empty-walker"]),
        ("--global 50x8 --local 20x16", ["misplaced-edge", "empty-walker"]),
    ],
)
def test_a_launch_is_accepted_only_if_all_its_codes_are_allowed(gensim, sizes, codes):
    line = f"{CHECK} {sizes}"
    assert f"[{', '.join(codes)}]" in gensim(line).out
    assert gensim(f"{line} --format json").json[0]["codes"] == codes
    allowed = gensim(f"{line} --allow {','.join(codes)}")
    assert (allowed.status, "not counting 1 allowed by --allow" in allowed.out) == (0, True)
    assert gensim(f"{line} --allow {','.join(['scratch', *codes[1:]])}").status == 1


def test_allowing_a_code_does_not_hide_another_outcome_of_the_same_launch(gensim):
    line = "check --device byt,hsw-gt2 --global 1000 --local 512 --allow"
    statuses = [gensim(line, names).status for names in ("oversize", "oversize,misplaced-edge")]
    assert statuses == [1, 0]


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("misplaced_edges", "Did you mean misplaced-edge"),
        ("Reordered", "Did you mean reordered"),
        ("scratch", "no finding has that code"),
        ("zzz", "it is not a code"),
    ],
)
def test_a_name_that_matches_nothing_is_reported(gensim, name, note):
    answer = gensim(f"{CHECK} --global 50 --local 20 --allow {name}")
    assert (answer.status, note in answer.out) == (1, True)


def test_a_race_can_be_allowed(gensim):
    saved = FOLDER / "races-5.jsonl"
    assert "[overtaken]" in gensim("check", saved).out
    assert gensim("check --allow reordered,callback-wait", saved).status == 1
    answer = gensim("check --allow overtaken", saved)
    assert (answer.status, "1 race allowed by --allow" in answer.out) == (0, True)


def test_overwritten_padding_is_described_exactly_and_can_be_allowed():
    program = Program("skl-gt2")
    program.ask(CALLS["padding-copied"](program))
    outcome = program.end()
    assert "Every pixel is right" in str(outcome)
    assert [outcome.exit_status(allowed=[code]) for code in ("padding-copied", "pitch")] == [0, 1]
    assert "--allow padding-copied" in " ".join(program_report(outcome, Policy()).notes)
