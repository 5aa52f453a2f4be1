"""The `gensim check` command, which checks whether kernel launches will run."""

from argparse import ArgumentParser, Namespace

from device_tables import InputError, Revision, Target
from device_tables.errors import warn_about_input
from gensim.launch import KernelSpec
from gensim.output.blocks import Report
from gensim.readers import LaunchRecord
from gensim.tools.check.checking import check
from gensim.tools.check.policy import Policy
from gensim.tools.run.baseline import check_baseline_path, read_known_faults
from gensim.tools.run.outcome import ProgramOutcome
from gensim.tools.run.report import program_report
from gensim.tools.run.saved_run import read_launch_files

from . import choices, options
from .output_files import check_output_path, write_output_file


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help=(
            "a file of launches to check instead of --global and --local: CSV, a Markdown table, "
            "JSON, a saved run or an OpenCL Intercept Layer log; use - for standard input"
        ),
    )
    options.add_sizes(parser, required=False)
    options.add_checking(parser)
    options.add_source(parser)


def run(args: Namespace) -> Report:
    """Checks the launches in the files, or the launch described by --global and --local."""
    if bool(args.files) == (args.global_size is not None) or (
        args.files and (args.local or args.offset)
    ):
        raise InputError(
            "give either a FILE of launches or --global (with optional --local), but not both"
        )
    inputs = [*args.files, *args.tables]
    check_output_path("--save-baseline", args.save_baseline, check_baseline_path, inputs)
    kernel, source_keywords = choices.kernel_of(args), choices.source_keywords(args)
    forks = choices.forks_of(args)
    saved = read_launch_files(args.files, forks)
    records = saved.launches if args.files else [LaunchRecord("", choices.launch_of(args))]
    outcome = ProgramOutcome.from_saved(saved.parts)
    args.device = args.device or saved.devices
    args.driver = args.driver or _drivers_of_saved_run(saved.drivers, forks)
    if records:
        devices, drivers, outcome.targets = choices.selection_of(args, per_product=True)
        _warn_about_ignored_kernel_flags(kernel, records)
        outcome.judgements = check(
            records, devices, kernel, driver=drivers, progress=True, **source_keywords
        )
    policy = policy_of(args, outcome.targets, is_strict=saved.is_strict or not args.files)
    return with_saved_baseline(program_report(outcome, policy, args.all), args, outcome)


def _drivers_of_saved_run(saved_drivers: list[Revision], forks: list[Revision]) -> list[str]:
    """Returns the names of the revisions under which to check a saved run.

    These are the revisions that the run used, plus the forks from --tables. If the run used none
    of those forks, the list is empty, so that the forks replace the run's revisions.
    """
    is_replaced = forks and not any(fork in saved_drivers for fork in forks)
    if is_replaced or not saved_drivers:
        return []
    return [revision.name for revision in (*saved_drivers, *forks)]


def _warn_about_ignored_kernel_flags(flags: KernelSpec, records: list[LaunchRecord]) -> None:
    """Warns about each kernel flag that was ignored because the file specifies another value."""
    for name, value in flags.known().items():
        file_values = [record.kernel.known().get(name) for record in records if not record.compiled]
        # For a call log, --slm-bytes is added to the size in the log, so the flag is not ignored.
        is_added = name == "slm_bytes" and any(record.from_log for record in records)
        if not is_added and any(file_value not in (None, value) for file_value in file_values):
            flag = f"--{name.replace('_', '-')}" if name != "uses_slm" else "--slm or --no-slm"
            warn_about_input(f"{flag} was ignored for launches whose {name} is given in the file.")


def policy_of(args: Namespace, targets: list[Target], is_strict: bool = True) -> Policy:
    """Returns the policy that --strict, --allow and --baseline select.

    `is_strict` is the default when neither --strict nor --no-strict is given.
    """
    known = None if args.baseline is None else read_known_faults(args.baseline, targets)
    return Policy(
        is_strict if args.strict is None else args.strict, choices.split_names(args.allow), known
    )


def with_saved_baseline(report: Report, args: Namespace, outcome: ProgramOutcome) -> Report:
    """Writes the --save-baseline file, if requested, and returns the updated report.

    If nothing was checked, the file is not written, because that would only empty it.
    """
    if args.save_baseline is not None and not outcome.judged:
        return report.with_notes(
            f"{args.save_baseline} was not written, because nothing was checked."
        )
    return write_output_file(report, args.save_baseline, outcome.save_baseline)
