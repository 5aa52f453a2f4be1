"""The answer of `gensim diff`."""

from collections import defaultdict
from collections.abc import Sequence

from device_tables import Device, Revision
from gensim.advice.where import device_list
from gensim.output.blocks import Block, Outline, Report, Table, csv_columns

from .diff import Difference

_COLUMNS = """from to topic device what before after commits"""


def diff_report(
    before: Revision, after: Revision, devices: Sequence[Device], differences: list[Difference]
) -> Report:
    ends = before, after
    blocks: list[Block] = [
        f"From Beignet {before.title} to {after.title} on {device_list(devices, devices)}"
    ]
    if behaviour := [d for d in differences if d.topic == "behaviour"]:
        points = [
            f"{d.what}: {d.before} -> {d.after} (commit {', '.join(d.commits)})" for d in behaviour
        ]
        blocks.append(Outline("Behaviour", points))
    for topic, heading in (("device", "GPUs"), ("row", "table entry"), ("limit", "kernel maximum")):
        if rows := _merged([d for d in differences if d.topic == topic]):
            blocks.append(Table([heading, before.name, after.name, "commit", "devices"], rows))
    summaries = {
        c.commit: c.summary
        for end in ends
        for known in end.lineage
        if not known.file
        for c in known.changes
    }
    cited = {commit for difference in differences for commit in difference.commits}
    if points := [
        f"{commit}: {summary}" for commit, summary in summaries.items() if commit in cited
    ]:
        blocks.append(Outline("Commits", points))
    if not differences:
        blocks.append("No table entry, limit or behaviour differs.")
    data = [{"from": before.name, "to": after.name} | d.to_dict() for d in differences]
    return Report(data, blocks, csv_columns(_COLUMNS))


def _merged(differences: list[Difference]) -> list[list[object]]:
    devices = defaultdict(list)
    for d in differences:
        devices[d.what, d.before, d.after, ", ".join(d.commits)].append(str(d.device))
    return [
        [*key, ", ".join(names)]
        for key, names in sorted(devices.items(), key=lambda item: item[0][0])
    ]
