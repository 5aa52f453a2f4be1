"""Lets a frozen model hold mappings that cannot be changed, and still be pickled."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from attrs import astuple


def read_only(mapping: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Gives a copy that cannot be changed."""
    return MappingProxyType(dict(mapping))


def for_pickle(self: Any) -> tuple[Any, ...]:
    """Pickles a model with its read-only mappings as the dicts that they were made from."""
    values = astuple(self, recurse=False)
    return type(self), tuple(dict(v) if isinstance(v, MappingProxyType) else v for v in values)
