"""gensim check"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from device_tables import InputError
from gensim.analysis.check import Judgement, judge
from gensim.driver import LAST_RELEASE, Target
from gensim.readers import LaunchRecord, read_launches
from gensim.sizes import counted, show

from . import options
from .output import Block, Outline, Report, Table


def add_judging_arguments(parser: ArgumentParser) -> None:
    options.add_driver(parser, LAST_RELEASE)
    options.add_device(parser)
    options.add_kernel(parser)
    parser.add_argument("--strict", action="store_true", help="count a hazard as a failure")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="CSV, JSON Lines or an Intercept Layer log; - is standard input",
    )
    options.add_sizes(parser, required=False)
    add_judging_arguments(parser)


def run(args: Namespace) -> Report:
    if bool(args.files) == (args.extent is not None) or (args.files and (args.local or args.offset)):
        raise InputError(
            "the launches must come from either a FILE or --global and --local, not both or neither"
        )
    targets = options.targets_of(args, real_parts=True)
    from_files = (record for path in args.files for record in read_launches(path))
    records = from_files if args.files else [LaunchRecord("", options.launch_of(args))]
    return report_on(judge(records, targets, options.kernel_of(args)), targets, args)


def report_on(
    judgements: list[Judgement], targets: Sequence[Target], args: Namespace, notes: Sequence[str] = ()
) -> Report:
    failing = [judgement for judgement in judgements if not judgement.passes(args.strict)]
    hazardous = [
        judgement for judgement in judgements if judgement.passes(args.strict) and not judgement.clean
    ]

    def launches(some: list[Judgement]) -> int:
        return sum(judgement.record.count for judgement in some)

    total = counted(launches(judgements), "launch")
    total += f" ({len(judgements):,} distinct)" if launches(judgements) > len(judgements) else ""
    summary = f"Of {total}, {launches(failing):,} may fail" if failing else f"Of {total}, none fails"
    summary += f"; {launches(hazardous):,} with a hazard, which --strict counts" if hazardous else ""

    blocks: list[Block] = [f"{summary}. {options.scope(targets)}."]
    for heading, *points in (judgement.explain() for judgement in judgements if not judgement.clean):
        blocks.append(Outline(heading, points))
    if clean := [judgement for judgement in judgements if judgement.clean]:
        blocks.append(_clean_table(clean))
    data = [judgement.to_dict() for judgement in judgements]
    records = [{key: value for key, value in entry.items() if key != "findings"} for entry in data]
    return Report(
        data, blocks, int(bool(failing)), [*notes, *options.count_notes(args, targets, True)], records
    )


def _clean_table(judgements: list[Judgement]) -> Table:
    records = [judgement.record for judgement in judgements]
    columns: dict[str, Sequence[object]] = {
        "verdict": [judgement.verdict for judgement in judgements],
        "kernel": [record.name for record in records],
        "global": [show(record.launch.global_size) for record in records],
        "local": [show(record.launch.local_size) for record in records],
        "offset": [record.launch.offset and show(record.launch.offset) for record in records],
        "SLM bytes": [record.kernel.slm_bytes for record in records],
        "count": [record.count for record in records],
        "from": [", ".join(judgement.sites) for judgement in judgements],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    return Table(list(shown), list(zip(*shown.values(), strict=True)))
