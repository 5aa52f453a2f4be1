"""The live path on PoCL. Faults and Beignet's manners are acted by a sitecustomize in the child."""

import getpass
import json
import socket
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("pocl")


@pytest.fixture
def in_the_child(monkeypatch):
    return lambda name: monkeypatch.setenv(
        "PYTHONPATH", str(Path(__file__).parent / "fake_drivers" / name)
    )


def disagreements(answer):
    return [row["observed"] for row in answer.json[0]["comparisons"] if not row["agrees"]]


def test_the_whole_path_and_its_replay(gensim, tmp_path):
    saved = tmp_path / "seen.json"
    live = gensim("crosscheck --platform pocl --time --save", saved)
    assert live.status == 0
    assert "is not Beignet: all 48 comparisons agree" in live.out
    assert gensim("crosscheck --replay", saved).out == live.out
    timing = json.loads(saved.read_text())["timing"]
    assert [size["local_size"] for size in timing["sizes"]][:3] == [1, 2, 3]
    assert all(size["event_seconds"] > 0 for size in timing["sizes"])
    assert not any(
        private in saved.read_text()
        for private in (f'"{getpass.getuser()}"', socket.gethostname(), str(tmp_path))
    )


def test_a_device_that_acts_as_beignet_agrees(gensim, in_the_child):
    in_the_child("bay_trail")
    answer = gensim("crosscheck --format json")
    (entry,) = answer.json
    assert disagreements(answer) == []
    assert answer.status == 0
    assert entry["device"] == "byt"
    assert entry["drivers"] == ["1.2.0", "1.2.1"]
    assert {"returns 1", "returns -54"} <= {row["observed"] for row in entry["comparisons"]}
    assert sum(row["topic"] == "kernel" for row in entry["comparisons"]) == 8


def test_hazards_run_only_when_asked(gensim, in_the_child):
    in_the_child("bay_trail")

    def hazardous(answer):
        return sum("hazard empty-walker" in row["what"] for row in answer.json[0]["comparisons"])

    cautious, bold = (
        gensim(f"crosscheck --driver 1.3.2 --format json {flag}") for flag in ("", "--hazards")
    )
    assert hazardous(cautious) == 0
    assert hazardous(bold) == 4
    assert "Left out 4 launches with a hazard" in cautious.err


def test_faults_of_a_device_are_found(gensim, in_the_child):
    in_the_child("faults")
    answer = gensim("crosscheck --platform pocl --timeout 8 --format json")
    assert answer.status == 1
    assert disagreements(answer) == [
        "dies: signal 9",
        "16 run, 8 dropped",
        "27 run, 24 with wrong ids",
        "45 run, 15 run again",
        "48 run, 16 outside the range",
        "dies: timeout",
    ]
    assert "nothing after it was run" in answer.err


def test_without_a_matching_platform(gensim):
    answer = gensim("crosscheck --platform nonesuch")
    assert answer.status == 2
    assert "install Beignet" in answer.err
    assert "Portable Computing Language" in answer.err
