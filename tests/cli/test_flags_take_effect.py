"""A flag that is accepted changes the answer, or the command says that it does not."""

import json

import pytest

from tests.conftest import ROOT

FORK = ROOT / "docs/examples/fork.toml"
LOW = """
format = 1
name = "low"
based_on = "1.3.2"
[devices.hsw-gt2]
max_work_group_size = 8
"""


@pytest.fixture
def passing_run(write):
    """A saved run under Debian's build whose only launch passes."""
    made_for = {"gensim_trace": 1, "device": "hsw-gt2", "driver": "1.3.2-8"}
    launch = {"global": [64], "local": [16], "simd": 16, "uses_slm": False}
    return write(json.dumps(made_for | launch), "saved.jsonl")


def test_a_fork_is_the_driver_for_a_saved_run_too(gensim, write, passing_run):
    assert gensim("check", passing_run).status == 0
    answer = gensim("check --tables", write(LOW, "low.toml"), passing_run)
    assert answer.status == 1
    assert "Beignet low" in answer.out


def test_a_saved_run_keeps_its_driver_on_another_gpu(gensim, passing_run):
    assert "1.3.2-8" in gensim("check --device byt", passing_run).out


@pytest.mark.parametrize(
    ("line", "note"),
    [
        (f"table --driver 1.3.2 --tables {FORK}", "its fork, wide, was not named"),
        (f"drivers --driver 1.3.2 --tables {FORK}", "its fork, wide, was not named"),
        (f"diff 0.9 patch --tables {FORK}", "its fork, wide, was not named"),
        ("dispatch --device byt --global 8 --lanes --format json", "--lanes has no effect"),
        ("verify --device byt --simd 8 --slm --allow-inherited", "--allow-inherited has no effect"),
        ("verify --device byt --simd 8 --slm --no-strict", "--no-strict has no effect"),
    ],
)
def test_a_flag_with_no_effect_is_pointed_out(gensim, line, note):
    answer = gensim(line)
    assert note in " ".join((answer.out + answer.err).split())


def test_a_kernel_flag_that_the_file_overrules_is_pointed_out(gensim, write):
    table = write("global,local,simd\n64,16,16\n")
    assert "--simd was not applied" in gensim("check --simd 8", table).out
    assert "not applied" not in gensim("check --simd 16", table).out


def test_the_first_of_two_values_is_not_dropped_in_silence(gensim):
    answer = gensim("check --global 100 --global 64 --local 16")
    assert (answer.status, "--global must be given once" in answer.err) == (2, True)
    assert gensim("check --global 64 --global 64 --local 16").status == 0


def test_a_time_limit_is_for_a_live_device(gensim):
    answer = gensim("crosscheck --timeout 5 --replay", ROOT / "tests/released/crosscheck-1.json")
    assert (answer.status, "--timeout must be used on a live device" in answer.err) == (2, True)
