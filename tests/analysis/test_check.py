from collections import Counter

import pytest

from gensim import InputError, Launch, check
from gensim.readers import LaunchRecord


def test_lost_rows_are_named_and_a_size_is_offered(gensim):
    answer = gensim("check --device 'HD 4600' --global 1920x1080 --local 16x16")
    assert answer.status == 1
    assert "the last 8 rows" in answer.out
    assert "Use local size 16x15" in answer.out
    assert gensim("check --device 'HD 4600' --global 1920x1080 --local 16x15 --strict").status == 0


def test_both_widths_are_judged(gensim):
    answer = gensim("check --device bdw-gt2 --eus 8 --subslices 3 --slm --global 1024x1024 --local 16x16")
    refused, runs = (
        line for line in answer.out.splitlines() if " on bdw-gt2 " in line and line.startswith("  ")
    )
    assert all(words in refused for words in ("refused", "at SIMD8", "limit 144"))
    assert all(words in runs for words in ("runs", "at SIMD16"))


def test_what_depends_on_slm_is_marked():
    (judgement,) = check([Launch(4096, 512)], "bdw-gt2")
    assert (judgement.verdict, judgement.depends_on) == ("refused", ["simd", "slm"])
    assert judgement.findings[0].where == "bdw-gt2 at SIMD8 with SLM"


def test_equal_launches_merge_and_the_worst_come_first():
    sizes = [(64, 8), (64, 8, 0), (8, 16), (1024, 1024), (8, 0), (100, 16)]
    judged = check([LaunchRecord("k", Launch(*size)) for size in sizes], "hsw-gt2")
    assert [(j.findings[0].fate.label, j.record.count) for j in judged] == [
        ("wrong", 1),
        ("crashes", 1),
        ("refused", 1),
        ("runs with hazard empty-walker", 1),
        ("runs", 2),
    ]


def test_strict_counts_hazards(gensim):
    assert [gensim(f"check --global 8 --local 16 {flag}").status for flag in ("", "--strict")] == [0, 1]


def test_no_fallback_row_is_blamed(gensim):
    assert gensim("check --device gen8,gen9 --global 1024 --local 256").status == 0
    by_key = gensim("check --device skl-gt1 --global 1024 --local 256")
    assert (by_key.status, "fallback" in by_key.out) == (1, True)


def test_several_drivers(gensim):
    answer = gensim("check --driver 1.2.1,1.3.2 --device hsw-gt2 --global 100 --local 16")
    assert "wrong on hsw-gt2 under 1.3.2" in answer.out
    assert "refused on hsw-gt2 under 1.2.1" in answer.out


def test_flags_fill_in_what_a_file_does_not_say(gensim, write):
    path = write("kernel,global,local,slm_bytes\nplain,4096,512,\nshared,4096,512,4K\n")
    answer = gensim("check --device bdw-gt2 --no-slm --format json", path).json
    assert [(entry["kernel"], entry["verdict"]) for entry in answer] == [
        ("shared", "refused"),
        ("plain", "runs"),
    ]


@pytest.mark.parametrize("launches", [[], "launches.csv", Launch(8), [(64, 8)]])
def test_nothing_to_judge_is_no_pass(launches):
    with pytest.raises(InputError):
        check(launches)


def test_clpeak(gensim, samples):
    answer = gensim("check --format json", samples / "intercept/clpeak.log.gz")
    assert (answer.status, sum(entry["count"] for entry in answer.json)) == (0, 20_222)


def test_xdot(gensim, samples):
    counts = Counter()
    for entry in gensim("check --device ivb-gt2 --format json", samples / "intercept/clblast-xdot.log").json:
        counts[entry["verdict"], entry["local"] == [1024]] += entry["count"]
    assert counts == {("refused", True): 4, ("runs", False): 24}


def test_transpose_has_the_local_memory_of_each_build(gensim, samples):
    answer = gensim(
        "check --device ivb-gt2 --format json", samples / "intercept/clblast-transpose.log.gz"
    ).json
    assert sum(entry["count"] for entry in answer) == 70
    at_8x8 = {entry["slm_bytes"]: entry["verdict"] for entry in answer if entry["local"] == [8, 8]}
    assert (at_8x8[256], at_8x8[65536], at_8x8[66048]) == ("runs", "runs", "refused")


def test_a_log_of_a_program_that_died(gensim, samples):
    answer = gensim("check --format json", samples / "intercept/clblast-xaxpy-cut-short.log").json
    assert sum(entry["count"] for entry in answer) == 12
