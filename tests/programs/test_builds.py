"""Builds under `gensim run`: what Beignet's compiler is given, and what the host then runs."""

import signal
import subprocess
import sys

import pytest

from gensim.compiler import Source
from gensim.programs.includes import self_contained
from tests.programs.conftest import PLAIN
from tests.recorded import KERNELS_CL

STRIPED = [2] * 4 + [1] * 12 + [0] * 4
DOUBLE = "kernel void mark(global double *o) { o[get_global_id(0)] *= 3.0; }"
CALLER = '#include "place.h"\nkernel void mark(global uint *m) { atomic_inc(m + place()); }'
LINKING = """
import sys, numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
name, extent, local, header, *sources = sys.argv[1:]
headers = [("place.h", cl.Program(context, header))]
kernel = cl.Kernel(cl.link_program(context, [cl.Program(context, s).compile(headers=headers) for s in sources]), name)
marks = numpy.zeros(4096, numpy.uint32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=marks)
kernel(queue, (int(extent),), (int(local),), *[buffer, numpy.int32(0)][: kernel.num_args])
cl.enqueue_copy(queue, marks, buffer)
print(marks[:20].tolist())
"""


def test_doubles_are_hidden_from_the_kernel_too(gensim, marks):
    source = "kernel void mark(global uint *m) {\n#ifdef cl_khr_fp64\nm[0] = 64;\n#else\nm[0] = __LINE__;\n#endif\n}"
    gensim("run --device byt", *marks([1], [1], source=source))
    assert marks.counts(1) == [5]


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        (PLAIN.replace("atomic_inc", "unknown_call"), 1, "build -11: stringInput.cl:1"),
        ("kernel void mark(global double *o) { o[get_global_id(0)] *= 3.0; }", 128 + signal.SIGTRAP, "the type double"),
    ],
)
def test_beignets_compiler_decides_the_build(gensim, marks, source, status, words):
    answer = gensim("run --device hsw-gt2", *marks([8], [8], source=source))
    assert (answer.status, words in answer.out, "failed build" in answer.out) == (status, True, True)


@pytest.mark.usefixtures("compiler")
def test_a_second_run_from_the_programs_binary_reports_the_same(gensim, marks, monkeypatch, tmp_path):
    monkeypatch.setenv("BINARY", str(tmp_path / "binary"))
    first = gensim("run --device hsw-gt2", *marks([20], [16]))
    assert gensim("run --device hsw-gt2", *marks([20], [16], source="not read")) == first
    assert marks.counts(20) == [2] * 4 + [1] * 12 + [0] * 4


def test_a_binary_with_no_known_source_is_told(gensim, marks, monkeypatch, tmp_path):
    monkeypatch.setenv("BINARY", str(tmp_path / "binary"))
    subprocess.run(list(map(str, marks([16], [16])[1:])), check=True)
    answer = gensim("run --device hsw-gt2", *marks([20], [16]))
    assert (answer.status, "source of mark is unknown" in answer.out, marks.counts(20)) == (1, True, [1] * 20)


def test_the_kernel_sees_beignets_version(gensim, marks):
    source = "kernel void mark(global uint *m) { m[0] = __OPENCL_VERSION__; m[1] = __OPENCL_C_VERSION__; }"
    gensim("run --device byt", *marks([1], [1], source=source))
    assert marks.counts(2) == [120, 120]


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize("options", ["-cl-std=CL1.1", "-Dd=1 -Dx=2 -Werror"])
def test_the_stripe_shows_with_any_options(gensim, marks, monkeypatch, options):
    monkeypatch.setenv("OPTIONS", options)
    gensim("run --device hsw-gt2", *marks([20], [16]))
    assert marks.counts(20) == STRIPED


@pytest.mark.usefixtures("compiler")
def test_the_programs_own_variables_steer_the_compiler(gensim, marks):
    _, *command = marks([512], [512], source=PLAIN.replace("{", "{ barrier(1);"))
    statuses = [gensim(f"run --device skl-gt2 -- env OCL_SIMD_WIDTH={simd}", *command).status for simd in (16, 8)]
    assert statuses == [0, 1]


@pytest.mark.usefixtures("compiler")
def test_a_binary_keeps_the_included_files_that_it_was_built_with(gensim, marks, monkeypatch, tmp_path, write):
    monkeypatch.setenv("BINARY", str(tmp_path / "binary"))
    monkeypatch.setenv("OPTIONS", f"-I {tmp_path}")
    source = '#include "step.h"\nkernel void mark(global uint *m) { atomic_add(m + get_global_id(0), STEP); }'
    for header in ("#define STEP 1", "#error changed"):
        write(header, "step.h")
        answer = gensim("run --device hsw-gt2", *marks([20], [16], source=source))
        assert (marks.counts(20), "unknown" in answer.out) == (STRIPED, False)


def test_a_self_contained_source_means_what_the_files_did(c_program, write, tmp_path):
    (tmp_path / "lib").mkdir()
    write('#pragma once\n#include "b.h"\nlib_a', "lib/a.h")
    write('#ifndef B\n#define B\n#include "a.h"\nlib_b\n#endif // no line break follows', "lib/b.h")
    write("own_b /* a comment */", "b.h")
    text = '/*\n#include "b.h"\n*/\n#include <a.h>\n # include "b.h" // why\n#include <a.h>\n#include <b.h>\n__LINE__'

    def preprocessed(text, *flags):
        done = subprocess.run(["cc", "-E", "-P", *flags, "-"], input=text, cwd=tmp_path, capture_output=True, text=True)
        return done.stdout.split()

    whole = self_contained(Source(text, "-I lib", str(tmp_path)), {}).text
    assert preprocessed(whole, "-nostdinc") == preprocessed(text, "-Ilib") == ["lib_b", "lib_a", "own_b", "8"]


@pytest.mark.usefixtures("compiler", "pocl", "c_program")
@pytest.mark.parametrize(
    ("device", "arguments", "status", "words"),
    [
        (
            "hsw-gt2",
            ["mark", 20, 16, "size_t place(void);", CALLER, "size_t place(void) { return get_global_id(0); }"],
            1,
            str(STRIPED),
        ),
        ("skl-gt2", ["crowded_barrier", 512, 512, " ", KERNELS_CL.read_text()], 1, "over the limit 448"),
        ("hsw-gt2", ["mark", 8, 8, " ", DOUBLE], 128 + signal.SIGTRAP, "the type double"),
        ("hsw-gt2", ["mark", 8, 8, " ", "nonsense"], 1, "so clCompileProgram fails"),
    ],
    ids=["stripe", "width", "double", "rejected"],
)
def test_a_linked_program_is_judged_as_a_built_one(gensim, write, device, arguments, status, words):
    answer = gensim(f"run --device {device} --", sys.executable, write(LINKING, "app.py"), *arguments)
    assert (answer.status, words in answer.out) == (status, True)


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(("source", "status"), [("nonsense", 0), (DOUBLE, 1)])
def test_allow_excuses_a_refused_build_but_no_crash(gensim, marks, write, tmp_path, source, status):
    _, program, good, *rest = map(str, marks([8], [8]))
    script = "; ".join(" ".join([program, str(path), *rest]) for path in (write(source), good))
    answer = gensim("run --device hsw-gt2 --allow build --save", tmp_path / "saved", "--", "sh", "-c", script)
    assert (answer.status, "that --allow excuses" in answer.out) == (status, not status)
