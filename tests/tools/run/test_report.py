"""Tests that a program's report prints OpenCL constants by name, and omits nothing with --all."""

import pytest

from gensim.compiler import BuildError
from gensim.tools.run.findings import FailedBuild
from gensim.tools.run.layer import calls
from tests.tools.run.in_process import Program, image


@pytest.fixture
def report(gensim, tmp_path):
    def printed(outcome, flags=""):
        outcome.save(tmp_path / "run")
        return " ".join(gensim(f"check {flags}", tmp_path / "run").out.split())

    return printed


def test_the_all_flag_prints_every_failure_call_site_and_log_line(report):
    program = Program(simd=16)
    for n in range(50):
        program.ask(calls.NewBuffer(1, 2**40 + n))
        program.ask(calls.NewBuffer(1, 0), f"app.py:{n}")
    outcome = program.end()
    log = "\n".join(f"error {n}." for n in range(50))
    outcome.failed_builds.append(FailedBuild(outcome.targets[0], BuildError("No.", log), None))
    last_items = (f"{2**40 + 49:,}", "app.py:49", "error 49.")
    short, whole = report(outcome), report(outcome, "--all")
    assert [text in short for text in last_items] == [False] * 3
    assert [text in whole for text in last_items] == [True] * 3


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (
            image(order=0x10B8),
            "flags CL_MEM_READ_WRITE, order CL_INTENSITY, channel_type CL_UNORM_INT8, "
            "image_type CL_MEM_OBJECT_IMAGE2D",
        ),
        (calls.NewBuffer(3 | 1 << 20, 8), "CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | 0x100000 are"),
        (calls.NewContext((0x1085, 1)), "property CL_CONTEXT_INTEROP_USER_SYNC"),
        (calls.NewQueue("clCreateCommandQueue", (0x1093, 6)), "ENABLE | CL_QUEUE_ON_DEVICE"),
        (
            calls.NewQueue("clCreateCommandQueueWithProperties", (0x1093, 2, 0x7777, 1)),
            "CL_QUEUE_PROPERTIES, 0x7777",
        ),
    ],
)
def test_constants_are_printed_by_name(report, call, expected):
    program = Program(simd=16)
    program.ask(call._replace(width=10**6) if hasattr(call, "width") else call)
    assert expected in report(program.end())
