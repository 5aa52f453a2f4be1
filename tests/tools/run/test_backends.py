"""Tests that the verdict of `gensim run` does not depend on the backend or the OpenCL loader."""

import shlex
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from gensim.tools.run.layer import loaders
from gensim.tools.run.session.hiding import advice_for_missing_backend_feature
from tests.tools.run.conftest import PLAIN, PROGRAMS, python

PROBES = PROGRAMS.with_name("probes")


@pytest.mark.usefixtures("compiler")
def test_a_buffer_at_the_address_of_a_released_program_is_not_forgotten(gensim, c_program):
    fake_backend = c_program(PROGRAMS / "reusing_host.c", "-shared", "-fPIC")
    program = c_program(PROBES / "kernel-outlives-program.c", "-w", "-ldl")
    # The first layer in OPENCL_LAYERS is the closest to the driver.
    answer = gensim(
        "run --device skl-gt2 -- sh -c", f"OPENCL_LAYERS={fake_backend}:$OPENCL_LAYERS {program}"
    )
    assert answer.status == 0, answer.out


@pytest.fixture
def old_loader_first(marks, gensim, monkeypatch, tmp_path):
    """Puts an OpenCL loader without layer support first on LD_LIBRARY_PATH."""
    # Run once with the real loader, so that gensim compiles its layer.
    assert gensim("run --device byt", *marks([8], [8])).status == 0
    command = "cc", "-shared", "-fPIC", PROGRAMS / "old_loader.c", "-o", tmp_path / "libOpenCL.so.1"
    subprocess.run(command, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=":")


@pytest.mark.usefixtures("old_loader_first", "pocl")
@pytest.mark.parametrize("place", ["anywhere", "pyopencl", "nowhere"])
def test_another_loader_is_used_if_the_default_lacks_layer_support(
    gensim, marks, monkeypatch, tmp_path, place
):
    all_loaders = loaders._other_loaders
    # pyopencl may be installed outside sys.prefix, so link it into a fake virtual environment.
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "venv"))
    (packages := tmp_path / "venv/lib/python3/site-packages").mkdir(parents=True)
    (packages / "pyopencl").symlink_to(Path(find_spec("pyopencl").origin).parent)
    monkeypatch.setattr(
        loaders,
        "_other_loaders",
        lambda program: [path for path in all_loaders(program) if place in f"anywhere {path}"],
    )
    answer = gensim("run --device byt", *marks([20], [16]))
    assert answer.status == (2 if place == "nowhere" else 1)
    assert ("too old for layers" in answer.err) == (place == "nowhere")


@pytest.mark.parametrize(("language", "version"), [("1.1", 110), ("1.2", 120), ("2.0", 200)])
def test_a_replayed_launch_sees_the_requested_opencl_c_version(
    gensim, marks, monkeypatch, language, version
):
    monkeypatch.setenv("OPTIONS", f"-cl-std=CL{language}")
    source = "kernel void mark(global uint *m) { m[get_global_id(0)] = __OPENCL_C_VERSION__; }"
    assert gensim("run --device skl-gt2", *marks([20], [16], source=source)).status == 0
    assert marks.counts(21) == [version] * 20 + [0]


def test_an_unused_local_argument_may_exceed_the_backends_local_memory(gensim, marks, monkeypatch):
    monkeypatch.setenv("LOCAL_BYTES", str(2**33))
    source = "kernel void mark(global uint *m, local uint *unused) { m[get_global_id(0)] = 1; }"
    assert gensim("run --device skl-gt2", *marks([20], [16], source=source)).status == 0
    assert marks.counts(20) == [1] * 20


PRINT_BUILD_LOG = """
from common import *
program = cl.Program(context, sys.argv[1]).build()
launch(8, 8)
print(repr(program.get_build_info(device, cl.program_build_info.LOG)))
"""


@pytest.mark.usefixtures("pocl", "c_program", "compiler")
@pytest.mark.parametrize(
    ("start", "log"),
    [
        ("#ifdef GENSIM_PRELUDE\n#warning backend only\n#endif\n", "''"),
        ("#warning mine\n", "'stringInput.cl:1:2: warning: mine\\n'"),
    ],
)
def test_the_build_log_comes_from_beignets_compiler(gensim, monkeypatch, start, log):
    monkeypatch.chdir(PROGRAMS)
    command = sys.executable, "-Bc", f"import sys{PRINT_BUILD_LOG}", start + PLAIN
    answer = gensim("run --device skl-gt2 --", *command)
    assert (answer.status, answer.out.splitlines()[1]) == (0, log)


@pytest.mark.parametrize(
    ("names", "backend", "is_advised"),
    [
        (["RG"], "Portable Computing Language, OpenCL 3.0 PoCL 3.1+debian", True),
        (["cl_intel_subgroups"], "NVIDIA CUDA, OpenCL 3.0 CUDA 13.0", True),
        (["RG"], "Portable Computing Language, OpenCL 3.0 PoCL 7.1", False),
        (["cl_khr_fp16"], "Portable Computing Language, OpenCL 3.0 PoCL 3.1+debian", False),
        ([], "Portable Computing Language, OpenCL 3.0 PoCL 3.1+debian", False),
    ],
)
def test_a_newer_pocl_is_advised_only_if_it_has_the_missing_feature(names, backend, is_advised):
    advice = advice_for_missing_backend_feature(names, (), backend)
    assert ("Use PoCL 7.1 as the backend" in advice) == is_advised


@pytest.mark.usefixtures("pocl", "c_program", "compiler")
@pytest.mark.skipif(sys.version_info >= (3, 12), reason="ctypes cannot load in a subinterpreter")
def test_a_refused_call_in_a_subinterpreter_is_reported_without_a_deadlock(gensim):
    answer = gensim("run --device byt -- timeout 60", *python("subinterpreter.py"))
    assert (answer.status, "clCreateBuffer is refused" in answer.out) == (1, True)


def test_a_function_that_is_newer_than_the_headers_crashes_as_on_beignet(gensim, c_program):
    answer = gensim("run --device byt --", c_program(PROGRAMS / "newer_loader.c", "-ldl"))
    assert answer.status == 128 + signal.SIGSEGV
    assert "newer than OpenCL 3.0 crashes" in answer.out


def test_a_program_linked_directly_to_beignet_is_reported_as_not_checked(
    gensim, c_program, compiler, shell
):
    linking = str(compiler.folder / "libcl.so"), f"-Wl,-rpath,{compiler.folder}"
    direct = c_program(PROBES / "no-kernels.c", "-w", *linking)
    answer = gensim(
        "run --device byt -- sh -c", f"{shell([8], [8])}; {shlex.quote(str(direct))}; :"
    )
    assert (answer.status, "linked directly to an OpenCL driver" in answer.out) == (2, True)


def test_the_cache_may_have_a_relative_path(gensim, marks, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gensim.system.folders.user_cache_path", lambda: Path("relative"))
    assert gensim("run --device byt", *marks([8], [8])).status == 0
