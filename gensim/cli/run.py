"""gensim run"""

from argparse import REMAINDER, ArgumentParser, Namespace

from device_tables import InputError
from gensim.output.blocks import Report
from gensim.system.signals import holding_signals
from gensim.tools.run.baseline import check_baseline_path
from gensim.tools.run.report import program_report
from gensim.tools.run.running import run as run_program
from gensim.tools.run.saved_run import check_run_path

from . import choices, options
from .check import policy_of, with_saved_baseline
from .writing import after_writing, check_output


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_judging(parser, device_is_required=True)
    parser.add_argument(
        "--keep-going",
        action="store_true",
        help="let a build that would kill the compiler only fail, to list every one",
    )
    parser.add_argument(
        "--hide",
        action="append",
        metavar="EXTENSION",
        help="hide an extension or an image format such as RG, to test the program's other path",
    )
    parser.add_argument(
        "--platform", metavar="TEXT", help="the OpenCL platform that computes, by part of its name"
    )
    parser.add_argument(
        "--save",
        metavar="FILE",
        help="write the launches and the verdict as JSON Lines, for `gensim check`",
    )
    parser.add_argument("program", nargs=REMAINDER, metavar="-- PROGRAM ARGS", help="any command")


def run(args: Namespace) -> Report:
    """Runs the program on each GPU, and saves the outcome if asked to."""
    command = args.program[1:] if args.program[:1] == ["--"] else args.program
    inputs = [*command, *args.tables]
    check_output("--save", args.save, check_run_path, [*inputs, args.baseline, args.save_baseline])
    check_output("--save-baseline", args.save_baseline, check_baseline_path, inputs)
    if not command:
        raise InputError(
            "a program must be given after --, as in `gensim run --device 'HD 4600' -- ./app`"
        )
    devices, drivers, targets = choices.selection_of(args, real_parts=True)
    policy = policy_of(args, targets)
    args.until_printed.enter_context(holding_signals(then_deliver=False))
    outcome = run_program(
        command,
        devices,
        choices.kernel_of(args),
        driver=drivers,
        platform=args.platform,
        stdout_to_stderr=args.format != "table",
        keep_going=args.keep_going,
        hide=choices.split(args.hide),
    )
    outcome.was_strict = policy.strict
    report = program_report(outcome, policy, args.all)
    if command == args.program and any(word.startswith("--") for word in command[1:]):
        note = f"The flags after {command[0]} went to the program. Put gensim's own before it."
        report = report.with_notes(note)
    return after_writing(with_saved_baseline(report, args, outcome), args.save, outcome.save)
