"""gensim diff"""

from argparse import ArgumentParser, Namespace
from collections import defaultdict

from device_tables import find_device, find_revision
from gensim.analysis.diff import Difference, diff
from gensim.analysis.phrases import device_list
from gensim.driver.target import resolve_devices

from . import options
from .output import Block, Outline, Report, Table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("before", metavar="A", help="a revision")
    parser.add_argument("after", metavar="B", help="another, or the name of a fork in --tables")
    options.add_device(parser)
    options.add_kernel(parser, sized=())


def run(args: Namespace) -> Report:
    forks = options.forks_of(args)
    ends = before, after = [find_revision(name, forks) for name in (args.before, args.after)]
    devices = [
        find_device(d, args.eus, args.subslices) for d in resolve_devices(options.devices_of(args), ends)
    ]
    devices = [device for device in devices if before.knows(device) or after.knows(device)]
    differences = diff(before, after, devices, options.kernel_of(args))

    blocks: list[Block] = [f"From Beignet {before.name} to {after.name} on {device_list(devices, devices)}"]
    if behaviour := [d for d in differences if d.topic == "behaviour"]:
        points = [f"{d.what}: {d.before} -> {d.after} [{', '.join(d.commits)}]" for d in behaviour]
        blocks.append(Outline("Behaviour", points))
    for topic, heading in (("device", "GPUs"), ("row", "row"), ("limit", "kernel maximum")):
        if rows := _merged([d for d in differences if d.topic == topic]):
            blocks.append(Table([heading, before.name, after.name, "commit", "devices"], rows))
    summaries = {
        c.commit: c.summary for end in ends for known in end.lineage if not known.file for c in known.changes
    }
    cited = {commit for difference in differences for commit in difference.commits}
    if points := [f"{commit}: {summary}" for commit, summary in summaries.items() if commit in cited]:
        blocks.append(Outline("Commits", points))
    if not differences:
        blocks.append("No row, limit or behaviour differs.")
    return Report([{"from": before.name, "to": after.name} | d.to_dict() for d in differences], blocks)


def _merged(differences: list[Difference]) -> list[list[object]]:
    devices = defaultdict(list)
    for d in differences:
        devices[d.what, d.before, d.after, ", ".join(d.commits)].append(str(d.device))
    return [[*key, ", ".join(names)] for key, names in sorted(devices.items(), key=lambda item: item[0][0])]
