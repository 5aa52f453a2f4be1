"""Fixtures and helpers for the tests of the web calculator."""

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
# The URL query of a launch in which half of the work-items never run.
HALF_LOST_QUERY = "?device=ivb-gt2&driver=0.9&global=2048&local=1024&simd=8&slm=no"
# OpenCV's error message for a local size that does not divide the global size.
NON_DIVIDING_ERROR = (
    "OpenCL error CL_INVALID_WORK_GROUP_SIZE (-54) during call: "
    "clEnqueueNDRangeKernel('blur', dims=2, globalsize=1000x750x1, localsize=16x16x1)"
)


class ParsedHtml(HTMLParser):
    """The text, tag names and link targets of an HTML fragment."""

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
    """Returns the calculator's JSON reply for a form, which is a URL query or a dict of fields."""
    return json.loads(answer(form if isinstance(form, str) else f"?{urlencode(form)}", text, part))


def shown(*arguments, **keywords):
    """Returns the parsed HTML that the calculator shows for a form."""
    return ParsedHtml(reply(*arguments, **keywords)["html"])


def query_links(part):
    """Returns the URL queries of the links that lead to another calculator answer."""
    return [link for link in part.links if link.startswith("?")]


def sampled_launches(count):
    """Yields random launches, each as a URL query and as the equivalent `gensim check` flags."""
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


def assert_matches_check(text, entry):
    """Asserts that the page's text has the verdict and reasons in a `gensim check` JSON entry."""
    assert text.startswith(entry["verdict"])
    for finding in (*entry["findings"], *entry["cautions"]):
        assert finding["reason"].partition(" `gensim")[0] in text
    advice = (
        entry["reason"].removeprefix(entry["findings"][0]["reason"])
        if entry["findings"]
        else entry["reason"]
    )
    assert advice.strip() in text


@pytest.fixture(scope="session")
def built_site(tmp_path_factory):
    """Returns a temporary folder with the built site and the axe accessibility checker."""
    has_tools = (
        shutil.which("npm") and shutil.which("chromium") and importlib.util.find_spec("playwright")
    )
    _needs("npm, Chromium and Playwright", has_tools)
    root = tmp_path_factory.mktemp("site")
    build.build(root / "tools/calculator")
    build.from_npm(AXE, ["axe.min.js"], root)
    return root


@pytest.fixture(scope="module")
def browser(built_site):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        offline_flags = [
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-quic",
        ]
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=offline_flags
        )


class Tab:
    """A browser tab that records its network requests and uncaught JavaScript errors."""

    def __init__(self, browser, site):
        self.context, self.site = (
            browser.new_context(permissions=["clipboard-read", "clipboard-write"]),
            site,
        )
        self.context.set_default_timeout(45_000)
        self.page, self.requests, self.page_errors = self.context.new_page(), [], []
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.page_errors.append(error))

    def text(self, part="verdict"):
        """Waits until a part of the page reflects the latest edit, and returns the part's text."""
        done = f"#{part}[aria-busy=false], [data-state=fault], [data-state=failed]"
        element = self.page.wait_for_selector(done, state="attached")
        assert element.get_attribute("data-state") is None
        return " ".join(element.text_content().split())

    def follow(self, url):
        """Clicks a temporary link to `url`, which the page handles without reloading."""
        self.page.evaluate(
            "href => { const a = Object.assign(document.createElement('a'), {href}); "
            "document.body.append(a); a.click(); a.remove(); }",
            url,
        )
