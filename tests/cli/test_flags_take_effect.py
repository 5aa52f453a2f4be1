"""Tests that an accepted flag either affects the result or is reported as having no effect."""

import json

import pytest

from tests.conftest import ROOT

FORK = ROOT / "docs/examples/fork.toml"
LOW_LIMIT_FORK = """
format = 1
name = "low"
based_on = "1.3.2"
[devices.hsw-gt2]
max_work_group_size = 8
"""


@pytest.fixture
def passing_run(write):
    """Writes a saved run with one launch that passes on Debian's build, and returns its path."""
    made_for = {"gensim_trace": 1, "device": "hsw-gt2", "driver": "1.3.2-8"}
    launch = {"global": [64], "local": [16], "simd": 16, "uses_slm": False}
    return write(json.dumps(made_for | launch), "saved.jsonl")


def test_a_fork_from_tables_overrides_the_driver_of_a_saved_run(gensim, write, passing_run):
    assert gensim("check", passing_run).status == 0
    answer = gensim("check --tables", write(LOW_LIMIT_FORK, "low.toml"), passing_run)
    assert answer.status == 1
    assert "Beignet low" in answer.out


def test_a_saved_run_keeps_its_driver_on_another_gpu(gensim, passing_run):
    assert "1.3.2-8" in gensim("check --device byt", passing_run).out


@pytest.mark.parametrize(
    ("line", "note"),
    [
        (f"table --driver 1.3.2 --tables {FORK}", "its fork 'wide' was not selected"),
        (f"drivers --driver 1.3.2 --tables {FORK}", "its fork 'wide' was not selected"),
        (f"diff 0.9 patch --tables {FORK}", "its fork 'wide' was not selected"),
        ("dispatch --device byt --global 8 --lanes --format json", "--lanes has no effect"),
        ("verify --device byt --simd 8 --slm --allow-inherited", "--allow-inherited has no effect"),
        ("verify --device byt --simd 8 --slm --no-strict", "--no-strict has no effect"),
    ],
)
def test_a_flag_with_no_effect_causes_a_note(gensim, line, note):
    answer = gensim(line)
    assert note in " ".join((answer.out + answer.err).split())


def test_a_kernel_flag_that_the_file_overrides_causes_a_note(gensim, write):
    table = write("global,local,simd\n64,16,16\n")
    assert "--simd was ignored" in gensim("check --simd 8", table).out
    assert "was ignored" not in gensim("check --simd 16", table).out


def test_a_flag_repeated_with_a_different_value_is_an_error(gensim):
    answer = gensim("check --global 100 --global 64 --local 16")
    assert (answer.status, "--global was given twice" in answer.err) == (2, True)
    assert gensim("check --global 64 --global 64 --local 16").status == 0


def test_crosscheck_rejects_a_timeout_without_a_live_device(gensim):
    answer = gensim("crosscheck --timeout 5 --replay", ROOT / "tests/released/crosscheck-1.json")
    assert (answer.status, "--timeout needs a live device" in answer.err) == (2, True)
