"""Reads TOML tables, and checks the keys and values of their entries."""

import os
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .errors import InputError, either, must_be

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def parse_toml(text: str) -> dict[str, Any]:
    """Parses TOML with the standard library, or with its backport on Python 3.10."""
    return tomllib.loads(text)


def read_table(name: str) -> dict[str, Any]:
    """Reads one of the tables that ship in `data/`."""
    with open(os.path.join(os.path.dirname(__file__), "data", name), encoding="utf-8") as file:
        return parse_toml(file.read())


@contextmanager
def inside(place: str) -> Iterator[None]:
    """Starts each InputError of the block with `place`: a file, or an entry of one."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def required(entry: Mapping[str, Any], key: str, expected: str) -> Any:
    """Gives the value of a key that the entry must have. `expected` says what belongs there."""
    if key not in entry:
        raise InputError(f"{key} must be {expected}, not missing")
    return entry[key]


def check_keys(what: str, entry: Mapping[str, Any], allowed: Collection[str]) -> None:
    """Raises InputError for a key that is not allowed, so that no misspelt one is ignored."""
    for key, value in entry.items():
        if key not in allowed:
            dotted = key.isdigit() and isinstance(value, dict)
            hint = '; quote a name with a dot, as in [devices."kbl-gt1.5"]' if dotted else ""
            raise must_be(what, either(allowed), key, hint)


def as_table(what: str, value: Any) -> dict[str, Any]:
    """Gives the value, if it is a TOML table."""
    if not isinstance(value, dict):
        raise must_be(what, "a table", value)
    return value


def as_text(what: str, value: Any) -> str:
    """Gives the value, if it is one line of text."""
    if not isinstance(value, str) or not value.isprintable():
        raise must_be(what, "one line of text", value)
    return value


def as_list(what: str, value: Any) -> list[Any]:
    """Gives the value, if it is a TOML array."""
    if not isinstance(value, list):
        raise must_be(what, "a list, in square brackets", value)
    return value
