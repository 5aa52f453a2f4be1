"""Tests that random OpenCL programs behave the same under `gensim run` as on Debian's Beignet.

GENSIM_SEARCH_CALLS sets the number of calls to make on each GPU generation. Setting
GENSIM_SEARCH_RULES enables a test that disables gensim's check for each defect in turn, and expects
the search to notice. To test only some checks, list their names in that variable.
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

from device_tables.checks import checks
from device_tables.target import target_of
from gensim.driver.calls.refusal import Refusal
from tests.real_driver.busy_programs import BusyPrograms, CommandSequence
from tests.real_driver.ownership import OwnershipPrograms
from tests.real_driver.pair import GPUS, paired
from tests.real_driver.programs import ProgramEnded

CALLS = int(os.environ.get("GENSIM_SEARCH_CALLS", 2000))
# OpenCL functions that the search never calls, grouped by the reason.
NOT_DRAWN = {
    "They do nothing that a program can see": (
        "clRetainDevice clReleaseDevice clUnloadCompiler clUnloadPlatformCompiler"
    ),
    "The table of formats is compared through clCreateImage": "clGetSupportedImageFormats",
    "The loader answers it": "clGetExtensionFunctionAddress",
    "The backends used here lack them, so a run that uses them is incomplete": (
        "clCreateProgramWithBuiltInKernels clCreatePipe clGetPipeInfo clSetKernelExecInfo "
    ),
}
DEFECTS = """context-data retained-program deep-header constant-offset buffer-inside-svm
svm-offset alike-sub-buffers whole-rows ragged-size sub-buffer-unmap native-arguments
image-base image-over-sub-buffer image-over-host-pointer moved-memory
parted-from-host wide-buffer-image no-copy-kernel no-fill-kernel padding-copied
image-unmap several-devices source-cut-at-nul ignored-sigchld stale-binary foreign-memory
many-buffers no-kernels native-overtakes stale-constant late-pattern freed-while-queued
freed-host-pages early-destructor flush-in-callback wait-in-callback foreign-event
profiled-after-release""".split()

OVERTAKING = "launch write write read read launch_with_constants"


def search(machine, pair, is_done, first_seed=0):
    # Shrinking is off: a smaller program is seldom clearer, and each attempt needs new processes.
    search_settings = settings(
        max_examples=10, stateful_step_count=30, phases=[Phase.generate], derandomize=False
    )
    for number in count(first_seed):
        if is_done():
            return
        run_state_machine_as_test(seed(number)(lambda: machine(pair)), settings=search_settings)


@pytest.mark.parametrize("generation", GPUS)
def test_random_programs_differ_from_the_real_driver_only_as_predicted(real_driver, generation):
    with paired(real_driver, generation) as pair:
        search(
            OwnershipPrograms,
            pair,
            lambda: pair.calls.total() >= CALLS,
            1000 * list(GPUS).index(generation),
        )
    print(
        f"{generation}: {pair.calls.total():,} calls of {len(pair.calls)} functions, "
        f"{dict(pair.results)}; confirmed: {dict(pair.confirmed)}"
    )
    assert pair.results[0] > 0.8 * pair.calls.total()
    assert pair.confirmed


@pytest.mark.skipif(
    "GENSIM_SEARCH_RULES" not in os.environ, reason="set GENSIM_SEARCH_RULES to run this test"
)
def test_the_search_notices_each_check_that_is_taken_out(real_driver):
    """Each program disables the first check that it triggers, among those not yet rediscovered."""
    unfound = set(DEFECTS) & set(os.environ["GENSIM_SEARCH_RULES"].split()) or set(DEFECTS)
    disabled = []

    def is_enabled(refusal):
        if refusal.check in unfound and not disabled:
            disabled.append(refusal.check)
        return refusal.check not in disabled

    class WithOneCheckDisabled(OwnershipPrograms):
        def succeeds(self, *call):
            try:
                return super().succeeds(*call)
            except AssertionError:
                if not disabled:
                    raise
                print(f"{disabled[0]}: found after {self.pair.calls.total():,} calls", flush=True)
                unfound.remove(disabled[0])
                self.is_over = True
                raise ProgramEnded from None

        def teardown(self):
            self.needs_restart |= bool(disabled)
            disabled.clear()
            super().teardown()

    with paired(
        real_driver, "gen7.5", refusals=lambda _, refusals: filter(is_enabled, refusals)
    ) as pair:
        search(WithOneCheckDisabled, pair, lambda: not unfound or pair.calls.total() > 100_000)
    assert not unfound


@pytest.mark.parametrize(
    ("function", "check", "step"),
    [
        ("clEnqueueSVMMemcpy", "svm-offset", "use_svm"),
        ("clEnqueueNDRangeKernel", "constant-offset", "launch_with_constants"),
    ],
)
def test_the_search_fails_if_a_check_always_fires(real_driver, function, check, step):
    def always(called, refusals):
        return [Refusal(check, 0, 0)] if called == function else refusals

    with paired(real_driver, "gen7.5", refusals=always) as pair:
        assert "no difference confirms" in first_failure(pair, step)


def test_the_search_fails_if_a_crash_is_reported_as_wrong_data(real_driver):
    def relabelled(_, refusals):
        return (
            Refusal("stale-constant") if "freed" in refusal.check else refusal
            for refusal in refusals
        )

    with paired(real_driver, "gen7.5", refusals=relabelled) as pair:
        assert "['SIGSEGV', ''] on Beignet" in first_failure(pair, "commands_that_do_not_wait")


@pytest.mark.parametrize(
    ("check", "step"),
    [("foreign-event", "mix_contexts"), ("profiled-after-release", "use_after_owner_is_released")],
)
def test_the_search_notices_a_missing_check_of_ownership(real_driver, check, step):
    def without_check(_, refusals):
        return (refusal for refusal in refusals if refusal.check != check)

    with paired(real_driver, "gen7.5", refusals=without_check) as pair:
        assert f"[{checks()[check].status}, ''] on Beignet" in first_failure(pair, step)


def first_failure(pair, step):
    """Repeats one step of the state machine until it fails, and returns the failure's message."""
    for number in range(300):
        program = OwnershipPrograms(pair)
        program.random = Random(number)
        try:
            getattr(program, step)()
        except AssertionError as failure:
            return str(failure)
        program.teardown()
    return ""


def test_overtaking_is_predicted_exactly_when_an_out_of_order_queue_shows_it(real_driver):
    """In Debian's build, an out-of-order queue runs the code that upstream uses for all queues."""
    with paired(real_driver, "gen7.5", driver="1.3.2") as pair:
        for number in range(CALLS // 20):
            program = BusyPrograms(pair)
            program.random = Random(number)
            with suppress(ProgramEnded):
                CommandSequence(program, program.result_of("queue_with_upstream_ordering")).play(
                    OVERTAKING.split()
                )
                assert not pair.prediction, "\n".join(map(str, program.log))
            program.teardown()
    print(dict(pair.confirmed))
    assert pair.confirmed["overtaken"]


def test_every_opencl_function_is_searched_or_listed_as_an_exception():
    text = "".join(
        Path(__file__).with_name(name).read_text()
        for name in ("programs.py", "busy_programs.py", "questions.py", "caller.py")
    )
    drawn, declared = set(re.findall(r'"(cl\w+)"', text)), set(" ".join(NOT_DRAWN.values()).split())
    assert set(target_of("skl-gt2", "debian").capabilities.functions) - drawn == declared
