"""Tests the validation of entries in messages.toml, the catalogue of known error messages."""

import pytest

from device_tables import InputError
from gensim.tools.explain.messages import read_messages

VALID_ENTRY = {"shown": "It is Monday", "word": "monday", "pattern": "Monday", "meaning": "Wait."}


def test_a_valid_entry_is_read():
    assert read_messages({"new": VALID_ENTRY})[0].word == "monday"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"word": None}, "word is missing. It must be lower-case words"),
        ({"word": ""}, "word must be lower-case words"),
        ({"word": "Monday"}, "word must be lower-case words"),
        ({"pattern": None}, "pattern is missing. It must be a regular expression"),
        ({"words": "monday"}, "a key must be"),
        ({"explains": "crash"}, "explains must be a list"),
        ({"meaning": None}, "meaning is missing"),
        ({"effect": "fatal"}, "effect must be ends, "),
        ({"explains": ["tuesday"]}, "the code of a message"),
        ({"only_under": "0.9 to 1.2.9"}, "driver must be"),
        ({"spellings": {".": "1.2.9"}}, "driver must be"),
    ],
)
def test_an_invalid_entry_raises_an_error_that_names_the_entry(changes, message):
    entry = {key: value for key, value in (VALID_ENTRY | changes).items() if value is not None}
    with pytest.raises(InputError, match=f"messages.toml: new: .*{message}"):
        read_messages({"new": entry})
