import json
import textwrap

import pytest

from tests.conftest import ROOT

SERIES_1_3 = ["1.3.0", "1.3.1", "1.3.2", "1.3.2-8"]
EXPECTED = {
    "recorded-debian-cfl-gt2.txt": ("cfl-gt2", ["1.3.2-8"], 24),
    "beignet-1.1.1-ivb-m-gt2.txt": ("ivb-gt2", ["1.1.1"], 16),
    "beignet-1.3-hsw-ult-gt2-wrapped.txt": ("hsw-gt2", SERIES_1_3, 20),
    "beignet-1.3-skl-ult-gt1-elided.txt": ("skl-gt1", SERIES_1_3, 12),
    "beignet-1.4-hsw-ult-gt2-selftest-noise.txt": ("hsw-gt2", ["1.4"], 20),
    "beignet-1.4-no-device-pocl-clover-noise.txt": "installed but has no device",
    "beignet-list-hsw-clover.txt": (
        "too little to compare: found Intel(R) HD Graphics Haswell GT2 Mobile"
    ),
    "contrast-intel-closed-linux-hsw-gt2.txt": "not Beignet",
    "recorded-1.1.2-byt.json": ("byt", ["1.1.2"], 4),
    "recorded-1.3.2-chv-raw.txt": ("chv", SERIES_1_3, 12),
    "recorded-1.3.2-hsw-gt2.json": ("hsw-gt2", SERIES_1_3, 20),
}
PASTES = {
    "as it is": lambda text: text,
    "crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "quoted": lambda text: textwrap.indent(text, "> "),
    "behind timestamps": lambda text: textwrap.indent(text, "2024-01-05T10:11:12.345Z "),
    "in a journal": lambda text: textwrap.indent(text, "Jan 05 10:11:12 box clinfo[812]: "),
    "indented": lambda text: textwrap.indent(text, "    "),
    "in a post": lambda text: f"Here is mine:\n```\n$ clinfo\n{text}\n```\nThanks",
    "spaces collapsed": lambda text: "\n".join(
        "\xa0".join(line.split()) for line in text.splitlines()
    ),
    "wrapped at 80": lambda text: "\n".join(
        line[n : n + 80] for line in text.splitlines() for n in range(0, len(line), 80)
    ),
}
DUMP = """Platform Name   Intel Gen OCL Driver
  Device Name   Intel HD Graphics Family
  Device Version   OpenCL 2.0 beignet 1.3
  Driver Version   1.3
  Max compute units   12
  Max work item sizes   512x512x512
  Max work group size   512
  Preferred work group size multiple (kernel)  <getWGsizes:1200: create kernel : error -46>
"""


def judged(gensim, text, *flags):
    return gensim("crosscheck --format json --clinfo -", *flags, stdin=text.encode())


@pytest.mark.parametrize("paste", PASTES)
@pytest.mark.parametrize("name", EXPECTED)
def test_samples(gensim, samples, name, paste):
    text = (samples / "clinfo" / name).read_text(encoding="utf-8")
    answer = judged(gensim, PASTES[paste](text))
    if isinstance(EXPECTED[name], str):
        assert answer.status == 2
        assert EXPECTED[name] in answer.err
    else:
        (entry,) = answer.json
        assert answer.status == 0
        assert entry["agrees"]
        assert (entry["device"], entry["drivers"], entry["eus"]) == EXPECTED[name]
        assert entry["comparisons"] == judged(gensim, text).json[0]["comparisons"]


def test_eus_tell_apart_two_rows_of_one_name(gensim):
    (entry,) = judged(gensim, DUMP).json
    assert entry["device"] == "glk-12eu"
    assert entry["drivers"] == ["1.3.2", "1.3.2-8"]
    assert len(entry["comparisons"]) == 3
    assert gensim("table", *entry["flags"]).status == 0


def test_two_dumps_in_one_paste(gensim):
    ending = (
        "NULL platform behavior\n  Device Name  Intel HD Graphics Family\nNumber of platforms 1\n"
    )
    assert [
        e["device"] for e in judged(gensim, DUMP + ending + DUMP.replace(" 12", " 18")).json
    ] == ["glk-12eu", "glk-18eu"]


def test_pretty_json(gensim):
    device = {
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": [256, 256, 256],
        "CL_DEVICE_NAME": "Intel(R) HD Graphics Bay Trail-T",
        "CL_DEVICE_VERSION": "OpenCL 1.2 beignet 1.2 (git-097365e)",
    }
    text = json.dumps(
        {"icd_loader": {}, "devices": [{"online": [device]}], "platforms": [{}]}, indent=2
    )
    assert judged(gensim, "stderr noise\n" + text).json[0]["drivers"] == ["1.2.0", "1.2.1"]
    assert "cut short" in judged(gensim, text[:-20]).err


@pytest.mark.parametrize("wrong", [("size   512", "size   1024"), ("512x512x512", "512x512x64")])
def test_another_limit_is_a_disagreement(gensim, wrong):
    answer = judged(gensim, DUMP.replace(*wrong))
    assert answer.status == 1
    assert not answer.json[0]["agrees"]


def test_a_fork_explains_its_own_limit(gensim, write):
    fork = write('format = 1\nbased_on = "1.3.2"\n[devices.glk-12eu]\nmax_work_group_size = 1024')
    assert judged(gensim, DUMP.replace("size   512", "size   1024"), "--tables", fork).status == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello", "must be the output of clinfo"),
        (DUMP.partition("  Max work item")[0], "too little to compare"),
        (DUMP.replace("1.3", "0.8"), "version must be 0.9.0"),
        (DUMP.replace("Family", "Tiger Lake"), "give --device"),
        pytest.param(DUMP + " " * 10_000_000, "at most 10 MB", id="huge"),
    ],
)
def test_what_cannot_be_judged(gensim, text, message):
    answer = judged(gensim, text)
    assert answer.status == 2
    assert answer.out == ""
    assert message in answer.err


@pytest.mark.parametrize(
    "label", ["Max work items[{}]:", "Max work item size[{}]", "CL_DEVICE_MAX_WORK_ITEM_SIZES[{}]"]
)
@pytest.mark.parametrize(("size", "status"), [(256, 0), (999, 1)])
def test_older_layouts(gensim, label, size, status):
    sizes = "".join(f"    {label.format(n)}\t{size}\n" for n in range(3))
    named_last = (
        "  Name:\t\tIntel(R) HD Graphics Bay Trail-T\n  Version:\tOpenCL 1.2 beignet 1.0.1\n"
    )
    answer = judged(gensim, f"  Platform Name:\tIntel Gen OCL Driver\n{sizes}{named_last}")
    assert answer.status == status
    assert answer.json[0]["device"] == "byt"
    assert answer.json[0]["drivers"] == ["1.0.1"]


def test_a_listing_beside_the_dump_does_no_harm(gensim):
    listing = "Platform #0: Intel Gen OCL Driver\n `-- Device #0: Intel HD Graphics Family\n"
    assert judged(gensim, listing + DUMP).json == judged(gensim, DUMP).json


@pytest.mark.parametrize("limit", ["**1024**", "1,024", "`1024`", "<b>1024</b>", "| 1024 |"])
def test_a_limit_with_emphasis_or_a_separator_is_not_dropped(gensim, limit):
    answer = judged(gensim, DUMP.replace("size   512", f"size   {limit}"))
    assert answer.status == 1
    assert answer.json[0]["comparisons"][0]["observed"] == "1024"


def test_a_limit_that_cannot_be_read_is_an_error(gensim):
    assert judged(gensim, DUMP.replace("size   512", "size   about a thousand")).status == 2


def test_amds_label_for_the_multiple(gensim):
    assert (
        judged(
            gensim,
            DUMP.partition("  Preferred")[0] + "  Kernel Preferred work group size multiple: 32",
        ).status
        == 1
    )


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("clpeak", "found Intel(R) HD Graphics Skylake Desktop GT2"),
        ("cut-before-the-name", "name is missing from this text of Beignet 1.1.2; give --device"),
        ("device-line", "HD Graphics Haswell GT2 Desktop"),
        ("john-listing", "--driver 1.3.2 --device kbl-gt1.5 --eus 24"),
        ("no-eu-line", "--driver 1.3.2 --device chv --eus 12"),
        ("opencv-error", "gensim explain"),
        ("tuner-listing", "gensim explain"),
        ("unknown-device", "installed but has no device"),
    ],
)
def test_half_read_text_gets_nothing_false(gensim, name, told):
    answer = gensim("crosscheck --clinfo", ROOT / f"tests/tools/explain/pasted/{name}.txt")
    said = answer.out + answer.err
    assert told.replace("Intel(R) ", "") in said.replace("Intel(R) ", "")
    assert not any(false in said for false in ("not Beignet", "no version", "None", "found  "))
