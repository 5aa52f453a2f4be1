"""Identifies the refused calls in saved runs of formats 2 and 3, which store only a sentence."""

import re
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from device_tables.reading import parse_toml
from gensim.tools.check.policy import Values


@cache
def old_sentences() -> dict[str, Any]:
    """Returns the sentence that those formats used for each check."""
    return parse_toml(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def check_and_values_in(reason: str, function: str, status: int | None) -> tuple[str, Values]:
    """Returns the name of the check and the values in a saved sentence, or "" if it is unknown."""
    for name, sentence in old_sentences().items():
        # The limit is not part of a finding's identity, because it may be an address.
        pattern = re.escape(sentence["text"]).replace(r"\{given\}", "(.+?)")
        found = re.match(pattern.replace(r"\{limit\}", ".+?") + r"(?:, so |\. )", reason)
        is_for_function = any(fnmatchcase(function, each) for each in sentence["calls"].split())
        if found and sentence.get("status") == status and is_for_function:
            given = " ".join(map(_plain, found.groups()))
            return name, (("given", given),) if given else ()
    return "", ()


def _plain(value: str) -> str:
    is_number = re.fullmatch(r"0x[0-9a-f]+|[1-9][\d,]*", value)
    return str(int(value.replace(",", ""), 0)) if is_number else value
