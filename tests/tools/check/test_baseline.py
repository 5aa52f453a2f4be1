"""A baseline excuses the findings that it has, and no others."""

import pytest

from gensim.tools.run import calls
from tests.tools.run.in_process import Program


@pytest.fixture
def saved(tmp_path):
    def save(name, *launches, device="hsw-gt2", buffer_size=8):
        program = Program(device, simd=16)
        kernel = program.kernel()
        for site, extent, local in launches:
            program.ask(calls.Enqueue(kernel, 1, (extent,), (local,), (), (), ()), site)
        program.ask(calls.NewBuffer(1, buffer_size))
        program.end().save(tmp_path / name)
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
