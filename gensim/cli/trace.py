"""gensim trace"""

import os
import re
from argparse import REMAINDER, ArgumentParser, Namespace

from device_tables import GensimError
from device_tables.errors import must_be
from gensim.opencl.program import run_traced
from gensim.opencl.tracing import Trace
from gensim.readers.files import check_writable

from . import options
from .check import add_judging_arguments, report_on
from .output import Report


def add_arguments(parser: ArgumentParser) -> None:
    add_judging_arguments(parser)
    parser.add_argument("--save", metavar="FILE", help="write the launches as JSON Lines, for `gensim check`")
    parser.add_argument("program", nargs=REMAINDER, metavar="-- app.py ARGS", help="or: -- -m module ARGS")


def run(args: Namespace) -> Report:
    command = _command(args.program)
    trace = Trace(options.targets_of(args, real_parts=True), options.kernel_of(args))
    if args.save:
        check_writable(args.save)
        if os.path.realpath(args.save) == os.path.realpath(command[0]):
            raise must_be("--save", "a file other than the program", args.save)
    status = run_traced(command, trace, stdout_to_stderr=args.format != "table")

    notes = [f"The program ended with status {status}, so later launches may be missing."] if status else []
    if args.program[0] != "--" and any(word.startswith("--") for word in command[1:]):
        notes.append(f"The flags after {command[0]} went to the program. Put gensim's own before it.")
    if not trace.launches:
        if not status:
            raise GensimError("the program launched no kernel through pyopencl, so there is nothing to judge")
        return Report([], ["The program launched no kernel."], status, notes)
    if args.save:
        trace.save(args.save)
    report = report_on(trace.check(), trace.targets, args, notes)
    return report._replace(status=status or report.status)


def _command(words: list[str]) -> list[str]:
    command = words[1:] if words[:1] == ["--"] else words
    if len(command) > 1 and re.fullmatch(r"python[\d.]*", os.path.basename(command[0])):
        command = command[1:]
    if not command or not (len(command) > 1 if command[0] == "-m" else os.path.isfile(command[0])):
        raise must_be("the program", "a Python file that exists, or -m and a module", " ".join(command))
    return command
