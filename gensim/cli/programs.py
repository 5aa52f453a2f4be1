"""What `gensim run` and `gensim trace` share: their flags, and the way from an outcome to the report and its file."""

from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Callable, Sequence

from device_tables import Target
from gensim.programs.outcome import ProgramOutcome
from gensim.programs.settings import Settings
from gensim.programs.signals import holding_signals
from gensim.report.blocks import Report
from gensim.report.programs import program_report

from . import choices, options
from .writing import after_writing, check_save


def add_arguments(parser: ArgumentParser, metavar: str, about: str, device_is_required: bool) -> None:
    options.add_judging(parser, device_is_required=device_is_required)
    parser.add_argument(
        "--keep-going",
        action="store_true",
        help="let a build that would kill the compiler only fail, to list every one",
    )
    parser.add_argument("--platform", metavar="TEXT", help="the OpenCL platform that computes, by part of its name")
    parser.add_argument(
        "--save", metavar="FILE", help="write the launches and the verdict as JSON Lines, for `gensim check`"
    )
    parser.add_argument("program", nargs=REMAINDER, metavar=metavar, help=about)


def report_of(
    args: Namespace, command: Sequence[str], outcome_of: Callable[[list[Target], Settings], ProgramOutcome]
) -> Report:
    targets = choices.selection_of(args, real_parts=True).targets
    check_save(args.save, command)
    args.until_printed.enter_context(holding_signals(then_deliver=False))
    outcome = outcome_of(
        targets, Settings(choices.kernel_of(args), args.platform, args.keep_going, args.format != "table")
    )
    outcome.was_strict = args.strict
    report = program_report(outcome, args.strict, args.all, choices.split(args.allow))
    return after_writing(report.with_notes(*choices.misplaced_flags(args)), args.save, outcome.save)
