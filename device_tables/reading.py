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
def error_context(place: str) -> Iterator[None]:
    """Prefixes any InputError raised in the `with` block with `place`, a file or an entry in it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def required(entry: Mapping[str, Any], key: str, expected: str) -> Any:
    """Returns `entry[key]`, or raises an InputError that describes the `expected` value."""
    if key not in entry:
        raise InputError(f"{key} is missing. It must be {expected}")
    return entry[key]


def check_keys(subject: str, entry: Mapping[str, Any], allowed: Collection[str]) -> None:
    """Raises InputError for any key that is not allowed, so that misspelt keys are not ignored."""
    for key, value in entry.items():
        if key not in allowed:
            is_split_at_dot = key.isdigit() and isinstance(value, dict)
            hint = (
                '; quote a name with a dot, as in [devices."kbl-gt1.5"]' if is_split_at_dot else ""
            )
            raise must_be(subject, either(allowed), key, hint)


def as_table(subject: str, value: Any) -> dict[str, Any]:
    """Returns the value if it is a TOML table, and otherwise raises InputError."""
    if not isinstance(value, dict):
        raise must_be(subject, "a table", value)
    return value


def as_text(subject: str, value: Any) -> str:
    """Returns the value if it is one line of text, and otherwise raises InputError."""
    if not isinstance(value, str) or not value.isprintable():
        raise must_be(subject, "one line of text", value)
    return value


def as_list(subject: str, value: Any) -> list[Any]:
    """Returns the value if it is a TOML array, and otherwise raises InputError."""
    if not isinstance(value, list):
        raise must_be(subject, "a list, in square brackets", value)
    return value
