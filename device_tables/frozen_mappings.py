"""Read-only mappings for frozen classes, and support for pickling those classes."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from attrs import astuple


def read_only(mapping: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Returns a read-only copy of a mapping."""
    return MappingProxyType(dict(mapping))


def for_pickle(self: Any) -> tuple[Any, ...]:
    """Implements `__reduce__` for an attrs class by pickling its read-only mappings as dicts."""
    values = astuple(self, recurse=False)
    return type(self), tuple(dict(v) if isinstance(v, MappingProxyType) else v for v in values)
