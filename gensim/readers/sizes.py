"""Parses sizes and byte counts in the forms that people and spreadsheets write."""

import re
from decimal import Decimal

from device_tables.errors import LikelyCauseWarning, must_be, warn_about_input
from gensim.batch.shapes import Size
from gensim.output.wording import format_size

# Leading zeros are not allowed, so "1,024" is rejected instead of being read as two dimensions.
_NUMBER = re.compile(r"(0|[1-9][0-9]{0,29})(?:\.00?)?")
_SCIENTIFIC = re.compile(r"[1-9](?:\.[0-9]{1,15})?e\+?[01]?[0-9]", re.IGNORECASE)
_BYTES = re.compile(r"(.+?)\s*(?:([km])i?)?b?", re.IGNORECASE)


def is_null(text: str) -> bool:
    """Returns whether the text is empty, NULL or None, ignoring case."""
    return text.lower() in ("", "null", "none")


def _parse_number(text: str) -> int | None:
    if plain := _NUMBER.fullmatch(text):
        return int(plain[1])
    if _SCIENTIFIC.fullmatch(text) and (value := Decimal(text)) == int(value):
        warn_about_input(
            f"{text} was read as {int(value):,}. If a spreadsheet rounded it, write out the exact "
            "number."
        )
        return int(value)
    return None


def parse_count(name: str, text: str) -> int:
    """Parses a whole number. `name` identifies the value in the InputError for invalid text."""
    if (number := _parse_number(text.strip())) is None:
        raise must_be(name, "a whole number with no thousands separators", text)
    return number


def parse_size(name: str, text: str) -> Size | None:
    """Parses a size such as `1920x1080` or `(1920, 1080)`. Returns None for NULL, None or ""."""
    unbracketed = text.strip().strip("()[]{}<>").strip()
    if is_null(unbracketed):
        return None
    numbers = [
        _parse_number(part.strip()) for part in re.split("[xX×,*]", unbracketed.removesuffix(","))
    ]
    if None in numbers:
        raise must_be(
            name, "whole numbers with no thousands separators, as in 1024 or 1920x1080", text
        )
    return tuple(number or 0 for number in numbers)


def warn_if_odd_global_size(text: str, size: Size, has_local_size: bool) -> None:
    """Warns about a global size that was probably meant differently.

    Text such as "1,920" or "0x100" may be a single number. A size that ends in zero may be an array
    of which only the first `work_dim` entries are used.
    """
    text = text.strip()
    has_separators = not has_local_size and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text)
    if re.fullmatch(r"0[xX]\d+", text) or has_separators:
        warn_about_input(
            f"The global size {text!r} was read as several dimensions. If it is one number, write "
            "it in decimal without separators."
        )
    elif size[0] and not size[-1]:
        used = size[: size.index(0)]
        dimensions = "one dimension" if len(used) == 1 else "two dimensions"
        warn_about_input(
            f"The global size {format_size(size)} ends in zero. If the launch has {dimensions} "
            f"(work_dim = {len(used)}), OpenCL ignores the other entries: write "
            f"{format_size(used)}, and shorten the local size to match.",
            LikelyCauseWarning,
        )


def parse_bytes(name: str, text: str) -> int:
    """Parses a number of bytes, such as 4096, 32K or 1 MiB."""
    match = _BYTES.fullmatch(text.strip()[:100])
    if not match or (number := _parse_number(match[1])) is None:
        raise must_be(name, "a number of bytes, as in 4096 or 32K", text)
    return number * {"": 1, "k": 2**10, "m": 2**20}[(match[2] or "").lower()]


def parse_byte_counts(name: str, text: str) -> tuple[int, ...]:
    """Parses a list of byte counts separated by commas or semicolons."""
    return tuple(
        parse_bytes(name, part) for part in re.split("[,;]", text.strip("[]() ")) if part.strip()
    )
