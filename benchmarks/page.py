"""Measures the web calculator in Chromium, compared with Pyodide alone."""

import gzip
import shutil
import tempfile
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from measuring import Row, comparison_row, format_bytes, median_seconds
from playwright.sync_api import Browser, Page, sync_playwright

from gensim.web.build import build
from gensim.web.serving import server_for

BARE_PAGE = """<script>
new Worker("bare.js", {type: "module"}).onmessage = () =>
  document.body.append(document.createElement("hr"));
</script><body>"""
BARE_WORKER = (
    'import {loadPyodide} from "./pyodide/pyodide.mjs"; postMessage((await '
    'loadPyodide()).runPython("1"));'
)
LOAD_DIRECTLY = """async () => {
  window.python = await (await import("./pyodide/pyodide.mjs")).loadPyodide();
  const extractDir = python.runPython("import site; site.getsitepackages()[0]");
  python.unpackArchive(await (await fetch("packages.zip")).arrayBuffer(), "zip", {extractDir});
  python.runPython("from gensim import Launch, check");
}"""
TIME_DIRECT_CHECK = """width => {
  const start = performance.now();
  python.runPython(`check([Launch((${width}, 1080), (16, 16))], "HD 4600")[0].to_dict()`);
  return (performance.now() - start) / 1000;
}"""
TIME_EDIT = """width => new Promise(resolve => {
  const [field, verdict] = ["global", "verdict"].map(id => document.getElementById(id));
  const start = performance.now();
  const answered = () =>
    verdict.textContent.includes(`${width}x1080`) && resolve((performance.now() - start) / 1000);
  new MutationObserver(answered).observe(verdict, {childList: true});
  field.value = `${width}x1080`;
  field.dispatchEvent(new Event("input", {bubbles: true}));
})"""


def against_bare_pyodide() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        build(Path(folder))
        size = sum(
            len(gzip.compress(path.read_bytes()))
            for path in Path(folder).rglob("*")
            if path.is_file()
        )
        yield "page, gzipped", format_bytes(size), "", ""
        Path(folder, "bare.html").write_text(BARE_PAGE)
        Path(folder, "bare.js").write_text(BARE_WORKER)
        with server_for(Path(folder), 0) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            site = f"http://127.0.0.1:{server.server_port}/"
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            calculator = partial(visit, browser, site, "#verdict[aria-busy=false]")
            bare = partial(visit, browser, f"{site}bare.html", "hr")
            yield comparison_row(
                "page, first live answer / a bare Pyodide start",
                *median_seconds(calculator, bare, rounds=7),
            )
            yield comparison_row(
                "page, an edit's verdict / asking Pyodide directly",
                *median_edit_seconds(browser.new_page(), site),
            )
            server.shutdown()


def visit(browser: Browser, address: str, ready_selector: str) -> None:
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(address)
        page.wait_for_selector(ready_selector, state="attached")


def median_edit_seconds(page: Page, site: str) -> list[float]:
    page.goto(site)
    page.evaluate(LOAD_DIRECTLY)
    times = []
    for width in range(1936, 2600, 16):
        page.wait_for_selector("#gpus[aria-busy=false]", state="attached")
        direct = page.evaluate(TIME_DIRECT_CHECK, width)
        times.append((page.evaluate(TIME_EDIT, width), direct))
    return [median(column) for column in zip(*times, strict=True)]
