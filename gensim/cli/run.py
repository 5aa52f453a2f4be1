"""gensim run"""

from argparse import ArgumentParser, Namespace
from functools import partial

from device_tables import InputError
from gensim.programs.running import run_program
from gensim.report.blocks import Report

from . import programs


def add_arguments(parser: ArgumentParser) -> None:
    programs.add_arguments(parser, "-- PROGRAM ARGS", "any command", device_is_required=True)


def run(args: Namespace) -> Report:
    command = args.program[1:] if args.program[:1] == ["--"] else args.program
    if not command:
        raise InputError("a program must be given after --, as in `gensim run --device 'HD 4600' -- ./app`")
    return programs.report_of(args, command, partial(run_program, command))
