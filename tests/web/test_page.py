"""The built site in Chromium, served under a sub-path."""

import importlib.util
import shutil
import threading

import pytest

from gensim.web import build
from gensim.web.serving import server_for
from tests.conftest import ROOT, _needs
from tests.web.conftest import assert_says_what_check_does, sampled_launches

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("page")]

AXE = "axe-core@4.14.1"
LOST_HALF = "?device=ivb-gt2&driver=0.9&global=2048&local=1024&simd=8&slm=no"
REPORT = (
    "HD 4600, beignet 1.3\n" + (ROOT / "tests/tools/explain/pasted/opencv-error.txt").read_text()
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    has_tools = (
        shutil.which("npm") and shutil.which("chromium") and importlib.util.find_spec("playwright")
    )
    _needs("npm, Chromium and Playwright", has_tools)
    root = tmp_path_factory.mktemp("site")
    build.build(root / "tools/calculator")
    build.from_npm(AXE, ["axe.min.js"], root)
    with server_for(root, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/tools/calculator/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser(site):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


class Tab:
    def __init__(self, browser, site):
        self.context, self.site = (
            browser.new_context(permissions=["clipboard-read", "clipboard-write"]),
            site,
        )
        self.context.set_default_timeout(90_000)
        self.page, self.requests, self.faults = self.context.new_page(), [], []
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.faults.append(error))

    def text(self, part="verdict"):
        """Once it answers the latest edit."""
        element = self.page.wait_for_selector(f"#{part}[aria-busy=false]", state="attached")
        return " ".join(element.text_content().split())

    def follow(self, address):
        """As a link of the page's own does, without loading it again."""
        self.page.evaluate(
            "href => { const a = Object.assign(document.createElement('a'), {href}); "
            "document.body.append(a); a.click(); a.remove(); }",
            address,
        )


@pytest.fixture(scope="module")
def loaded(browser, site):
    tab = Tab(browser, site)
    tab.page.goto(site)
    tab.text("gpus")
    return tab


@pytest.fixture
def tab(loaded):
    loaded.page.set_viewport_size({"width": 1280, "height": 800})
    loaded.follow("?")
    loaded.text("gpus")
    loaded.requests.clear()
    yield loaded
    assert loaded.faults == []


@pytest.fixture
def new_tab(browser, site):
    tab = Tab(browser, site)
    yield tab
    tab.context.close()


def test_the_pages_answer_is_the_command_lines(tab, gensim):
    for address, flags in sampled_launches(40):
        tab.follow(address)
        assert_says_what_check_does(tab.text(), *gensim("check --format json", *flags).json)


def test_an_edit_changes_the_answer_and_the_address_and_back_undoes_it(tab):
    tab.page.fill("#local", "16x8")
    assert tab.text().startswith("runs")
    assert tab.page.url == f"{tab.site}?device=HD+4600&global=1920x1080&local=16x8"
    tab.page.go_back()
    assert tab.text().startswith("wrong")
    assert tab.page.input_value("#local") == "16x16"


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("#verdict a.button >> nth=1", "runs global 1920x1088, local 16x16"),
        ("#sizes td a >> nth=0", "runs global 1920x1080, local 16x8"),
        ("#sizes svg a >> nth=0", "runs global 1920x1080, local 1x1"),
        ("#gpus a:has-text('skl-gt2')", "on skl-gt2"),
        ("text=Bay Trail's limit", "refused global 1024x1024"),
    ],
)
def test_links(tab, link, words):
    tab.page.click(link, position={"x": 4, "y": 1.5} if "svg" in link else None)
    assert words in tab.text()
    assert tab.requests == []


def test_the_command_can_be_copied(tab):
    tab.page.click("text=Copy")
    assert tab.page.evaluate("navigator.clipboard.readText()").startswith(
        "gensim check --driver 1.3.2 --device 'HD 4600'"
    )


def test_a_pasted_text_is_explained_and_goes_nowhere(tab):
    tab.page.click("nav >> text=Explain")
    tab.page.fill("#text", f"{REPORT}\nOpenCL failed <img src=x>")
    assert "OpenCL failed <img src=x>" in tab.text("explain")
    assert "blur" not in tab.page.url
    assert tab.requests == []
    tab.page.click("#explain a.button")
    assert tab.text().startswith("refused global 640x480")
    tab.page.go_back()
    assert "blur" in tab.text("explain")


def test_a_limit_leads_to_its_launch(tab):
    tab.page.click("nav >> text=Limits")
    tab.page.select_option("#driver", "0.9")
    assert "under Beignet 0.9" in tab.text("limits")
    tab.page.click("#limits tr:has-text('ivb-gt2') a >> nth=0")
    assert tab.text().startswith("wrong global 1024, local 1024")


def test_typing_while_an_answer_is_under_way_loses_no_key_and_ends_with_the_last_answer(tab):
    tab.page.fill("#local", "")
    tab.page.fill("#global", "")
    tab.page.locator("#global").press_sequentially("5040x5040x60", delay=90)
    tab.page.locator("#local").press_sequentially("16x8x2", delay=5)
    assert tab.text().startswith("runs global 5040x5040x60, local 16x8x2")
    assert "1,524,096,000 requested" in tab.text("pictures")


def test_bad_input_is_told_beside_its_field_and_the_answer_is_marked(tab):
    tab.page.fill("#local", "<b>16")
    assert "not '<b>16'" in tab.page.wait_for_selector(".field:has(#local) + #error").text_content()
    assert tab.page.is_visible("text=out of date")
    tab.page.fill("#local", "8x8")
    assert tab.text().startswith("runs")
    assert not tab.page.is_visible("#error")


def test_a_question_that_takes_too_long_gives_way_to_the_next(tab):
    tab.page.click("nav >> text=Explain")
    line = "clEnqueueNDRangeKernel('k', dims=2, globalsize={}x480x1, localsize={}x3x1)\n"
    paste = (
        "(field, text) => { field.value = text; field.dispatchEvent(new Event('input', {bubbles: "
        "true})); }"
    )
    tab.page.locator("#text").evaluate(
        paste, "".join(line.format(600 + n, n % 99) for n in range(3000))
    )
    tab.page.fill("#text", "HD 520")
    assert "The GPU is skl-gt2" in tab.text("explain")
    assert any(url.endswith("worker.js") for url in tab.requests)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [360, 1280])
def test_each_view_fits_and_axe_finds_no_serious_fault(tab, scheme, width):
    tab.page.set_viewport_size({"width": width, "height": 800})
    tab.page.emulate_media(color_scheme=scheme)
    tab.page.add_script_tag(url="/axe.min.js")
    for address, part in (
        (LOST_HALF, "gpus"),
        ("?view=explain", "explain"),
        ("?view=limits", "limits"),
    ):
        tab.follow(address)
        if part == "explain":
            tab.page.fill("#text", REPORT)
        tab.text(part)
        tab.page.evaluate(
            "document.querySelectorAll('details').forEach(each => { each.open = true; })"
        )
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= width
        faults = tab.page.evaluate("axe.run()")["violations"]
        assert [
            (f["id"], f["nodes"][0]["html"])
            for f in faults
            if f["impact"] in ("serious", "critical")
        ] == []


def test_a_copied_link_and_a_reload_never_show_the_first_answer_and_ask_no_other_host(new_tab):
    for load in (lambda: new_tab.page.goto(new_tab.site + LOST_HALF), new_tab.page.reload):
        load()
        assert not new_tab.page.is_visible("text=15,360 of")
        assert "1,024 of 2,048 work-items never run" in new_tab.text()
    assert new_tab.page.input_value("#driver") == "0.9"
    assert all(url.startswith(new_tab.site) for url in new_tab.requests)


def test_the_first_answer_is_there_while_loading_until_it_is_edited(new_tab):
    new_tab.context.route("**/pyodide.mjs", lambda _: None)
    new_tab.page.goto(new_tab.site)
    assert new_tab.page.is_visible("text=The simulator is loading")
    assert new_tab.page.is_visible("#verdict >> text=15,360 of")
    new_tab.page.fill("#local", "8x8")
    assert not new_tab.page.is_visible("#verdict >> text=15,360 of")


@pytest.mark.parametrize(
    "file", ["pyodide.mjs", "pyodide.asm.wasm", "python_stdlib.zip", "packages.zip", "worker.js"]
)
def test_it_says_so_if_the_simulator_cannot_load(new_tab, file):
    new_tab.context.route(f"**/{file}", lambda route: route.fulfill(status=404))
    new_tab.page.goto(new_tab.site)
    assert new_tab.page.wait_for_selector(
        "text=The simulator could not load", timeout=30_000
    ).is_visible()
