"""The calculator's answers, with no browser."""

import json
import re
import shlex
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim.web import build
from gensim.web.__main__ import main
from gensim.web.answers import LAUNCH_PARTS, answer
from gensim.web.form import FIELDS
from gensim.web.rendering import GLOSSARY_WORDS
from tests.conftest import ROOT
from tests.web.conftest import Parsed, assert_says_what_check_does, sampled_launches

STRIPE = {"device": "HD 4600", "global": "1920x1080", "local": "16x16"}


def reply(form, part="", text=""):
    return json.loads(answer(form if isinstance(form, str) else f"?{urlencode(form)}", text, part))


def shown(*question, **more):
    return Parsed(reply(*question, **more)["html"])


def addresses(part):
    return [link for link in part.links if link.startswith("?")]


@pytest.mark.parametrize(("address", "flags"), list(sampled_launches(40)))
def test_the_verdict_is_that_of_check_and_so_is_the_command(gensim, address, flags):
    (entry,) = gensim("check --format json", *flags).json
    assert_says_what_check_does(text := shown(address).text, entry)
    assert gensim(re.search(r"gensim (check .*)Copy", text)[1], "--format", "json").json == [entry]
    assert all(reply(address, part)["html"] for part in LAUNCH_PARTS)


def test_the_parts_follow_each_other():
    assert [reply(STRIPE, part)["next"] for part in LAUNCH_PARTS] == [
        "pictures",
        "sizes",
        "gpus",
        None,
    ]


@pytest.mark.parametrize("part", ["verdict", "sizes"])
def test_each_remedy_suggestion_and_point_leads_to_a_launch_that_runs(part):
    links = addresses(shown(STRIPE, part))
    assert links
    assert {shown(link).text.split()[0] for link in links[::5]} == {"runs"}


def test_each_gpu_leads_to_the_verdict_that_it_shows():
    html = reply(STRIPE | {"eus": "10"}, "gpus")["html"]
    chips = [Parsed(chip) for chip in re.findall(r'<a href="\?.*?</a>', html)]
    assert {chip.text.split()[-1] for chip in chips} == {"wrong", "runs"}
    for chip in chips:
        device, verdict = chip.text.rsplit(" ", 1)
        assert re.match(rf"{verdict} .* on {re.escape(device)}", shown(chip.links[0]).text)


def test_the_limits_are_those_of_table_and_each_leads_to_a_launch_of_that_size(gensim):
    forms = [
        dict(parse_qsl(link[1:]))
        for link in addresses(shown({"view": "limits", "driver": "1.0.0"}))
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


def test_explain_says_what_the_command_does_and_links_each_launch(gensim):
    text = (
        "HD 4600, beignet 1.3.1\n"
        + (ROOT / "tests/tools/explain/pasted/opencv-error.txt").read_text()
    )
    part = shown({"view": "explain"}, text=text)
    assert all(line.strip(" -") in part.text for line in gensim("explain", text).out.splitlines())
    assert shown(*addresses(part)).text.startswith(
        "refused global 640x480, local 32x32 under Beignet 1.3.1 on hsw-gt2"
    )


def test_a_pasted_name_of_a_file_is_only_text():
    assert (
        "no Intel GPU"
        in reply({"view": "explain"}, text=str(ROOT / "tests/tools/explain/pasted/clpeak.txt"))[
            "error"
        ]
    )


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("device", "GeForce", "GeForce"),
        ("device", "", "must be a name"),
        ("device", "hsw", "must be one here"),
        ("driver", "7", "driver must be"),
        ("driver", "1.3", "one revision"),
        ("simd", "32", "8 or 16"),
        ("slm", "maybe", "yes or no"),
        ("slm-bytes", "lots", "number of bytes"),
        ("eus", "x", "--eus"),
        ("global", "", "not empty"),
        ("global", "1,024x2", "thousands"),
        ("local", "16", "2-dimensional"),
        ("offset", "-1", "whole numbers"),
    ],
)
def test_bad_input_gets_its_message_beside_its_field(field, value, words):
    answered = reply(STRIPE | {field: value})
    assert answered["field"] == field
    assert words in answered["error"]


def test_a_gpu_that_the_default_lacks_is_answered_for_debians_build():
    assert "this is for Debian's build" in shown(STRIPE | {"device": "cfl-gt2"}).text


def test_users_text_stays_text():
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
        re.search(r"gensim check .*(?=Copy)", shown(STRIPE | {"device": pasted}).text)[0]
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
def test_any_address_gets_an_answer_or_a_message(changes):
    for part in ("", *LAUNCH_PARTS):
        answered = reply({"device": "byt", "global": "96"} | changes, part)
        assert "html" in answered or answered["field"] in FIELDS


def test_the_first_page_is_whole_and_its_links_lead_somewhere():
    page = build.first_page()
    assert "15,360 of 2,073,600 work-items never run" in page
    assert set(FIELDS) == set(re.findall(r'id="([\w-]+)" name="\1"', page))
    assert all(f'id="word-{word}"' in page for word in GLOSSARY_WORDS)
    assert [shown(form).text.split()[0] for form in build.EXAMPLES.values()] == [
        "wrong",
        "wrong",
        "refused",
        "runs",
    ]


def test_a_missing_npm_gets_a_message(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", "")
    assert main([str(tmp_path)]) == 2
    assert "this needs npm" in capsys.readouterr().err
