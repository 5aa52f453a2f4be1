"""gensim check"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from device_tables import InputError, find_revision
from device_tables.revision_names import DEBIAN, LAST_RELEASE
from device_tables.selection import devices_meant
from gensim.output.blocks import Report
from gensim.output.wording import counted, listed
from gensim.readers import LaunchRecord
from gensim.readers.launches import read_entries
from gensim.readers.record import RunPart, merged
from gensim.system.progress import with_progress
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Judgement
from gensim.tools.run.outcome import ProgramOutcome
from gensim.tools.run.report import program_report

from . import choices, options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help=(
            "launches as CSV, a Markdown table, JSON or an Intercept Layer log; - is standard input"
        ),
    )
    options.add_sizes(parser, required=False)
    options.add_judging(parser)
    options.add_source(parser)


def run(args: Namespace) -> Report:
    if bool(args.files) == (args.extent is not None) or (
        args.files and (args.local or args.offset)
    ):
        raise InputError(
            "the launches must come from either a FILE or --global and --local, not both or neither"
        )
    kernel, source = choices.kernel_of(args), choices.source_keywords(args)
    saved_runs: list[RunPart] = []
    records = (
        merged(_launches_in(args.files, saved_runs))
        if args.files
        else [LaunchRecord("", choices.launch_of(args))]
    )
    outcome = ProgramOutcome.from_saved([part.saved for part in saved_runs], choices.forks_of(args))
    allowed, strict = choices.split(args.allow), args.strict or outcome.was_strict
    if saved_runs and not records:
        return program_report(outcome, strict=strict, list_all=args.all, allowed=allowed)

    if not args.device and all(record.made_for for record in records):
        made_for = {pair: None for record in records for pair in record.made_for}
        args.device = [device for device, _ in made_for]
        args.driver = args.driver or [driver for _, driver in made_for]
    devices, drivers, targets = choices.selection_of(args, real_parts=True)
    outcome.judgements = check(records, devices, kernel, driver=drivers, progress=True, **source)
    outcome.targets = targets
    report = program_report(outcome, strict=strict, list_all=args.all, allowed=allowed)
    return report.with_notes(*_on_debians_gpus(args, outcome.judgements, source))


def _launches_in(paths: list[str], saved_runs: list[RunPart]) -> Iterator[LaunchRecord]:
    """What else a saved run has is added to `saved_runs`."""
    for entry in with_progress(
        (entry for path in paths for entry in read_entries(path)), "reading", True
    ):
        if isinstance(entry, RunPart):
            saved_runs.append(entry)
        else:
            yield entry


def _on_debians_gpus(
    args: Namespace, judgements: list[Judgement], source: dict[str, Any]
) -> Iterator[str]:
    """Says so if launches pass here but fail on GPUs of the same set that only Debian's build
    knows.
    """
    release, debian = find_revision(LAST_RELEASE), find_revision(DEBIAN)
    if args.driver or args.tables or args.eus or args.subslices:
        return
    meant = [
        device
        for name in choices.device_names(args)
        for device in devices_meant(name, [debian], True)
    ]
    extra = [device for device in meant if debian.knows(device) and device.key not in release.rows]
    passing = [
        j.record
        for j in judgements
        if j.passes() and not any(t.driver == DEBIAN for t, _ in j.cases[:1])
    ]
    if extra and passing:
        there = check(passing, extra, choices.kernel_of(args), driver=debian, **source)
        if failing := [judgement for judgement in there if not judgement.passes()]:
            gpus = listed(target.device for judgement in failing for target in judgement.fails_on)
            launches = counted(sum(judgement.record.count for judgement in failing), "launch")
            yield (
                f"Debian's build also drives {gpus}, where {launches} that passed here may fail: "
                "add --driver debian."
            )
