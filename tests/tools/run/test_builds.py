"""Builds under `gensim run`: what Beignet's compiler is given, and what the host then runs."""

import signal
import subprocess
import time

import pytest

from gensim.compiler import Source
from gensim.tools.run.session.includes import inline_includes
from tests.recorded import KERNELS_CL
from tests.tools.run.conftest import PLAIN, PROGRAMS, python

STRIPED = [2] * 4 + [1] * 12 + [0] * 4
DOUBLE = "kernel void mark(global double *o) { o[get_global_id(0)] *= 3.0; }"
CALLER = '#include "place.h"\nkernel void mark(global uint *m) { atomic_inc(m + place()); }'


def test_doubles_are_hidden_from_the_kernel_too(gensim, marks):
    source = (
        "kernel void mark(global uint *m) {\n#ifdef cl_khr_fp64\nm[0] = 64;\n#else\nm[0] = "
        "__LINE__;\n#endif\n}"
    )
    gensim("run --device byt", *marks([1], [1], source=source))
    assert marks.counts(1) == [5]


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        (PLAIN.replace("atomic_inc", "unknown_call"), 1, "build -11: stringInput.cl:1"),
        (
            "kernel void mark(global double *o) { o[get_global_id(0)] *= 3.0; }",
            128 + signal.SIGTRAP,
            "the type double",
        ),
    ],
)
def test_beignets_compiler_decides_the_build(gensim, marks, source, status, words):
    answer = gensim("run --device hsw-gt2", *marks([8], [8], source=source))
    assert answer.status == status
    assert words in answer.out
    assert "failed build" in answer.out


@pytest.mark.usefixtures("compiler")
def test_a_second_run_from_the_programs_binary_reports_the_same(
    gensim, marks, monkeypatch, tmp_path
):
    monkeypatch.setenv("BINARY", str(tmp_path / "binary"))
    first = gensim("run --device hsw-gt2", *marks([20], [16]))
    assert gensim("run --device hsw-gt2", *marks([20], [16], source="not read")) == first
    assert marks.counts(20) == [2] * 4 + [1] * 12 + [0] * 4


def test_a_binary_with_no_known_source_is_told(gensim, marks, monkeypatch, tmp_path):
    monkeypatch.setenv("BINARY", str(tmp_path / "binary"))
    subprocess.run(list(map(str, marks([16], [16])[1:])), check=True)
    answer = gensim("run --device hsw-gt2", *marks([20], [16]))
    assert answer.status == 1
    assert "source of mark is unknown" in answer.out
    assert marks.counts(20) == [1] * 20


def test_the_kernel_sees_beignets_version(gensim, marks):
    source = (
        "kernel void mark(global uint *m) { m[0] = __OPENCL_VERSION__; m[1] = "
        "__OPENCL_C_VERSION__; }"
    )
    gensim("run --device byt", *marks([1], [1], source=source))
    assert marks.counts(2) == [120, 120]


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize("options", ["-cl-std=CL1.1", "-Dd=1 -Werror"])
def test_the_stripe_shows_with_any_options(gensim, marks, monkeypatch, options):
    monkeypatch.setenv("OPTIONS", options)
    gensim("run --device hsw-gt2", *marks([20], [16]))
    assert marks.counts(20) == STRIPED


@pytest.mark.usefixtures("compiler")
def test_the_programs_own_variables_steer_the_compiler(gensim, marks):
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


def test_a_self_contained_source_means_what_the_files_did(c_program, write, tmp_path):
    (tmp_path / "lib").mkdir()
    write('#pragma once\n#include "b.h"\nlib_a', "lib/a.h")
    write('#ifndef B\n#define B\n#include "a.h"\nlib_b\n#endif // no line break follows', "lib/b.h")
    write("own_b /* a comment */", "b.h")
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

    whole = inline_includes(Source(text, "-I lib", str(tmp_path)), {}).text
    assert (
        preprocessed(whole, "-nostdinc")
        == preprocessed(text, "-Ilib")
        == ["lib_b", "lib_a", "own_b", "8"]
    )


@pytest.mark.usefixtures("compiler", "pocl", "c_program")
@pytest.mark.parametrize(
    ("device", "arguments", "status", "words"),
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
            "over the limit 448",
        ),
        ("hsw-gt2", ["mark", 8, 8, " ", DOUBLE], 128 + signal.SIGTRAP, "the type double"),
        ("hsw-gt2", ["mark", 8, 8, " ", "nonsense"], 1, "so clCompileProgram fails"),
    ],
    ids=["stripe", "width", "double", "rejected"],
)
def test_a_linked_program_is_judged_as_a_built_one(gensim, write, device, arguments, status, words):
    answer = gensim(f"run --device {device} --", *python("linking.py", *arguments))
    assert answer.status == status
    assert words in answer.out


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(("source", "status"), [("nonsense", 0), (DOUBLE, 1)])
def test_allow_excuses_a_refused_build_but_no_crash(gensim, marks, write, tmp_path, source, status):
    _, program, good, *rest = map(str, marks([8], [8]))
    script = "; ".join(" ".join([program, str(path), *rest]) for path in (write(source), good))
    answer = gensim(
        "run --device hsw-gt2 --allow build --save", tmp_path / "saved", "--", "sh", "-c", script
    )
    assert answer.status == status
    assert ("that --allow excuses" in answer.out) == (not status)


@pytest.mark.usefixtures("compiler")
def test_a_binary_from_before_the_compiler_was_installed_is_built_by_it(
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


def test_a_binary_with_no_known_source_is_no_pass(gensim, marks, monkeypatch, tmp_path):
    monkeypatch.setenv("BINARY", str(tmp_path / "binary"))
    subprocess.run(list(map(str, marks([16], [16])[1:])), check=True)
    assert gensim("run --device hsw-gt2", *marks([16], [16])).status == 2


def test_the_hosts_macros_are_hidden_unless_the_options_define_them(gensim, marks, monkeypatch):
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
def test_options_that_only_beignet_takes_work_on_the_host(
    gensim, marks, monkeypatch, tmp_path, write, folder
):
    (tmp_path / folder).mkdir()
    write("#define STEP 7", f"{folder}/step.h")
    monkeypatch.setenv("OPTIONS", f'-I"{tmp_path / folder}" -O2 -Wall')
    source = '#include "step.h"\nkernel void mark(global uint *m) { m[0] = STEP; }'
    assert gensim("run --device byt", *marks([1], [1], source=source)).status == 0
    assert marks.counts(1) == [7]


@pytest.mark.usefixtures("compiler")
def test_a_source_that_only_the_host_rejects_is_blamed_on_the_host(gensim, marks):
    answer = gensim(
        "run --device byt",
        *marks([8], [8], source="kernel void mark(global uint *m) { m[0] = get_simd_size(); }"),
    )
    assert answer.status == 2
    assert "the fault is the host's" in answer.out
    assert "get_simd_size" in answer.out


@pytest.fixture
def building(marks, write):
    """The command that builds each source in a process of its own, and then launches
    a sound one.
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
def test_a_failed_build_is_named_and_its_command_fails_in_the_same_way(
    gensim, building, monkeypatch, tmp_path, write
):
    write("\nfloat scaled(float x) { return x * SCALE; }", "scale.h")
    monkeypatch.setenv("OPTIONS", f"-I {tmp_path} -DSCALE=0.3")
    source = '#include "scale.h"\nkernel void damp(global float *v) { v[0] = scaled(v[0]) + 0.1; }'
    entry = gensim("run --device hsw-gt2 --format json", *building(source)).json[0]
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
def test_allow_excuses_a_build_by_its_kernel_in_run_and_in_check(
    gensim, building, tmp_path, allow, status
):
    command = building("kernel void one() { x; }", "kernel void two() { y; }")
    assert (
        gensim(f"run --device hsw-gt2 {allow} --save", tmp_path / "saved", *command).status
        == status
    )
    assert gensim(f"check {allow}", tmp_path / "saved").status == status


@pytest.mark.usefixtures("compiler")
def test_check_ends_as_a_run_that_crashed_did(gensim, marks, tmp_path):
    ran = gensim("run --device hsw-gt2 --save", tmp_path / "saved", *marks([8], [8], source=DOUBLE))
    assert ran.status == 128 + signal.SIGTRAP
    assert gensim("check", tmp_path / "saved") == ran


@pytest.mark.usefixtures("compiler")
def test_a_terminal_is_shown_which_compiler_is_building(gensim, marks, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    source = f"kernel void mark(global uint *m) {{ m[0] = {time.time_ns() % 10**9}; }}"
    err = gensim("run --device hsw-gt2", *marks([8], [8], source=source)).err
    assert "building mark in Beignet's compiler for 0 s" in err
    assert "building mark in the host's compiler for 0 s" in err


@pytest.mark.parametrize(("ending", "status"), [("", -signal.SIGABRT), (" ", 0)])
def test_a_quoted_last_option_ends_as_on_debians_driver(
    gensim, c_program, real_driver, monkeypatch, ending, status
):
    monkeypatch.setenv("OPTIONS", f'-DTITLE="two words"{ending}')
    program = c_program(PROGRAMS.with_name("probes") / "quoted-last-option.c", "-w", "-ldl")
    assert real_driver.run([program], "0x0412").returncode == status
    answer = gensim("run --device 0x0412 --driver debian --", program)
    assert answer.status == (status and 128 - status)
    assert ("after the closing quote" in " ".join(answer.out.split())) == bool(status)
