"""A program's report names OpenCL's constants, and --all shortens nothing."""

import pytest

from gensim.compiler import BuildError
from gensim.tools.run.findings import FailedBuild
from gensim.tools.run.layer import calls
from tests.tools.run.in_process import Program


@pytest.fixture
def report(gensim, tmp_path):
    def printed(outcome, flags=""):
        outcome.save(tmp_path / "run")
        return " ".join(gensim(f"check {flags}", tmp_path / "run").out.split())

    return printed


def test_all_prints_every_failure_site_and_log_line(report):
    program = Program(simd=16)
    for n in range(50):
        program.ask(calls.NewBuffer(1, 2**40 + n))
        program.ask(calls.NewBuffer(1, 0), f"app.py:{n}")
    outcome = program.end()
    log = "\n".join(f"error {n}." for n in range(50))
    outcome.failed_builds.append(FailedBuild(outcome.targets[0], BuildError("No.", log), None))
    last = (f"{2**40 + 49:,}", "app.py:49", "error 49.")
    short, whole = report(outcome), report(outcome, "--all")
    assert [each in short for each in last] == [False] * 3
    assert [each in whole for each in last] == [True] * 3
