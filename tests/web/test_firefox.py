"""A smoke test of all three views in Firefox."""

import shutil
import threading

import pytest

from gensim.web.serving import server_for
from tests.conftest import _needs
from tests.web.conftest import HALF_LOST_QUERY, NON_DIVIDING_ERROR

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("page")]


@pytest.fixture
def firefox():
    program, driver = shutil.which("firefox-esr"), shutil.which("geckodriver")
    _needs("Firefox and geckodriver", program and driver)
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.implicitly_wait(120)
        yield browser


def test_each_view_answers(firefox, built_site):
    def find(selector):
        return firefox.find_element("css selector", selector)

    with server_for(built_site, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        firefox.get(f"http://127.0.0.1:{server.server_port}/tools/calculator/{HALF_LOST_QUERY}")
        assert "1,024 of 2,048 work-items never run" in find("#verdict[aria-busy=false]").text
        find("nav [data-view=limits]").click()
        assert "Maximum work-group size" in find("#limits[aria-busy=false]").text
        find("nav [data-view=explain]").click()
        find("#text").send_keys(NON_DIVIDING_ERROR)
        assert "blur: global 1000x750" in find("#explain[aria-busy=false]:has(.button)").text
        server.shutdown()
