"""Tests `gensim crosscheck --clinfo`, which compares clinfo's output with the device tables."""

import json
import textwrap

import pytest

from tests.conftest import ROOT

SERIES_1_3 = ["1.3.0", "1.3.1", "1.3.2", "1.3.2-8"]
# Maps each sample file to its (GPU, revisions, EU count), or to the expected error message.
EXPECTED = {
    "recorded-debian-cfl-gt2.txt": ("cfl-gt2", ["1.3.2-8"], 24),
    "beignet-1.1.1-ivb-m-gt2.txt": ("ivb-gt2", ["1.1.1"], 16),
    "beignet-1.3-hsw-ult-gt2-wrapped.txt": ("hsw-gt2", SERIES_1_3, 20),
    "beignet-1.3-skl-ult-gt1-elided.txt": ("skl-gt1", SERIES_1_3, 12),
    "beignet-1.4-hsw-ult-gt2-selftest-noise.txt": ("hsw-gt2", ["1.4"], 20),
    "beignet-1.4-no-device-pocl-clover-noise.txt": "installed but lists no device",
    "beignet-list-hsw-clover.txt": (
        "too little to compare: found Intel(R) HD Graphics Haswell GT2 Mobile"
    ),
    "contrast-intel-closed-linux-hsw-gt2.txt": "not Beignet",
    "recorded-1.1.2-byt.json": ("byt", ["1.1.2"], 4),
    "recorded-1.3.2-chv-raw.txt": ("chv", SERIES_1_3, 12),
    "recorded-1.3.2-hsw-gt2.json": ("hsw-gt2", SERIES_1_3, 20),
}
# Ways in which copying and pasting can alter clinfo's output.
PASTE_STYLES = {
    "unchanged": lambda text: text,
    "crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "quoted": lambda text: textwrap.indent(text, "> "),
    "with timestamps": lambda text: textwrap.indent(text, "2024-01-05T10:11:12.345Z "),
    "in a system log": lambda text: textwrap.indent(text, "Jan 05 10:11:12 box clinfo[812]: "),
    "indented": lambda text: textwrap.indent(text, "    "),
    "in a forum post": lambda text: f"Here is mine:\n```\n$ clinfo\n{text}\n```\nThanks",
    "spaces collapsed": lambda text: "\n".join(
        "\xa0".join(line.split()) for line in text.splitlines()
    ),
    "wrapped at 80": lambda text: "\n".join(
        line[n : n + 80] for line in text.splitlines() for n in range(0, len(line), 80)
    ),
}
CLINFO_OUTPUT = """Platform Name   Intel Gen OCL Driver
  Device Name   Intel HD Graphics Family
  Device Version   OpenCL 2.0 beignet 1.3
  Driver Version   1.3
  Max compute units   12
  Max work item sizes   512x512x512
  Max work group size   512
  Preferred work group size multiple (kernel)  <getWGsizes:1200: create kernel : error -46>
"""


def crosscheck_clinfo(gensim, text, *flags):
    return gensim("crosscheck --format json --clinfo -", *flags, stdin=text.encode())


@pytest.mark.parametrize("paste", PASTE_STYLES)
@pytest.mark.parametrize("name", EXPECTED)
def test_clinfo_samples_are_read_in_every_paste_style(gensim, samples, name, paste):
    text = (samples / "clinfo" / name).read_text(encoding="utf-8")
    answer = crosscheck_clinfo(gensim, PASTE_STYLES[paste](text))
    if isinstance(EXPECTED[name], str):
        assert answer.status == 2
        assert EXPECTED[name] in answer.err
    else:
        (entry,) = answer.json
        assert answer.status == 0
        assert entry["agrees"]
        assert (entry["device"], entry["drivers"], entry["eus"]) == EXPECTED[name]
        assert entry["comparisons"] == crosscheck_clinfo(gensim, text).json[0]["comparisons"]


def test_the_eu_count_distinguishes_two_gpus_with_the_same_name(gensim):
    (entry,) = crosscheck_clinfo(gensim, CLINFO_OUTPUT).json
    assert entry["device"] == "glk-12eu"
    assert entry["drivers"] == ["1.3.2", "1.3.2-8"]
    assert len(entry["comparisons"]) == 3
    assert gensim("table", *entry["flags"]).status == 0


def test_two_clinfo_outputs_in_the_same_text_are_both_compared(gensim):
    final_section = (
        "NULL platform behavior\n  Device Name  Intel HD Graphics Family\nNumber of platforms 1\n"
    )
    assert [
        entry["device"]
        for entry in crosscheck_clinfo(
            gensim, CLINFO_OUTPUT + final_section + CLINFO_OUTPUT.replace(" 12", " 18")
        ).json
    ] == ["glk-12eu", "glk-18eu"]


def test_indented_json_is_read_and_truncated_json_is_an_error(gensim):
    device = {
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": [256, 256, 256],
        "CL_DEVICE_NAME": "Intel(R) HD Graphics Bay Trail-T",
        "CL_DEVICE_VERSION": "OpenCL 1.2 beignet 1.2 (git-097365e)",
    }
    text = json.dumps(
        {"icd_loader": {}, "devices": [{"online": [device]}], "platforms": [{}]}, indent=2
    )
    assert crosscheck_clinfo(gensim, "stderr noise\n" + text).json[0]["drivers"] == [
        "1.2.0",
        "1.2.1",
    ]
    assert "JSON is truncated" in crosscheck_clinfo(gensim, text[:-20]).err


@pytest.mark.parametrize(
    "replacement", [("size   512", "size   1024"), ("512x512x512", "512x512x64")]
)
def test_a_limit_that_differs_from_the_device_table_is_a_disagreement(gensim, replacement):
    answer = crosscheck_clinfo(gensim, CLINFO_OUTPUT.replace(*replacement))
    assert answer.status == 1
    assert not answer.json[0]["agrees"]


def test_a_changed_limit_agrees_with_a_fork_that_defines_it(gensim, write):
    fork = write('format = 1\nbased_on = "1.3.2"\n[devices.glk-12eu]\nmax_work_group_size = 1024')
    assert (
        crosscheck_clinfo(
            gensim, CLINFO_OUTPUT.replace("size   512", "size   1024"), "--tables", fork
        ).status
        == 0
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello", "expected clinfo output"),
        (CLINFO_OUTPUT.partition("  Max work item")[0], "too little to compare"),
        (CLINFO_OUTPUT.replace("1.3", "0.8"), "version must be 0.9.0"),
        (CLINFO_OUTPUT.replace("Family", "Tiger Lake"), "specify the GPU with --device"),
        pytest.param(CLINFO_OUTPUT + " " * 10_000_000, "larger than the limit of 10 MB", id="huge"),
    ],
)
def test_unusable_input_exits_with_status_2_and_reports_why(gensim, text, message):
    answer = crosscheck_clinfo(gensim, text)
    assert answer.status == 2
    assert answer.out == ""
    assert message in answer.err


@pytest.mark.parametrize(
    "label", ["Max work items[{}]:", "Max work item size[{}]", "CL_DEVICE_MAX_WORK_ITEM_SIZES[{}]"]
)
@pytest.mark.parametrize(("size", "status"), [(256, 0), (999, 1)])
def test_older_clinfo_layouts_are_read(gensim, label, size, status):
    sizes = "".join(f"    {label.format(n)}\t{size}\n" for n in range(3))
    name_and_version = (
        "  Name:\t\tIntel(R) HD Graphics Bay Trail-T\n  Version:\tOpenCL 1.2 beignet 1.0.1\n"
    )
    answer = crosscheck_clinfo(
        gensim, f"  Platform Name:\tIntel Gen OCL Driver\n{sizes}{name_and_version}"
    )
    assert answer.status == status
    assert answer.json[0]["device"] == "byt"
    assert answer.json[0]["drivers"] == ["1.0.1"]


def test_a_short_device_list_before_the_full_output_is_ignored(gensim):
    listing = "Platform #0: Intel Gen OCL Driver\n `-- Device #0: Intel HD Graphics Family\n"
    assert (
        crosscheck_clinfo(gensim, listing + CLINFO_OUTPUT).json
        == crosscheck_clinfo(gensim, CLINFO_OUTPUT).json
    )


@pytest.mark.parametrize("limit", ["**1024**", "1,024", "`1024`", "<b>1024</b>", "| 1024 |"])
def test_a_limit_with_emphasis_or_a_separator_is_not_dropped(gensim, limit):
    answer = crosscheck_clinfo(gensim, CLINFO_OUTPUT.replace("size   512", f"size   {limit}"))
    assert answer.status == 1
    assert answer.json[0]["comparisons"][0]["observed"] == "1024"


def test_a_limit_that_cannot_be_read_is_an_error(gensim):
    assert (
        crosscheck_clinfo(
            gensim, CLINFO_OUTPUT.replace("size   512", "size   about a thousand")
        ).status
        == 2
    )


def test_the_preferred_multiple_is_read_from_amds_clinfo(gensim):
    assert (
        crosscheck_clinfo(
            gensim,
            CLINFO_OUTPUT.partition("  Preferred")[0]
            + "  Kernel Preferred work group size multiple: 32",
        ).status
        == 1
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("clpeak", "found Intel(R) HD Graphics Skylake Desktop GT2"),
        ("cut-before-the-name", "Beignet 1.1.2 but no device name; specify the GPU with --device"),
        ("device-line", "HD Graphics Haswell GT2 Desktop"),
        ("john-listing", "--driver 1.3.2 --device kbl-gt1.5 --eus 24"),
        ("no-eu-line", "--driver 1.3.2 --device chv --eus 12"),
        ("opencv-error", "gensim explain"),
        ("tuner-listing", "gensim explain"),
        ("unknown-device", "installed but lists no device"),
    ],
)
def test_partly_recognised_text_gets_no_false_statement(gensim, name, expected):
    answer = gensim("crosscheck --clinfo", ROOT / f"tests/tools/explain/pasted/{name}.txt")
    output = answer.out + answer.err
    assert expected.replace("Intel(R) ", "") in output.replace("Intel(R) ", "")
    false_claims = ("not Beignet", "version is not in the text", "None", "found  ")
    assert not any(claim in output for claim in false_claims)
