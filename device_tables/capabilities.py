"""What a revision offers a program on a GPU: answers to queries, extensions, image formats and
functions.
"""

from collections.abc import Mapping
from functools import cache, lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

from .builtin import read_table
from .target import Target


class Capabilities(NamedTuple):
    platform: Mapping[str, Any]
    device: Mapping[str, Any]
    """These two are by a query's name, without CL_PLATFORM_ or CL_DEVICE_."""
    extensions: tuple[str, ...]
    device_extensions: tuple[str, ...]
    """Those that the GPU lists and the platform does not."""
    formats: tuple[str, ...]
    """As in RGBA/FLOAT."""
    functions: tuple[str, ...]
    extension_functions: tuple[str, ...]
    traits: tuple[str, ...]
    """Ways of the driver's that only a running program meets."""


@cache
def _table() -> dict[str, Any]:
    return read_table("capabilities.toml")


@lru_cache(maxsize=1024)
def capabilities_of(target: Target) -> Capabilities:
    ancestors, generation = (
        {revision.name for revision in target.revision.lineage},
        target.gpu.generation,
    )
    changes = [
        change
        for change in _table()["change"]
        if change["since"] in ancestors and generation in change.get("generations", [generation])
    ]

    def answers(key: str) -> Mapping[str, Any]:
        return MappingProxyType(
            {name: value for change in changes for name, value in change.get(key, {}).items()}
        )

    def names(key: str) -> tuple[str, ...]:
        return tuple(name for change in changes for name in change.get(key, "").split())

    places = {name: place for place, name in enumerate(_table()["extension_order"].split())}
    extensions = tuple(sorted(names("extensions"), key=lambda name: places.get(name, -1)))
    lists = map(
        names, ("device_extensions", "formats", "functions", "extension_functions", "traits")
    )
    return Capabilities(answers("platform"), answers("device"), extensions, *lists)
