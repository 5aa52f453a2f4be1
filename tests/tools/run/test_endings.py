"""Tests what `gensim run` does when the program, or gensim itself, ends abnormally.

Exit status 0 must mean that every call was checked. No results may be lost, and no process may be
left running.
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


def test_an_uncheckable_call_hidden_by_a_shell_exits_2_and_the_next_gpu_is_tried(gensim, shell):
    answer = gensim(
        "run --device skl-gt2,hsw-gt2 -- sh -c", f"{shell([8], [8])}; {shell([2**60], [8])}; true"
    )
    assert answer.status == 2
    assert "On hsw-gt2: A call could not be checked" in answer.out


def test_an_uncheckable_call_in_the_main_process_exits_2(gensim, marks):
    assert gensim("run --device byt", *marks([2**60], [8])).status == 2


def test_an_opencl_process_that_is_left_running_is_reported(gensim, shell, tmp_path):
    script = (
        f"THEN_WAIT=1 {shell([8], [8])} > {tmp_path}/output & while [ ! -s {tmp_path}/output ]; do "
        "sleep 0.1; done"
    )
    answer = gensim("run --device byt -- sh -c", script)
    assert answer.status == 2
    assert "left 1 process running (marks)" in answer.out


def test_a_leftover_process_without_opencl_is_terminated_and_reported(gensim, shell):
    answer = gensim("run --device byt -- sh -c", f"setsid sleep 99 & echo $!; {shell([8], [8])}")
    assert answer.status == 2
    assert "left 1 process running" in answer.out.partition("Not checked:")[2]
    assert not is_running(answer.out.split()[0])


def test_a_child_with_a_cleared_environment_is_reported_as_not_checked(gensim, shell):
    without_layer = f"timeout 1 env -i THEN_WAIT=1 {shell([8], [8])}"
    answer = gensim("run --device byt -- sh -c", f"{shell([8], [8])}; {without_layer}; true")
    assert answer.status == 2
    assert "(marks) used OpenCL without gensim's layer" in answer.out


@pytest.mark.parametrize("prefix", ["", "THEN_WAIT=1 timeout 6"])
def test_a_child_that_times_out_inside_a_shell_is_reported_as_not_tested(gensim, shell, prefix):
    answer = gensim("run --device byt -- sh -c", f"{prefix} {shell([8], [8])}; true")
    assert ("used OpenCL and then ended abnormally" in answer.out) == bool(prefix)
    assert answer.status == (2 if prefix else 0)


def test_a_process_that_cannot_reach_gensim_is_reported_as_not_checked(gensim, shell):
    answer = gensim(
        "run --device byt -- sh -c",
        f'{shell([8], [8])}; rm "$GENSIM_SESSION/socket"; {shell([8], [8])}; true',
    )
    assert answer.status == 2
    assert "lost its connection to gensim" in answer.out


def test_a_truncated_call_is_reported_as_lost(gensim, shell):
    answer = gensim(
        "run --device byt -- sh -c",
        f"{shlex.join(map(str, python('cut_call.py')))}; {shell([8], [8])}",
    )
    assert answer.status == 2
    assert "A call was lost" in answer.out


def test_calls_from_another_users_process_are_rejected(gensim, marks, monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda uid=os.geteuid(): uid + 1)  # noqa: B008
    answer = gensim("run --device byt", *marks([8], [8]))
    assert answer.status == 2
    assert "another user's process" in answer.out


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_the_report_and_the_saved_run_survive_a_signal(marks, tmp_path, number):
    command = [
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
    # If pytest runs as a background job, SIGINT is ignored, so restore the default action.
    restore_default = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        list(map(str, command)),
        env=os.environ | {"THEN_WAIT": "1"},
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=restore_default,
    ) as process:
        assert process.stdout.readline() == "status 0\n"
        process.send_signal(number)
        out = process.stdout.read()
    assert process.returncode == 128 + number
    assert "1 of 1 launches failed" in out
    assert len((tmp_path / "saved").read_text().splitlines()) == 1


@pytest.mark.parametrize("method", ["judge", "save"])
def test_the_report_and_the_saved_run_survive_a_signal_after_the_program_exits(
    gensim, marks, monkeypatch, tmp_path, method
):
    real = getattr(ProgramOutcome, method)
    monkeypatch.setattr(
        ProgramOutcome,
        method,
        lambda *arguments: signal.raise_signal(signal.SIGTERM) or real(*arguments),
    )
    answer = gensim("run --device byt --save", tmp_path / "saved", *marks([100], [16]))
    assert answer.status != 0
    assert "1 of 1 launches failed" in answer.out
    assert gensim("check", tmp_path / "saved").status == answer.status


@pytest.mark.usefixtures("c_program")
def test_the_run_function_passes_a_signal_on_to_the_callers_handler():
    received = []
    before = signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        outcome = run(["sh", "-c", f"kill {os.getpid()}; exec sleep 99"], "byt,hsw-gt2".split(","))
    finally:
        signal.signal(signal.SIGTERM, before)
    assert received == [signal.SIGTERM]
    assert "gensim stopped before it ran the program on hsw-gt2." in outcome.gaps


@pytest.mark.usefixtures("compiler")
def test_a_timeout_during_a_build_stops_the_compiler_without_blaming_the_source(gensim, shell):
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
def test_a_run_with_no_launch_replaces_an_older_saved_run(gensim, write):
    saved = write('{"gensim_trace": 1, "kernel": "old", "global": [8], "local": [8]}')
    assert gensim("check", saved).status == 0
    assert gensim("run --device byt --save", saved, "--", "true").status == 2
    assert gensim("check", saved).status == 2


@pytest.mark.usefixtures("c_program")
@pytest.mark.parametrize(
    ("flag", "content"),
    [("--save", '{"gensim_trace": 1}'), ("--save-baseline", '{"gensim_baseline": 1}')],
)
def test_a_run_that_cannot_start_changes_no_file(gensim, write, tmp_path, flag, content):
    saved = write(content)
    answer = gensim("run --device byt", flag, saved, "--", tmp_path / "missing")
    assert (answer.status, "cannot start" in answer.err) == (2, True)
    assert saved.read_text() == content
