"""The answer of `gensim drivers`."""

from collections.abc import Sequence
from typing import Any

from device_tables import Revision, identities
from gensim.output.blocks import Report, Table, csv_columns
from gensim.output.wording import counted

_COLUMNS = """driver alias commit date reported_version based_on max_clock_mhz vector_widths
devices changes"""


def drivers_report(chosen: Sequence[Revision]) -> Report:
    rows: list[list[object]] = []
    for revision in chosen:
        about: list[object] = [revision.label, revision.date, revision.reported_version]
        for commit, summary in [(c.commit, c.summary) for c in revision.changes] or [
            _quiet(revision)
        ]:
            rows.append([*about, commit, summary])
            about = [""] * len(about)
    table = Table(["driver", "date", "reports", "commit", "what changed"], rows)
    return Report(
        list(map(_entry, chosen)),
        [
            "Commits are those of github.com/intel/beignet. Debian's changes are named by its "
            "uploads.",
            table,
        ],
        csv_columns(_COLUMNS),
    )


def _quiet(revision: Revision) -> tuple[str, str]:
    added = sum(identity.device.since == revision.name for identity in identities())
    return revision.commit or "", "Nothing in sizing or dispatch" + (
        f"; adds {counted(added, 'PCI id')}" if added else ""
    )


def _entry(revision: Revision) -> dict[str, Any]:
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
            {"commit": change.commit, "summary": change.summary} for change in revision.changes
        ],
    }
