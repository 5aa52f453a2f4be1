"""The `gensim run` command, which runs an OpenCL program as if under Beignet."""

from argparse import REMAINDER, ArgumentParser, Namespace

from device_tables import InputError
from gensim.output.blocks import Report
from gensim.system.signals import deferring_signals
from gensim.tools.run.baseline import check_baseline_path
from gensim.tools.run.report import program_report
from gensim.tools.run.running import run as run_program
from gensim.tools.run.saved_run import check_run_path

from . import choices, options
from .check import policy_of, with_saved_baseline
from .output_files import check_output_path, write_output_file


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_checking(parser, device_is_required=True)
    parser.add_argument(
        "--keep-going",
        action="store_true",
        help="when a build would crash Beignet's compiler, return a build error instead, so that "
        "one run lists every such build",
    )
    parser.add_argument(
        "--hide",
        action="append",
        metavar="EXTENSION",
        help="hide an OpenCL extension or an image format (such as RG) from the program, to test "
        "its fallback code",
    )
    parser.add_argument(
        "--platform",
        metavar="TEXT",
        help="run the kernels on the OpenCL platform (the backend) whose name contains TEXT",
    )
    parser.add_argument(
        "--save",
        metavar="FILE",
        help="save the launches and results to this JSON Lines file, which `gensim check` can read",
    )
    parser.add_argument(
        "program",
        nargs=REMAINDER,
        metavar="-- PROGRAM ARGS",
        help="the program to run, followed by its arguments",
    )


def run(args: Namespace) -> Report:
    """Runs the program once for each simulated GPU, and saves the results if requested."""
    command = args.program[1:] if args.program[:1] == ["--"] else args.program
    inputs = [*command, *args.tables]
    check_output_path(
        "--save", args.save, check_run_path, [*inputs, args.baseline, args.save_baseline]
    )
    check_output_path("--save-baseline", args.save_baseline, check_baseline_path, inputs)
    if not command:
        raise InputError(
            "give the program to run after --, as in `gensim run --device 'HD 4600' -- ./app`"
        )
    devices, drivers, targets = choices.selection_of(args, per_product=True)
    policy = policy_of(args, targets)
    args.cleanup_after_report.enter_context(deferring_signals(then_deliver=False))
    outcome = run_program(
        command,
        devices,
        choices.kernel_of(args),
        driver=drivers,
        platform=args.platform,
        stdout_to_stderr=args.format != "table",
        keep_going=args.keep_going,
        hide=choices.split_names(args.hide),
    )
    outcome.was_strict = policy.strict
    report = program_report(outcome, policy, args.all)
    if command == args.program and any(argument.startswith("--") for argument in command[1:]):
        note = (
            f"The flags after {command[0]} were passed to the program. Put gensim's flags before "
            "the program's name."
        )
        report = report.with_notes(note)
    return write_output_file(with_saved_baseline(report, args, outcome), args.save, outcome.save)
