"""Recovers a refused call's identity from a saved run of format 2 or 3, which has only words."""

import re

from device_tables.checks import checks
from gensim.tools.check.policy import Values


def check_and_values_in(reason: str, function: str, status: int | None) -> tuple[str, Values]:
    """Gives the check and the values that a sentence shows, or neither if it has been reworded."""
    for name, check in checks().items():
        # The limit is left out, as it may be an address.
        pattern = re.sub(
            r"\\\{(\w+).*?\\\}",
            lambda field: "(.+?)" if field[1] == "given" else ".+?",
            re.escape(check.fault or check.cause),
        )
        found = re.match(rf"{pattern}(?:, so |\. )", reason)
        if found and check.status == status and check.is_made_by(function):
            given = " ".join(map(_plain, found.groups()))
            return name, (("given", given),) if given else ()
    return "", ()


def _plain(value: str) -> str:
    is_number = re.fullmatch(r"0x[0-9a-f]+|[1-9][\d,]*", value)
    return str(int(value.replace(",", ""), 0)) if is_number else value
