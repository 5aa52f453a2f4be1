"""Tests that a failed build is reported with its real cause, which may not be the source."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gensim import BuildError, GensimError, compile_kernels
from gensim.compiler import process
from tests.conftest import ROOT
from tests.processes import children_of, is_running, wait_until

pytestmark = pytest.mark.usefixtures("compiler")

KERNELS = Path(__file__).with_name("kernels")
VALID_SOURCE = "kernel void k(global int *o) { o[0] = 1; }"
SINGLE_PRECISION = "-cl-single-precision-constant"


def build_error(source, device="hsw-gt2", options=""):
    """Compiles a source that must fail to build, and returns the BuildError."""
    with pytest.raises(BuildError) as caught:
        compile_kernels(source, device, options)
    return caught.value


def test_a_double_literal_is_reported_with_its_line_and_a_workaround(gensim):
    answer = gensim("kernels --device hsw-gt2", KERNELS / "double-literal.cl")
    assert answer.status == 1
    assert f"Add the suffix, or use {SINGLE_PRECISION}" in answer.out
    assert "double-literal.cl:3: v[i] = v[i] * 0.3 + 0.1;" in answer.out
    assert (
        gensim(
            f"kernels --device hsw-gt2 --options={SINGLE_PRECISION}", KERNELS / "double-literal.cl"
        ).status
        == 0
    )
    assert gensim("kernels --device bdw-gt2", KERNELS / "double-literal.cl").status == 0


def test_the_report_on_guarded_half_says_that_cl_khr_fp16_is_always_defined(gensim):
    answer = gensim("kernels --device hsw-gt2", KERNELS / "half-guarded.cl")
    assert answer.status == 1
    assert (
        "cl_khr_fp16 does not help, because Beignet defines that macro on every GPU" in answer.out
    )
    assert "half-guarded.cl:1: #ifdef cl_khr_fp16" in answer.out


@pytest.mark.parametrize(
    ("driver", "has_warning"), [("1.1.1", True), ("1.3.2", True), ("debian", False)]
)
def test_the_report_warns_that_another_revision_may_compile_differently(
    gensim, driver, has_warning
):
    out = gensim(f"kernels --device hsw-gt2 --driver {driver}", KERNELS / "block-read.cl").out
    warned_about = re.findall(
        r"The compiler in Beignet (\S+) may produce different kernel properties", out
    )
    assert warned_about == ([driver] if has_warning else [])


def test_single_precision_constant_is_not_suggested_if_the_build_still_fails():
    error = build_error("kernel void k(global double *o) { o[0] *= 0.3; }")
    assert "The source uses the type double" in error.reason
    assert SINGLE_PRECISION not in error.reason


@pytest.mark.parametrize("type_name", ["double", "half"])
@pytest.mark.parametrize(
    "body", ["o[0] /= o[1]", "f[0] = o[0]", "o[0] *= o[1]", "f[0] = (T)f[1] * (T)f[2] + (T)f[3]"]
)
def test_each_crash_caused_by_double_or_half_is_recognised(type_name, body):
    head = f"#pragma OPENCL EXTENSION cl_khr_fp16 : enable\ntypedef {type_name} T;\n"
    assert (
        f"The source uses the type {type_name}"
        in build_error(f"{head}kernel void k(global T *o, global float *f) {{ {body}; }}").reason
    )


def test_a_type_named_in_a_comment_is_not_blamed_for_a_crash():
    error = build_error(
        "// double half\nkernel void k(global int *o) { o[0] = work_group_reduce_add(o[1]); }"
    )
    assert error.verdict == "crashes"
    assert "double" not in error.reason
    assert "half" not in error.reason


def test_the_excerpt_has_the_first_errors_and_their_source_lines_but_no_notes(write):
    write("\nfloat f(void) { return exp(1.5); }", "f.h")
    error = build_error(
        write(
            '#include "f.h"\n' + "".join(f"int g{n}(void) {{ return x; }}\n" for n in range(5)),
            "k.cl",
        )
    )
    assert "candidate function" in error.log
    assert [line.strip() for line in error.excerpt[1::2]] == [
        "float f(void) { return exp(1.5); }",
        "int g0(void) { return x; }",
        "int g1(void) { return x; }",
    ]
    assert error.excerpt[-1] == "(and 3 more errors)"


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--driver 1.3.2 --options=-g", 1),
        ("--driver debian --options=-g", 0),
        ("--driver 1.4 --options=-g", 0),
        ("--driver 1.2.1 --options=-cl-std=CL2.0", 1),
        ("--driver 1.3.0 --options=-cl-std=CL2.0", 1),
        ("--driver 1.3.1 --options=-cl-std=CL2.0", 0),
    ],
)
def test_the_accepted_build_options_depend_on_the_revision(gensim, write, flags, status):
    assert gensim(f"kernels --device skl-gt2 {flags}", write(VALID_SOURCE)).status == status


@pytest.fixture
def compiler_copy(compiler, tmp_path, monkeypatch):
    folder = shutil.copytree(compiler.folder, tmp_path / "compiler")
    monkeypatch.setenv("GENSIM_COMPILER", str(folder))
    return folder


def _truncate(file):
    os.truncate(file, file.stat().st_size // 2)


def _overwrite_the_middle(file):
    with file.open("r+b") as opened:
        opened.seek(2**20)
        opened.write(b"\xcc" * 30 * 2**20)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("libgbe.so", _truncate),
        ("libgbe.so", _overwrite_the_middle),
        ("beignet.bc", Path.unlink),
        ("beignet.bc", _truncate),
    ],
)
def test_a_damaged_compiler_is_reported_despite_a_cached_result(compiler_copy, name, damage):
    assert list(compile_kernels(VALID_SOURCE, "byt")) == ["k"]
    damage(compiler_copy / name)
    with pytest.raises(GensimError, match="is damaged or incomplete"):
        compile_kernels(VALID_SOURCE, "byt")


def test_editing_a_header_during_a_compile_leaves_no_stale_cache_entry(write, monkeypatch):
    source = write(
        '#include "n.h"\nkernel void k(global int *o) { local int t[N]; t[o[0]] = 1; o[1] = '
        "t[o[2]]; }",
        "k.cl",
    )
    header, real_attempt = write("#define N 4", "n.h"), process.attempt
    with monkeypatch.context() as patch:
        patch.setattr(
            process,
            "attempt",
            lambda *request: (real_attempt(*request), header.write_text("#define N 8"))[0],
        )
        assert compile_kernels(source, "byt")["k"].slm_bytes == 20
    assert compile_kernels(source, "byt")["k"].slm_bytes == 36


@pytest.fixture
def slow_compile(write):
    """Starts gensim on a slow compile, and yields its process and the compiler's process id."""
    body = "".join(f"o[{n}] = sin(o[{n + 1}]) * pow(o[{n + 2}], o[0]);" for n in range(3000))
    command = [
        sys.executable,
        "-m",
        "gensim",
        "kernels",
        "--device",
        "byt",
        write(f"kernel void k(global float *o) {{{body}}}"),
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as parent:
        (child,) = wait_until(lambda: children_of(parent.pid))
        time.sleep(0.3)
        yield parent, child
        parent.kill()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_signal_from_outside_is_not_blamed_on_the_source(slow_compile, number):
    parent, child = slow_compile
    os.kill(child, number)
    assert f"terminated from outside by {number.name}" in parent.communicate()[0]
    assert parent.returncode == 2


def test_the_compiler_does_not_outlive_gensim(slow_compile):
    parent, child = slow_compile
    parent.kill()
    wait_until(lambda: not is_running(child), seconds=2)


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (
            ROOT / "tests/compiler/kernels/werror-own-header.cl",
            "-Werror -cl-fast-relaxed-math",
            "Remove -Werror",
        ),
        ("kernel void k() {}", "-Dy=2 -Dmine -cl-fast-relaxed-math", "uses the name y"),
        (
            ROOT / "tests/compiler/kernels/foreign-extension.cl",
            "",
            "defines the macro cl_amd_media_ops2 but",
        ),
        (
            "kernel void k(global int *o) {\n#ifdef cl_arm_integer_dot_product_int8\n*o = "
            "arm_dot(1, 2);\n#endif\n}",
            "",
            "cl_arm",
        ),
        ("kernel void k(global int *o) { int CONST = 1; *o = CONST; }", "", "define CONST as"),
        ("#define INLINE static inline\nkernel void k() {}", "-Werror", "define INLINE as"),
    ],
)
def test_a_failure_caused_by_beignet_is_reported_with_a_tested_workaround(source, options, message):
    with pytest.raises(BuildError) as caught:
        compile_kernels(source, "skl-gt2", options)
    assert message in caught.value.reason
    assert re.search("the source builds without|which then builds", caught.value.reason)


@pytest.mark.usefixtures("compiler")
def test_the_kernels_command_shows_warnings_for_fresh_and_cached_builds(gensim, write):
    source = write("kernel void k(global int *o) { if (*o = 1) *o = 2; }", "warns.cl")
    for _ in range(2):
        assert (
            "warns.cl:1:39: warning: using the result" in gensim("kernels --device byt", source).out
        )


@pytest.mark.parametrize(
    "options", ['-DTITLE="two words"', '-I "a b"', '-w -I"a b"', '-dump-opt-llvm="a b"']
)
def test_options_that_end_in_a_quoted_space_crash_the_parser(options):
    error = build_error(VALID_SOURCE, options=options)
    assert error.signal == signal.SIGABRT
    assert "Add a space after the closing quote; this source then builds." in error.reason
    assert list(compile_kernels(VALID_SOURCE, "hsw-gt2", f"{options} ")) == ["k"]


def test_a_trailing_space_is_not_promised_to_fix_an_invalid_source():
    assert "the build still fails" in build_error("no C", options='-DTITLE="two words"').reason


@pytest.mark.parametrize("options", ['-DTITLE="word"', '-DTITLE="two words" -w', '-DT="a b"c'])
def test_other_quoted_options_build(options):
    assert list(compile_kernels(VALID_SOURCE, "hsw-gt2", options)) == ["k"]


@pytest.mark.parametrize(
    ("options", "verdict"),
    [('-DT="a', "crashes"), ('-DT="a b', "refused"), ('-I"a b"c', "crashes")],
)
def test_a_misplaced_quote_in_the_options_is_reported(options, verdict):
    error = build_error(VALID_SOURCE, options=options)
    assert (error.verdict, "every double quote" in error.reason) == (verdict, True)


@pytest.mark.parametrize(("driver", "status"), [("1.1.1", 1), ("1.1.2", 0)])
def test_a_quoted_space_in_the_options_needs_beignet_1_1_2(gensim, write, driver, status):
    line = f"kernels --device hsw-gt2 --driver {driver}"
    assert gensim(line, '--options=-DT="a b" -w', write(VALID_SOURCE)).status == status


def test_passing_dump_opt_llvm_does_not_hide_a_miscompilation(tmp_path):
    options = f"-dump-opt-llvm={tmp_path / 'dump'}"
    assert build_error(KERNELS / "packed-struct.cl", options=options).verdict == "wrong"


def test_an_include_option_is_searched_before_the_source_folder(write, tmp_path):
    (tmp_path / "first").mkdir()
    write("#define NAME first", "first/name.h")
    write("#define NAME beside", "name.h")
    source = write("#include <name.h>\nkernel void NAME(global int *o) { o[0] = 1; }", "k.cl")
    assert list(compile_kernels(source, "hsw-gt2")) == ["beside"]
    assert list(compile_kernels(source, "hsw-gt2", f"-I {tmp_path}/first")) == ["first"]
