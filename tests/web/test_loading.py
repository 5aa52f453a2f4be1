"""Tests how the built site loads in Chromium when a local web server is slow or fails."""

import threading
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from gensim.web.serving import QuietHandler
from tests.processes import wait_until
from tests.web.conftest import HALF_LOST_QUERY, NON_DIVIDING_ERROR, Tab

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("page")]


class UnreliableHandler(QuietHandler):
    """Serves files, and injects the fault that `server.faults` lists for a file's name or for "*".

    "missing" returns 404, and "reset" closes the connection with no response. The other faults send
    `server.sent_bytes` bytes, or half of the file by default. "cut" then closes the connection, and
    "damaged" claims that those bytes are the whole file. "cut later" and "slow" wait until
    `server.released` is set, and then close the connection or send the rest, respectively.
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
def server(built_site):
    handler = partial(UnreliableHandler, directory=str(built_site / "tools/calculator"))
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


def fast_forward_until_visible(element):
    """Advances the page's clock past the download timeout until `element` is visible.

    One advance may not be enough, because bytes that arrive late restart the timeout.
    """

    def is_shown():
        element.page.clock.fast_forward(31_000)
        return element.is_visible()

    wait_until(is_shown)


def test_a_link_or_reload_hides_the_default_answer_and_contacts_no_other_server(tab):
    for load in (lambda: tab.page.goto(tab.site + HALF_LOST_QUERY), tab.page.reload):
        load()
        assert not tab.page.is_visible("text=15,360 of")
        assert "1,024 of 2,048 work-items never run" in tab.text()
    assert tab.page.input_value("#driver") == "0.9"
    assert all(url.removeprefix("blob:").startswith(tab.site) for url in tab.requests)


def test_pasted_text_survives_a_reload_but_is_not_shared_with_another_tab(tab):
    tab.page.goto(f"{tab.site}?view=explain")
    tab.page.fill("#text", NON_DIVIDING_ERROR)
    tab.page.reload()
    assert "blur: global 1000x750" in tab.text("explain")
    assert tab.page.url == f"{tab.site}?view=explain"
    other = tab.context.new_page()
    other.goto(tab.page.url)
    assert other.input_value("#text") == ""


def test_loading_shows_progress_and_the_default_answer_until_the_form_is_edited(tab, server):
    server.faults["pyodide.asm.wasm"] = "slow"
    tab.page.goto(tab.site)
    tab.page.wait_for_function("() => document.querySelector('progress').position > 0.5")
    assert tab.page.locator("progress").evaluate("bar => bar.position") < 0.9
    assert tab.page.is_visible("text=The simulator is loading")
    assert tab.page.is_visible("#verdict >> text=15,360 of")
    tab.page.fill("#local", "8x8")
    assert not tab.page.is_visible("#verdict >> text=15,360 of")


def test_fields_are_hidden_until_they_are_filled_from_the_url(tab, server):
    server.faults["form.js"] = "slow"
    tab.page.goto(tab.site + HALF_LOST_QUERY, wait_until="commit")
    tab.page.wait_for_selector("#global", state="attached")
    tab.page.wait_for_function("() => document.styleSheets.length")
    assert not tab.page.is_visible("#global")
    server.released.set()
    assert tab.page.wait_for_selector("#global").input_value() == "2048"


@pytest.mark.parametrize("fault", ["reset", "slow"])
def test_the_form_takes_no_text_if_only_the_html_arrives(tab, server, fault):
    server.faults |= {"*": "reset", "index.html": None, "form.js": fault}
    tab.page.goto(f"{tab.site}?view=explain", wait_until="commit")
    tab.page.wait_for_selector("#text", state="attached")
    assert not tab.page.is_visible("#text")
    assert tab.page.is_visible("#incomplete")


def test_the_address_loses_its_anchor_on_the_way_back_from_the_glossary(tab):
    tab.page.goto(tab.site)
    tab.text("gpus")
    tab.page.click("#pictures a.word >> nth=0")
    assert "#word-" in tab.page.url
    tab.page.click("#back")
    assert tab.page.evaluate("location.href") == tab.site


def test_text_typed_while_the_script_loads_is_kept(tab, server):
    server.faults["page.js"] = "slow"
    tab.page.goto(tab.site + HALF_LOST_QUERY, wait_until="commit")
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
def test_a_load_failure_is_shown_in_the_viewport_and_can_be_retried(tab, server, file, fault):
    server.faults[file] = fault
    tab.page.set_viewport_size({"width": 320, "height": 400})
    tab.page.goto(tab.site + HALF_LOST_QUERY)
    box = tab.page.wait_for_selector("#status span:visible:has-text('not load')").bounding_box()
    assert 0 <= box["y"] <= 400 - box["height"]
    server.faults.clear()
    tab.page.click("#status :visible:text-is('Try again')")
    assert "1,024 of 2,048 work-items never run" in tab.text()
    assert tab.requests.count(tab.site + HALF_LOST_QUERY) == 1


@pytest.mark.parametrize("fault", ["cut later", "damaged", "slow"])
@pytest.mark.parametrize("truncated_at", ["</head>", "<header>", "<footer>"])
def test_a_truncated_page_shows_a_notice_and_can_be_retried(
    tab, server, built_site, truncated_at, fault
):
    server.faults["index.html"] = fault
    server.sent_bytes = (
        (built_site / "tools/calculator/index.html").read_bytes().index(truncated_at.encode())
    )
    tab.page.goto(tab.site + HALF_LOST_QUERY, wait_until="commit")
    if fault == "cut later":
        # A browser discards unparsed HTML when the connection closes, so wait for the parser first.
        tab.page.wait_for_selector("#incomplete", state="attached")
        with tab.page.expect_event("requestfailed"):
            server.released.set()
    server.faults.clear()
    tab.page.click("#incomplete :text-is('Try again')", no_wait_after=True)
    tab.page.wait_for_selector("#verdict >> text=1,024 of 2,048 work-items never run")
    assert not tab.page.is_visible("#incomplete")


# Every file that index.html loads. The form cannot be shown without the first two.
FILES = """page.css form.js page.js worker.js packages.zip pyodide.mjs pyodide.asm.mjs
pyodide.asm.wasm pyodide-lock.json python_stdlib.zip""".split()


def test_the_list_of_files_to_truncate_covers_the_whole_site(built_site):
    files = {path.name for path in (built_site / "tools/calculator").rglob("*") if path.is_file()}
    assert files == {"index.html", *FILES}


@pytest.mark.parametrize("fault", ["cut", "slow"])
@pytest.mark.parametrize("file", FILES)
def test_a_truncated_or_stalled_file_is_reported_and_can_be_retried(tab, server, file, fault):
    server.faults[file] = fault
    tab.page.clock.install()
    tab.page.goto(tab.site + HALF_LOST_QUERY, wait_until="commit")
    blocks_the_form = file in FILES[:2]
    notice = "#incomplete" if blocks_the_form else "#status"
    retry = tab.page.locator(f"{notice} :visible:text-is('Try again')")
    if blocks_the_form:
        retry.wait_for(timeout=10_000)
    else:
        tab.page.fill("#global", "4096")
        fast_forward_until_visible(retry)
    assert tab.page.locator("#status span:visible").count() <= 1
    server.faults.clear()
    retry.click(no_wait_after=True, timeout=5000)
    lost = "1,024 of 2,048" if blocks_the_form else "2,048 of 4,096"
    tab.page.wait_for_selector(f"#verdict >> text={lost} work-items never run")
    assert not tab.page.is_visible("#incomplete")


def test_a_link_from_the_glossary_opens_at_the_verdict(tab):
    tab.page.set_viewport_size({"width": 320, "height": 400})
    tab.page.goto(f"{tab.site}{HALF_LOST_QUERY}#word-walker")
    tab.text()
    assert (tab.page.url, tab.page.evaluate("scrollY")) == (tab.site + HALF_LOST_QUERY, 0)


def test_a_warning_appears_when_pasted_text_cannot_be_stored(tab):
    tab.page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    tab.page.goto(f"{tab.site}?view=explain")
    assert not tab.page.is_visible("#unkept")
    tab.page.fill("#text", "HD 520")
    assert tab.page.is_visible("text=a reload would lose it")


def test_a_stalled_download_is_reported_as_a_failure(tab, server):
    server.faults["pyodide.asm.wasm"] = "slow"
    tab.page.clock.install()
    tab.page.goto(tab.site)
    tab.page.wait_for_function("() => document.querySelector('progress').position > 0.6")
    fast_forward_until_visible(tab.page.locator("text=The simulator could not load"))
    assert not tab.page.is_visible("text=The simulator is loading")


def test_new_input_replaces_a_slow_calculation_without_using_the_network(tab, server):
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
