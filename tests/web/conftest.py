import random
from html.parser import HTMLParser
from urllib.parse import urlencode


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
        assert told["reason"] in text
    remedy = (
        entry["reason"].removeprefix(entry["findings"][0]["reason"])
        if entry["findings"]
        else entry["reason"]
    )
    assert remedy.strip() in text
