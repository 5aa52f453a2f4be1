"""Tests using the built site in Chromium, with the site served from a subdirectory."""

import random
import threading
from urllib.parse import urlencode

import pytest

from gensim.web.answers import LAUNCH_PARTS
from gensim.web.serving import server_for
from tests.conftest import ROOT
from tests.web.conftest import (
    HALF_LOST_QUERY,
    NON_DIVIDING_ERROR,
    Tab,
    assert_matches_check,
    sampled_launches,
    shown,
)

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("page")]

BUG_REPORT = (
    "HD 4600, beignet 1.3\n" + (ROOT / "tests/tools/explain/pasted/opencv-error.txt").read_text()
)


@pytest.fixture(scope="module")
def site(built_site):
    with server_for(built_site, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/tools/calculator/"
        server.shutdown()


@pytest.fixture(scope="module")
def loaded_tab(browser, site):
    """Returns a tab with the simulator loaded. Loading is slow, so the tests share this tab."""
    tab = Tab(browser, site)
    tab.page.goto(site)
    tab.text("gpus")
    return tab


@pytest.fixture
def tab(loaded_tab):
    """Resets the shared tab, and checks after the test that no JavaScript error occurred."""
    loaded_tab.page.set_viewport_size({"width": 1280, "height": 800})
    loaded_tab.follow("?explain-device=&explain-driver=&limits-driver=")
    loaded_tab.text("gpus")
    loaded_tab.requests.clear()
    yield loaded_tab
    assert loaded_tab.page_errors == []


def test_the_pages_answer_matches_gensim_check(tab, gensim):
    for url, flags in sampled_launches(40):
        tab.follow(url)
        assert_matches_check(tab.text(), *gensim("check --format json", *flags).json)


def test_an_edit_updates_the_answer_and_url_and_the_back_button_undoes_the_edit(tab):
    tab.page.fill("#local", "16x8")
    assert tab.text().startswith("runs")
    assert tab.page.url == f"{tab.site}?device=HD+4600&global=1920x1080&local=16x8"
    tab.page.go_back()
    assert tab.text().startswith("wrong")
    assert tab.page.input_value("#local") == "16x16"


@pytest.mark.parametrize(
    ("link", "phrase"),
    [
        ("#verdict a.button >> nth=1", "runs global 1920x1088, local 16x16"),
        ("#sizes td a >> nth=0", "runs global 1920x1080, local 16x8"),
        ("#sizes svg a >> nth=0", "runs global 1920x1080, local 1x1"),
        ("#gpus a:has-text('skl-gt2')", "on skl-gt2"),
        ("text=Bay Trail's limit", "refused global 1024x1024"),
    ],
)
def test_a_link_opens_its_launch_without_a_network_request(tab, link, phrase):
    tab.page.click(link, position={"x": 4, "y": 1.5} if "svg" in link else None)
    assert phrase in tab.text()
    assert tab.requests == []


def test_the_command_can_be_copied(tab):
    tab.page.click("#verdict button")
    assert tab.page.wait_for_selector("#verdict button:text-is('Copied')")
    assert tab.page.evaluate("navigator.clipboard.readText()").startswith(
        "gensim check --driver 1.3.2-8 --device 'HD 4600'"
    )


def test_pasted_text_is_explained_and_stays_out_of_the_url_and_the_network(tab):
    tab.page.click("nav >> text=Explain")
    tab.page.fill("#text", f"{BUG_REPORT}\nOpenCL failed <img src=x>")
    assert "OpenCL failed <img src=x>" in tab.text("explain")
    assert "blur" not in tab.page.url
    assert tab.requests == []
    tab.page.click("#explain a.button")
    assert tab.text().startswith("refused global 640x480")
    tab.page.go_back()
    assert "blur" in tab.text("explain")


def test_clicking_a_limit_opens_a_launch_of_that_size(tab):
    tab.page.click("nav >> text=Limits")
    tab.page.select_option("#limits-driver", "0.9")
    assert "under Beignet 0.9" in tab.text("limits")
    assert tab.page.input_value("#driver") == ""
    tab.page.click("#limits tr:has-text('ivb-gt2') a.fails >> nth=0")
    assert tab.text().startswith("wrong global 1024, local 1024")


def test_changing_the_gpu_clears_the_eu_count(tab):
    tab.text("gpus")
    tab.page.click("#gpus >> text=chv (12 EUs)")
    assert "on chv (12 EUs)" in tab.text()
    tab.page.fill("#device", "HD 520")
    tab.page.fill("#global", "448")
    tab.page.fill("#local", "448")
    assert tab.text().startswith("runs")
    assert "eus" not in tab.page.url


def test_typing_during_a_calculation_loses_no_keystroke_and_shows_the_latest_answer(tab):
    tab.page.fill("#local", "")
    tab.page.fill("#global", "")
    tab.page.locator("#global").press_sequentially("5040x5040x60", delay=90)
    tab.page.locator("#local").press_sequentially("16x8x2", delay=5)
    assert tab.text().startswith("runs global 5040x5040x60, local 16x8x2")
    assert "1,524,096,000 requested" in tab.text("pictures")


def test_an_error_appears_beside_its_field_and_the_answer_is_marked_out_of_date(tab):
    tab.page.fill("#local", "<b>16")
    assert "not '<b>16'" in tab.page.wait_for_selector(".field:has(#local) + #error").text_content()
    assert tab.page.is_visible("text=out of date")
    tab.page.fill("#local", "8x8")
    assert tab.text().startswith("runs")
    assert not tab.page.is_visible("#error")


def test_an_error_marks_the_field_that_was_just_changed(tab):
    for field, value in (("global", "1920"), ("local", "8x8")):
        tab.page.fill(f"#{field}", value)
        error = tab.page.wait_for_selector(f".field:has(#{field}[aria-invalid]) + #error")
        assert "1-dimensional" in error.text_content()


def test_an_ambiguous_gpu_name_offers_a_choice_of_gpus(tab):
    tab.page.fill("#device", "HD Graphics")
    tab.page.click("#error >> text=Bay Trail")
    assert "on byt" in tab.text()


def test_an_outdated_answer_is_faded_and_its_buttons_are_disabled(tab):
    tab.page.click("nav >> text=Explain")
    tab.page.fill("#text", BUG_REPORT)
    tab.text("explain")
    tab.page.fill("#text", "good morning")
    tab.page.wait_for_selector("text=out of date")
    tab.page.wait_for_function("() => getComputedStyle(window.explain).opacity < 0.5")
    tab.page.click("#explain a.button", force=True)
    assert "view=explain" in tab.page.url


def test_a_rounded_up_size_shows_its_bounds_check_before_and_after_the_click(tab):
    bounds_check = "if (get_global_id(0) >= 1009) return;"
    tab.follow("?device=HD+520&global=1009")
    assert bounds_check in tab.text("sizes")
    tab.page.click("#sizes td a:has-text('bounds check') >> nth=0")
    assert bounds_check in tab.text()
    assert " 1 of its work-items past the end of your data" in tab.text()
    tab.page.fill("#global", "2048")
    assert "get_global_id" not in tab.text()


def test_the_explain_views_link_opens_the_pasted_launch(tab):
    tab.page.click("nav >> text=Explain")
    tab.page.fill("#text", NON_DIVIDING_ERROR)
    tab.page.fill("#explain-device", "HD 520")
    tab.text("explain")
    tab.page.click("#explain a.button:has-text('under Beignet 1.2.1 on skl-gt2')")
    assert tab.text().startswith("refused global 1000x750, local 16x16 under Beignet 1.2.1")
    assert tab.page.input_value("#explain-device") == "HD 520"


def test_the_verdict_and_the_size_table_offer_the_same_fix_for_a_large_required_size(tab):
    tab.follow("?device=HD+4600&global=4096&local=2048&required-local=2048")
    tab.text("sizes")
    advised = tab.page.get_attribute("#verdict a.button >> nth=0", "href")
    assert tab.page.get_attribute("#sizes td a >> nth=0", "href") == advised
    tab.page.click("#verdict a.button >> nth=0")
    assert tab.text().startswith("runs global 4096")


def test_large_launches_get_the_same_answers_in_32_bit_pyodide_as_in_native_python(tab):
    draw = random.Random(26).choice
    forms = [{"device": "HD 4600", "global": 2**40, "local": 256}]
    for _ in range(40):
        rank = draw([1, 1, 2, 3])
        choices = {
            "global": [7, 2**31 - 1, 2**31 + 8, 2**32 - 1, 2**32, 3 * 2**32 + 5, 2**40, 2**48],
            "local": [1, 1, 2, 3, 16, 256, 1024][: 9 - 2 * rank],
            "offset": [0, 0, 0, 2**31, 2**40],
        }
        sizes = {k: "x".join(str(draw(v)) for _ in range(rank)) for k, v in choices.items()}
        device, driver = draw([("ivb-gt2", "0.9"), ("HD 4600", "1.3.2"), ("HD 520", "1.3.2")])
        forms.append({"device": device, "driver": driver} | sizes)
    for form in forms:
        tab.follow(f"?{urlencode(form)}")
        for part in LAUNCH_PARTS:
            assert tab.text(part) == shown(form, part).text, form


@pytest.mark.parametrize("by_history", [False, True])
def test_leaving_the_glossary_restores_the_keyboard_focus(tab, by_history):
    tab.page.press("#pictures a.word:text-is('waves')", "Enter")
    tab.page.wait_for_selector("#word-wave:focus")
    if by_history:
        tab.page.go_back()
    else:
        tab.page.keyboard.press("Tab")
        tab.page.keyboard.press("Enter")
    assert tab.page.wait_for_selector("a.word:focus").text_content() == "waves"


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [320, 1280])
def test_each_view_fits_the_window_and_has_no_serious_accessibility_violation(tab, scheme, width):
    tab.page.set_viewport_size({"width": width, "height": 800})
    tab.page.emulate_media(color_scheme=scheme)
    tab.page.add_script_tag(url="/axe.min.js")
    for url, part in (
        (HALF_LOST_QUERY, "gpus"),
        ("?view=explain", "explain"),
        ("?view=limits&limits-driver=0.9", "limits"),
    ):
        tab.follow(url)
        if part == "explain":
            tab.page.fill("#text", BUG_REPORT)
        tab.text(part)
        tab.page.evaluate(
            "document.querySelectorAll('details').forEach(each => { each.open = true; })"
        )
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= width
        violations = tab.page.evaluate("axe.run()")["violations"]
        assert [
            (f["id"], f["nodes"][0]["html"])
            for f in violations
            if f["impact"] in ("serious", "critical")
        ] == []


def test_explains_table_of_limits_keeps_its_headings_on_a_phone(tab):
    tab.page.set_viewport_size({"width": 390, "height": 800})
    tab.page.click("nav >> text=Explain")
    tab.page.fill("#text", BUG_REPORT.replace("HD 4600", "HD 520"))
    tab.text("explain")
    assert tab.page.is_visible("#explain th:text-is('limit')")
