"""Tests `gensim run` on Python programs that use pyopencl."""

import signal

import pytest

from tests.tools.run.conftest import PROGRAMS, python

pytestmark = pytest.mark.usefixtures("pocl", "c_program", "compiler")

STRIPE = str([3] * 4 + [2] * 4 + [1] * 8 + [0] * 4)


@pytest.mark.parametrize(
    ("call", "status", "expected"),
    [
        ("none", 0, "0 of 1 launches failed"),
        ("stripe", 1, STRIPE),
        ("oversize", 1, "status 1\n"),
        ("zero", 128 + signal.SIGFPE, "divides by zero"),
        ("too large to judge", 2, "A call could not be checked"),
        ("argument", 1, "status -51"),
        ("unset", 1, "status -52"),
        ("buffer", 1, "status -61"),
        ("image", 1, "status -40"),
        ("no bytes", 1, "status -30"),
        ("clone", 128 + signal.SIGSEGV, "does not have the function"),
        ("rejected", 1, "status -11"),
        ("double", 128 + signal.SIGTRAP, "the type double"),
        ("linked", 1, STRIPE),
        ("binary", 1, STRIPE),
    ],
)
def test_a_pyopencl_call_has_the_same_result_as_on_beignet(gensim, call, status, expected):
    answer = gensim("run --device hsw-gt2 --", *python("one_call.py", call))
    assert answer.status == status
    assert expected in answer.out


@pytest.mark.parametrize("device", ["hsw-gt2", "skl-gt2"])
def test_pyopencls_algorithms_pass(gensim, device):
    answer = gensim(f"run --device {device} --all --", *python("algorithms.py"))
    assert answer.status == 0
    assert all(kind in answer.out for kind in ("arange", "reduce_kernel_stage1", "scan_lev1"))


def test_a_finding_names_the_users_source_lines_in_any_thread(gensim, monkeypatch):
    def site(mark):
        lines = (PROGRAMS / "sites.py").read_text().splitlines()
        return next(
            f"sites.py:{n} in a_test"
            for n, line in enumerate(lines, start=1)
            if line.endswith(mark)
        )

    monkeypatch.chdir(PROGRAMS)
    monkeypatch.setenv("PYTEST_CURRENT_TEST", "a_test (call)")
    entries = gensim("run --device hsw-gt2 --format json --", *python("sites.py")).json
    assert {
        (entry.get("call"), entry["verdict"], entry.get("count")): entry["sites"]
        for entry in entries
    } == {
        (None, "wrong", 3): [site("first line"), site("second line")],
        (None, "refused", 1): [site("thread's line")],
        (None, "runs", 1): ["a_test"],
        ("clEnqueueReadBuffer", "refused", None): [site("helper's line")],
    }
