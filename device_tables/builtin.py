"""Loads the tables that ship with the package."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from types import MappingProxyType
from typing import Any

from attrs import asdict, evolve

from .changes import read_change
from .checks import checks
from .errors import InputError, either, must_be
from .models import Device, Gpu, Identity, Revision, Row, Topology
from .reading import inside, read_table


@cache
def gpus() -> Mapping[str, Gpu]:
    """Gives the silicon behind each row of any revision, by key."""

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
    """Gives every PCI id that any revision knows, with its names."""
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
    """Gives the recorded revisions, oldest first."""
    return read_history(read_table("revisions.toml"))


def read_history(table: Mapping[str, Any]) -> tuple[Revision, ...]:
    """Applies the changes of revisions.toml in order, and holds the other tables against them."""
    history: dict[str, Revision] = {}
    for entry in table["revision"]:
        with inside(f"revisions.toml: {entry['name']}"):
            history[entry["name"]] = _revision(dict(entry), history, table["new_row"])
    _check_pci_ids(list(history.values()))
    _check_checks(list(history.values()))
    return tuple(history.values())


def _revision(
    about: dict[str, Any], earlier: Mapping[str, Revision], new_row: dict[str, int]
) -> Revision:
    changes, base = about.pop("change", ()), about.pop("based_on", next(reversed([*earlier]), None))
    about["date"] = about["date"].isoformat()
    if earlier and base not in earlier:
        raise must_be("based_on", either(earlier), base)
    revision = earlier[base].child(**about) if earlier else Revision(**about, gpus=gpus())
    for entry in map(dict, changes):
        rows = _changed_rows(revision, entry.pop("rows", {}), entry.pop("drops", ()), new_row)
        revision = revision.after(evolve(read_change(entry, revision), rows=rows))
    return revision


def _check_pci_ids(history: Sequence[Revision]) -> None:
    """Each GPU needs an id, and each id a revision that knows it, or it is silently unknown."""
    if nameless := gpus().keys() - {identity.device.key for identity in identities()}:
        raise InputError(f"pci_ids.toml must have an id for {either(sorted(nameless))}, not none")
    for identity in identities():
        if not any(revision.knows(identity.device) for revision in history):
            what = f"pci_ids.toml: the since of {identity.pci_id:#06x}"
            expected = f"a revision with a row for {identity.device.key}"
            raise must_be(what, expected, identity.device.since)


def _check_checks(history: Sequence[Revision]) -> None:
    """Each check needs a revision and a function. Without them it would silently never hold."""
    changes = [change for revision in history for change in revision.changes]
    functions = [name for change in changes for name in change.adds.get("functions", ())]
    added = {name for change in changes for name in change.adds.get("checks", ())}
    for name, check in checks().items():
        if name not in added:
            raise InputError(f"checks.toml: {name} must be in adds.checks of revisions.toml")
        for pattern in check.calls.split():
            if not any(fnmatchcase(function, pattern) for function in functions):
                raise must_be(f"checks.toml: {name}: each of calls", "a function", pattern)


def _changed_rows(
    before: Revision, edits: dict[str, dict[str, int]], drops: list[str], new_row: dict[str, int]
) -> dict[str, Row]:
    figures: dict[str, dict[str, Any]] = {
        key: asdict(row) | dict.fromkeys(drops) for key, row in before.rows.items() if drops
    }
    for name, edit in edits.items():
        family = [key for key in {**before.rows, **figures} if gpus()[key].family == name]
        for key in family or [name]:
            if key not in gpus():
                raise must_be("a key of rows", "a GPU of gpus.toml", key)
            if key not in figures:
                figures[key] = asdict(before.rows[key]) if key in before.rows else dict(new_row)
            figures[key].update(edit)
    return {key: Row(**row) for key, row in figures.items()}
