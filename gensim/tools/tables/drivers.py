"""Builds the report of `gensim drivers`."""

from collections.abc import Sequence
from typing import Any

from device_tables import Revision
from device_tables.names.spelling import known_pci_ids
from gensim.output.blocks import Report, Table, csv_columns
from gensim.output.wording import counted

_COLUMNS = """driver alias commit date reported_version based_on max_clock_mhz vector_widths
devices changes added_pci_ids"""
_LEGEND = (
    "Commit hashes refer to github.com/intel/beignet. Debian's changes are identified by package "
    "version. Changes that affect launches are listed first and marked with *."
)


def drivers_report(revisions: Sequence[Revision]) -> Report:
    """Returns a report that lists the changes in each of the given revisions."""
    entries = [_json_entry(revision) for revision in revisions]
    rows: list[list[object]] = []
    for revision, entry in zip(revisions, entries, strict=True):
        revision_cells: list[object] = [revision.label, entry["date"], entry["reported_version"]]
        for commit, summary in _change_rows(entry):
            rows.append([*revision_cells, commit, summary])
            revision_cells = [""] * len(revision_cells)
    table = Table(["driver", "date", "reported\nversion", "commit", "what changed"], rows)
    return Report(entries, [_LEGEND, table], csv_columns(_COLUMNS))


def _change_rows(entry: dict[str, Any]) -> list[tuple[str, str]]:
    """Returns a (commit, summary) pair for each table row of one revision."""
    lines = [
        (
            change["commit"],
            f"* {change['summary']}" if change["affects_launches"] else change["summary"],
        )
        for change in entry["changes"]
    ]
    if entry["added_pci_ids"]:
        lines.append(("", f"Adds {counted(len(entry['added_pci_ids']), 'PCI id')}"))
    return lines or [(entry["commit"] or "", "No change that gensim models")]


def _json_entry(revision: Revision) -> dict[str, Any]:
    inherited = known_pci_ids(revision.parent) if revision.parent else {}
    return {
        "driver": revision.name,
        "alias": revision.alias,
        "commit": revision.commit,
        "date": revision.date,
        "reported_version": revision.reported_version,
        "based_on": revision.parent.name if revision.parent else None,
        "max_clock_mhz": revision.max_clock_mhz,
        "vector_widths": dict(revision.vector_widths),
        "devices": list(revision.rows),
        "changes": [
            {
                "commit": change.commit,
                "summary": change.summary,
                "affects_launches": change.affects_launches,
            }
            for change in sorted(revision.changes, key=lambda change: not change.affects_launches)
        ],
        "added_pci_ids": [pci_id for pci_id in known_pci_ids(revision) if pci_id not in inherited],
    }
