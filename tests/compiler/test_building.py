"""Tests compiling kernels with Beignet's compiler, from the library and from each command."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gensim import BuildError, GensimError, Kernel, compile_kernels
from gensim.compiler import process
from gensim.launch import KERNEL_PROPERTIES
from gensim.system.folders import plain_temporary_folder
from tests import recorded
from tests.processes import children_of
from tests.recorded import KERNELS_CL

pytestmark = pytest.mark.usefixtures("compiler")

TILED = """#include "tile.h"
kernel void k(global int *o) { local int t[TILE]; t[o[0]] = 1; barrier(1); o[1] = t[o[2]]; }"""
DOUBLE = "kernel void k(global double *o) { o[get_global_id(0)] *= 3.0; }"


@pytest.mark.parametrize(
    "device", sorted({line["device"] for line in recorded.launches("debian/kernels.jsonl")})
)
def test_compiled_kernel_properties_match_the_recordings(device):
    lines = [line for line in recorded.launches("debian/kernels.jsonl") if line["device"] == device]
    expected = {
        line["name"]: (
            Kernel(*(line[name] for name in KERNEL_PROPERTIES)),
            [tuple(a.values()) for a in line["local_args"]],
        )
        for line in lines
    }
    assert {
        name: (k, list(k.local_args)) for name, k in compile_kernels(KERNELS_CL, device).items()
    } == expected


def test_changing_options_headers_or_environment_invalidates_the_cache(
    write, tmp_path, monkeypatch
):
    compiles, real_attempt = [], process.attempt
    monkeypatch.setattr(
        process, "attempt", lambda *request: compiles.append(1) or real_attempt(*request)
    )
    (tmp_path / "first one").mkdir()
    source = write(TILED, "k.cl")

    def compile_stats(options=""):
        """Returns the kernel's local memory, its SIMD width, and the number of compiles so far."""
        kernel = compile_kernels(source, "HD 4600", f'-I "{tmp_path}/first one" {options}')["k"]
        return kernel.slm_bytes, kernel.simd, len(compiles)

    write("#define TILE (4 MORE)", "tile.h")
    assert [compile_stats("-DMORE=+0"), compile_stats("-DMORE=+0"), compile_stats("-DMORE=+4")] == [
        (20, 16, 1),
        (20, 16, 1),
        (36, 16, 2),
    ]
    write("#define TILE 16", "tile.h")
    assert compile_stats("-DMORE=+0") == (68, 16, 3)
    write("#define TILE 32", "first one/tile.h")
    assert compile_stats("-DMORE=+0") == (132, 16, 4)
    monkeypatch.setenv("OCL_SIMD_WIDTH", "8")
    assert compile_stats("-DMORE=+0") == (132, 8, 5)


@pytest.mark.parametrize("name", ["my files (2)", 'the "best" one', '5" disk'])
def test_headers_are_found_in_a_source_folder_with_spaces_or_quotes(write, tmp_path, name):
    (tmp_path / name).mkdir()
    write("#define TILE 4", f"{name}/tile.h")
    assert compile_kernels(write(TILED, f"{name}/k.cl"), "byt")["k"].slm_bytes == 20


def test_options_affect_the_precompiled_header_as_in_an_installed_beignet():
    source = "kernel void k(global int *o) { o[0] = x; }"
    assert list(compile_kernels(source, "byt", "-Werror -Dx=1")) == ["k"]
    with pytest.raises(BuildError, match="'cl_intel_subgroups' macro redefined"):
        compile_kernels("kernel void k() {}", "byt", "-Werror -cl-fast-relaxed-math")


def test_a_compile_has_a_time_limit(monkeypatch):
    monkeypatch.setattr(process, "SECONDS", 0.01)
    with pytest.raises(GensimError, match="did not finish"):
        compile_kernels("kernel void slow() {}", "byt")


def test_the_library_raises_for_a_source_that_does_not_build():
    with pytest.raises(
        BuildError, match=r"fails.\nstringInput.cl:1:19: error: use of undeclared identifier 'x'"
    ):
        compile_kernels("kernel void k() { x = 1; }", "byt")


@pytest.mark.parametrize(
    "command",
    [
        "kernels",
        "check --global 8 --source",
        "dispatch --global 8 --source",
        "suggest --global 8 --source",
    ],
)
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("kernel void k() { x = 1; }", "bad.cl:1:19: error"),
        (TILED, "'tile.h' file not found"),
        (DOUBLE, "The source uses the type double"),
    ],
)
def test_a_failed_build_is_a_finding(gensim, write, command, source, message):
    answer = gensim(command, write(source, "bad.cl"), "--device", "hsw-gt2")
    assert answer.status == 1
    assert message in answer.out


def test_a_build_that_fails_on_one_gpu_is_still_checked_on_other_gpus(gensim, write):
    source = write(DOUBLE)
    (entry,) = gensim(
        "check --device hsw-gt2,skl-gt2 --global 8 --local 8 --format json --source", source
    ).json
    assert entry["fails_on"] == ["hsw-gt2"]
    assert len(entry["devices"]) == 2


def test_the_kernels_command_merges_gpus_with_identical_rows(gensim):
    answer = gensim("kernels --device hsw-gt1,hsw-gt2,skl-gt2", KERNELS_CL)
    lines = [line.split() for line in answer.out.splitlines() if line.startswith("crowded_barrier")]
    assert lines == [
        ["crowded_barrier", "8", "barrier", "-", "512", "hsw-gt1,", "hsw-gt2"],
        ["crowded_barrier", "8", "barrier", "-", "448", "skl-gt2"],
    ]
    assert answer.status == 1
    assert "whole_tile can never run" in answer.out
    assert "compiled by Debian's compiler" in answer.out


@pytest.mark.parametrize("command", ["check", "dispatch"])
@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--kernel only_barrier", 0),
        ("--kernel only_barrier --simd 8", 1),
        ("--kernel crowded_barrier", 1),
        ("--kernel crowded_barrier --no-slm", 0),
        ("--kernel whole_tile", 1),
        ("--kernel whole_tile --driver 1.2.1", 0),
        ("--kernel unused_local --local-args 70000", 0),
        ("--kernel one_local --local-args 64K", 0),
        ("--kernel one_local --local-args 65537", 1),
        ("--kernel mixed_locals --local-args 1,65408", 0),
        ("--kernel mixed_locals --local-args 1,65409", 1),
        ("--kernel mixed_locals --local-args 1", 2),
        ("--kernel nonesuch", 2),
        ("", 2),
    ],
)
def test_a_launch_is_checked_with_the_compiled_kernel_properties(gensim, command, flags, status):
    driver = "" if "--driver" in flags else "--driver 1.3.2"
    answer = gensim(
        f"{command} --device skl-gt2 {driver} --global 1024 --local 512 {flags} --source",
        KERNELS_CL,
    )
    assert answer.status == status
    assert "depends on" not in answer.out


def test_launches_are_matched_to_compiled_kernels_by_name(gensim, write):
    path = write(
        "kernel,global,local,local_args\nbox,512,512,\nfixed,512,512,\none_local,8,8,\nother,8,8,\none_local,8,8,70000\n"
    )
    answer = gensim("check --device skl-gt2 --format json", path, "--source", KERNELS_CL).json
    assert [
        (e["kernel"], e["verdict"], [caution["code"] for caution in e["cautions"]]) for e in answer
    ] == [
        ("fixed", "refused", []),
        ("one_local", "refused", []),
        ("box", "runs", []),
        ("one_local", "runs", ["unsized-local-arguments"]),
        ("other", "runs", ["not-in-source"]),
    ]


def test_suggest_uses_the_compiled_simd_width_and_required_size(gensim):
    answer = gensim(
        "suggest --device skl-gt2 --global 64x64 --kernel fixed --format json --source", KERNELS_CL
    )
    assert [(c["local"], list(c["by_simd"])) for c in answer.json["candidates"]] == [
        ([16, 16], ["16"])
    ]


def test_the_order_of_launches_in_a_file_does_not_change_their_verdicts(gensim, write):
    line = {"gensim_trace": 1, "kernel": "only_barrier", "global": [512], "local": [512], "simd": 8}
    lines = [json.dumps(line | {"site": "app.py:1"}), json.dumps(line | {"global": [1024]})]

    def verdicts(ordered):
        answer = gensim(
            "check --device skl-gt2 --format json",
            write("\n".join(ordered)),
            "--source",
            KERNELS_CL,
        )
        return {entry["global"][0]: entry["verdict"] for entry in answer.json}

    assert verdicts(lines) == verdicts(lines[::-1]) == {512: "runs", 1024: "runs"}


@pytest.mark.usefixtures("compiler")
def test_a_source_that_uses_has_include_is_not_cached(tmp_path):
    source = tmp_path / "asks.cl"
    source.write_text(
        f'#if __has_include("{tmp_path}/late.h")\nkernel void late() {{}}\n#endif\nkernel void '
        f"k() {{}}"
    )
    assert list(compile_kernels(source, "hsw-gt2")) == ["k"]
    (tmp_path / "late.h").write_text("")
    assert set(compile_kernels(source, "hsw-gt2")) == {"k", "late"}


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_temporary_folder(write, monkeypatch, request, number):
    body = "".join(f"m[{n}] = pow(sin(m[{n + 1}]), m[0]);" for n in range(3000))
    command = [
        sys.executable,
        "-m",
        "gensim",
        "kernels",
        write(f"kernel void k(global float *m) {{{body}}}", "slow.cl"),
    ]
    # gensim ignores a TMPDIR with a path as long as tmp_path, so use a shorter path.
    folder = plain_temporary_folder()
    request.addfinalizer(folder.cleanup)
    temporary = Path(folder.name)
    # Cache gensim's self-test of the compiler, so that the signal interrupts the slow compile.
    compile_kernels("kernel void k() {}", "hsw-gt2")
    monkeypatch.setenv("TMPDIR", str(temporary))
    with subprocess.Popen(command) as process:
        while not any(
            b"child.py" in Path(f"/proc/{pid}/cmdline").read_bytes()
            for pid in children_of(process.pid)
        ):
            assert process.poll() is None
            time.sleep(0.2)
        had_folder = any(temporary.iterdir())
        process.send_signal(number)
    assert had_folder
    assert process.returncode == 128 + number
    assert list(temporary.iterdir()) == []
