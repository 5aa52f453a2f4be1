"""gensim drivers"""

from argparse import ArgumentParser, Namespace
from typing import Any

from device_tables import Revision, identities
from gensim.driver.target import select_revisions
from gensim.sizes import counted

from . import options
from .output import Report, Table


def add_arguments(parser: ArgumentParser) -> None:
    options.add_driver(parser, "all")


def run(args: Namespace) -> Report:
    chosen = options.revisions_of(args) if args.driver else select_revisions("all", options.forks_of(args))
    rows: list[list[object]] = []
    for revision in chosen:
        name = f"{revision.name} ({revision.alias})" if revision.alias else revision.name
        about: list[object] = [name, revision.date, revision.reported_version]
        for commit, summary in [(c.commit, c.summary) for c in revision.changes] or [_quiet(revision)]:
            rows.append([*about, commit, summary])
            about = [""] * len(about)
    table = Table(["driver", "date", "reports", "commit", "what changed"], rows)
    return Report(list(map(_entry, chosen)), ["Commits are those of github.com/intel/beignet.", table])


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
        "changes": [{"commit": change.commit, "summary": change.summary} for change in revision.changes],
    }
