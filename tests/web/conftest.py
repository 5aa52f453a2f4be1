import importlib.util
import json
import random
import shutil
from html.parser import HTMLParser
from urllib.parse import urlencode

import pytest

from gensim.web import build
from gensim.web.answers import answer
from tests.conftest import _needs

AXE = "axe-core@4.14.1"
LOST_HALF = "?device=ivb-gt2&driver=0.9&global=2048&local=1024&simd=8&slm=no"
UNDIVIDED = (
    "OpenCL error CL_INVALID_WORK_GROUP_SIZE (-54) during call: "
    "clEnqueueNDRangeKernel('blur', dims=2, globalsize=1000x750x1, localsize=16x16x1)"
)


class Parsed(HTMLParser):
    """The words of some HTML, its elements, and its links."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self.links = "", set(), []
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name == "href"]

    def handle_data(self, data):
        self.text += data


def reply(form, part="", text=""):
    return json.loads(answer(form if isinstance(form, str) else f"?{urlencode(form)}", text, part))


def shown(*question, **more):
    return Parsed(reply(*question, **more)["html"])


def addresses(part):
    return [link for link in part.links if link.startswith("?")]


def sampled_launches(count):
    """Each as its address and as the flags of `gensim check`."""
    draw = random.Random(18).choice
    for _ in range(count):
        rank = draw([1, 2, 2, 3])
        form = {
            "device": draw(["ivb-gt2", "byt", "HD 4600", "0x0416"]),
            "driver": draw(["0.9", "patch", "4a60269c", "1.2.1", "1.3.2", "1.3.2", "debian"]),
            "global": "x".join(str(draw([7, 64, 100, 1024, 1080])) for _ in range(rank)),
            "local": draw(
                [
                    "",
                    *["x".join(str(draw([1, 4, 8, 16, 32, 1024][: 7 - rank])) for _ in range(rank))]
                    * 5,
                ]
            ),
            "simd": draw(["", "8", "16"]),
            "slm-bytes": draw(["", "", "4K", "65K"]),
        }
        yield f"?{urlencode(form)}", [f"--{name}={value}" for name, value in form.items() if value]


def assert_says_what_check_does(text, entry):
    assert text.startswith(entry["verdict"])
    for told in (*entry["findings"], *entry["cautions"]):
        assert told["reason"].partition(" `gensim")[0] in text
    remedy = (
        entry["reason"].removeprefix(entry["findings"][0]["reason"])
        if entry["findings"]
        else entry["reason"]
    )
    assert remedy.strip() in text


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    has_tools = (
        shutil.which("npm") and shutil.which("chromium") and importlib.util.find_spec("playwright")
    )
    _needs("npm, Chromium and Playwright", has_tools)
    root = tmp_path_factory.mktemp("site")
    build.build(root / "tools/calculator")
    build.from_npm(AXE, ["axe.min.js"], root)
    return root


@pytest.fixture(scope="module")
def browser(built):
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
        self.context.set_default_timeout(45_000)
        self.page, self.requests, self.faults = self.context.new_page(), [], []
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.faults.append(error))

    def text(self, part="verdict"):
        """Once it answers the latest edit."""
        done = f"#{part}[aria-busy=false], [data-state=fault], [data-state=failed]"
        element = self.page.wait_for_selector(done, state="attached")
        assert element.get_attribute("data-state") is None
        return " ".join(element.text_content().split())

    def follow(self, address):
        """As a link of the page's own does, without loading it again."""
        self.page.evaluate(
            "href => { const a = Object.assign(document.createElement('a'), {href}); "
            "document.body.append(a); a.click(); a.remove(); }",
            address,
        )
