"""Tests `gensim crosscheck` on a real OpenCL driver, PoCL.

To imitate Beignet or a faulty driver, the child process that probes the device loads a
sitecustomize.py from fake_drivers, which patches PyOpenCL.
"""

import getpass
import json
import socket
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("pocl")


@pytest.fixture
def use_fake_driver(monkeypatch):
    """Returns a function that makes the probe process load a folder from fake_drivers."""
    return lambda name: monkeypatch.setenv(
        "PYTHONPATH", str(Path(__file__).parent / "fake_drivers" / name)
    )


def disagreements(answer):
    return [row["observed"] for row in answer.json[0]["comparisons"] if not row["agrees"]]


def test_a_live_crosscheck_is_saved_without_private_data_and_replays_identically(gensim, tmp_path):
    saved = tmp_path / "observations.json"
    live = gensim("crosscheck --platform pocl --time --save", saved)
    assert live.status == 0
    assert (
        "is not Beignet, so it was compared with OpenCL's rules: all 48 comparisons agree"
        in live.out
    )
    assert gensim("crosscheck --replay", saved).out == live.out
    timing = json.loads(saved.read_text())["timing"]
    assert [size["local_size"] for size in timing["sizes"]][:3] == [1, 2, 3]
    assert all(size["event_seconds"] > 0 for size in timing["sizes"])
    assert not any(
        private in saved.read_text()
        for private in (f'"{getpass.getuser()}"', socket.gethostname(), str(tmp_path))
    )


def test_a_driver_that_imitates_beignet_agrees_with_the_simulation(gensim, use_fake_driver):
    use_fake_driver("bay_trail")
    answer = gensim("crosscheck --format json")
    (entry,) = answer.json
    assert disagreements(answer) == []
    assert answer.status == 0
    assert entry["device"] == "byt"
    assert entry["drivers"] == ["1.2.0", "1.2.1"]
    assert {"returns 1", "returns -54"} <= {row["observed"] for row in entry["comparisons"]}
    assert sum(row["topic"] == "kernel" for row in entry["comparisons"]) == 8


def test_hazardous_launches_run_only_with_the_hazards_flag(gensim, use_fake_driver):
    use_fake_driver("bay_trail")

    def count_hazardous(answer):
        return sum("hazard empty-walker" in row["what"] for row in answer.json[0]["comparisons"])

    by_default, with_hazards = (
        gensim(f"crosscheck --driver 1.3.2 --format json {flag}") for flag in ("", "--hazards")
    )
    assert count_hazardous(by_default) == 0
    assert count_hazardous(with_hazards) == 4
    assert "Skipped 4 launches that could hang the GPU" in by_default.err


def test_each_fault_of_a_faulty_driver_is_detected(gensim, use_fake_driver):
    use_fake_driver("faults")
    answer = gensim("crosscheck --platform pocl --timeout 8 --format json")
    assert answer.status == 1
    assert disagreements(answer) == [
        "terminated: signal 9",
        "16 run, 8 dropped",
        "27 run, 24 with wrong ids",
        "45 run, 15 run more than once",
        "48 run, 16 outside the range",
        "terminated: timeout",
    ]
    assert "the remaining tests were skipped" in answer.err


def test_an_unknown_platform_is_an_error_that_lists_the_installed_platforms(gensim):
    answer = gensim("crosscheck --platform nonesuch")
    assert answer.status == 2
    assert "install Beignet" in answer.err
    assert "Portable Computing Language" in answer.err
