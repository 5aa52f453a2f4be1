"""gensim check"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from device_tables import InputError, Revision, Target, find_revision
from device_tables.errors import point_out
from device_tables.names.revisions import DEBIAN, LAST_RELEASE
from device_tables.selection import devices_meant
from gensim.launch import KernelSpec
from gensim.output.blocks import Report
from gensim.output.wording import counted, listed
from gensim.readers import LaunchRecord
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Judgement
from gensim.tools.check.policy import Policy
from gensim.tools.run.baseline import check_baseline_path, known_faults
from gensim.tools.run.outcome import ProgramOutcome
from gensim.tools.run.report import program_report
from gensim.tools.run.saved_run import read_files

from . import choices, options
from .writing import after_writing, check_output


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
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
    """Judges the launches of the files, or the one of the flags."""
    if bool(args.files) == (args.extent is not None) or (
        args.files and (args.local or args.offset)
    ):
        raise InputError(
            "the launches must come from either a FILE or --global and --local, not both or neither"
        )
    inputs = [*args.files, *args.tables]
    check_output("--save-baseline", args.save_baseline, check_baseline_path, inputs)
    kernel, source = choices.kernel_of(args), choices.source_keywords(args)
    forks = choices.forks_of(args)
    saved = read_files(args.files, forks)
    records = saved.launches if args.files else [LaunchRecord("", choices.launch_of(args))]
    outcome = ProgramOutcome.from_saved(saved.parts)
    args.device = args.device or saved.devices
    args.driver = args.driver or _drivers_of_saved_run(saved.drivers, forks)
    if records:
        devices, drivers, outcome.targets = choices.selection_of(args, real_parts=True)
        _point_out_overruled(kernel, records)
        outcome.judgements = check(
            records, devices, kernel, driver=drivers, progress=True, **source
        )
    policy = policy_of(args, outcome.targets, is_strict=saved.is_strict or not args.files)
    report = with_saved_baseline(program_report(outcome, policy, args.all), args, outcome)
    return report.with_notes(*_on_debians_gpus(args, outcome.judgements, source))


def _drivers_of_saved_run(own: list[Revision], forks: list[Revision]) -> list[str]:
    """A run is judged under its own drivers, unless --tables has only forks that it did not use."""
    is_replaced = forks and not any(fork in own for fork in forks)
    return [] if is_replaced or not own else [revision.name for revision in (*own, *forks)]


def _point_out_overruled(flags: KernelSpec, records: list[LaunchRecord]) -> None:
    """A kernel flag fills in what a file does not say, so it may have changed nothing."""
    for name, value in flags.known().items():
        stated = [record.kernel.known().get(name) for record in records if not record.compiled]
        # For a log, --slm-bytes adds to the file's figure.
        adds = name == "slm_bytes" and any(record.from_log for record in records)
        if not adds and any(own not in (None, value) for own in stated):
            flag = f"--{name.replace('_', '-')}" if name != "uses_slm" else "--slm or --no-slm"
            point_out(f"{flag} was not applied to the launches that state their own {name}.")


def policy_of(args: Namespace, targets: list[Target], is_strict: bool = True) -> Policy:
    """Reads --strict, --allow and --baseline.

    `is_strict` holds where neither flag for it is given.
    """
    known = None if args.baseline is None else known_faults(args.baseline, targets)
    return Policy(
        is_strict if args.strict is None else args.strict, choices.split(args.allow), known
    )


def with_saved_baseline(report: Report, args: Namespace, outcome: ProgramOutcome) -> Report:
    """Writes the file of --save-baseline, unless a run saw nothing, and would only empty it."""
    if args.save_baseline is not None and not outcome.judged:
        return report.with_notes(f"{args.save_baseline} was not written, as nothing was judged.")
    return after_writing(report, args.save_baseline, outcome.save_baseline)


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
