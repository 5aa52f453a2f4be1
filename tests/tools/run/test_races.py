"""Programs that do not wait, and others at the edges of the driver, end as they do on it."""

import signal
from pathlib import Path

import pytest

from tests.tools.run.conftest import PROGRAMS, python

pytestmark = pytest.mark.usefixtures("compiler")

PROBES = Path(__file__).with_name("probes")
ABORTS = 128 + signal.SIGABRT


@pytest.fixture
def probe(gensim, c_program):
    def run(name, flags="--driver debian"):
        program = c_program(PROBES / f"{name}.c", "-w", "-ldl")
        return gensim(f"run --device 0x0412 --format json {flags} --", program)

    return run


def findings(answer):
    return [
        (entry["verdict"], entry.get("race") or entry.get("status"))
        for entry in answer.json
        if entry["verdict"] != "runs"
    ]


@pytest.mark.parametrize(
    ("name", "status", "finding", "printed"),
    [
        ("constant-stale-loop", 1, ("wrong-data", "stale-constant"), "end"),
        ("constant-stale-waitlist", 1, ("wrong-data", "stale-constant"), "end"),
        ("release-buffer-after-kernel-read", 1, ("crashes", "freed-while-queued"), "end"),
        ("callback-enqueues-flush", 1, ("hangs", "flush-in-callback"), "end"),
        ("destructor-before-kernel-runs", 1, ("wrong-data", "early-destructor"), "end"),
        ("binary-stale-after-rebuild", 1, ("wrong-data", 0), "end"),
        ("kernel-order", 0, None, "kernels[0] = add"),
        ("many-buffers", ABORTS, ("crashes", None), ""),
        ("context-duplicate-device", ABORTS, ("crashes", None), ""),
        ("compile-sigchld-ignored", ABORTS, ("crashes", None), ""),
        ("no-kernels", 1, ("refused", -45), "= -45"),
        ("foreign-buffer-argument", 3, ("refused", -38), "FAILED -38"),
        ("source-lengths-with-nul", 3, ("wrong-data", 0), "FAILED -46"),
        ("user-event-error", 0, None, "= -14"),
        ("mapped-sub-buffer", 0, None, "end"),
    ],
)
def test_a_probe_ends_as_on_debians_driver(probe, name, status, finding, printed):
    answer = probe(name)
    assert (answer.status, findings(answer)) == (status, [finding] if finding else [])
    assert printed in answer.err


@pytest.mark.parametrize(
    ("name", "driver", "found"),
    [
        ("mapped-sub-buffer", "1.0.1", []),
        ("mapped-sub-buffer", "1.0.2", [("refused", -12)]),
        ("mapped-sub-buffer", "1.2.1", [("refused", -12)]),
        ("mapped-sub-buffer", "1.3.0", []),
        # Only Debian's build and 1.4 queue a command that has no wait list.
        ("constant-stale-loop", "1.3.2", []),
        ("constant-stale-loop", "1.4", [("wrong-data", "stale-constant")]),
        ("constant-stale-waitlist", "1.2.1", [("wrong-data", "stale-constant")]),
        ("callback-enqueues-flush", "1.3.2", []),
        ("callback-enqueues-flush", "1.2.1", []),
    ],
)
def test_a_rule_has_its_revisions(probe, name, driver, found):
    assert findings(probe(name, f"--driver {driver}")) == found


@pytest.mark.parametrize("driver", ["debian", "1.3.2"])
@pytest.mark.parametrize(
    ("way", "is_enough"),
    [
        *((way, True) for way in ("event", "marker", "other queue", "polling", "callback")),
        ("argument", True),
        *((way, False) for way in ("earlier event", "callback unheeded", "sleep")),
    ],
)
def test_a_command_has_ended_only_once_the_program_has_seen_it_end(
    probe, monkeypatch, driver, way, is_enough
):
    monkeypatch.setenv("WAY", way)
    answer = probe("waiting", f"--driver {driver}")
    assert findings(answer) == ([] if is_enough else [("crashes", "freed-while-queued")])
    assert answer.status == int(not is_enough)


def test_only_where_the_order_is_kept_does_a_blocking_call_end_an_earlier_read(probe, monkeypatch):
    monkeypatch.setenv("WAY", "blocking")
    assert probe("waiting").status == 0
    assert ("wrong-data", "transfer-outrun") in findings(probe("waiting", ""))


@pytest.mark.parametrize(("driver", "status"), [("1.2.1", 0), ("1.3.2", 2), ("debian", 0)])
def test_a_long_chain_of_events_leaks_until_debians_mend(probe, monkeypatch, driver, status):
    monkeypatch.setenv("WAY", "long chain")
    answer = probe("waiting", f"--driver {driver}")
    assert (answer.status, "may run out of memory" in answer.err) == (status, bool(status))


@pytest.mark.usefixtures("pocl", "c_program")
def test_a_race_names_both_lines_and_a_baseline_can_hold_it(gensim, monkeypatch, tmp_path):
    monkeypatch.chdir(PROGRAMS)
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    saved, baseline, command = tmp_path / "saved", tmp_path / "baseline", python("arrays.py")
    answer = gensim("run --device hsw-gt2 --save", saved, "--save-baseline", baseline, *command)
    assert (answer.status, answer.out.count("A race")) == (1, 1)
    assert (
        "axpbyz at arrays.py:11, after clEnqueueNDRangeKernel of axpbyz at arrays.py:12"
        in answer.out
    )
    assert "--driver debian" in answer.out
    assert gensim("check", saved).out in answer.out
    assert gensim("run --device hsw-gt2 --baseline", baseline, *command).status == 0
    assert gensim("run --device hsw-gt2 --driver debian", *command).status == 0


def test_debians_driver_can_still_lose_the_order_of_launches(real_driver, c_program):
    """The manual tells of this, and a run does not."""
    slow = c_program(PROBES / "slow-gpu.c", "-shared", "-fPIC")
    program = c_program(PROBES / "late-launch.c", "-w", "-ldl")
    real_driver.run([program], "0x0412", LD_PRELOAD=f"{slow} {real_driver.stand_in}")
    groups = [int(walker.split()[4], 16) for walker in real_driver.take_walkers()]
    assert groups[-4:] == [101, 102, 104, 103]
