"""Identifies the refused calls in saved runs of formats 2 and 3, which store only a message."""

import re
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from device_tables.reading import parse_toml
from gensim.tools.check.policy import CallValues


@cache
def old_reason_templates() -> dict[str, Any]:
    """Returns the message template that saved runs of formats 2 and 3 used for each check."""
    return parse_toml(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def parse_old_reason(reason: str, function: str, status: int | None) -> tuple[str, CallValues]:
    """Parses a saved message into the name of its check and the values that it quotes.

    The name is empty if the message matches no template.
    """
    for name, template in old_reason_templates().items():
        # The limit is not part of a finding's identity, because it may be an address.
        pattern = re.escape(template["text"]).replace(r"\{given\}", "(.+?)")
        match = re.match(pattern.replace(r"\{limit\}", ".+?") + r"(?:, so |\. )", reason)
        is_for_function = any(
            fnmatchcase(function, call_pattern) for call_pattern in template["calls"].split()
        )
        if match and template.get("status") == status and is_for_function:
            given = " ".join(map(_normalise_number, match.groups()))
            return name, (("given", given),) if given else ()
    return "", ()


def _normalise_number(value: str) -> str:
    is_number = re.fullmatch(r"0x[0-9a-f]+|[1-9][\d,]*", value)
    return str(int(value.replace(",", ""), 0)) if is_number else value
