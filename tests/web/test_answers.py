"""Tests the HTML that the web calculator's Python code produces, without a browser."""

import re
import shlex
from urllib.parse import parse_qsl

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim.web import build
from gensim.web.__main__ import main
from gensim.web.answers import LAUNCH_PARTS
from gensim.web.form import FIELDS
from gensim.web.rendering import GLOSSARY_WORDS
from tests.conftest import ROOT
from tests.web.conftest import (
    ParsedHtml,
    assert_matches_check,
    query_links,
    reply,
    sampled_launches,
    shown,
)

FULL_HD_FORM = {"device": "HD 4600", "global": "1920x1080", "local": "16x16"}


@pytest.mark.parametrize(("url", "flags"), list(sampled_launches(40)))
def test_the_verdict_and_the_displayed_command_agree_with_gensim_check(gensim, url, flags):
    (entry,) = gensim("check --format json", *flags).json
    assert_matches_check(text := shown(url).text, entry)
    assert gensim(re.search(r"gensim (check .*)Copy", text)[1], "--format", "json").json == [entry]
    assert all(reply(url, part)["html"] for part in ("pictures", "gpus"))
    assert bool(reply(url, "sizes")["html"]) == ("65K" not in url)


def test_each_reply_names_the_next_part_of_the_page():
    assert [reply(FULL_HD_FORM, part)["next"] for part in LAUNCH_PARTS] == [
        "pictures",
        "sizes",
        "gpus",
        None,
    ]


def test_the_limits_match_gensim_table_and_link_to_launches_of_those_sizes(gensim):
    forms = [
        dict(parse_qsl(link[1:]))
        for link in query_links(shown({"view": "limits", "limits-driver": "1.0.0"}))
    ]
    cells = [
        (f["device"], int(f["simd"]), f["slm"] == "yes", int(f["local"]))
        for f in forms
        if "simd" in f
    ]
    table = gensim("table --driver 1.0.0 --format json").json
    assert cells == [
        (entry["device"], entry["simd"], entry["uses_slm"], entry["max_wg_size"]) for entry in table
    ]


def test_the_explain_view_matches_gensim_explain_and_links_to_each_launch(gensim):
    text = (
        "HD 4600, beignet 1.3.1\n"
        + (ROOT / "tests/tools/explain/pasted/opencv-error.txt").read_text()
    )
    part = shown({"view": "explain"}, text=text)
    lines = [line.strip(" -") for line in gensim("explain", text).out.splitlines()]
    assert [line for line in lines if line not in part.text] == [
        "To select this GPU in other commands, use these flags:"
    ]
    assert shown(*query_links(part)).text.startswith(
        "refused global 640x480, local 32x32 under Beignet 1.3.1 on hsw-gt2"
    )


def test_a_pasted_file_name_is_not_opened():
    assert (
        "no Intel GPU"
        in reply({"view": "explain"}, text=str(ROOT / "tests/tools/explain/pasted/clpeak.txt"))[
            "error"
        ]
    )


@pytest.mark.parametrize(
    ("changes", "fields", "phrase"),
    [
        ({"device": "GeForce"}, "device", "Beignet does not support 'GeForce'"),
        ({"device": ""}, "device", "GPU must be a name"),
        ({"driver": "7"}, "driver", "Beignet must be"),
        ({"driver": "1.3"}, "driver", "Beignet must be 1.3.0, 1.3.1"),
        ({"driver": "0.9", "device": "HD 520"}, "driver device", "does not support skl-gt2"),
        ({"simd": "32"}, "simd", "SIMD width must be 8 or 16"),
        ({"slm": "maybe"}, "slm", "yes or no"),
        ({"slm-bytes": "lots"}, "slm-bytes", "SLM bytes must be a number of bytes"),
        ({"slm-bytes": "4K", "slm": "no"}, "slm-bytes slm", "SLM bytes must be 0"),
        ({"curbe-bytes": "33"}, "curbe-bytes", "Payload bytes must be a multiple of 32"),
        ({"required-local": "0"}, "required-local", "Required local size must be"),
        ({"eus": "x"}, "eus", "EUs must be a whole number"),
        ({"eus": "0"}, "eus", "EUs must be a whole number from 1"),
        ({"eus": "2", "subslices": "3"}, "subslices eus device", "at most the number of EUs (2)"),
        ({"global": ""}, "global", "Enter a global size"),
        ({"global": "1,024x2"}, "global", "thousands"),
        ({"local": "16"}, "local global", "Local size must be 2-dimensional"),
        ({"offset": "-1"}, "offset", "Global offset must be whole numbers"),
        ({"data": "4000x1"}, "global", "within the global size 1920x1080"),
        ({"view": "limits", "limits-driver": "7"}, "limits-driver", "Beignet must be"),
        (
            {"view": "explain", "explain-device": "GeForce"},
            "explain-device",
            "Beignet does not support 'GeForce'",
        ),
    ],
)
def test_invalid_input_returns_a_message_and_the_fields_to_correct(changes, fields, phrase):
    response = reply(FULL_HD_FORM | changes)
    assert response["fields"] == fields.split()
    assert phrase in ParsedHtml(response["error"]).text


def test_each_suggested_gpu_name_gets_a_verdict_or_a_choice_of_gpus():
    names = re.findall(r'<option value="([^"]+)"></option>', build.first_page({}))
    ambiguous = {
        name: response
        for name in names
        if "error" in (response := reply(FULL_HD_FORM | {"device": name}))
    }
    assert len(ambiguous) == 6
    for response in ambiguous.values():
        links = ParsedHtml(response["error"]).links
        assert len({shown(link).text.split("Beignet")[1] for link in links}) == len(links) > 1


def test_a_partial_name_gets_no_verdict_until_the_gpu_is_chosen():
    choices = ParsedHtml(reply(FULL_HD_FORM | {"device": "Iris Pro"})["error"])
    assert "Which is yours? Iris Pro Graphics 5200" in choices.text
    assert len(choices.links) == 3


def test_the_explain_view_uses_the_gpu_and_driver_fields():
    form = {"view": "explain", "explain-device": "HD 520", "explain-driver": "1.2.1"}
    text = shown(form, text="clEnqueueNDRangeKernel failed(-54)").text
    assert "The GPU is skl-gt2, as specified with the GPU field" in text
    assert "The driver is Beignet 1.2.1" in text


def test_a_work_group_of_17_is_drawn_and_its_idle_lanes_are_explained():
    text = shown({"device": "HD 4600", "global": "1000", "local": "17"}, "pictures").text
    assert "a group of 17 work-items takes 2 threads of 16 lanes and leaves 15 lanes idle" in text
    assert "One work-group: 2 threads of 16 lanes" in text
    assert "A work-group that walker 2 skips" in text
    assert "serves only one work-group" in text
    assert "serves only one work-group" not in shown(FULL_HD_FORM, "pictures").text


@pytest.mark.parametrize("device", ["hsw-gt2", "cfl-gt2"])
def test_the_default_driver_is_debians_build(device):
    assert "1.3.2-8" in shown(FULL_HD_FORM | {"device": device}).text


def test_html_in_pasted_text_is_escaped():
    name = "<img src=x onerror=alert(1)>"
    text = (
        f"clEnqueueNDRangeKernel('{name}', dims=1, globalsize=9x1x1, localsize=2x1x1)\nOpenCL "
        "failed: <script>"
    )
    part = shown({"view": "explain"}, text=text)
    assert name in part.text
    assert not part.tags & {"img", "script"}


def test_a_command_is_quoted_for_the_shell():
    pasted = "00:02.0 VGA controller: Intel Corporation [8086:0412] ; rm -rf $HOME"
    assert pasted in shlex.split(
        re.search(r"gensim check .*(?=Copy)", shown(FULL_HD_FORM | {"device": pasted}).text)[0]
    )


@settings(max_examples=150)
@given(
    st.dictionaries(
        st.sampled_from([*FIELDS, "view", "tables"]),
        st.sampled_from(
            [
                "0",
                "1",
                "8",
                "3x3",
                "0x0",
                "281474976710656",
                "1048576x1",
                "--help",
                "all",
                "limits",
                "yes",
            ]
        )
        | st.text(max_size=5),
        max_size=3,
    )
)
def test_any_url_gets_an_answer_or_an_error_message(changes):
    for part in ("", *LAUNCH_PARTS):
        response = reply({"device": "byt", "global": "96"} | changes, part)
        assert "html" in response or set(response["fields"]) <= {*FIELDS}


def test_the_initial_page_is_complete_and_its_links_work():
    page = build.first_page({})
    assert "15,360 of 2,073,600 work-items never run" in page
    assert set(FIELDS) < set(re.findall(r'id="([\w-]+)" name="\1"', page))
    assert all(f'id="word-{word}"' in page for word in GLOSSARY_WORDS)
    assert [shown(form).text.split()[0] for form in build.EXAMPLES.values()] == [
        "wrong",
        "wrong",
        "refused",
        "runs",
    ]


def test_the_build_reports_that_npm_is_missing(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", "")
    assert main([str(tmp_path)]) == 2
    assert "npm is needed" in capsys.readouterr().err


def test_other_sizes_are_not_said_to_run_while_that_is_undetermined():
    form = {"device": "HD 520", "global": "1024", "local": "2048", "slm-bytes": "64K"}
    assert "is undetermined" in shown(form, "sizes").text
    assert " run" not in shown(form | {"slm-bytes": "32K"}, "sizes").text


def test_the_limits_explain_a_missing_size_and_a_fallback_row():
    assert (
        "No size is safe under Beignet 0.9 on ivb-gt1"
        in shown("?view=limits&limits-driver=0.9").text
    )
    text = shown("?view=limits").text
    assert "chv*" in text
    assert "matches no product" in text


def test_the_explanation_comes_before_the_links_and_they_keep_the_package_version():
    line = "clEnqueueNDRangeKernel('k', dims=1, globalsize={}x1x1, localsize=16x1x1)\n"
    text = "HD 4600, beignet-opencl-icd 1.3.2-4\n" + "".join(map(line.format, range(1001, 1061)))
    part = shown("?view=explain", text=text)
    assert part.text.index("never run") < part.text.index("Open k")
    assert all("driver=1.3.2-4" in link for link in query_links(part))


def test_an_empty_launch_draws_no_lost_work_items():
    part = shown({"device": "HD 4600", "global": "0", "local": "8"}, "pictures")
    assert "never ran" not in part.text
