"""Sizes of one to three dimensions: checked, read as people type them, and written."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice
from typing import Any, SupportsIndex

from device_tables.errors import doubt, must_be, whole_number

Size = tuple[int, ...]
SizeLike = SupportsIndex | Iterable[SupportsIndex]
Triple = tuple[int, int, int]

MAX_GLOBAL = 2**48
MAX_LOCAL = 2**20

# No leading zeros, so that a thousands separator ("1,024") is refused and not read as two dimensions.
_NUMBER = re.compile(r"(0|[1-9][0-9]{0,29})(?:\.00?)?")
_BYTES = re.compile(r"([0-9]{1,20})(?:\.00?)?\s*(?:([km])i?)?b?", re.IGNORECASE)


def as_size(what: str, value: Any, most: int, least: int = 0) -> Size:
    if isinstance(value, str | bytes | Mapping | Set):
        raise must_be(what, "one to three whole numbers", value)
    try:
        numbers = tuple(islice(value, 4))
    except TypeError:
        numbers = (value,)
    if not 1 <= len(numbers) <= 3:
        raise must_be(what, "one to three whole numbers", value)
    return tuple([whole_number(what, number, least, most) for number in numbers])


def triple(size: Sequence[int], fill: int = 1) -> Triple:
    x, y, z = (*size, fill, fill)[:3]
    return x, y, z


def trimmed(size: Size) -> Size:
    """`size` without its trailing ones."""
    return trimmed(size[:-1]) if len(size) > 1 and size[-1] == 1 else size


def rounded_up(global_size: Size, local_size: Size) -> Size:
    return tuple([-(-extent // step) * step for extent, step in zip(global_size, local_size, strict=True)])


def shapes(choices: Sequence[Sequence[int]], most_items: int) -> Iterator[Size]:
    """Every shape of at most `most_items`, with each extent from its dimension's ascending `choices`."""
    for extent in choices[0]:
        if extent > most_items:
            return
        if len(choices) == 1:
            yield (extent,)
        else:
            for rest in shapes(choices[1:], most_items // extent):
                yield (extent, *rest)


def dividing_shapes(global_size: Size, most_items: int) -> Iterator[Size]:
    return shapes([[n for n in range(1, most_items + 1) if g % n == 0] for g in global_size], most_items)


def is_nothing(text: str) -> bool:
    return text.lower() in ("", "null", "none")


def parse_size(what: str, text: str) -> Size | None:
    """`1920x1080`, `(1920, 1080)` and the like; None for `NULL`, `None` or nothing."""
    bare = text.strip().strip("()[]{}<>").strip()
    if is_nothing(bare):
        return None
    numbers = [_NUMBER.fullmatch(part.strip()) for part in re.split("[xX×,*]", bare.removesuffix(","))]
    if not all(numbers):
        raise must_be(what, "whole numbers with no thousands separators, as in 1024 or 1920x1080", text)
    return tuple(int(number[1]) for number in numbers if number)


def doubt_dimensions(global_text: str, has_local_size: bool) -> None:
    """Points out a global size that may be one number: hexadecimal, or with thousands separators."""
    text = global_text.strip()
    if re.fullmatch(r"0[xX]\d+", text) or (
        not has_local_size and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text)
    ):
        doubt(f"The global size {text!r} was read as dimensions. Write one number in plain decimal.")


def parse_bytes(what: str, text: str) -> int:
    match = _BYTES.fullmatch(text.strip())
    if not match:
        raise must_be(what, "a number of bytes, as in 4096 or 32K", text)
    return int(match[1]) * {"": 1, "k": 2**10, "m": 2**20}[(match[2] or "").lower()]


def show(size: Sequence[int] | None) -> str:
    return "none" if size is None else "x".join(map(str, size))


def as_list(size: Size | None) -> list[int] | None:
    return None if size is None else list(size)


def counted(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"
