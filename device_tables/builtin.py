"""Loads the tables that ship with the package."""

import os
import sys
from collections.abc import Mapping
from functools import cache
from types import MappingProxyType
from typing import Any

from attrs import asdict

from .models import Change, Device, Gpu, Identity, Revision, Row, Topology

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def parse_toml(text: str) -> dict[str, Any]:
    return tomllib.loads(text)


def read_table(name: str) -> dict[str, Any]:
    with open(os.path.join(os.path.dirname(__file__), "data", name), encoding="utf-8") as file:
        return parse_toml(file.read())


@cache
def gpus() -> Mapping[str, Gpu]:
    def gpu(
        key: str, codename: str, generation: float, source: str, eus: list[int], **rest: int
    ) -> Gpu:
        return Gpu(
            key, codename, generation, tuple(Topology(count, **rest) for count in eus), source
        )

    return MappingProxyType(
        {key: gpu(key, **entry) for key, entry in read_table("gpus.toml").items()}
    )


@cache
def identities() -> tuple[Identity, ...]:
    return tuple(
        Identity(
            int(pci_id, 16),
            Device(key, entry.get("eus"), entry.get("subslices"), entry["since"]),
            tuple(entry["products"]),
            tuple(entry["reported"]),
            tuple(entry.get("product_eus", {}).items()),
        )
        for key, entries in read_table("pci_ids.toml").items()
        for pci_id, entry in entries.items()
    )


@cache
def revisions() -> tuple[Revision, ...]:
    """The recorded revisions, oldest first."""
    data = read_table("revisions.toml")
    history: list[Revision] = []
    for about in data["revision"]:
        changes = about.pop("change", ())
        about["date"] = about["date"].isoformat()
        parents = [known for known in history if about.get("based_on") in (None, known.name)]
        about.pop("based_on", None)
        revision = parents[-1].child(**about) if parents else Revision(**about, gpus=gpus())
        for change in changes:
            rows = _changed_rows(
                revision, change.pop("rows", {}), change.pop("drops", ()), data["new_row"]
            )
            revision = revision.after(Change(**change, rows=rows))
        history.append(revision)
    return tuple(history)


def _changed_rows(
    before: Revision, edits: dict[str, dict[str, int]], drops: list[str], new_row: dict[str, int]
) -> dict[str, Row]:
    figures: dict[str, dict[str, Any]] = {
        key: asdict(row) | dict.fromkeys(drops) for key, row in before.rows.items() if drops
    }
    for name, edit in edits.items():
        family = [key for key in {**before.rows, **figures} if gpus()[key].family == name]
        for key in family or [name]:
            if key not in figures:
                figures[key] = asdict(before.rows[key]) if key in before.rows else dict(new_row)
            figures[key].update(edit)
    return {key: Row(**row) for key, row in figures.items()}
