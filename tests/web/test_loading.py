"""The built site in Chromium, from a server on loopback that is slow or fails."""

import threading
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from gensim.web.serving import QuietHandler
from tests.processes import wait_until
from tests.web.conftest import LOST_HALF, UNDIVIDED, Tab

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("page")]


class Unreliable(QuietHandler):
    """Treats each file as `server.faults` says under its name, or under `*`.

    A fault comes after `server.sent_bytes`, or else in the middle of the file.
    """

    def do_GET(self):
        path, faults = Path(self.translate_path(self.path)), self.server.faults
        path = path / "index.html" if path.is_dir() else path
        fault = faults.get(path.name, faults.get("*"))
        if fault == "missing":
            self.send_error(404)
        elif fault in ("cut", "cut later", "damaged", "slow"):
            content = path.read_bytes()
            sent = self.server.sent_bytes or len(content) // 2
            self.send_response(200)
            self.send_header("Content-Type", self.guess_type(path))
            self.send_header("Content-Length", str(sent if fault == "damaged" else len(content)))
            self.end_headers()
            self.wfile.write(content[:sent])
            if fault in ("cut later", "slow"):
                self.server.released.wait()
            if fault == "slow":
                self.wfile.write(content[sent:])
        elif fault != "reset":
            super().do_GET()


@pytest.fixture
def server(built):
    handler = partial(Unreliable, directory=str(built / "tools/calculator"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.faults, server.sent_bytes, server.released = {}, None, threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def tab(browser, server):
    tab = Tab(browser, f"http://127.0.0.1:{server.server_port}/")
    yield tab
    tab.context.close()


def skip_silences_until_shown(element):
    """Moves the page's clock past its patience again and again, as late bytes restart its wait."""

    def is_shown():
        element.page.clock.fast_forward(31_000)
        return element.is_visible()

    wait_until(is_shown)


def test_a_copied_link_and_a_reload_never_show_the_first_answer_and_ask_no_other_host(tab):
    for load in (lambda: tab.page.goto(tab.site + LOST_HALF), tab.page.reload):
        load()
        assert not tab.page.is_visible("text=15,360 of")
        assert "1,024 of 2,048 work-items never run" in tab.text()
    assert tab.page.input_value("#driver") == "0.9"
    assert all(url.removeprefix("blob:").startswith(tab.site) for url in tab.requests)


def test_a_reload_keeps_the_paste_and_another_tab_does_not_get_it(tab):
    tab.page.goto(f"{tab.site}?view=explain")
    tab.page.fill("#text", UNDIVIDED)
    tab.page.reload()
    assert "blur: global 1000x750" in tab.text("explain")
    assert tab.page.url == f"{tab.site}?view=explain"
    other = tab.context.new_page()
    other.goto(tab.page.url)
    assert other.input_value("#text") == ""


def test_progress_and_the_first_answer_are_there_while_loading_until_it_is_edited(tab, server):
    server.faults["pyodide.asm.wasm"] = "slow"
    tab.page.goto(tab.site)
    tab.page.wait_for_function("() => document.querySelector('progress').position > 0.5")
    assert tab.page.locator("progress").evaluate("bar => bar.position") < 0.9
    assert tab.page.is_visible("text=The simulator is loading")
    assert tab.page.is_visible("#verdict >> text=15,360 of")
    tab.page.fill("#local", "8x8")
    assert not tab.page.is_visible("#verdict >> text=15,360 of")


def test_no_field_is_shown_before_it_has_the_links_value(tab, server):
    server.faults["form.js"] = "slow"
    tab.page.goto(tab.site + LOST_HALF, wait_until="commit")
    tab.page.wait_for_selector("#global", state="attached")
    tab.page.wait_for_function("() => document.styleSheets.length")
    assert not tab.page.is_visible("#global")
    server.released.set()
    assert tab.page.wait_for_selector("#global").input_value() == "2048"


def test_what_is_typed_while_the_script_loads_is_kept(tab, server):
    server.faults["page.js"] = "slow"
    tab.page.goto(tab.site + LOST_HALF, wait_until="commit")
    tab.page.fill("#local", "64")
    server.released.set()
    assert tab.text().startswith("runs global 2048, local 64")


@pytest.mark.parametrize(
    ("file", "fault"),
    [
        ("page.js", "reset"),
        ("worker.js", "missing"),
        ("pyodide-lock.json", "reset"),
        ("pyodide.asm.wasm", "cut"),
        ("pyodide.asm.wasm", "damaged"),
        ("python_stdlib.zip", "damaged"),
        ("packages.zip", "damaged"),
    ],
)
def test_a_failure_to_load_is_told_on_the_screen_and_can_be_tried_again(tab, server, file, fault):
    server.faults[file] = fault
    tab.page.set_viewport_size({"width": 320, "height": 400})
    tab.page.goto(tab.site + LOST_HALF)
    box = tab.page.wait_for_selector("#status span:visible:has-text('not load')").bounding_box()
    assert 0 <= box["y"] <= 400 - box["height"]
    server.faults.clear()
    tab.page.click("#status :visible:text-is('Try again')")
    assert "1,024 of 2,048 work-items never run" in tab.text()
    assert tab.requests.count(tab.site + LOST_HALF) == 1


@pytest.mark.parametrize("fault", ["cut later", "damaged", "slow"])
@pytest.mark.parametrize("lost_from", ["</head>", "<header>", "<footer>"])
def test_a_page_that_ends_early_says_so_and_one_click_recovers(
    tab, server, built, lost_from, fault
):
    server.faults["index.html"] = fault
    server.sent_bytes = (
        (built / "tools/calculator/index.html").read_bytes().index(lost_from.encode())
    )
    tab.page.goto(tab.site + LOST_HALF, wait_until="commit")
    if fault == "cut later":
        # A browser drops what it has not yet read, so an earlier cut would have no fixed place.
        tab.page.wait_for_selector("#incomplete", state="attached")
        with tab.page.expect_event("requestfailed"):
            server.released.set()
    server.faults.clear()
    tab.page.click("#incomplete :text-is('Try again')", no_wait_after=True)
    tab.page.wait_for_selector("#verdict >> text=1,024 of 2,048 work-items never run")
    assert not tab.page.is_visible("#incomplete")


FILES = """page.css form.js page.js worker.js packages.zip pyodide.mjs pyodide.asm.mjs
pyodide.asm.wasm pyodide-lock.json python_stdlib.zip""".split()


def test_no_other_file_is_left_out_of_the_next_test(built):
    files = {path.name for path in (built / "tools/calculator").rglob("*") if path.is_file()}
    assert files == {"index.html", *FILES}


@pytest.mark.parametrize("fault", ["cut", "slow"])
@pytest.mark.parametrize("file", FILES)
def test_any_file_that_is_cut_or_stalls_is_told_and_one_click_recovers(tab, server, file, fault):
    server.faults[file] = fault
    tab.page.clock.install()
    tab.page.goto(tab.site + LOST_HALF, wait_until="commit")
    is_needed_first = file in FILES[:2]
    told = "#incomplete" if is_needed_first else "#status"
    retry = tab.page.locator(f"{told} :visible:text-is('Try again')")
    if is_needed_first:
        retry.wait_for(timeout=10_000)
    else:
        tab.page.fill("#global", "4096")
        skip_silences_until_shown(retry)
    assert tab.page.locator("#status span:visible").count() <= 1
    server.faults.clear()
    retry.click(no_wait_after=True, timeout=5000)
    lost = "1,024 of 2,048" if is_needed_first else "2,048 of 4,096"
    tab.page.wait_for_selector(f"#verdict >> text={lost} work-items never run")
    assert not tab.page.is_visible("#incomplete")


def test_a_link_from_the_glossary_opens_at_the_verdict(tab):
    tab.page.set_viewport_size({"width": 320, "height": 400})
    tab.page.goto(f"{tab.site}{LOST_HALF}#word-walker")
    tab.text()
    assert (tab.page.url, tab.page.evaluate("scrollY")) == (tab.site + LOST_HALF, 0)


def test_a_paste_that_cannot_be_kept_is_told(tab):
    tab.page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    tab.page.goto(f"{tab.site}?view=explain")
    assert not tab.page.is_visible("#unkept")
    tab.page.fill("#text", "HD 520")
    assert tab.page.is_visible("text=a reload would lose it")


def test_a_download_that_falls_silent_is_a_failure(tab, server):
    server.faults["pyodide.asm.wasm"] = "slow"
    tab.page.clock.install()
    tab.page.goto(tab.site)
    tab.page.wait_for_function("() => document.querySelector('progress').position > 0.6")
    skip_silences_until_shown(tab.page.locator("text=The simulator could not load"))
    assert not tab.page.is_visible("text=The simulator is loading")


def test_a_question_that_takes_too_long_gives_way_to_the_next_with_no_connection(tab, server):
    workers = []
    tab.page.on("worker", lambda worker: workers.append(worker))
    tab.page.goto(f"{tab.site}?view=explain")
    tab.text("explain")
    server.faults["*"] = "reset"
    tab.requests.clear()
    line = "clEnqueueNDRangeKernel('k', dims=2, globalsize={}x480x1, localsize={}x3x1)\n"
    tab.page.locator("#text").evaluate(
        "(field, text) => { field.value = text; "
        "field.dispatchEvent(new Event('input', {bubbles: true})); }",
        "".join(line.format(600 + n, n % 99) for n in range(3000)),
    )
    tab.page.fill("#text", "HD 520")
    assert "The GPU is skl-gt2" in tab.text("explain")
    assert len(workers) == 2
    assert [url for url in tab.requests if not url.startswith("blob:")] == []
