"""Tests the verdicts, reports and exit status of `gensim check` and the `check` function."""

from collections import Counter

import pytest

from gensim import InputError, KernelSpec, Launch, check, read_launches
from gensim.readers import LaunchRecord
from gensim.tools.check.report import worst_first


def test_the_report_names_the_lost_rows_and_suggests_a_local_size(gensim):
    answer = gensim("check --device 'HD 4600' --global 1920x1080 --local 16x16")
    assert answer.status == 1
    assert "the last 8 rows" in answer.out
    assert "Use local size 16x8" in answer.out
    assert gensim("check --device 'HD 4600' --global 1920x1080 --local 16x8 --strict").status == 0


def test_both_simd_widths_are_checked(gensim):
    answer = gensim(
        "check --device bdw-gt2 --eus 8 --subslices 3 --slm --global 1024x1024 --local 16x16"
    )
    refused, runs = (
        line for line in answer.out.splitlines() if " on bdw-gt2 " in line and line.startswith("  ")
    )
    assert all(phrase in refused for phrase in ("refused", "at SIMD8", "limit of 144"))
    assert all(phrase in runs for phrase in ("runs", "at SIMD16"))


def test_a_verdict_that_depends_on_slm_is_marked():
    (judgement,) = check([Launch(4096, 512)], "bdw-gt2")
    assert judgement.verdict == "refused"
    assert judgement.depends_on == ["simd", "slm"]
    assert judgement.findings[0].where == "bdw-gt2 at SIMD8 with SLM"


def test_equal_launches_are_merged_and_the_worst_is_reported_first():
    sizes = [(64, 8), (64, 8, 0), (8, 16), (1024, 1024), (8, 0), (100, 16)]
    judgements = check([LaunchRecord("k", Launch(*size)) for size in sizes], "hsw-gt2")
    assert [(j.findings[0].fate.label, j.record.count) for j in worst_first(judgements)] == [
        ("wrong", 1),
        ("crashes", 1),
        ("refused", 1),
        ("runs with hazard empty-walker", 1),
        ("runs", 2),
    ]


def test_a_hazard_is_a_finding_unless_strict_is_turned_off(gensim):
    assert [
        gensim(f"check --global 8 --local 16 {flag}").status for flag in ("--no-strict", "")
    ] == [
        0,
        1,
    ]


def test_a_fallback_table_entry_is_checked_only_when_selected_by_key(gensim):
    assert gensim("check --device gen8,gen9 --global 1024 --local 256").status == 0
    by_key = gensim("check --device skl-gt1 --global 1024 --local 256")
    assert by_key.status == 1
    assert "fallback" in by_key.out


def test_each_driver_gets_a_separate_verdict(gensim):
    answer = gensim("check --driver 1.2.1,1.3.2 --device hsw-gt2 --global 100 --local 16")
    assert "wrong on hsw-gt2 under 1.3.2" in answer.out
    assert "refused on hsw-gt2 under 1.2.1" in answer.out


def test_flags_supply_the_kernel_properties_that_a_file_omits(gensim, write):
    path = write("kernel,global,local,slm_bytes\nplain,4096,512,\nshared,4096,512,4K\n")
    answer = gensim("check --device bdw-gt2 --no-slm --format json", path).json
    assert [(entry["kernel"], entry["verdict"]) for entry in answer] == [
        ("shared", "refused"),
        ("plain", "runs"),
    ]


@pytest.mark.parametrize("launches", [[], "launches.csv", Launch(8), [(64, 8)]])
def test_an_empty_or_invalid_list_of_launches_is_an_input_error(launches):
    with pytest.raises(InputError):
        check(launches)


def test_every_launch_in_the_clpeak_log_passes(gensim, samples):
    answer = gensim("check --format json", samples / "intercept/clpeak.log.gz")
    assert answer.status == 0
    assert sum(entry["count"] for entry in answer.json) == 20_222


def test_the_clblast_xdot_log_is_refused_only_at_local_size_1024(gensim, samples):
    counts = Counter()
    for entry in gensim(
        "check --device ivb-gt2 --format json", samples / "intercept/clblast-xdot.log"
    ).json:
        counts[entry["verdict"], entry["local"] == [1024]] += entry["count"]
    assert counts == {("refused", True): 4, ("runs", False): 24}


def test_the_clblast_transpose_log_uses_the_local_memory_size_of_each_build(gensim, samples):
    answer = gensim(
        "check --device ivb-gt2 --format json", samples / "intercept/clblast-transpose.log.gz"
    ).json
    assert sum(entry["count"] for entry in answer) == 70
    at_8x8 = {entry["slm_bytes"]: entry["verdict"] for entry in answer if entry["local"] == [8, 8]}
    assert at_8x8[256] == "runs"
    assert at_8x8[65536] == "refused"
    assert at_8x8[66048] == "refused"


def test_the_truncated_log_of_a_crashed_program_is_checked(gensim, samples):
    answer = gensim("check --format json", samples / "intercept/clblast-xaxpy-cut-short.log").json
    assert sum(entry["count"] for entry in answer) == 12


# A log from the OpenCL Intercept Layer, with placeholders for local memory bytes and local size.
INTERCEPT_LOG = (
    "Kernel Info for: k\n  Local Mem Size: {}\n>>>> clEnqueueNDRangeKernel( k ): queue = 0x1, "
    "kernel = 0x2, global_work_size = < 1024 >, local_work_size = < {} >\n"
)


@pytest.mark.parametrize(
    ("static", "flags", "status"),
    [
        (65532, "", 0),
        (65536, "", 1),
        (65536, "--driver 1.2.1", 0),
        (1024, "--slm-bytes 64000", 0),
        (1024, "--slm-bytes 65000", 1),
        (1024, "--local-args 40000,25000", 1),
        (0, "--slm-bytes 65536", 0),
        (0, "--slm-bytes 65537", 1),
    ],
)
def test_reserved_bytes_and_local_arguments_are_added_to_logged_local_memory(
    gensim, write, static, flags, status
):
    assert (
        gensim(f"check --device hsw-gt2 {flags}", write(INTERCEPT_LOG.format(static, 64))).status
        == status
    )


def test_local_memory_that_fits_only_as_arguments_gets_a_caution(gensim):
    outputs = [gensim(f"check --global 64 --local 64 --slm-bytes {n}").out for n in (65532, 65536)]
    assert ["4 bytes before the first __local variable" in out for out in outputs] == [False, True]


def test_findings_in_a_log_recommend_gensim_run(gensim, write):
    outputs = [gensim("check", write(INTERCEPT_LOG.format(0, local))).out for local in (64, 1024)]
    assert ["gensim run" in out for out in outputs] == [False, True]


def test_the_drivers_warning_names_the_kernel(gensim, write):
    path = write("kernel,global,local\nblur,1021x1021,\n")
    (entry,) = gensim("check --format json", path).json
    assert entry["warnings"] == ["poor-local-size"]
    assert entry["cautions"][0]["code"] == "poor-local-size"
    assert all(
        phrase in gensim("check", path).out
        for phrase in ("blur:", "1 of a work-group's 16 lanes", "unable to find")
    )


@pytest.mark.parametrize("command", ["check", "dispatch"])
def test_a_size_that_does_not_divide_runs_with_a_caution(gensim, command):
    answer = gensim(command, "--driver=1.3.2", "--device=bdw-gt2", "--global=100", "--local=16")
    assert answer.status == 0
    assert "OpenCL 1.2 forbids" in answer.out


@pytest.mark.parametrize("local", ["", "--local {64,0,0}", "--local 64"])
def test_trailing_zeros_get_a_hint(gensim, local):
    answer = gensim(f"check --global {{4096,0,0}} {local}")
    assert "one dimension" in answer.out + answer.err


def test_a_refusal_on_many_gpus_is_reported_once_with_a_table_of_limits(gensim):
    out = gensim("check --global 1920x1080 --local 32x32").out
    assert out.count("returns 1") == 1
    assert len(out) < 1000
    summary, *details = out.splitlines()
    assert summary.startswith("1 of 1 launches failed")
    first_words = [line.split()[0] for line in details if line.strip()]
    assert list(filter(str.isdigit, first_words)) == ["256", "288", "336", "448", "512"]


def test_the_advice_covers_every_cause_of_failure(gensim):
    (entry,) = gensim("check --global 4096 --local 1024 --slm-bytes 70000 --format json").json
    assert all(phrase in entry["reason"] for phrase in ("at most 65,536 bytes", "local size 256"))


def test_passing_launches_are_only_counted_without_the_all_flag(gensim, write):
    path = write("kernel,global,local\nfine,64,64\nbad,100,16\nbad,200,16\n")
    out = gensim("check --device byt", path).out
    assert "fine" not in out
    assert "2 of 3 launches failed; 1 passed" in out
    assert out.count("wrong on") == 1
    assert "1 more launch, with global size 200" in out
    assert "fine" in gensim("check --device byt --all", path).out


def test_the_default_driver_supports_the_gpus_that_debian_added(gensim):
    answer = gensim("check --device 'UHD 630' --global 1024 --local 512")
    assert answer.status == 1
    assert "limit of 256" in answer.out
    assert gensim("check --device 'UHD 630' --driver 1.3.2 --global 8").status == 2


def test_launches_that_differ_only_in_name_are_checked_once():
    first, second = check(
        [LaunchRecord(name, Launch(100, 16)) for name in "ab"], kernel=KernelSpec(8)
    )
    assert first.record.name == "a"
    assert second.record.name == "b"
    assert first.findings[0] is second.findings[0]


def test_too_many_distinct_launches_are_refused(write, monkeypatch):
    monkeypatch.setattr("gensim.readers.record.MAX_DISTINCT_LAUNCHES", 3)
    with pytest.raises(InputError, match="more than 3 distinct launches"):
        check(read_launches(write("global,local\n1,1\n2,1\n3,1\n4,1\nnot read,1\n")))


def test_all_prints_every_note_about_the_input(gensim, write):
    launches = write("kernel,global,local\n" + "".join(f'k,"{n},536",\n' for n in range(65, 73)))
    assert "Similar notes omitted: 5" in " ".join(
        gensim("check --device byt", launches).out.split()
    )
    everything = gensim("check --device byt --all", launches).out
    assert ("72,536" in everything, "omitted" in everything) == (True, False)


def test_the_default_driver_does_not_depend_on_the_gpus(gensim):
    for gpus in ("hsw-gt2", "hsw-gt2,UHD 620"):
        (entry,) = gensim("check --global 64 --local 8 --format json --device", gpus).json
        assert entry["drivers"] == ["1.3.2-8"]
    answer = gensim("check --device gen9 --global 1152 --local 288 --format json")
    assert (answer.status, "cfl-gt2" in answer.json[0]["fails_on"]) == (1, True)
