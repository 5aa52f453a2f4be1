"""Tests `gensim run` on a C program whose output buffer counts how often each work-item ran."""

import json
import signal
import sys
from itertools import product
from math import prod

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gensim import Kernel, dispatch
from gensim.batch.shapes import triple
from tests.tools.run.conftest import PLAIN, PROGRAMS

MARK = (PROGRAMS / "mark_with_ids.cl").read_text()

axes = st.lists(
    st.tuples(st.integers(1, 30), st.integers(1, 6), st.integers(0, 9)), min_size=1, max_size=3
)
wide_groups = st.tuples(st.integers(1, 3), st.integers(513, 1024)).map(
    lambda drawn: [(drawn[0] * drawn[1], drawn[1], 0)]
)


@pytest.mark.parametrize(
    ("device", "driver", "strategy", "known_sizes"),
    [
        ("ivb-gt2", "1.3.2", axes, [(100, 16, 0), (70, 16, 3)]),
        ("skl-gt2", "1.3.2", axes, [(100, 16, 0), (70, 16, 3)]),
        ("hsw-gt2", "0.9", wide_groups, [(60, 30, 1), (42, 21, 0)]),
    ],
)
@pytest.mark.usefixtures("no_compiler")
def test_the_output_buffer_shows_the_work_items_that_dispatch_predicts(
    gensim, marks, device, driver, strategy, known_sizes
):
    @settings(max_examples=6)
    @given(strategy)
    @example(known_sizes)
    def agrees(sizes):
        extent, local, offset = zip(*sizes, strict=True)
        macros = {"LOCAL": triple(local), "OFFSET": triple(offset, 0), "RANK": [len(extent)]}
        source = (
            "".join(
                f"#define {name} {','.join(map(str, value))}\n" for name, value in macros.items()
            )
            + MARK
        )
        answer = gensim(
            f"run --device {device} --driver {driver} --simd 8 --no-slm --no-strict",
            *marks(extent, local, offset, source),
        )
        run = dispatch(device, Kernel(8), extent, local, offset=offset, driver=driver)
        ids = [
            point[::-1]
            for point in product(
                *(
                    range(o, o + n)
                    for o, n in zip(triple(offset, 0)[::-1], triple(extent)[::-1], strict=True)
                )
            )
        ]
        run_counts = dict(zip(ids, marks.counts(prod(extent)), strict=True))
        for regions, matches in (
            (run.work_items.dropped_ranges, lambda n: n == 0),
            (run.work_items.duplicated_ranges, lambda n: n > 1),
        ):
            assert {p for p in ids if matches(run_counts[p])} == {
                p for region in regions for p in product(*(s.ids() for s in region))
            }
        assert max(run_counts.values()) == run.work_items.most_runs
        assert answer.status == int(run.verdict != "runs")

    agrees()


def test_a_barrier_and_a_required_local_size_work_in_a_remainder_work_group(gensim, marks):
    source = """kernel __attribute__((reqd_work_group_size(16, 1, 1)))
    void mark(global uint *marks) {
      local uint ids[16];
      ids[get_local_id(0)] = get_global_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      marks[get_global_id(0)] = ids[get_local_size(0) - 1 - get_local_id(0)];
    }"""
    # Run twice: only with a warm kernel cache is the backend fast enough to expose a missing wait.
    for _ in range(2):
        assert gensim("run --device skl-gt2", *marks([20], [16], source=source)).status == 0
        assert marks.counts(20) == [*range(15, -1, -1), 19, 18, 17, 16]


def test_the_backend_is_given_beignets_choice_of_local_size(gensim, marks):
    gensim(
        "run --device byt",
        *marks(
            [1000], None, source="kernel void mark(global uint *m) { m[0] = get_local_size(0); }"
        ),
    )
    assert marks.counts(1) == [50]


@pytest.mark.parametrize(
    ("flags", "local", "status"),
    [
        ("", 1024, 1),
        ("--driver 1.2.1", 24, -54),
        ("--driver patch --simd 8", 1024, -55),
        ("--slm-bytes 65K", 16, -5),
    ],
)
def test_a_refused_launch_returns_its_error_code_and_does_not_run(
    gensim, marks, flags, local, status
):
    answer = gensim(f"run --device hsw-gt2 {flags}", *marks([1024], [local]))
    assert answer.status == 1
    assert f"status {status}\n" in answer.out
    assert not any(marks.counts(1024))
    assert gensim(f"run --device hsw-gt2 --allow mark {flags}", *marks([1024], [local])).status == 0


def test_allow_does_not_apply_to_a_launch_that_drops_work_items(gensim, marks):
    assert gensim("run --device hsw-gt2 --allow mark", *marks([100], [16])).status == 1


@pytest.mark.parametrize(
    ("flags", "local", "status", "reason"),
    [
        ("--driver 0.9.3", 2048, 255, "exit(-1)"),
        ("--driver 4a60269c --simd 8 --slm", 560, 128 + signal.SIGABRT, "thread_n <= 64"),
        ("", 0, 128 + signal.SIGFPE, "divides by zero"),
    ],
)
def test_the_program_is_terminated_in_the_same_way_as_on_beignet(
    gensim, marks, flags, local, status, reason
):
    answer = gensim(f"run --device hsw-gt2 {flags}", *marks([71680], [local]))
    assert answer.status == status
    assert reason in answer.out
    assert "status 0" not in answer.out


def test_the_program_runs_on_each_gpu_and_check_reads_the_saved_runs(gensim, marks, tmp_path):
    saved = tmp_path / "saved.jsonl"
    answer = gensim(
        "run --device 'HD 4600,HD 405' --format json --save",
        saved,
        *marks([100], [16], repeats=500),
    )
    assert [(e["devices"], e["verdict"], e["count"]) for e in answer.json] == [
        (["hsw-gt2", "chv (16 EUs, 2 subslices)"], "wrong", 500)
    ]
    line = json.loads(saved.read_text().splitlines()[0])
    assert [line[key] for key in ("simd", "status", "device", "driver")] == [
        16,
        0,
        "hsw-gt2",
        "1.3.2-8",
    ]
    assert gensim("check --format json", saved).json == answer.json


@pytest.mark.usefixtures("no_compiler")
def test_without_the_compiler_simd16_is_assumed_and_a_simd8_refusal_is_mentioned(gensim, marks):
    answer = gensim(
        "run --device skl-gt2", *marks([512], [512], source=PLAIN.replace("{", "{ barrier(1);"))
    )
    assert answer.status == 2
    assert "At SIMD8 the verdict would be 'refused" in answer.out
    assert "gensim compiler install" in answer.out


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(("use", "status"), [("", 0), ("t[m[0]] = 1; m[1] = t[m[2]];", 1)])
def test_a_local_argument_counts_only_if_it_is_used(gensim, marks, monkeypatch, use, status):
    monkeypatch.setenv("LOCAL_BYTES", "70000")
    source = f"kernel void mark(global uint *m, local uint *t) {{ m[3] = 1; {use} }}"
    assert gensim("run --device hsw-gt2", *marks([8], [8], source=source)).status == status


def test_the_program_sees_beignets_limits_and_extensions_instead_of_the_backends(
    gensim, c_program, monkeypatch
):
    monkeypatch.setenv("POCL_MAX_WORK_GROUP_SIZE", "128")
    shown = " ".join(gensim("run --device hsw-gt2 -- clinfo --raw").out.split())
    assert "CL_DEVICE_MAX_WORK_GROUP_SIZE 512" in shown
    assert "CL_DEVICE_ADDRESS_BITS 32" in shown
    assert "cl_intel_subgroups" in shown
    assert "cl_khr_fp64" not in shown


@pytest.mark.parametrize("device", ["0x0416", "0x1916"])
def test_clinfo_passes_the_crosscheck(gensim, c_program, device):
    printed = gensim(f"run --device {device} -- clinfo").out
    (entry,) = gensim("crosscheck --format json --clinfo -", stdin=printed.encode()).json
    assert entry["agrees"]
    assert len(entry["comparisons"]) == 7
    assert entry["drivers"][-2] == "1.3.2"


@pytest.mark.usefixtures("pocl", "c_program")
def test_findings_of_xdist_workers_name_their_tests(gensim):
    pytest_arguments = [
        "-m",
        "pytest",
        "-n",
        "2",
        "-c",
        "/dev/null",
        "--noconftest",
        "-p",
        "no:cacheprovider",
    ]
    answer = gensim(
        "run --device hsw-gt2 --",
        sys.executable,
        *pytest_arguments,
        "--rootdir",
        PROGRAMS,
        PROGRAMS / "suite.py",
    )
    report = answer.out.partition("2 of 3 launches")[2]
    assert answer.status == 1
    assert report.count("wrong on") == 1
    assert "test_c" not in report
    assert all(f"suite.py::test_{name}" in report for name in "ab")


@pytest.mark.parametrize(
    ("variable", "value", "advice"),
    [
        ("CC", "no-such-cc", "a C compiler"),
        ("CC", "cc -nostdinc", "OpenCL 3.0 headers"),
        ("OCL_ICD_VENDORS", "/nonexistent", "pocl-opencl-icd"),
    ],
)
def test_a_missing_requirement_is_reported_in_one_line(
    gensim, marks, monkeypatch, tmp_path, variable, value, advice
):
    command = marks([8], [8])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv(variable, value)
    answer = gensim("run --device byt", *command)
    assert answer.status == 2
    assert answer.err.count("\n") == 1
    assert advice in answer.err
