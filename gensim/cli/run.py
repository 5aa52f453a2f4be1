"""gensim run"""

from argparse import REMAINDER, ArgumentParser, Namespace

from device_tables import InputError
from device_tables.revision_names import LAST_RELEASE
from gensim.programs import running
from gensim.report.blocks import Report
from gensim.report.programs import program_report

from . import choices, options
from .writing import after_writing, check_save


def add_arguments(parser: ArgumentParser) -> None:
    options.add_judging(parser, LAST_RELEASE, device_is_required=True)
    parser.add_argument(
        "--allow",
        action="append",
        metavar="KERNEL",
        help="excuse this kernel's refusals, which the program provokes on purpose; `build` excuses refused builds",
    )
    parser.add_argument("--platform", metavar="TEXT", help="the OpenCL platform that computes, by part of its name")
    parser.add_argument("--save", metavar="FILE", help="write the launches as JSON Lines, for `gensim check`")
    parser.add_argument("program", nargs=REMAINDER, metavar="-- PROGRAM ARGS", help="any command")


def run(args: Namespace) -> Report:
    command = args.program[1:] if args.program[:1] == ["--"] else args.program
    if not command:
        raise InputError("a program must be given after --, as in `gensim run --device 'HD 4600' -- ./app`")
    devices, drivers, _ = choices.selection_of(args, real_parts=True)
    check_save(args.save, command)
    how = {"driver": drivers, "platform": args.platform, "stdout_to_stderr": args.format != "table"}
    outcome = running.run(command, devices, choices.kernel_of(args), **how)
    report = program_report(outcome, args.strict, args.all, choices.split(args.allow))
    return after_writing(
        report.with_notes(*choices.misplaced_flags(args)), args.save if outcome.launches else None, outcome.save
    )
