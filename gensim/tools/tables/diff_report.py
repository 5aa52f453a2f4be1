"""The answer of `gensim diff`."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from device_tables import Device, Revision
from device_tables.checks import checks
from device_tables.target import target_for
from gensim.advice.remedy import why_nothing_is_safe
from gensim.advice.where import device_list
from gensim.output.blocks import Block, Outline, Report, Table, csv_columns

from .diff import Difference, unshared_revisions

_COLUMNS = """from to topic device what before after commits generations"""
_HEADINGS = {
    "behaviour": "Launches",
    "device": "GPUs",
    "row": "table entry",
    "limit": "kernel maximum",
    "pci-id": "PCI ids",
    "call": "Other calls",
    "check": "Refusals and defects",
    "offer": "Functions, extensions and image formats",
    "answer": "query",
}


def diff_report(
    before: Revision, after: Revision, devices: Sequence[Device], differences: list[Difference]
) -> Report:
    """Tells each topic in turn, and then what the cited commits did."""
    by_topic = defaultdict(list)
    for difference in differences:
        by_topic[difference.topic].append(difference)

    def outline(heading: str, own: list[Difference], told: Callable[[Difference], str]) -> Block:
        return Outline(heading, [f"{told(each)} ({_origin(each)})" for each in own])

    def table(heading: str, own: list[Difference]) -> Block:
        return Table([heading, before.name, after.name, "commit", "devices"], _rows(own))

    blocks: list[Block] = [
        f"From Beignet {before.title} to {after.title} on {device_list(devices, devices)}"
    ]
    for topic, own in by_topic.items():
        match topic:
            case "behaviour" | "call":
                blocks.append(outline(_HEADINGS[topic], own, _rule_told))
            case "check":
                blocks.append(outline(_HEADINGS[topic], own, _check_told))
            case "offer" | "pci-id":
                blocks.append(Outline(_HEADINGS[topic], _names_told(own)))
            case _:
                blocks.append(table(_HEADINGS[topic], own))
    if summaries := _summaries(before, after, differences):
        blocks.append(Outline("Commits", summaries))
    if not differences:
        blocks.append("Nothing differs.")
    data = [{"from": before.name, "to": after.name} | each.to_dict() for each in differences]
    targets = [target_for(d, end) for end in (before, after) for d in devices if end.knows(d)]
    return Report(data, blocks, csv_columns(_COLUMNS), notes=why_nothing_is_safe(targets))


def _where(difference: Difference) -> str:
    return difference.device or ", ".join(f"Gen{each:g}" for each in difference.generations)


def _origin(difference: Difference) -> str:
    where = f"on {_where(difference)}; " if _where(difference) else ""
    return f"{where}commit {', '.join(difference.commits)}"


def _rule_told(rule: Difference) -> str:
    return f"{rule.what}: {rule.before} -> {rule.after}"


def _check_told(difference: Difference) -> str:
    check, state = checks()[difference.what], "new" if difference.after else "gone"
    ending, calls = difference.after or difference.before, check.calls.replace(" ", ", ")
    return f"{state}: {difference.what}, {ending} from {calls}. {check.cause}"


def _names_told(differences: list[Difference]) -> list[str]:
    """Gives a line for the names that came or went together."""
    names = defaultdict(list)
    for each in differences:
        names["new" if each.after else "gone", _origin(each)].append(each.what)
    return [f"{state}: {', '.join(own)} ({origin})" for (state, origin), own in names.items()]


def _rows(differences: list[Difference]) -> list[list[object]]:
    """Gives a row for the devices that differ in the same way."""
    places = defaultdict(list)
    for each in differences:
        places[each.what, each.before, each.after, ", ".join(each.commits)].append(_where(each))
    return [
        [*key, ", ".join(names) or "all"]
        for key, names in sorted(places.items(), key=lambda item: item[0][0])
    ]


def _summaries(before: Revision, after: Revision, differences: list[Difference]) -> list[str]:
    cited = {commit for difference in differences for commit in difference.commits}
    return [
        f"{change.commit}: {change.summary}"
        for revision in unshared_revisions(before, after)
        for change in revision.changes
        if change.commit in cited and not (revision.file and change.rows)
    ]
