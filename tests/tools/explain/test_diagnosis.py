"""Tests that `gensim explain` diagnoses a text as a whole, and never exits 0 on a failure."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gensim import explain, load_tables
from tests.tools.explain.test_explain import EXAMPLES, PASTED

TEXTS_WITHOUT_FAILURES = [
    (PASTED / f"{name}.txt").read_text()
    for name in ("clpeak", "device-line", "john-listing", "tuner-listing")
]
FAILURE_LINES = """Segmentation fault (core dumped)
Aborted
Killed
Bus error
Illegal instruction
Trace/breakpoint trap
UNREACHABLE executed!
LLVM ERROR: Cannot select
Program received signal SIGSEGV
terminate called after throwing an instance of 'std::bad_alloc'
Traceback (most recent call last):
thread 'main' panicked at src/main.rs
*** stack smashing detected ***
free(): double free detected in tcache 2
symbol lookup: undefined symbol: clFoo
The screen hangs.
3 of 10 tests FAILED
Result mismatch at 17
Process exited with status 139
Permission denied""".splitlines()


@given(st.sampled_from(TEXTS_WITHOUT_FAILURES), st.sampled_from(FAILURE_LINES), st.data())
def test_adding_a_failure_line_anywhere_makes_the_exit_status_nonzero(text, line, data):
    lines = text.splitlines()
    assert explain(text).exit_status == 0
    lines.insert(data.draw(st.integers(0, len(lines))), line)
    assert explain("\n".join(lines)).exit_status != 0


@pytest.mark.parametrize("line", FAILURE_LINES)
def test_a_generic_failure_line_is_quoted_as_having_an_unknown_cause(gensim, line):
    answer = gensim("explain", f"HD 4600 under beignet 1.3\n{line}")
    assert answer.status == 2
    assert f"does not know their cause:\n    {line}" in answer.out


@given(
    st.lists(st.sampled_from(list(EXAMPLES.values())), min_size=2, max_size=4, unique=True),
    st.data(),
)
def test_the_order_of_the_messages_does_not_change_the_diagnosis(lines, data):
    def diagnosis(order):
        found = explain("\n".join(["HD 4600, OpenCL", *order, "The end."]), driver="all")
        return [
            (message.code, set(message.evidence)) for message in found.pasted.messages
        ], found.exit_status

    assert diagnosis(lines) == diagnosis(data.draw(st.permutations(lines)))


@given(st.lists(st.sampled_from(list(EXAMPLES.values())), min_size=2, max_size=3))
def test_sizes_are_never_both_blamed_and_ruled_out(gensim, lines):
    out = " ".join(gensim("explain", "\n".join(["HD 4600, beignet", *lines])).out.split())
    assert not ("are not the cause" in out and ("be the cause" in out or "are the cause" in out))


def causes(text):
    """Returns the causes listed for the first message in `text`, joined into one string."""
    return " ".join(explain(text).to_dict()["messages"][0]["causes"])


def test_the_causes_of_an_error_code_depend_on_the_call_and_the_revision():
    old, new = (
        causes(f"beignet {version}: clEnqueueReadBuffer failed: -57")
        for version in ("1.0.3", "1.3")
    )
    assert "still contains an event" in old
    assert "still contains an event" not in new
    assert "own wait list" in new
    assert "own wait list" not in old
    assert "has a second reference" in causes("beignet 1.3: clBuildProgram returned -59")
    assert "CL_MEM_HOST_" not in causes("beignet 1.3: clBuildProgram returned -59")
    assert "has arguments but no memory object" in causes(
        "beignet 1.3: clEnqueueNativeKernel returned -6"
    )
    assert "clWaitForEvents" in causes("beignet 1.1.0: clGetEventProfilingInfo returned -7")


def test_a_check_is_a_cause_only_under_the_revisions_that_have_it(write):
    text = "clCreateSubBuffer returned -13"
    remove_check = '[[change]]\nsummary = "Any origin"\nremoves.checks = ["sub-buffer-origin"]'
    fork = load_tables(write(f'format = 2\nbased_on = "1.3.2"\n{remove_check}'))
    assert "not aligned" in str(explain(text, driver="1.3.2"))
    assert "not aligned" not in str(explain(text, driver=fork))


def test_similar_launches_are_grouped_if_no_gpu_is_named():
    line = "clEnqueueNDRangeKernel('k', dims=1, globalsize={}x1x1, localsize=16x1x1)"
    launches = explain("\n".join(map(line.format, (32, 33, 64, 65, 8)))).to_dict()["launches"]
    assert {
        launch["global"][0]: [other["global"][0] for other in launch["alike"]]
        for launch in launches
    } == {32: [64], 33: [65], 8: []}


def test_the_next_step_names_a_driver_under_which_the_launch_fails(gensim):
    launch = "clEnqueueNDRangeKernel('k', dims=2, globalsize=1000x750x1, localsize=16x16x1) (-54)"
    assert "gensim check --driver 1.2.1 " in gensim("explain", f"HD 520, beignet\n{launch}").out
