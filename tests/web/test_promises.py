"""Tests that the calculator's links lead to the verdicts shown, and its text suits a web page."""

import random
import re
from urllib.parse import parse_qsl

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim import explain
from gensim.tools.explain.messages import MESSAGES
from gensim.web import build
from gensim.web.answers import LAUNCH_PARTS
from gensim.web.form import FIELDS
from tests.conftest import ROOT
from tests.web.conftest import NON_DIVIDING_ERROR, ParsedHtml, query_links, reply, shown

# Identifiers from OpenCL, Beignet or Linux. The page may show these, but not gensim's Python names.
EXTERNAL_NAMES = re.compile(
    r"reqd_work_group_size|get_global_id|local_work_size|work_dim|thread_n|cl_\w+|drm_\w+"
    r"|size_t|user_data|host_ptr|enable_cmd_parser|global_work_size|mem_list"
    r"|num_events_in_wait_list|pfn_notify"
)


def random_forms(count):
    """Yields random sets of field values for the Launch view."""
    draw = random.Random(26).choice
    for _ in range(count):
        rank = draw([1, 1, 2, 2, 3])

        def size(*choices, rank=rank):
            return "x".join(str(draw(choices)) for _ in range(rank))

        local = size(1, 8, 16, 17, 32, 2048)
        device, driver = draw(
            [("ivb-gt2", "0.9"), ("byt", ""), ("HD 4600", ""), ("HD 520", "1.2.1"), ("chv", "")]
        )
        yield {
            "device": device,
            "driver": driver,
            "global": size(7, 1009, 1080, 4096),
            "local": draw(["", local, local]),
            "required-local": draw(["", "", local, size(4, 2048), "4x4x4"]),
            "offset": draw(["", "", size(0, 5)]),
            "simd": draw(["", "8", "16"]),
            "slm-bytes": draw(["", "", "", "4K", "65K"]),
            "eus": draw(["", "", "", "8"]),
        }


def verdict_at(url):
    return re.match(r"(.+?) global ", shown(url).text)[1]


def badge_links(html):
    return [ParsedHtml(link) for link in re.findall(r'<a href="\?.*?</a>', html)]


@pytest.mark.parametrize("form", list(random_forms(60)))
def test_each_offered_size_runs_and_rounded_up_sizes_show_a_bounds_check(form):
    verdict, sizes = shown(form), shown(form, "sizes")
    offered = query_links(verdict)
    rows = ParsedHtml(reply(form, "sizes")["html"].partition("<table")[2]).links
    assert rows[: len(offered)] == offered
    assert not (offered and "Use local size" in sizes.text)
    starts = (form["offset"] or "0x0x0").split("x")
    for part, links in ((verdict, offered), (sizes, rows + query_links(sizes)[::37])):
        for link in links:
            assert verdict_at(link) == "runs"
            linked_text = shown(link).text
            extents = dict(parse_qsl(link[1:]))["global"].split("x")
            for n, (old, new) in enumerate(zip(form["global"].split("x"), extents, strict=True)):
                bounds_check = f"get_global_id({n}) >= {int(old) + int(starts[n])}"
                assert old == new or (bounds_check in part.text and bounds_check in linked_text)


@pytest.mark.parametrize("form", list(random_forms(8)))
def test_each_gpu_link_leads_to_the_verdict_on_its_badge(form):
    for link in badge_links(reply(form, "gpus")["html"]):
        assert link.text.endswith(f" {verdict_at(link.links[0])}")


@pytest.mark.parametrize(("driver", "has_marks"), [("0.9", True), ("1.3.2", False)])
def test_a_limit_is_marked_unless_a_launch_of_that_size_runs(driver, has_marks):
    html = reply({"view": "limits", "limits-driver": driver})["html"]
    assert ("badge" in html) == has_marks
    assert "Bay Trail" in html
    assert (">none<" in html) == has_marks  # Beignet 0.9 has no safe size on ivb-gt1.
    for link in re.findall(r'<a href="\?.*?</a>', html):
        assert ("badge" in link) == (verdict_at(*ParsedHtml(link).links) != "runs")


@pytest.mark.parametrize(
    ("machine", "opened"),
    [
        ("Intel(R) HD Graphics Skylake ULT GT2", "1.2.1 on skl-gt2 refused"),
        ("", "1.2.1 on hsw-gt2 refused"),
        ("HD 4000, beignet 1.1.1", "1.1.1 on ivb-gt2 refused"),
        ("HD 4600, beignet 1.3.1", "1.3.1 on hsw-gt2 wrong"),
        ("HD 520, beignet 1.3.1", "1.3.1 on skl-gt2 runs"),
    ],
)
def test_the_explain_view_links_to_the_explained_gpu_and_driver(machine, opened):
    html = reply({"view": "explain"}, text=f"{machine}\n{NON_DIVIDING_ERROR}")["html"]
    (link,) = badge_links(html)
    assert link.text == f"Open blur: global 1000x750, local 16x16 under Beignet {opened}"
    target, verdict = opened.rsplit(" ", 1)
    assert re.match(
        rf"{verdict} global 1000x750, local 16x16 under Beignet {target}", shown(*link.links).text
    )
    assert html.index("Open blur") > html.index("does not divide")


@pytest.mark.parametrize("error_code", ["-54", "-55", "-5", "0"])
@pytest.mark.parametrize("local", ["16x16", "32x32", "20x30", "40x25"])
def test_each_explain_link_leads_to_the_verdict_on_its_badge(error_code, local):
    call = f"clEnqueueNDRangeKernel('k', dims=2, globalsize=1000x750x1, localsize={local}x1)"
    text = f"HD 4000\nOpenCL error ({error_code}) during call: {call}"
    (link,) = badge_links(reply({"view": "explain"}, text=text)["html"])
    assert link.text.endswith(f" {verdict_at(link.links[0])}")


def sample_outputs():
    """Yields the initial page's HTML, and then replies for many valid and invalid inputs."""
    yield build.first_page({})
    yield reply({"view": "limits", "limits-driver": "0.9"})
    valid = {"device": "HD 4600", "global": "64"}
    unusual = [{"device": "cfl-gt2"}, {"device": "i5-4200U"}, {"global": "1009x1009x1009"}]
    invalid = [{field: value} for field in FIELDS for value in ("zzzz", "0", "33", "9" * 20)]
    for form in (*random_forms(25), *(valid | changes for changes in unusual)):
        yield from (reply(form, part) for part in LAUNCH_PARTS)
    yield from (reply(valid | changes) for changes in invalid)
    pasted = [path.read_text() for path in (ROOT / "tests/tools/explain/pasted").iterdir()]
    pasted += [f"OpenCL error {message.shown}" for message in MESSAGES]
    pasted += [NON_DIVIDING_ERROR, "hello", "beignet 0.3", "i5-4200U", "HD Graphics", "beignet"]
    pasted.append("\n".join(f"OpenCL failed in step {n}" for n in range(20)))
    for text in pasted:
        yield reply({"view": "explain"}, text=text)
    yield reply({"view": "explain", "explain-device": "hsw"}, text="beignet")


def test_the_page_shows_no_cli_flags_backticks_or_python_names():
    found = set()
    for output in sample_outputs():
        html = output if isinstance(output, str) else output.get("html", output.get("error"))
        # Ignore the command to copy, quoted pasted text, and the walker's hardware field names.
        html = re.sub(
            r'<p class="command">.*?</p>|<pre>(?!<span class="flag">).*?</pre>'
            r"|<details>\s*<summary>The walkers.*?</details>",
            "",
            html,
            flags=re.DOTALL,
        )
        text = EXTERNAL_NAMES.sub("", ParsedHtml(html).text)
        found |= set(re.findall(r"`.{0,20}|(?<!\w)--\w+|\b[a-z]+_[a-z_]+|\b(?:None|True)\b", text))
    assert " ".join(sorted(found)) == ""


IRIS_XE = "00:02.0 VGA compatible controller [0300]: Intel Corporation [Iris Xe] [8086:9a49]"
SIDES = st.sampled_from([1, 3, 16, 17, 64, 1000, 2048])
MACHINES = [("HD 2500", "0.9"), ("HD 4600", "1.3.2"), ("HD 520", "1.3.2"), ("byt", "1.2.1")]
EXIT_STATUS_OF_BADGE = {"runs": 0, "undetermined": 2}


def text_outside_commands(html):
    """Returns the text of the HTML, without the command lines that the page offers to copy."""
    return ParsedHtml(re.sub(r'<p class="command">.*?</p>', "", html, flags=re.DOTALL)).text


def test_the_verdict_for_a_random_form_matches_the_commands_exit_status(gensim):
    @settings(max_examples=60)
    @given(
        st.sampled_from(MACHINES),
        st.lists(st.tuples(SIDES, SIDES), min_size=1, max_size=2),
        st.sampled_from(["", "4K", "64K", "65K"]),
    )
    def agrees(machine, axes, slm_bytes):
        extent, local = ("x".join(map(str, sides)) for sides in zip(*axes, strict=True))
        form = {"global": extent, "local": local, "slm-bytes": slm_bytes}
        form["device"], form["driver"] = machine
        html = reply(form)["html"]
        text = ParsedHtml(html).text
        command = re.search(r"gensim (check .*)Copy", text)[1]
        assert gensim(command).status == EXIT_STATUS_OF_BADGE.get(verdict_at(form), 1)
        assert "--" not in text_outside_commands(html)
        assert ("rounded up to" in text) == ("get_global_id" in text)
        named = {dict(parse_qsl(link[1:]))["device"] for link in query_links(ParsedHtml(html))}
        assert named <= {form["device"]}

    agrees()


@settings(max_examples=30)
@given(
    st.sampled_from(["HD 4000", "HD 4600", "HD 520", "UHD 630", IRIS_XE]),
    st.sampled_from(["", "0.9", "1.2.1", "1.3.2"]),
    st.sampled_from(["-54", "-5", "1"]),
    st.tuples(SIDES, SIDES),
)
def test_random_pasted_text_links_only_to_the_gpu_named_in_the_text(gpu, driver, error_code, local):
    sizes = f"globalsize=1000x750x1, localsize={local[0]}x{local[1]}x1"
    call = f"clEnqueueNDRangeKernel('k', dims=2, {sizes})"
    text = f"{gpu}\nOpenCL error ({error_code}) during call: {call}"
    html = reply({"view": "explain", "explain-driver": driver}, text=text)["html"]
    explained_gpus = {
        device.key for machine in explain(text).machines for device in machine.devices
    }
    targets = [dict(parse_qsl(link[1:])) for link in query_links(ParsedHtml(html))]
    commands = re.findall(r"gensim check --driver (\S+) --device (\S+)", ParsedHtml(html).text)
    assert len(targets) == bool(explained_gpus)
    assert {target["device"] for target in targets} <= explained_gpus
    assert set(commands) <= {(target["driver"], target["device"]) for target in targets}
    assert "--" not in text_outside_commands(html)


def test_an_undetermined_launch_gets_the_undetermined_badge():
    form = {"device": "HD 520", "global": "64", "local": "64", "slm-bytes": "64K"}
    assert verdict_at(form) == "undetermined"
    assert "skl-gt2 undetermined" in shown(form, "gpus").text


def test_the_bounds_check_is_shown_when_local_memory_must_also_be_reduced():
    form = {"device": "HD 4600", "global": "2048x3", "local": "64x4", "slm-bytes": "65K"}
    assert "if (get_global_id(1) >= 3) return;" in shown(form).text


def test_a_refusal_gets_a_workaround_even_when_a_hazard_remains():
    text = shown({"device": "HD 2500", "driver": "0.9", "global": "1000", "local": "64"}).text
    assert re.search("Use local size 125.*has the hazard too-many-vfe-threads", text)


def test_the_error_for_a_huge_local_size_states_the_local_size_limit():
    error = reply({"device": "byt", "global": "8", "local": str(2**50)})["error"]
    assert f"to {2**20}," in error
