"""gensim run"""

import os
from argparse import REMAINDER, ArgumentParser, Namespace

from device_tables import InputError
from device_tables.errors import must_be
from gensim.output.blocks import Report
from gensim.system.saving import check_writable
from gensim.system.signals import holding_signals
from gensim.tools.run.report import program_report
from gensim.tools.run.running import run as run_program

from . import choices, options
from .writing import after_writing


def add_arguments(parser: ArgumentParser) -> None:
    options.add_judging(parser, device_is_required=True)
    parser.add_argument(
        "--keep-going",
        action="store_true",
        help="let a build that would kill the compiler only fail, to list every one",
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
    command = args.program[1:] if args.program[:1] == ["--"] else args.program
    if not command:
        raise InputError(
            "a program must be given after --, as in `gensim run --device 'HD 4600' -- ./app`"
        )
    devices, drivers, _ = choices.selection_of(args, real_parts=True)
    if args.save is not None:
        check_writable(args.save)
        if os.path.isfile(args.save) and os.path.realpath(args.save) in map(
            os.path.realpath, command
        ):
            raise must_be("--save", "a file other than the program and its arguments", args.save)
    args.until_printed.enter_context(holding_signals(then_deliver=False))
    outcome = run_program(
        command,
        devices,
        choices.kernel_of(args),
        driver=drivers,
        platform=args.platform,
        stdout_to_stderr=args.format != "table",
        keep_going=args.keep_going,
    )
    outcome.was_strict = args.strict
    report = program_report(
        outcome, strict=args.strict, list_all=args.all, allowed=choices.split(args.allow)
    )
    if command == args.program and any(word.startswith("--") for word in command[1:]):
        report = report.with_notes(
            f"The flags after {command[0]} went to the program. Put gensim's own before it."
        )
    return after_writing(report, args.save, outcome.save)
