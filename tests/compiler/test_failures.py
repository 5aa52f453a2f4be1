"""A failed build gets its true cause, and a source is blamed only for what it did."""

import os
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
SOUND = "kernel void k(global int *o) { o[0] = 1; }"
OPTION = "-cl-single-precision-constant"


def failure(source, device="hsw-gt2", options=""):
    with pytest.raises(BuildError) as caught:
        compile_kernels(source, device, options)
    return caught.value


def test_a_double_literal_gets_its_lines_and_the_option(gensim):
    answer = gensim("kernels --device hsw-gt2", KERNELS / "double-literal.cl")
    assert answer.status == 1
    assert f"Add the f, or build with {OPTION}" in answer.out
    assert "double-literal.cl:3: v[i] = v[i] * 0.3 + 0.1;" in answer.out
    assert (
        gensim(f"kernels --device hsw-gt2 --options={OPTION}", KERNELS / "double-literal.cl").status
        == 0
    )
    assert gensim("kernels --device bdw-gt2", KERNELS / "double-literal.cl").status == 0


def test_guarded_half_is_told_that_the_macro_is_always_defined(gensim):
    answer = gensim("kernels --device hsw-gt2", KERNELS / "half-guarded.cl")
    assert answer.status == 1
    assert "defines the macro cl_khr_fp16 on every GPU" in answer.out
    assert "half-guarded.cl:1: #ifdef cl_khr_fp16" in answer.out


@pytest.mark.parametrize(
    ("driver", "is_told"), [("1.1.1", True), ("1.3.2", True), ("debian", False)]
)
def test_it_says_whose_compiler_decided_that_a_source_builds(gensim, driver, is_told):
    out = gensim(f"kernels --device hsw-gt2 --driver {driver}", KERNELS / "block-read.cl").out
    assert (f"that of {driver} may choose otherwise" in out) == is_told


def test_the_option_is_not_offered_where_it_does_not_help():
    error = failure("kernel void k(global double *o) { o[0] *= 0.3; }")
    assert "It uses the type double" in error.reason
    assert OPTION not in error.reason


@pytest.mark.parametrize("kind", ["double", "half"])
@pytest.mark.parametrize(
    "body", ["o[0] /= o[1]", "f[0] = o[0]", "o[0] *= o[1]", "f[0] = (T)f[1] * (T)f[2] + (T)f[3]"]
)
def test_each_way_in_which_a_type_kills_it_is_known(kind, body):
    head = f"#pragma OPENCL EXTENSION cl_khr_fp16 : enable\ntypedef {kind} T;\n"
    assert (
        f"It uses the type {kind}"
        in failure(f"{head}kernel void k(global T *o, global float *f) {{ {body}; }}").reason
    )


def test_a_word_in_the_source_is_no_cause():
    error = failure(
        "// double half\nkernel void k(global int *o) { o[0] = work_group_reduce_add(o[1]); }"
    )
    assert error.verdict == "crashes"
    assert "double" not in error.reason
    assert "half" not in error.reason


def test_the_first_errors_come_with_their_lines_and_without_notes(write):
    write("\nfloat f(void) { return exp(1.5); }", "f.h")
    error = failure(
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
def test_options_follow_the_revision(gensim, write, flags, status):
    assert gensim(f"kernels --device skl-gt2 {flags}", write(SOUND)).status == status


@pytest.fixture
def copy(compiler, tmp_path, monkeypatch):
    folder = shutil.copytree(compiler.folder, tmp_path / "compiler")
    monkeypatch.setenv("GENSIM_COMPILER", str(folder))
    return folder


def _cut_short(file):
    os.truncate(file, file.stat().st_size // 2)


def _overwrite_the_middle(file):
    with file.open("r+b") as opened:
        opened.seek(2**20)
        opened.write(b"\xcc" * 30 * 2**20)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("libgbe.so", _cut_short),
        ("libgbe.so", _overwrite_the_middle),
        ("beignet.bc", Path.unlink),
        ("beignet.bc", _cut_short),
    ],
)
def test_a_damaged_compiler_is_blamed_and_no_earlier_result_hides_it(copy, name, damage):
    assert list(compile_kernels(SOUND, "byt")) == ["k"]
    damage(copy / name)
    with pytest.raises(GensimError, match="is damaged or incomplete"):
        compile_kernels(SOUND, "byt")


def test_a_header_that_is_saved_during_a_compile_leaves_no_wrong_entry(write, monkeypatch):
    source = write(
        '#include "n.h"\nkernel void k(global int *o) { local int t[N]; t[o[0]] = 1; o[1] = '
        "t[o[2]]; }",
        "k.cl",
    )
    header, real = write("#define N 4", "n.h"), process.attempt
    with monkeypatch.context() as patch:
        patch.setattr(
            process,
            "attempt",
            lambda *request: (real(*request), header.write_text("#define N 8"))[0],
        )
        assert compile_kernels(source, "byt")["k"].slm_bytes == 20
    assert compile_kernels(source, "byt")["k"].slm_bytes == 36


@pytest.fixture
def compiling(write):
    """gensim in a process of its own, and its compiler in the middle of a long source."""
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
def test_a_signal_from_outside_is_not_blamed_on_the_source(compiling, number):
    parent, child = compiling
    os.kill(child, number)
    assert f"stopped from outside, by {number.name}" in parent.communicate()[0]
    assert parent.returncode == 2


def test_the_compiler_does_not_outlive_gensim(compiling):
    parent, child = compiling
    parent.kill()
    wait_until(lambda: not is_running(child), seconds=2)


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (
            ROOT / "tests/compiler/kernels/werror-own-header.cl",
            "-Werror -cl-fast-relaxed-math",
            "Leave out -Werror",
        ),
        ("kernel void k() {}", "-Dy=2 -Dmine -cl-fast-relaxed-math", "uses the name y"),
        (
            ROOT / "tests/compiler/kernels/foreign-extension.cl",
            "",
            "defines the macro cl_amd_media_ops2, but",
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
def test_a_failure_of_beignets_own_doing_is_named_with_a_remedy(source, options, words):
    with pytest.raises(BuildError) as failure:
        compile_kernels(source, "skl-gt2", options)
    assert words in failure.value.reason
    assert "does build" in failure.value.reason


@pytest.mark.usefixtures("compiler")
def test_kernels_shows_the_compilers_warnings_also_from_its_cache(gensim, write):
    source = write("kernel void k(global int *o) { if (*o = 1) *o = 2; }", "warns.cl")
    for _ in range(2):
        assert (
            "warns.cl:1:39: warning: using the result" in gensim("kernels --device byt", source).out
        )


@pytest.mark.parametrize(
    "options", ['-DTITLE="two words"', '-I "a b"', '-w -I"a b"', '-dump-opt-llvm="a b"']
)
def test_options_that_end_in_a_quoted_space_crash_the_parser(options):
    error = failure(SOUND, options=options)
    assert error.signal == signal.SIGABRT
    assert "Add a space after the closing quote; this source then builds." in error.reason
    assert list(compile_kernels(SOUND, "hsw-gt2", f"{options} ")) == ["k"]


def test_the_space_is_not_promised_to_fix_a_source_with_its_own_error():
    assert "the build still fails" in failure("no C", options='-DTITLE="two words"').reason


@pytest.mark.parametrize("options", ['-DTITLE="word"', '-DTITLE="two words" -w', '-DT="a b"c'])
def test_other_quoted_options_build(options):
    assert list(compile_kernels(SOUND, "hsw-gt2", options)) == ["k"]


@pytest.mark.parametrize(
    ("options", "verdict"),
    [('-DT="a', "crashes"), ('-DT="a b', "refused"), ('-I"a b"c', "crashes")],
)
def test_a_misplaced_quote_is_named(options, verdict):
    error = failure(SOUND, options=options)
    assert (error.verdict, "every double quote" in error.reason) == (verdict, True)


@pytest.mark.parametrize(("driver", "status"), [("1.1.1", 1), ("1.1.2", 0)])
def test_a_quoted_space_needs_1_1_2(gensim, write, driver, status):
    line = f"kernels --device hsw-gt2 --driver {driver}"
    assert gensim(line, '--options=-DT="a b" -w', write(SOUND)).status == status


def test_the_programs_own_dump_option_hides_no_wrong_build(tmp_path):
    options = f"-dump-opt-llvm={tmp_path / 'dump'}"
    assert failure(KERNELS / "packed-struct.cl", options=options).verdict == "wrong"


def test_a_folder_of_the_options_is_searched_before_the_sources_own(write, tmp_path):
    (tmp_path / "first").mkdir()
    write("#define NAME first", "first/name.h")
    write("#define NAME beside", "name.h")
    source = write("#include <name.h>\nkernel void NAME(global int *o) { o[0] = 1; }", "k.cl")
    assert list(compile_kernels(source, "hsw-gt2")) == ["beside"]
    assert list(compile_kernels(source, "hsw-gt2", f"-I {tmp_path}/first")) == ["first"]
