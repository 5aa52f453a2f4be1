"""Drawn programs end under `run` as on Debian's driver.

GENSIM_SEARCH_CALLS says how many calls to make on each generation. With GENSIM_SEARCH_RULES, the
search must also find each rule again once that is taken out; the variable may name some.
"""

import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from random import Random

import pytest
from hypothesis import Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from device_tables.target import target_of
from gensim.driver.calls.refusal import Refusal
from tests.real_driver.busy_programs import BusyPrograms, Scene
from tests.real_driver.pair import GPUS, paired
from tests.real_driver.programs import Over

CALLS = int(os.environ.get("GENSIM_SEARCH_CALLS", 2000))
NOT_DRAWN = {
    "They do nothing that a program can see": (
        "clRetainDevice clReleaseDevice clUnloadCompiler clUnloadPlatformCompiler"
    ),
    "The table of formats is compared through clCreateImage": "clGetSupportedImageFormats",
    "The loader answers it": "clGetExtensionFunctionAddress",
    "No host here has them, so a run that uses them is incomplete": (
        "clCreateProgramWithBuiltInKernels clCreatePipe clGetPipeInfo clSetKernelExecInfo "
    ),
}
DEFECTS = """context-data retained-program deep-header constant-offset buffer-inside-svm
svm-offset alike-sub-buffers whole-rows ragged-size sub-buffer-unmap native-arguments
image-base image-over-sub-buffer image-over-host-pointer moved-memory
parted-from-host wide-buffer-image no-copy-kernel no-fill-kernel padding-copied
image-unmap several-devices source-cut-at-nul ignored-sigchld stale-binary foreign-memory
many-buffers no-kernels native-overtakes stale-constant late-pattern freed-while-queued
freed-host-pages early-destructor flush-in-callback wait-in-callback""".split()

OVERTAKING = "launch write write read read launch_with_constants"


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
            BusyPrograms,
            pair,
            lambda: pair.calls.total() >= CALLS,
            1000 * list(GPUS).index(generation),
        )
    print(
        f"{generation}: {pair.calls.total():,} calls of {len(pair.calls)} functions, "
        f"{dict(pair.ends)}; confirmed: {dict(pair.confirmed)}"
    )
    assert pair.ends[0] > 0.8 * pair.calls.total()
    assert pair.confirmed


@pytest.mark.skipif("GENSIM_SEARCH_RULES" not in os.environ, reason="it is run only on demand")
def test_each_rule_that_is_taken_out_is_found_again(real_driver):
    """In each program, the first rule that applies and has not been found yet is taken out."""
    unfound, out = set(DEFECTS) & set(os.environ["GENSIM_SEARCH_RULES"].split()) or set(DEFECTS), []

    def kept(refusal):
        if refusal.check in unfound and not out:
            out.append(refusal.check)
        return refusal.check not in out

    class WithOneOut(BusyPrograms):
        def succeeds(self, *call):
            try:
                return super().succeeds(*call)
            except AssertionError:
                if not out:
                    raise
                print(f"{out[0]}: found after {self.pair.calls.total():,} calls", flush=True)
                unfound.remove(out[0])
                self.is_over = True
                raise Over from None

        def teardown(self):
            self.is_spoiled |= bool(out)
            out.clear()
            super().teardown()

    with paired(real_driver, "gen7.5", refusals=lambda _, every: filter(kept, every)) as pair:
        search(WithOneOut, pair, lambda: not unfound or pair.calls.total() > 100_000)
    assert not unfound


@pytest.mark.parametrize(
    ("function", "check", "draw"),
    [
        ("clEnqueueSVMMemcpy", "svm-offset", "use_svm"),
        ("clEnqueueNDRangeKernel", "constant-offset", "launch_with_constants"),
    ],
)
def test_a_rule_that_fires_always_fails_it(real_driver, function, check, draw):
    def always(called, every):
        return [Refusal(check, 0, 0)] if called == function else every

    with paired(real_driver, "gen7.5", refusals=always) as pair:
        assert "nothing bears out" in first_failure(pair, draw)


def test_a_crash_that_is_called_wrong_data_fails_it(real_driver):
    def relabelled(_, every):
        return (Refusal("stale-constant") if "freed" in each.check else each for each in every)

    with paired(real_driver, "gen7.5", refusals=relabelled) as pair:
        assert "['SIGSEGV', ''] there" in first_failure(pair, "commands_that_do_not_wait")


def first_failure(pair, draw):
    for number in range(300):
        program = BusyPrograms(pair)
        program.random = Random(number)
        try:
            getattr(program, draw)()
        except AssertionError as failure:
            return str(failure)
        program.teardown()
    return ""


def test_overtaking_is_claimed_just_where_an_unordered_queue_shows_it(real_driver):
    """Debian's out-of-order queue runs upstream's code for every queue."""
    with paired(real_driver, "gen7.5", driver="1.3.2") as pair:
        for number in range(CALLS // 20):
            program = BusyPrograms(pair)
            program.random = Random(number)
            with suppress(Over):
                Scene(program, program.made("unordered_on_the_driver")).play(OVERTAKING.split())
                assert not pair.claim, "\n".join(map(str, program.log))
            program.teardown()
    print(dict(pair.confirmed))
    assert pair.confirmed["overtaken"]


def test_each_entry_point_is_drawn_or_declared():
    text = "".join(
        Path(__file__).with_name(name).read_text()
        for name in ("programs.py", "busy_programs.py", "questions.py", "caller.py")
    )
    drawn, declared = set(re.findall(r'"(cl\w+)"', text)), set(" ".join(NOT_DRAWN.values()).split())
    assert set(target_of("skl-gt2", "debian").capabilities.functions) - drawn == declared
