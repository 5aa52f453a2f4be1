"""Drawn programs end under `run` as on Debian's driver.

GENSIM_SEARCH_CALLS says how many calls to make on each generation. With GENSIM_SEARCH_RULES, the
search must also find each rule again once that is taken out; the variable may name some.
"""

import os
import re
from itertools import count
from pathlib import Path

import pytest
from hypothesis import Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from device_tables.target import target_of
from gensim.driver.calls.refusal import first_refusal
from tests.real_driver.pair import GPUS, paired
from tests.real_driver.programs import Over, Programs

CALLS = int(os.environ.get("GENSIM_SEARCH_CALLS", 2000))
NOT_DRAWN = {
    "They do nothing that a program can see": (
        "clRetainDevice clReleaseDevice clUnloadCompiler clUnloadPlatformCompiler"
    ),
    "The host calls back, and checks the arguments": (
        "clSetEventCallback clSetMemObjectDestructorCallback"
    ),
    "A binary is the host's own; test_builds.py has them": "clCreateProgramWithBinary",
    "The table of formats is compared through clCreateImage": "clGetSupportedImageFormats",
    "The caller needs it to start": "clGetPlatformIDs",
    "The loader answers it": "clGetExtensionFunctionAddress",
    "No host here has them, so a run that uses them is incomplete": (
        "clCreateProgramWithBuiltInKernels clCreatePipe clGetPipeInfo clSetKernelExecInfo "
    ),
}
DEFECTS = """context-data retained-program deep-header constant-offset buffer-inside-svm
svm-offset alike-sub-buffers whole-rows ragged-size sub-buffer-unmap native-arguments
image-base image-over-sub-buffer image-over-host-pointer moved-memory
parted-from-host wide-buffer-image no-copy-kernel no-fill-kernel padding-copied
image-unmap""".split()


def search(machine, pair, is_done, first_seed=0):
    # A smaller program is seldom a clearer one, and each try needs new processes.
    how = settings(
        max_examples=10, stateful_step_count=30, phases=[Phase.generate], derandomize=False
    )
    for number in count(first_seed):
        if is_done():
            return
        run_state_machine_as_test(seed(number)(lambda: machine(pair)), settings=how)


@pytest.mark.parametrize("generation", GPUS)
def test_no_difference_is_undeclared(real_driver, generation):
    with paired(real_driver, generation) as pair:
        search(
            Programs, pair, lambda: pair.calls.total() >= CALLS, 1000 * list(GPUS).index(generation)
        )
    print(
        f"{generation}: {pair.calls.total():,} calls of {len(pair.calls)} functions, "
        f"{dict(pair.ends)}"
    )
    assert pair.ends[0] > 0.8 * pair.calls.total()
    assert pair.ends["wrong data"]


@pytest.mark.skipif("GENSIM_SEARCH_RULES" not in os.environ, reason="it is run only on demand")
def test_each_rule_that_is_taken_out_is_found_again(real_driver, monkeypatch):
    """In each program, the first rule that applies and has not been found yet is taken out."""
    unfound, out = set(DEFECTS) & set(os.environ["GENSIM_SEARCH_RULES"].split()) or set(DEFECTS), []

    def kept(refusal):
        if refusal.check in unfound and not out:
            out.append(refusal.check)
        return refusal.check not in out

    class WithOneOut(Programs):
        def succeeds(self, *call):
            try:
                return super().succeeds(*call)
            except AssertionError:
                print(f"{out[0]}: found after {self.pair.calls.total():,} calls", flush=True)
                unfound.remove(out[0])
                self.is_over = True
                raise Over from None

        def teardown(self):
            self.is_spoiled |= bool(out)
            out.clear()
            super().teardown()

    monkeypatch.setattr(
        "gensim.tools.run.session.journal.first_refusal",
        lambda target, function, every: first_refusal(target, function, filter(kept, every)),
    )
    with paired(real_driver, "gen7.5") as pair:
        search(WithOneOut, pair, lambda: not unfound or pair.calls.total() > 100_000)
    assert not unfound


def test_each_entry_point_is_drawn_or_declared():
    text = "".join(
        Path(__file__).with_name(name).read_text() for name in ("programs.py", "questions.py")
    )
    drawn, declared = set(re.findall(r'"(cl\w+)"', text)), set(" ".join(NOT_DRAWN.values()).split())
    assert set(target_of("skl-gt2", "debian").capabilities.functions) - drawn == declared
