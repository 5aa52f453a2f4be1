"""Builds the report of `gensim diff`."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from device_tables import Device, Revision
from device_tables.checks import checks
from device_tables.errors import either
from device_tables.target import target_for
from gensim.advice.case_descriptions import device_list
from gensim.advice.workarounds import explain_unsafe_targets
from gensim.output.blocks import Block, Outline, Report, Table, csv_columns

from .diff import Difference, unshared_revisions

_COLUMNS = """from to topic device what before after commits generations"""
_HEADINGS = {
    "behaviour": "Launches",
    "device": "GPUs",
    "row": "table entry",
    "limit": "max work-group size",
    "pci-id": "PCI ids",
    "call": "Other calls",
    "check": "Refusals and defects",
    "offer": "Functions, extensions and image formats",
    "answer": "query",
}


def diff_report(
    before: Revision, after: Revision, devices: Sequence[Device], differences: list[Difference]
) -> Report:
    """Returns a report with one section per topic, followed by summaries of the cited commits."""
    by_topic = defaultdict(list)
    for difference in differences:
        by_topic[difference.topic].append(difference)

    def outline(
        heading: str, entries: list[Difference], describe: Callable[[Difference], str]
    ) -> Block:
        return Outline(heading, [f"{describe(entry)} ({_origin(entry)})" for entry in entries])

    def table(heading: str, entries: list[Difference]) -> Block:
        return Table([heading, before.name, after.name, "commit", "devices"], _rows(entries))

    blocks: list[Block] = [
        f"From Beignet {before.title} to {after.title} on {device_list(devices, devices)}"
    ]
    for topic, entries in by_topic.items():
        match topic:
            case "behaviour" | "call":
                blocks.append(outline(_HEADINGS[topic], entries, _describe_rule))
            case "check":
                blocks.append(outline(_HEADINGS[topic], entries, _describe_check))
            case "offer" | "pci-id":
                blocks.append(Outline(_HEADINGS[topic], _describe_names(entries)))
            case _:
                blocks.append(table(_HEADINGS[topic], entries))
    if summaries := _commit_summaries(before, after, differences):
        blocks.append(Outline("Commits", summaries))
    if not differences:
        blocks.append("No differences were found.")
    data = [{"from": before.name, "to": after.name} | entry.to_dict() for entry in differences]
    targets = [
        target_for(d, revision)
        for revision in (before, after)
        for d in devices
        if revision.supports(d)
    ]
    return Report(data, blocks, csv_columns(_COLUMNS), notes=explain_unsafe_targets(targets))


def _where(difference: Difference) -> str:
    return difference.device or ", ".join(
        f"Gen{generation:g}" for generation in difference.generations
    )


def _origin(difference: Difference) -> str:
    """Formats the GPUs that a difference applies to and the commits that caused it."""
    where = f"on {_where(difference)}; " if _where(difference) else ""
    return f"{where}commit {', '.join(difference.commits)}"


def _describe_rule(rule: Difference) -> str:
    return f"{rule.what}: {rule.before} -> {rule.after}"


def _describe_check(difference: Difference) -> str:
    check, state = checks()[difference.what], "added" if difference.after else "removed"
    calls = either(check.calls.split())
    if check.status:
        effect = f"returns {check.status}, CL_{check.ends}"
    elif check.signal:
        effect = f"crashes with {check.ends}"
    else:
        effect = "hangs" if check.verdict == "hangs" else "corrupts data"
    return f"{state}: {difference.what}, in which a call to {calls} {effect}. {check.cause}"


def _describe_names(differences: list[Difference]) -> list[str]:
    """Returns one line for each set of names that were added or removed together."""
    names = defaultdict(list)
    for difference in differences:
        names["added" if difference.after else "removed", _origin(difference)].append(
            difference.what
        )
    return [f"{state}: {', '.join(group)} ({origin})" for (state, origin), group in names.items()]


def _rows(differences: list[Difference]) -> list[list[object]]:
    """Returns table rows, merging the GPUs that have the same difference into one row."""
    gpus_by_change = defaultdict(list)
    for difference in differences:
        gpus_by_change[
            difference.what, difference.before, difference.after, ", ".join(difference.commits)
        ].append(_where(difference))
    return [
        [*key, ", ".join(names) or "all"]
        for key, names in sorted(gpus_by_change.items(), key=lambda item: item[0][0])
    ]


def _commit_summaries(
    before: Revision, after: Revision, differences: list[Difference]
) -> list[str]:
    cited = {commit for difference in differences for commit in difference.commits}
    return [
        f"{change.commit}: {change.summary}"
        for revision in unshared_revisions(before, after)
        for change in revision.changes
        if change.commit in cited and not (revision.file and change.rows)
    ]
