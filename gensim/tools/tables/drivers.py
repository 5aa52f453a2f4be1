"""The answer of `gensim drivers`."""

from collections.abc import Sequence
from typing import Any

from device_tables import Revision
from device_tables.names.spelling import known_pci_ids
from gensim.output.blocks import Report, Table, csv_columns
from gensim.output.wording import counted

_COLUMNS = """driver alias commit date reported_version based_on max_clock_mhz vector_widths
devices changes added_pci_ids"""
_LEGEND = (
    "Commits are those of github.com/intel/beignet. Debian's changes are named by its uploads. "
    "Changes to launches come first, and are marked *."
)


def drivers_report(chosen: Sequence[Revision]) -> Report:
    """Lists every change of each revision."""
    entries = [_entry(revision) for revision in chosen]
    rows: list[list[object]] = []
    for revision, entry in zip(chosen, entries, strict=True):
        about: list[object] = [revision.label, entry["date"], entry["reported_version"]]
        for commit, summary in _lines(entry):
            rows.append([*about, commit, summary])
            about = [""] * len(about)
    table = Table(["driver", "date", "reports", "commit", "what changed"], rows)
    return Report(entries, [_LEGEND, table], csv_columns(_COLUMNS))


def _lines(entry: dict[str, Any]) -> list[tuple[str, str]]:
    lines = [
        (each["commit"], f"* {each['summary']}" if each["affects_launches"] else each["summary"])
        for each in entry["changes"]
    ]
    if entry["added_pci_ids"]:
        lines.append(("", f"Adds {counted(len(entry['added_pci_ids']), 'PCI id')}"))
    return lines or [(entry["commit"] or "", "Nothing that gensim models")]


def _entry(revision: Revision) -> dict[str, Any]:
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
            for change in sorted(revision.changes, key=lambda each: not each.affects_launches)
        ],
        "added_pci_ids": [each for each in known_pci_ids(revision) if each not in inherited],
    }
