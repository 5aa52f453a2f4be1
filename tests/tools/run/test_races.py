"""Tests that `gensim run` reproduces Beignet's races and corner cases.

Each probe is a small C program in the `probes` folder.
"""

import re
import signal
from pathlib import Path

import pytest

from tests.tools.run.conftest import PROGRAMS, python

pytestmark = pytest.mark.usefixtures("compiler")

STALE_AND_REORDERED = [("wrong-data", "stale-constant"), ("wrong-data", "reordered")]
PROBES = Path(__file__).with_name("probes")
ABORT_STATUS = 128 + signal.SIGABRT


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
        ("constant-stale-waitlist", 1, ("wrong-data", "stale-constant"), "end"),
        ("release-buffer-after-kernel-read", 1, ("crashes", "freed-while-queued"), "end"),
        ("callback-enqueues-flush", 1, ("hangs", "flush-in-callback"), "end"),
        ("destructor-before-kernel-runs", 1, ("wrong-data", "early-destructor"), "end"),
        ("binary-stale-after-rebuild", 1, ("wrong-data", 0), "end"),
        ("kernel-order", 0, None, "kernels[0] = add"),
        ("many-buffers", ABORT_STATUS, ("crashes", None), ""),
        ("context-duplicate-device", ABORT_STATUS, ("crashes", None), ""),
        ("compile-sigchld-ignored", ABORT_STATUS, ("crashes", None), ""),
        ("no-kernels", 1, ("refused", -45), "= -45"),
        ("foreign-event", 3, ("refused", -34), "FAILED -34"),
        ("profile-after-queue-release", 3, ("refused", -7), "FAILED -7"),
        ("foreign-buffer-argument", 3, ("refused", -38), "FAILED -38"),
        ("source-lengths-with-nul", 3, ("wrong-data", 0), "FAILED -46"),
        ("user-event-error", 0, None, "= -14"),
        ("mapped-sub-buffer", 0, None, "end"),
    ],
)
def test_a_probe_program_has_the_same_result_as_on_debians_driver(
    probe, name, status, finding, printed
):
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
        # Only Debian's build and Beignet 1.4 may defer a command that has no wait list.
        ("constant-stale-loop", "1.3.2", []),
        ("constant-stale-loop", "1.4", STALE_AND_REORDERED),
        ("constant-stale-loop", "debian", STALE_AND_REORDERED),
        ("constant-stale-waitlist", "1.2.1", [("wrong-data", "stale-constant")]),
        ("callback-enqueues-flush", "1.3.2", []),
        ("callback-enqueues-flush", "1.2.1", []),
    ],
)
def test_a_finding_appears_only_on_the_affected_revisions(probe, name, driver, found):
    assert findings(probe(name, f"--driver {driver}")) == found


@pytest.mark.parametrize("driver", ["debian", "1.3.2"])
@pytest.mark.parametrize(
    ("way", "has_waited"),
    [
        *((way, True) for way in ("event", "marker", "other queue", "polling")),
        ("argument", True),
        *((way, False) for way in ("earlier event", "sleep")),
    ],
)
def test_a_command_counts_as_complete_only_after_the_program_has_waited_for_it(
    probe, monkeypatch, driver, way, has_waited
):
    monkeypatch.setenv("WAY", way)
    answer = probe("waiting", f"--driver {driver}")
    assert findings(answer) == ([] if has_waited else [("crashes", "freed-while-queued")])
    assert answer.status == int(not has_waited)


def test_a_blocking_call_completes_an_earlier_read_only_if_the_driver_keeps_the_order(
    probe, monkeypatch
):
    monkeypatch.setenv("WAY", "blocking")
    assert probe("waiting").status == 0
    assert ("wrong-data", "transfer-outrun") in findings(probe("waiting", "--driver 1.3.2"))


@pytest.mark.parametrize(("driver", "status"), [("1.2.1", 0), ("1.3.2", 2), ("debian", 0)])
def test_a_long_chain_of_events_leaks_memory_until_debians_fix(probe, monkeypatch, driver, status):
    monkeypatch.setenv("WAY", "long chain")
    answer = probe("waiting", f"--driver {driver}")
    assert (answer.status, "may run out of memory" in answer.err) == (status, bool(status))


RACY_APPLICATIONS = {
    "three_passes": "reordered",
    "three_passes_async_read": "reordered",
    "pingpong": "reordered",
    "stream_async": "reordered",
    "threads_one_queue": "reordered",
    "unmap_late_release": "freed-while-queued",
    "raii_async_read": "freed-while-queued",
    "constant_async": "stale-constant",
    "flush_then_release": "freed-while-queued",
}
SAFE_APPLICATIONS = """blocking tutorial pingpong_events pingpong_flush pingpong_finish independent
two_queues map_pipeline temporaries raii_async_write constant_blocking constant_async_frame
constant_from_kernel threads_own_queue image_frames polling user_gate ooo_graph""".split()


@pytest.fixture
def applications(gensim, c_program):
    program = c_program(PROBES / "applications.c", "-w", "-rdynamic", "-ldl")
    return lambda *names: gensim(
        "run --device hsw-gt2 --driver debian --format json --", program, "20", *names
    )


@pytest.mark.parametrize("name", RACY_APPLICATIONS)
def test_an_application_that_can_go_wrong_on_debians_build_has_a_race(applications, name):
    answer = applications(name)
    assert answer.status == 1
    assert RACY_APPLICATIONS[name] in [entry.get("race") for entry in answer.json]


def test_the_other_applications_pass(applications):
    answer = applications(*SAFE_APPLICATIONS)
    assert (answer.status, findings(answer)) == (0, [])


@pytest.mark.parametrize("pause", ["0", "300"])
@pytest.mark.parametrize(
    ("mode", "status"),
    [
        ("ignored-callback", 2),
        ("ignored-query", 1),
        ("polling", 0),
        ("mutex", 0),
        ("cancelled", 0),
        ("polled-callback", 2),
        ("polled-late", 0),
        ("callback-late", 0),
    ],
)
def test_the_verdict_does_not_depend_on_pauses(probe, monkeypatch, mode, status, pause):
    monkeypatch.setenv("MODE", mode)
    monkeypatch.setenv("COUNT", pause)
    answer = probe("events")
    assert answer.status == status
    assert ("Only a callback can order" in answer.err) == (status == 2)


@pytest.mark.parametrize("way", ["callback", "callback unheeded"])
def test_a_wait_for_a_callback_cannot_be_seen(probe, monkeypatch, way):
    monkeypatch.setenv("WAY", way)
    answer = probe("waiting")
    assert (answer.status, findings(answer)) == (2, [])


@pytest.mark.parametrize(
    ("mode", "status", "races"),
    [
        *((mode, 1, ["wait-in-callback"]) for mode in ("wait", "exit", "nested")),
        *((mode, 1, ["freed-host-pages"]) for mode in ("submitted", "during-finish")),
        ("complete", 0, []),
        ("blocked", 2, []),
    ],
)
def test_a_callback_is_checked_in_full(probe, monkeypatch, mode, status, races):
    monkeypatch.setenv("MODE", mode)
    answer = probe("callbacks", "--driver 1.3.2")
    assert (answer.status, [race for _, race in findings(answer)]) == (status, races)
    assert ("had not returned" in answer.err) == (status == 2)


def test_a_baseline_accepts_an_undecided_race(gensim, probe, monkeypatch, tmp_path):
    monkeypatch.setenv("WAY", "callback")
    saved, baseline = tmp_path / "saved", tmp_path / "baseline"
    assert probe("waiting", f"--driver debian --save {saved}").status == 2
    assert gensim("check", saved).status == 2
    for code, status in (("callback-wait", 0), ("freed-while-queued", 0), ("reordered", 2)):
        assert gensim("check --allow", code, saved).status == status
    gensim("check --save-baseline", baseline, saved)
    text = baseline.read_text()
    for lines, status in (
        (text, 0),
        (
            text.replace(', "hazard": "use-after-free", "undecided": "true"', ""),
            0,
        ),  # As 0.3 wrote it.
        (text.replace("clEnqueueReadBuffer", "clEnqueueWriteBuffer"), 2),
    ):
        baseline.write_text(lines)
        answer = gensim("check --baseline", baseline, saved)
        assert answer.status == status
        assert ("1 undecided race known from the baseline" in answer.out) == (status == 0)
    baseline.write_text(text)
    monkeypatch.setenv("WAY", "sleep")
    assert (
        probe("waiting", f"--driver debian --baseline {baseline} --allow callback-wait").status == 1
    )


@pytest.mark.parametrize(("change", "status"), [("nothing", 0), ("argument", 1), ("offset", 1)])
def test_a_repeated_launch_races_with_itself_only_if_it_changes(probe, monkeypatch, change, status):
    monkeypatch.setenv("CHANGE", change)
    assert probe("repeats").status == status


def test_the_trace_survives_a_crash(probe, monkeypatch):
    monkeypatch.setenv("WAY", "crash")
    answer = probe("waiting")
    assert answer.status == 128 + signal.SIGKILL
    assert findings(answer) == [("crashes", "freed-while-queued")]


@pytest.mark.usefixtures("pocl", "c_program")
def test_two_readers_are_no_race(gensim):
    assert gensim("run --device hsw-gt2 --driver 1.3.2", *python("two_readers.py")).status == 0


@pytest.mark.usefixtures("pocl", "c_program")
def test_a_race_names_both_lines_and_can_be_saved_in_a_baseline(gensim, monkeypatch, tmp_path):
    monkeypatch.chdir(PROGRAMS)
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    saved, baseline = tmp_path / "saved", tmp_path / "baseline"
    run, command = "run --device hsw-gt2 --driver 1.3.2", python("writer_after_reader.py")
    answer = gensim(f"{run} --save", saved, "--save-baseline", baseline, *command)
    assert (answer.status, answer.out.count("A race")) == (1, 1)
    assert re.search(
        r"write-after-read: \w+ of axpb at writer_after_reader.py:13, after \w+ of axpbyz at "
        r"writer_after_reader.py:12 \(4,096 bytes of argument \d of axpbyz\)",
        " ".join(answer.out.split()),
    )
    assert gensim("check", saved).out in answer.out
    assert gensim(f"{run} --baseline", baseline, *command).status == 0

    text = baseline.read_text()
    baseline.write_text(text.replace("write-after-read", "read-after-write"))
    assert gensim("check --baseline", baseline, saved).status == 1
    baseline.write_text(text.replace(', "hazard": "write-after-read"', ""))  # As 0.3 wrote it.
    answer = gensim("check --baseline", baseline, saved)
    assert (answer.status, "no longer occur" in answer.out) == (0, False)


def test_debians_driver_runs_launches_out_of_order(real_driver, c_program):
    slow = c_program(PROBES / "slow-gpu.c", "-shared", "-fPIC")
    program = c_program(PROBES / "late-launch.c", "-w", "-ldl")
    real_driver.run([program], "0x0412", LD_PRELOAD=f"{slow} {real_driver.stand_in}")
    groups = [int(walker.split()[4], 16) for walker in real_driver.take_walkers()]
    assert groups[-4:] == [101, 102, 104, 103]


def test_allowing_wrong_data_does_not_hide_a_crash_in_the_same_call(probe):
    answer = probe("two-findings")
    failed = [entry for entry in answer.json if entry["verdict"] != "runs"]
    assert {code for entry in failed for code in entry["codes"]} == {
        "constant-offset",
        "ragged-size",
    }
    assert all("(probe)" in entry["sites"][0] for entry in failed)
    assert probe("two-findings", "--allow constant-offset").status == 128 + signal.SIGABRT


def test_a_gl_function_that_beignet_never_had_gets_advice_that_helps(probe):
    (finding,) = [entry for entry in probe("gl-context-info").json if entry["verdict"] != "runs"]
    assert finding["codes"] == ["no-function"]
    assert "checking the version or the extension is not enough" in finding["reason"]


def test_a_wide_image_copy_is_reported_with_the_width_that_the_gpu_sees(probe):
    (finding,) = [entry for entry in probe("wide-image-copy").json if entry["verdict"] != "runs"]
    assert "a width of 12 units" in finding["reason"]
