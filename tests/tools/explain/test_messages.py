"""The table of messages is validated as it is read."""

import pytest

from device_tables import InputError
from gensim.tools.explain.messages import read_messages

SOUND = {"shown": "It is Monday", "word": "monday", "pattern": "Monday", "meaning": "Wait."}


def test_a_sound_entry_is_read():
    assert read_messages({"new": SOUND})[0].word == "monday"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"word": None}, "word must be lower-case words, .*not missing"),
        ({"word": ""}, "word must be lower-case words"),
        ({"word": "Monday"}, "word must be lower-case words"),
        ({"pattern": None}, "pattern must be"),
        ({"words": "monday"}, "a key must be"),
        ({"explains": "crash"}, "explains must be a list"),
        ({"meaning": None}, "meaning must be given"),
        ({"effect": "fatal"}, "effect must be ends, "),
        ({"explains": ["tuesday"]}, "the code of a message"),
        ({"only_under": "0.9 to 1.2.9"}, "driver must be"),
        ({"spellings": {".": "1.2.9"}}, "driver must be"),
    ],
)
def test_one_that_could_never_match_is_an_error(changes, message):
    entry = {key: value for key, value in (SOUND | changes).items() if value is not None}
    with pytest.raises(InputError, match=f"messages.toml: new: .*{message}"):
        read_messages({"new": entry})
