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
from .reading import error_context, read_table


@cache
def gpus() -> Mapping[str, Gpu]:
    """Returns the hardware description of every GPU that any revision of Beignet supports.

    Returns:
        A read-only mapping from a GPU's key, such as "hsw-gt2", to its codename, its generation
        and the topology of each of its products. These values come from documentation. The values
        that Beignet itself uses are in `revisions`.

    Examples:
        >>> gpu = gpus()["hsw-gt2"]
        >>> gpu.codename, gpu.generation, gpu.parts[0].eus
        ('Haswell', 7.5, 20)
    """

    def gpu(
        key: str, codename: str, generation: float, source: str, eus: list[int], **other_counts: int
    ) -> Gpu:
        return Gpu(
            key,
            codename,
            generation,
            tuple(Topology(count, **other_counts) for count in eus),
            source,
        )

    return MappingProxyType(
        {key: gpu(key, **entry) for key, entry in read_table("gpus.toml").items()}
    )


@cache
def identities() -> tuple[Identity, ...]:
    """Returns every PCI id that any revision of Beignet supports, with its names.

    Returns:
        One `Identity` for each PCI id. It has the id's device, its product names, and the names
        that Beignet reports as CL_DEVICE_NAME.

    Examples:
        >>> by_id = {identity.pci_id: identity for identity in identities()}
        >>> by_id[0x0412].device.key, by_id[0x0412].products
        ('hsw-gt2', ('HD Graphics 4600',))
    """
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
    """Returns the revisions of Beignet that gensim can simulate.

    Returns:
        The revisions, oldest first. Each has a device table (`rows`), its behaviour (`rules`) and
        its changes from its parent. A revision, or its name, can be passed as any `driver`.

    Examples:
        >>> [revision.name for revision in revisions()[:3]]
        ['0.9', 'a1ebbf7d', '0.9.1']
        >>> revisions()[0].rows["hsw-gt2"].max_work_group_size
        1024
    """
    return read_history(read_table("revisions.toml"))


def read_history(table: Mapping[str, Any]) -> tuple[Revision, ...]:
    """Builds the revisions of revisions.toml, and checks that the other tables agree with them."""
    history: dict[str, Revision] = {}
    for entry in table["revision"]:
        with error_context(f"revisions.toml: {entry['name']}"):
            history[entry["name"]] = _build_revision(dict(entry), history, table["new_row"])
    _validate_pci_ids(list(history.values()))
    _validate_checks(list(history.values()))
    return tuple(history.values())


def _build_revision(
    metadata: dict[str, Any], earlier: Mapping[str, Revision], new_row: dict[str, int]
) -> Revision:
    """Builds one revision by applying its changes to its parent."""
    changes, base = (
        metadata.pop("change", ()),
        metadata.pop("based_on", next(reversed([*earlier]), None)),
    )
    metadata["date"] = metadata["date"].isoformat()
    if earlier and base not in earlier:
        raise must_be("based_on", either(earlier), base)
    revision = earlier[base].child(**metadata) if earlier else Revision(**metadata, gpus=gpus())
    for entry in map(dict, changes):
        rows = _changed_rows(revision, entry.pop("rows", {}), entry.pop("drops", ()), new_row)
        revision = revision.with_change(evolve(read_change(entry, revision), rows=rows))
    return revision


def _validate_pci_ids(history: Sequence[Revision]) -> None:
    """Checks that every GPU has a PCI id, and that some revision supports every PCI id.

    Otherwise a mistake in pci_ids.toml would silently leave a GPU unsupported.
    """
    if keys_without_id := gpus().keys() - {identity.device.key for identity in identities()}:
        raise InputError(f"pci_ids.toml has no PCI id for {either(sorted(keys_without_id))}")
    for identity in identities():
        if not any(revision.supports(identity.device) for revision in history):
            subject = f"pci_ids.toml: `since` of {identity.pci_id:#06x}"
            expected = f"a revision with a table entry for {identity.device.key}"
            raise must_be(subject, expected, identity.device.since)


def _validate_checks(history: Sequence[Revision]) -> None:
    """Checks that every entry of checks.toml belongs to a revision and names real functions.

    Otherwise a mistake in the entry would silently disable the check.
    """
    changes = [change for revision in history for change in revision.changes]
    functions = [name for change in changes for name in change.adds.get("functions", ())]
    added = {name for change in changes for name in change.adds.get("checks", ())}
    for name, check in checks().items():
        if name not in added:
            raise InputError(
                f"checks.toml defines {name}, but no adds.checks list in revisions.toml names it"
            )
        for pattern in check.calls.split():
            if not any(fnmatchcase(function, pattern) for function in functions):
                raise must_be(
                    f"checks.toml: {name}: each pattern in calls", "a known function", pattern
                )


def _changed_rows(
    before: Revision, edits: dict[str, dict[str, int]], drops: list[str], new_row: dict[str, int]
) -> dict[str, Row]:
    """Returns the table entries that a change adds or modifies through `rows` and `drops`."""
    values: dict[str, dict[str, Any]] = {
        key: asdict(row) | dict.fromkeys(drops) for key, row in before.rows.items() if drops
    }
    for name, edit in edits.items():
        family = [key for key in {**before.rows, **values} if gpus()[key].family == name]
        for key in family or [name]:
            if key not in gpus():
                raise must_be("a key of rows", "a GPU in gpus.toml", key)
            if key not in values:
                values[key] = asdict(before.rows[key]) if key in before.rows else dict(new_row)
            values[key].update(edit)
    return {key: Row(**row) for key, row in values.items()}
