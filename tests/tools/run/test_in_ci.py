"""Tests that a CI job can rely on the exit status of `gensim run`.

Exit status 0 must mean that every GPU was tested, and 1 must not be caused by the backend (the real
OpenCL driver that computes the results).
"""

import os
import signal
import subprocess
import sys

import pytest

from tests.processes import is_running, wait_until
from tests.tools.run.conftest import PLAIN, python

pytestmark = pytest.mark.usefixtures("pocl", "c_program", "compiler")

GENSIM = [sys.executable, "-m", "gensim", "run"]


@pytest.mark.parametrize("devices", ["HD 520,HD 4600", "HD 4600,HD 520"])
def test_the_run_on_each_gpu_receives_standard_input(shell, devices):
    jobs = f"{shell([8], [8])}; while read job; do $job; done"
    command = [*GENSIM, "--device", devices, "--", "sh", "-c", jobs]
    assert subprocess.run(command, input=f"{shell([100], [16])}\n", text=True).returncode == 1


@pytest.mark.parametrize("also_runs_another_program", [True, False])
def test_a_program_that_make_skips_is_not_tested(
    gensim, shell, write, tmp_path, also_runs_another_program
):
    other = (
        f"{sys.executable} {python('one_call.py')[1]} none" if also_runs_another_program else "true"
    )
    write(f"check: done\n\t{other}\ndone:\n\t{shell([100], [16])} && touch $@\n", "Makefile")
    answer = gensim("run --device skl-gt2,hsw-gt2 -- make -sC", tmp_path)
    assert answer.status == 2
    assert "used OpenCL on skl-gt2, but did not run on hsw-gt2" in answer.out
    assert "marks " in answer.out
    assert "never loaded" not in answer.out
    assert gensim("run --device skl-gt2,hsw-gt2 -- make -BsC", tmp_path).status == 1


def test_a_process_pool_that_terminates_its_idle_workers_passes(gensim):
    for _ in range(int(os.environ.get("GENSIM_POOL_RUNS", 2))):
        assert gensim("run --device hsw-gt2 --", *python("pool.py")).status == 0


@pytest.mark.parametrize(
    ("ending", "status"), [("idle", 0), ("busy", 2), ("killed", 2), ("crashed", 2)]
)
def test_a_killed_child_passes_only_if_it_was_idle_and_its_parent_killed_it(gensim, ending, status):
    answer = gensim("run --device hsw-gt2 --", *python("killed_child.py", ending))
    assert answer.status == status
    assert (f"killed_child.py {ending})" in answer.out) == bool(status)


# Only Beignet has the built-in function __gen_ocl_region, so the backend cannot build this source.
BEIGNET_ONLY_SOURCE = PLAIN.replace("}", "marks[1] = __gen_ocl_region(0, marks[0]); }")


def test_gensim_exits_2_if_the_program_fails_because_the_backend_lacks_a_feature(
    gensim, shell, tmp_path
):
    failing_script = f"{shell([8], [8], source=BEIGNET_ONLY_SOURCE)}; exit 1"
    answer = gensim(
        "run --device skl-gt2 --no-strict --save", tmp_path / "saved", "sh", "-c", failing_script
    )
    assert (answer.status, "after a backend failure" in answer.out) == (2, True)
    assert "The backend is " in answer.out
    assert gensim("check", tmp_path / "saved").status == 2
    assert gensim("run --device skl-gt2 -- sh -c", f"{shell([8], [8])}; exit 3").status == 3


def test_a_compiler_crash_in_the_baseline_suggests_keep_going(gensim, tmp_path):
    baseline, command = tmp_path / "baseline", python("one_call.py", "double")
    gensim("run --device hsw-gt2 --save-baseline", baseline, "--", *command)
    answer = gensim("run --device hsw-gt2 --baseline", baseline, "--", *command)
    assert answer.status == 128 + signal.SIGTRAP
    assert "The program failed." in answer.out
    assert "With --keep-going" in answer.out
    with_keep_going = gensim(
        "run --device hsw-gt2 --keep-going --baseline", baseline, "--", *command
    )
    assert with_keep_going.status == 0


def test_a_passing_report_has_two_lines_and_shows_cautions_only_with_the_all_flag(gensim, marks):
    command = marks([1001], None)
    report = gensim("run --device skl-gt2 --format markdown", *command).out
    assert len([line for line in report.splitlines() if line]) == 2
    assert "1 with a caution (shown by --all)" in report
    assert "Beignet picks 13" in gensim("run --device skl-gt2 --all", *command).out


def test_a_refusal_that_the_program_survives_suggests_the_allow_flag(gensim, marks):
    assert "--allow oversize." in gensim("run --device byt", *marks([1024], [1024])).out
    assert "--allow" not in gensim("run --device byt", *marks([96], [16])).out


def test_the_program_does_not_outlive_a_killed_gensim():
    command = [*GENSIM, "--device", "byt", "--", "sh", "-c", "setsid sleep 99 & echo $! $$; wait"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        pids = process.stdout.readline().split()
        process.kill()
    wait_until(lambda: not any(is_running(int(pid)) for pid in pids))


def test_a_program_that_fails_early_does_not_empty_its_baseline(gensim, shell, tmp_path):
    saving, baseline = "run --device hsw-gt2 --save-baseline", tmp_path / "baseline"
    gensim(saving, baseline, "--", "sh", "-c", shell([100], [16]))
    before = baseline.read_text()
    assert "misplaced-edge" in before
    assert gensim(saving, baseline, "--", "sh", "-c", f"{shell([8], [8])}; exit 3").status == 3
    assert baseline.read_text() == before
