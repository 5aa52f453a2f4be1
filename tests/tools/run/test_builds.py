"""Tests how `gensim run` builds a program, with Beignet's compiler and then on the backend."""

import signal
import subprocess
import time

import pytest

from gensim.compiler import Source
from gensim.tools.run.session.includes import inline_includes
from tests.recorded import KERNELS_CL
from tests.tools.run.conftest import PLAIN, PROGRAMS, python

# How often each work-item runs on Haswell with a global size of 20 and a local size of 16.
STRIPED = [2] * 4 + [1] * 12 + [0] * 4
DOUBLE = "kernel void mark(global double *o) { o[get_global_id(0)] *= 3.0; }"
CALLER = '#include "place.h"\nkernel void mark(global uint *m) { atomic_inc(m + place()); }'


def test_the_kernel_does_not_see_the_backends_cl_khr_fp64_macro(gensim, marks):
    source = (
        "kernel void mark(global uint *m) {\n#ifdef cl_khr_fp64\nm[0] = 64;\n#else\nm[0] = "
        "__LINE__;\n#endif\n}"
    )
    gensim("run --device byt", *marks([1], [1], source=source))
    assert marks.counts(1) == [5]


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(
    ("source", "status", "expected"),
    [
        (PLAIN.replace("atomic_inc", "unknown_call"), 1, "build -11: stringInput.cl:1"),
        (
            "kernel void mark(global double *o) { o[get_global_id(0)] *= 3.0; }",
            128 + signal.SIGTRAP,
            "the type double",
        ),
    ],
)
def test_a_build_fails_if_beignets_compiler_rejects_the_source_or_crashes(
    gensim, marks, source, status, expected
):
    answer = gensim("run --device hsw-gt2", *marks([8], [8], source=source))
    assert answer.status == status
    assert expected in answer.out
    assert "failed build" in answer.out


@pytest.mark.usefixtures("compiler")
def test_a_second_run_from_the_saved_binary_produces_the_same_report(
    gensim, marks, monkeypatch, tmp_path
):
    monkeypatch.setenv("BINARY", str(tmp_path / "binary"))
    first = gensim("run --device hsw-gt2", *marks([20], [16]))
    assert gensim("run --device hsw-gt2", *marks([20], [16], source="not read")) == first
    assert marks.counts(20) == [2] * 4 + [1] * 12 + [0] * 4


def test_the_backends_own_binary_is_refused_as_on_beignet(gensim, marks, monkeypatch, tmp_path):
    monkeypatch.setenv("BINARY", str(tmp_path / "binary"))
    subprocess.run(list(map(str, marks([16], [16])[1:])), check=True)
    answer = gensim("run --device hsw-gt2 --no-strict", *marks([20], [16]))
    assert answer.status == 2
    assert "build -44" in answer.out
    assert "not built under gensim" in " ".join(answer.out.split())


def test_the_kernel_sees_beignets_version(gensim, marks):
    source = (
        "kernel void mark(global uint *m) { m[0] = __OPENCL_VERSION__; m[1] = "
        "__OPENCL_C_VERSION__; }"
    )
    gensim("run --device byt", *marks([1], [1], source=source))
    assert marks.counts(2) == [120, 120]


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize("options", ["-cl-std=CL1.1", "-Dd=1 -Werror"])
def test_repeated_and_skipped_work_items_are_reproduced_with_any_build_options(
    gensim, marks, monkeypatch, options
):
    monkeypatch.setenv("OPTIONS", options)
    gensim("run --device hsw-gt2", *marks([20], [16]))
    assert marks.counts(20) == STRIPED


@pytest.mark.usefixtures("compiler")
def test_the_programs_environment_variables_reach_beignets_compiler(gensim, marks):
    _, *command = marks([512], [512], source=PLAIN.replace("{", "{ barrier(1);"))
    statuses = [
        gensim(f"run --device skl-gt2 -- env OCL_SIMD_WIDTH={simd}", *command).status
        for simd in (16, 8)
    ]
    assert statuses == [0, 1]


@pytest.mark.usefixtures("compiler")
def test_a_binary_keeps_the_included_files_that_it_was_built_with(
    gensim, marks, monkeypatch, tmp_path, write
):
    monkeypatch.setenv("BINARY", str(tmp_path / "binary"))
    monkeypatch.setenv("OPTIONS", f"-I {tmp_path}")
    source = (
        '#include "step.h"\nkernel void mark(global uint *m) { atomic_add(m + get_global_id(0), '
        "STEP); }"
    )
    for header in ("#define STEP 1", "#error changed"):
        write(header, "step.h")
        answer = gensim("run --device hsw-gt2", *marks([20], [16], source=source))
        assert marks.counts(20) == STRIPED
        assert "unknown" not in answer.out


def test_inlining_includes_does_not_change_the_preprocessed_source(c_program, write, tmp_path):
    (tmp_path / "lib").mkdir()
    write('#pragma once\n#include "b.h"\nlib_a', "lib/a.h")
    write('#ifndef B\n#define B\n#include "a.h"\nlib_b\n#endif // no line break follows', "lib/b.h")
    write("top_b /* a comment */", "b.h")
    text = (
        '/*\n#include "b.h"\n*/\n#include <a.h>\n # include "b.h" // why\n#include '
        "<a.h>\n#include <b.h>\n__LINE__"
    )

    def preprocessed(text, *flags):
        done = subprocess.run(
            ["cc", "-E", "-P", *flags, "-"],
            input=text,
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        return done.stdout.split()

    inlined = inline_includes(Source(text, "-I lib", str(tmp_path)), {}).text
    assert (
        preprocessed(inlined, "-nostdinc")
        == preprocessed(text, "-Ilib")
        == ["lib_b", "lib_a", "top_b", "8"]
    )


@pytest.mark.usefixtures("compiler", "pocl", "c_program")
@pytest.mark.parametrize(
    ("device", "arguments", "status", "expected"),
    [
        (
            "hsw-gt2",
            [
                "mark",
                20,
                16,
                "size_t place(void);",
                CALLER,
                "size_t place(void) { return get_global_id(0); }",
            ],
            1,
            str(STRIPED),
        ),
        (
            "skl-gt2",
            ["crowded_barrier", 512, 512, " ", KERNELS_CL.read_text()],
            1,
            "exceeds the limit of 448",
        ),
        ("hsw-gt2", ["mark", 8, 8, " ", DOUBLE], 128 + signal.SIGTRAP, "the type double"),
        ("hsw-gt2", ["mark", 8, 8, " ", "nonsense"], 1, "so clCompileProgram fails"),
    ],
    ids=["stripe", "width", "double", "rejected"],
)
def test_a_linked_program_is_checked_like_a_built_program(
    gensim, write, device, arguments, status, expected
):
    answer = gensim(f"run --device {device} --", *python("linking.py", *arguments))
    assert answer.status == status
    assert expected in answer.out


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(("source", "status"), [("nonsense", 0), (DOUBLE, 1)])
def test_allow_accepts_a_refused_build_but_not_a_compiler_crash(
    gensim, marks, write, tmp_path, source, status
):
    _, program, good, *rest = map(str, marks([8], [8]))
    script = "; ".join(" ".join([program, str(path), *rest]) for path in (write(source), good))
    answer = gensim(
        "run --device hsw-gt2 --allow build --save", tmp_path / "saved", "--", "sh", "-c", script
    )
    assert answer.status == status
    assert ("failed build allowed by --allow" in answer.out) == (not status)


@pytest.mark.usefixtures("compiler")
def test_a_binary_saved_without_beignets_compiler_is_checked_once_it_is_installed(
    gensim, marks, monkeypatch, tmp_path
):
    monkeypatch.setenv("BINARY", str(tmp_path / "binary"))
    command = marks([8], [8], source="kernel void mark(global long *m) { atom_inc(m); }")
    with monkeypatch.context() as before:
        before.setenv("GENSIM_COMPILER", "none")
        assert gensim("run --device hsw-gt2", *command).status == 2
    answer = gensim("run --device hsw-gt2", *command)
    assert answer.status == 1
    assert "The build of mark is refused" in answer.out


def test_a_valid_launch_from_a_binary_with_no_known_source_exits_2(
    gensim, marks, monkeypatch, tmp_path
):
    monkeypatch.setenv("BINARY", str(tmp_path / "binary"))
    subprocess.run(list(map(str, marks([16], [16])[1:])), check=True)
    assert gensim("run --device hsw-gt2", *marks([16], [16])).status == 2


def test_the_backends_macros_are_hidden_unless_the_options_define_them(gensim, marks, monkeypatch):
    names = [
        "CL_VERSION_3_0",
        "__opencl_c_images",
        "__x86_64__",
        "__linux__",
        "M_PI",
        "DBL_MAX",
        "GONE",
        "__SSE2__",
    ]
    tests = "".join(f"#ifdef {name}\nm[{n}] = 1;\n#endif\n" for n, name in enumerate(names))
    monkeypatch.setenv("OPTIONS", "-D GONE -UGONE -D__SSE2__=1")
    gensim(
        "run --device byt",
        *marks([1], [1], source=f"kernel void mark(global uint *m) {{\n{tests}}}"),
    )
    assert marks.counts(len(names)) == [0] * 7 + [1]


@pytest.mark.parametrize("folder", ["plain", "with spaces"])
def test_options_that_only_beignet_accepts_work_on_the_backend(
    gensim, marks, monkeypatch, tmp_path, write, folder
):
    (tmp_path / folder).mkdir()
    write("#define STEP 7", f"{folder}/step.h")
    monkeypatch.setenv("OPTIONS", f'-I"{tmp_path / folder}" -O2 -Wall')
    source = '#include "step.h"\nkernel void mark(global uint *m) { m[0] = STEP; }'
    assert gensim("run --device byt", *marks([1], [1], source=source)).status == 0
    assert marks.counts(1) == [7]


@pytest.mark.usefixtures("compiler")
def test_the_backend_is_blamed_for_rejecting_a_source_that_beignet_builds(gensim, marks):
    answer = gensim(
        "run --device byt",
        *marks([8], [8], source="kernel void mark(global uint *m) { m[0] = get_simd_size(); }"),
    )
    assert answer.status == 2
    assert "so the backend is at fault" in answer.out
    assert "get_simd_size" in answer.out


@pytest.fixture
def build_command(marks, write):
    """Returns a function that makes a command line to build each of the given sources.

    Each source is built in a separate process. The command ends with a valid launch.
    """
    _, program, good, *rest = map(str, marks([8], [8]))

    def command(*sources):
        paths = [write(source, f"{n}.cl") for n, source in enumerate(sources)]
        return [
            "--",
            "sh",
            "-c",
            "; ".join(" ".join([program, str(path), *rest]) for path in (*paths, good)),
        ]

    return command


@pytest.mark.usefixtures("compiler")
def test_a_failed_build_is_reported_with_a_command_that_reproduces_the_failure(
    gensim, build_command, monkeypatch, tmp_path, write
):
    write("\nfloat scaled(float x) { return x * SCALE; }", "scale.h")
    monkeypatch.setenv("OPTIONS", f"-I {tmp_path} -DSCALE=0.3")
    source = '#include "scale.h"\nkernel void damp(global float *v) { v[0] = scaled(v[0]) + 0.1; }'
    entry = gensim("run --device hsw-gt2 --format json", *build_command(source)).json[0]
    assert entry["kernels"] == ["damp"]
    assert entry["options"].endswith("-DSCALE=0.3")
    (tmp_path / "scale.h").unlink()
    again = gensim(entry["command"].removeprefix("gensim"))
    assert again.status == 1
    assert entry["reason"] in again.out


@pytest.mark.usefixtures("compiler")
def test_keep_going_turns_a_crash_into_a_failure_that_is_still_a_finding(gensim, marks):
    answer = gensim(
        "run --device hsw-gt2 --keep-going --allow build", *marks([8], [8], source=DOUBLE)
    )
    assert "build -11: ASSERTION FAILED" in answer.out
    assert answer.status == 1


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(("allow", "status"), [("", 1), ("--allow one", 1), ("--allow one,two", 0)])
def test_allow_accepts_a_failed_build_by_kernel_name_in_run_and_check(
    gensim, build_command, tmp_path, allow, status
):
    command = build_command("kernel void one() { x; }", "kernel void two() { y; }")
    assert (
        gensim(f"run --device hsw-gt2 {allow} --save", tmp_path / "saved", *command).status
        == status
    )
    assert gensim(f"check {allow}", tmp_path / "saved").status == status


@pytest.mark.usefixtures("compiler")
def test_checking_a_saved_crash_repeats_the_report_and_exit_status(gensim, marks, tmp_path):
    ran = gensim("run --device hsw-gt2 --save", tmp_path / "saved", *marks([8], [8], source=DOUBLE))
    assert ran.status == 128 + signal.SIGTRAP
    assert gensim("check", tmp_path / "saved") == ran


@pytest.mark.usefixtures("compiler")
def test_progress_on_a_terminal_shows_which_compiler_is_running(gensim, marks, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    source = f"kernel void mark(global uint *m) {{ m[0] = {time.time_ns() % 10**9}; }}"
    err = gensim("run --device hsw-gt2", *marks([8], [8], source=source)).err
    assert "building mark in Beignet's compiler for 0 s" in err
    assert "building mark in the backend's compiler for 0 s" in err


@pytest.mark.parametrize(("suffix", "status"), [("", -signal.SIGABRT), (" ", 0)])
def test_a_quoted_last_option_has_the_same_result_as_on_debians_driver(
    gensim, c_program, real_driver, monkeypatch, suffix, status
):
    monkeypatch.setenv("OPTIONS", f'-DTITLE="two words"{suffix}')
    program = c_program(PROGRAMS.with_name("probes") / "quoted-last-option.c", "-w", "-ldl")
    assert real_driver.run([program], "0x0412").returncode == status
    answer = gensim("run --device 0x0412 --driver debian --", program)
    assert answer.status == (status and 128 - status)
    assert ("after the closing quote" in " ".join(answer.out.split())) == bool(status)
