"""Every link leads to the verdict that it promises, and no answer talks like the command line."""

import random
import re
from urllib.parse import parse_qsl

import pytest

from gensim.tools.explain.messages import MESSAGES
from gensim.web import build
from gensim.web.answers import LAUNCH_PARTS
from gensim.web.form import FIELDS
from tests.conftest import ROOT
from tests.web.conftest import UNDIVIDED, Parsed, addresses, reply, shown

# The names with an underscore that are OpenCL's, Beignet's or Linux's, and not gensim's.
FOREIGN = re.compile(
    r"reqd_work_group_size|get_global_id|local_work_size|work_dim|thread_n|cl_\w+|drm_\w+"
    r"|size_t|user_data|host_ptr|enable_cmd_parser"
)


def forms(count):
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


def verdict_at(address):
    return re.match(r"(.+?) global ", shown(address).text)[1]


def badge_links(html):
    return [Parsed(link) for link in re.findall(r'<a href="\?.*?</a>', html)]


@pytest.mark.parametrize("form", list(forms(60)))
def test_each_offered_size_runs_and_has_its_guard_if_it_is_rounded_up(form):
    verdict, sizes = shown(form), shown(form, "sizes")
    tried = addresses(verdict)
    rows = Parsed(reply(form, "sizes")["html"].partition("<table")[2]).links
    assert rows[: len(tried)] == tried
    assert not (tried and "Use local size" in sizes.text)
    starts = (form["offset"] or "0x0x0").split("x")
    for part, links in ((verdict, tried), (sizes, rows + addresses(sizes)[::37])):
        for link in links:
            assert verdict_at(link) == "runs"
            there = shown(link).text
            extents = dict(parse_qsl(link[1:]))["global"].split("x")
            for n, (old, new) in enumerate(zip(form["global"].split("x"), extents, strict=True)):
                guard = f"get_global_id({n}) >= {int(old) + int(starts[n])}"
                assert old == new or (guard in part.text and guard in there)


@pytest.mark.parametrize("form", list(forms(8)))
def test_each_gpu_leads_to_the_verdict_that_it_shows(form):
    for link in badge_links(reply(form, "gpus")["html"]):
        assert link.text.endswith(f" {verdict_at(link.links[0])}")


@pytest.mark.parametrize(("driver", "has_marks"), [("0.9", True), ("1.3.2", False)])
def test_a_limit_is_marked_unless_it_runs(driver, has_marks):
    html = reply({"view": "limits", "limits-driver": driver})["html"]
    assert ("badge" in html) == has_marks
    assert "Bay Trail" in html
    assert (">none<" in html) == has_marks  # No group is safe on ivb-gt1 under 0.9.
    for link in re.findall(r'<a href="\?.*?</a>', html):
        assert ("badge" in link) == (verdict_at(*Parsed(link).links) != "runs")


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
def test_explain_opens_the_case_that_it_explained(machine, opened):
    html = reply({"view": "explain"}, text=f"{machine}\n{UNDIVIDED}")["html"]
    (link,) = badge_links(html)
    assert link.text == f"Open blur: global 1000x750, local 16x16 under Beignet {opened}"
    target, verdict = opened.rsplit(" ", 1)
    assert re.match(
        rf"{verdict} global 1000x750, local 16x16 under Beignet {target}", shown(*link.links).text
    )
    assert html.index("does not divide") < html.index("Open blur")


@pytest.mark.parametrize("status", ["-54", "-55", "-5", "0"])
@pytest.mark.parametrize("local", ["16x16", "32x32", "20x30", "40x25"])
def test_each_link_of_explain_leads_to_the_verdict_that_it_shows(status, local):
    call = f"clEnqueueNDRangeKernel('k', dims=2, globalsize=1000x750x1, localsize={local}x1)"
    text = f"HD 4000\nOpenCL error ({status}) during call: {call}"
    (link,) = badge_links(reply({"view": "explain"}, text=text)["html"])
    assert link.text.endswith(f" {verdict_at(link.links[0])}")


def everything_shown():
    yield build.first_page({})
    yield reply({"view": "limits", "limits-driver": "0.9"})
    sound = {"device": "HD 4600", "global": "64"}
    odd = [{"device": "cfl-gt2"}, {"device": "i5-4200U"}, {"global": "1009x1009x1009"}]
    bad = [{field: value} for field in FIELDS for value in ("zzzz", "0", "33", "9" * 20)]
    for form in (*forms(25), *(sound | changes for changes in odd)):
        yield from (reply(form, part) for part in LAUNCH_PARTS)
    yield from (reply(sound | changes) for changes in bad)
    pasted = [path.read_text() for path in (ROOT / "tests/tools/explain/pasted").iterdir()]
    pasted += [f"OpenCL error {message.shown}" for message in MESSAGES]
    pasted += [UNDIVIDED, "hello", "beignet 0.3", "i5-4200U", "HD Graphics", "beignet"]
    pasted.append("\n".join(f"OpenCL failed in step {n}" for n in range(20)))
    for text in pasted:
        yield reply({"view": "explain"}, text=text)
    yield reply({"view": "explain", "explain-device": "hsw"}, text="beignet")


def test_nothing_that_a_visitor_is_shown_has_a_flag_a_backtick_or_a_python_name():
    found = set()
    for each in everything_shown():
        html = each if isinstance(each, str) else each.get("html", each.get("error"))
        # Left out: the command to copy, quotations of the paste, and the hardware's own fields.
        html = re.sub(
            r'<p class="command">.*?</p>|<pre>(?!<span class="flag">).*?</pre>'
            r"|<details>\s*<summary>The walkers.*?</details>",
            "",
            html,
            flags=re.DOTALL,
        )
        text = FOREIGN.sub("", Parsed(html).text)
        found |= set(re.findall(r"`.{0,20}|(?<!\w)--\w+|\b[a-z]+_[a-z_]+|\b(?:None|True)\b", text))
    assert " ".join(sorted(found)) == ""
