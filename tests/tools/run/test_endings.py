"""However a program or gensim ends, exit 0 means that everything was seen, and nothing is lost or
left behind.
"""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gensim import run
from gensim.tools.run.outcome import ProgramOutcome
from tests.processes import children_of, is_running
from tests.tools.run.conftest import python


def test_a_gap_that_a_shell_hides_exits_2_and_the_next_gpu_is_tried(gensim, shell):
    answer = gensim(
        "run --device skl-gt2,hsw-gt2 -- sh -c", f"{shell([8], [8])}; {shell([2**60], [8])}; true"
    )
    assert answer.status == 2
    assert "On hsw-gt2: A call could not be judged" in answer.out


def test_a_gap_exits_2_when_it_ends_the_program_itself(gensim, marks):
    assert gensim("run --device byt", *marks([2**60], [8])).status == 2


def test_a_process_with_opencl_that_is_left_behind_is_a_gap(gensim, shell, tmp_path):
    late = (
        f"THEN_WAIT=1 {shell([8], [8])} > {tmp_path}/said & while [ ! -s {tmp_path}/said ]; do "
        "sleep 0.1; done"
    )
    answer = gensim("run --device byt -- sh -c", late)
    assert answer.status == 2
    assert "left 1 process running (marks)" in answer.out


def test_another_process_that_is_left_behind_is_ended_and_named(gensim, shell):
    answer = gensim("run --device byt -- sh -c", f"setsid sleep 99 & echo $!; {shell([8], [8])}")
    assert answer.status == 2
    assert "left 1 process running" in answer.out.partition("Not seen:")[2]
    assert not is_running(answer.out.split()[0])


def test_a_child_with_a_cleared_environment_is_a_gap(gensim, shell):
    unseen = f"timeout 1 env -i THEN_WAIT=1 {shell([8], [8])}"
    answer = gensim("run --device byt -- sh -c", f"{shell([8], [8])}; {unseen}; true")
    assert answer.status == 2
    assert "(marks) used OpenCL without gensim's layer" in answer.out


@pytest.mark.parametrize("then", ["", "THEN_WAIT=1 timeout 6"])
def test_a_child_that_times_out_behind_a_shell_is_not_tested(gensim, shell, then):
    answer = gensim("run --device byt -- sh -c", f"{then} {shell([8], [8])}; true")
    assert ("did not end in the ordinary way" in answer.out) == bool(then)
    assert answer.status == (2 if then else 0)


def test_a_process_that_cannot_reach_gensim_is_a_gap(gensim, shell):
    answer = gensim(
        "run --device byt -- sh -c",
        f'{shell([8], [8])}; rm "$GENSIM_SESSION/socket"; {shell([8], [8])}; true',
    )
    assert answer.status == 2
    assert "lost its line to gensim" in answer.out


def test_a_call_that_is_cut_short_is_a_gap(gensim, shell):
    answer = gensim(
        "run --device byt -- sh -c",
        f"{shlex.join(map(str, python('cut_call.py')))}; {shell([8], [8])}",
    )
    assert answer.status == 2
    assert "A call was lost" in answer.out


def test_only_the_users_own_processes_are_answered(gensim, marks, monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda uid=os.geteuid(): uid + 1)  # noqa: B008
    answer = gensim("run --device byt", *marks([8], [8]))
    assert answer.status == 2
    assert "another user's process" in answer.out


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_the_report_and_the_file_survive_a_signal(marks, tmp_path, number):
    words = [
        sys.executable,
        "-m",
        "gensim",
        "run",
        "--device",
        "byt",
        "--save",
        tmp_path / "saved",
        *marks([100], [16]),
    ]
    # A shell that starts the tests in the background has them ignore SIGINT.
    heed = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        list(map(str, words)),
        env=os.environ | {"THEN_WAIT": "1"},
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=heed,
    ) as process:
        assert process.stdout.readline() == "status 0\n"
        process.send_signal(number)
        out = process.stdout.read()
    assert process.returncode == 128 + number
    assert "Of 1 launch" in out
    assert len((tmp_path / "saved").read_text().splitlines()) == 1


@pytest.mark.parametrize("step", ["judge", "save"])
def test_they_survive_a_signal_after_the_program_has_ended(
    gensim, marks, monkeypatch, tmp_path, step
):
    real = getattr(ProgramOutcome, step)
    monkeypatch.setattr(
        ProgramOutcome, step, lambda *given: signal.raise_signal(signal.SIGTERM) or real(*given)
    )
    answer = gensim("run --device byt --save", tmp_path / "saved", *marks([100], [16]))
    assert answer.status != 0
    assert "Of 1 launch, 1 fails" in answer.out
    assert gensim("check", tmp_path / "saved").status == answer.status


@pytest.mark.usefixtures("c_program")
def test_the_library_delivers_its_callers_signal():
    received = []
    before = signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        outcome = run(["sh", "-c", f"kill {os.getpid()}; exec sleep 99"], "byt,hsw-gt2".split(","))
    finally:
        signal.signal(signal.SIGTERM, before)
    assert received == [signal.SIGTERM]
    assert "gensim stopped before it ran the program on hsw-gt2." in outcome.gaps


@pytest.mark.usefixtures("compiler")
def test_a_program_that_is_timed_out_in_a_build_stops_the_compiler_and_blames_no_source(
    gensim, shell
):
    body = "".join(
        f"m[{n}] = sin((float)m[{n + 1}]) * pow((float)m[{n + 2}], m[0]);" for n in range(3000)
    )
    slow = shell([8], [8], source=f"kernel void mark(global uint *m) {{{body}}}")
    answer = gensim("run --device byt -- sh -c", f"timeout 5 {slow}; true")
    assert answer.status == 2
    assert "had not finished when the program ended" in answer.out
    assert not any(
        b"child.py" in Path(f"/proc/{pid}/cmdline").read_bytes() for pid in children_of(os.getpid())
    )


@pytest.mark.usefixtures("c_program")
def test_a_run_with_no_launch_replaces_an_older_file(gensim, write):
    saved = write('{"kernel": "old", "global": [8], "local": [8]}')
    assert gensim("run --device byt --save", saved, "--", "true").status == 2
    assert gensim("check", saved).status == 2


@pytest.mark.usefixtures("c_program")
@pytest.mark.parametrize("flag", ["--save", "--save-baseline"])
def test_a_run_that_cannot_start_changes_no_file(gensim, write, tmp_path, flag):
    saved = write("{}")
    assert gensim("run --device byt", flag, saved, "--", tmp_path / "missing").status == 2
    assert saved.read_text() == "{}"
