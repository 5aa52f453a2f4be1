"""Pasting what `run`, `check` or `kernels` printed into `explain` gives the same cause."""

import textwrap

import pytest

from device_tables.checks import checks
from gensim import explain
from gensim.advice.refusals import explain_refusal
from gensim.tools.check.codes import all_codes
from tests.conftest import ROOT
from tests.driver.refusal_examples import CALLS, OTHER_TARGETS, RULES
from tests.tools.run.in_process import Program


def codes_in(text):
    return [message.code.removesuffix("-object") for message in explain(text).pasted.messages]


def failure_text(name):
    if name in RULES:
        function, refusals = RULES[name]()
        return explain_refusal(function, next(each for each in refusals if each.check == name))
    if name not in CALLS:
        return checks()[name].explanation
    program = Program(*OTHER_TARGETS.get(name, ("skl-gt2", "1.3.2")), simd=16)
    program.ask(CALLS[name](program))
    return program.session.outcome().refused_calls[0].reason


@pytest.mark.parametrize("name", checks())
def test_the_text_of_each_check_is_recognised_even_if_it_is_wrapped(name):
    found = codes_in(textwrap.fill(failure_text(name), 60, break_on_hyphens=False))
    twins = ["empty-transfer", "empty-image-region"]  # These two print the same text.
    assert found == (twins if name in twins else [name.removesuffix("-object")])


def test_every_code_is_recognised_after_a_heading():
    for code in all_codes():
        found = codes_in(f"Beignet 1.3.2-8 on hsw-gt2.\nsome heading [{code}]")
        assert found == [code.removesuffix("-object")]
    assert codes_in("beignet 1.3\n[build] done\nvalues [a, b]") == []


def test_a_whole_report_of_check_is_recognised(gensim):
    assert codes_in(gensim("check --device hsw-gt2 --global 50 --local 20").out) == [
        "misplaced-edge"
    ]


# Debian's driver printed these lines.
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("ragged-size", "intel_gpgpu_setup_bti_gen75: Assertion `(ss0->ss2.width & 0x03) == 3'"),
        ("many-buffers", "intel_gpgpu_bind_buf: Assertion `gpgpu->binded_n < max_buf_n'"),
        ("several-devices", "cl_context.c:268: cl_create_context: Assertion `0'"),
        ("ignored-sigchld", "cl_program.c:870: cl_program_compile: Assertion `0'"),
    ],
)
def test_the_drivers_own_assertion_names_the_check(name, line):
    assert codes_in(f"app: {line} failed.\nAborted (core dumped)") == [name]


def test_a_crash_gets_only_the_causes_of_that_call_and_signal():
    def causes(text):
        found = explain(f"beignet 1.3\n{text}")
        return " ".join(" ".join(found.causes_of(each)) for each in found.pasted.messages)

    assert "whole rows" in causes("segfault in clEnqueueCopyBufferRect")
    assert "multiple of 4" not in causes("segfault in clEnqueueCopyBufferRect")
    assert "multiple of 4" in causes("clEnqueueCopyBufferRect aborts")
    assert causes("segfault in clGetDeviceInfo") == ""


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(
    ("source", "options", "code"),
    [
        ("double-literal", "", "compiler-double"),
        ("half-guarded", "", "compiler-half"),
        ("power-of-two", "", "compiler-intrinsic"),
        ("long-loop", "", "compiler-long-jump"),
        ("endless-branch", "", "compiler-endless-loop"),
        ("packed-struct", "", "struct-layout"),
        ("packed-struct", '-I "my folder"', "option-parser"),
        (
            "kernel void k(global int *o) { *o = sub_group_reduce_add(1); }",
            "",
            "compiler-uniform-value",
        ),
        ("kernel void k(global int *o, int n) { *o = sub_group_all(n); }", "", "compiler-"),
    ],
)
def test_each_compiler_crash_is_recognised(gensim, write, source, options, code):
    path = write(source) if "{" in source else ROOT / f"tests/compiler/kernels/{source}.cl"
    flags = "--device hsw-gt2 --global 16 --local 16"
    out = gensim(f"check {flags}", f"--options={options}", "--source", path).out
    assert codes_in(out)[0].startswith(code)
