"""pyopencl programs under `gensim run`."""

import signal

import pytest

from tests.tools.run.conftest import python

pytestmark = pytest.mark.usefixtures("pocl", "c_program", "compiler")

STRIPE = str([3] * 4 + [2] * 4 + [1] * 8 + [0] * 4)


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [
        ("none", 0, "none fails"),
        ("stripe", 1, STRIPE),
        ("oversize", 1, "status 1\n"),
        ("zero", 128 + signal.SIGFPE, "divides by it"),
        ("too large to judge", 2, "could not be judged"),
        ("argument", 1, "status -51"),
        ("unset", 1, "status -52"),
        ("buffer", 1, "status -61"),
        ("image", 1, "status -40"),
        ("no bytes", 1, "status -30"),
        ("clone", 128 + signal.SIGSEGV, "lacks this function"),
        ("rejected", 1, "status -11"),
        ("double", 128 + signal.SIGTRAP, "the type double"),
        ("linked", 1, STRIPE),
        ("binary", 1, STRIPE),
    ],
)
def test_a_call_ends_as_on_beignet(gensim, call, status, words):
    answer = gensim("run --device hsw-gt2 --", *python("one_call.py", call))
    assert answer.status == status
    assert words in answer.out


@pytest.mark.parametrize("device", ["hsw-gt2", "skl-gt2"])
def test_pyopencls_algorithms_pass(gensim, device):
    answer = gensim(f"run --device {device} --all --", *python("algorithms.py"))
    assert answer.status == 0
    assert all(kind in answer.out for kind in ("arange", "reduce_kernel_stage1", "scan_lev1"))
