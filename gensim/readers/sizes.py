"""Sizes and byte counts, as people and spreadsheets write them."""

import re
from decimal import Decimal

from device_tables.errors import LikelyCause, must_be, point_out
from gensim.batch.shapes import Size
from gensim.output.wording import show

# No leading zeros, so that a thousands separator ("1,024") is refused and not read as two
# dimensions.
_NUMBER = re.compile(r"(0|[1-9][0-9]{0,29})(?:\.00?)?")
_SCIENTIFIC = re.compile(r"[1-9](?:\.[0-9]{1,15})?e\+?[01]?[0-9]", re.IGNORECASE)
_BYTES = re.compile(r"(.+?)\s*(?:([km])i?)?b?", re.IGNORECASE)


def is_nothing(text: str) -> bool:
    """Whether the text is empty, NULL or None."""
    return text.lower() in ("", "null", "none")


def _number(text: str) -> int | None:
    if plain := _NUMBER.fullmatch(text):
        return int(plain[1])
    if _SCIENTIFIC.fullmatch(text) and (value := Decimal(text)) == int(value):
        point_out(
            f"{text} was read as {int(value):,}. If a spreadsheet rounded it, write out the true "
            "number."
        )
        return int(value)
    return None


def parse_count(what: str, text: str) -> int:
    """Reads a whole number, or raises an InputError about `what`."""
    if (number := _number(text.strip())) is None:
        raise must_be(what, "a whole number with no thousands separators", text)
    return number


def parse_size(what: str, text: str) -> Size | None:
    """Reads `1920x1080`, `(1920, 1080)` and the like; None for `NULL`, `None` or nothing."""
    bare = text.strip().strip("()[]{}<>").strip()
    if is_nothing(bare):
        return None
    numbers = [_number(part.strip()) for part in re.split("[xX×,*]", bare.removesuffix(","))]
    if None in numbers:
        raise must_be(
            what, "whole numbers with no thousands separators, as in 1024 or 1920x1080", text
        )
    return tuple(number or 0 for number in numbers)


def point_out_odd_global_size(text: str, size: Size, has_local_size: bool) -> None:
    """Warns of a size that may be one number, or an array of which only the start is used."""
    text = text.strip()
    has_separators = not has_local_size and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text)
    if re.fullmatch(r"0[xX]\d+", text) or has_separators:
        point_out(
            f"The global size {text!r} was read as dimensions. Write one number in plain decimal."
        )
    elif size[0] and not size[-1]:
        used = size[: size.index(0)]
        rank = "one dimension" if len(used) == 1 else "two dimensions"
        point_out(
            f"The global size {show(size)} ends in zero. If the launch has {rank} (work_dim = "
            f"{len(used)}), OpenCL does not read the rest: give {show(used)}, and cut the local "
            "size likewise.",
            LikelyCause,
        )


def parse_bytes(what: str, text: str) -> int:
    """Reads a number of bytes such as 4096, 32K or 1 MiB."""
    match = _BYTES.fullmatch(text.strip()[:100])
    if not match or (number := _number(match[1])) is None:
        raise must_be(what, "a number of bytes, as in 4096 or 32K", text)
    return number * {"": 1, "k": 2**10, "m": 2**20}[(match[2] or "").lower()]


def parse_byte_counts(what: str, text: str) -> tuple[int, ...]:
    """Reads several numbers of bytes, parted by commas or semicolons."""
    return tuple(
        parse_bytes(what, part) for part in re.split("[,;]", text.strip("[]() ")) if part.strip()
    )
