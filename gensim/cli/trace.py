"""gensim trace"""

import os
import re
import shlex
import shutil
from argparse import REMAINDER, ArgumentParser, Namespace

from device_tables import GensimError, InputError
from device_tables.errors import must_be
from device_tables.revision_names import LAST_RELEASE
from gensim.programs.traced_process import trace_program
from gensim.report.blocks import Report
from gensim.report.programs import program_report
from gensim.wording import joined

from . import choices, options
from .writing import after_writing, check_save


def add_arguments(parser: ArgumentParser) -> None:
    options.add_judging(parser, LAST_RELEASE)
    parser.add_argument(
        "--once", action="store_true", help="run the program once, and vouch only for the GPUs that this serves"
    )
    parser.add_argument("--save", metavar="FILE", help="write the launches as JSON Lines, for `gensim check`")
    parser.add_argument("program", nargs=REMAINDER, metavar="-- app.py ARGS", help="or: -- -m module ARGS")


def run(args: Namespace) -> Report:
    command = _command(args.program)
    devices, drivers, _ = choices.selection_of(args, real_parts=True)
    check_save(args.save, command)
    how = {"driver": drivers, "once": args.once, "stdout_to_stderr": args.format != "table"}
    outcome = trace_program(command, devices, choices.kernel_of(args), **how)
    if not (outcome.launches or outcome.program_status):
        nothing = "the program launched no kernel through pyopencl, so there is nothing to judge"
        raise GensimError(joined(nothing, *outcome.gaps[:1], by=". "))
    report = program_report(outcome, args.strict, args.all)
    return after_writing(
        report.with_notes(*choices.misplaced_flags(args)), args.save if outcome.launches else None, outcome.save
    )


def _command(words: list[str]) -> list[str]:
    command = words[1:] if words[:1] == ["--"] else words
    if len(command) > 1 and re.fullmatch(r"python[\d.]*", os.path.basename(command[0])):
        command = command[1:]
    if len(command) > 1 and command[0] == "-m":
        return command
    is_file = bool(command) and os.path.isfile(command[0])
    if is_file and _is_python(command[0]):
        return command
    if is_file or (command and shutil.which(command[0])):
        raise InputError(
            f"trace takes a Python file, and {command[0]} is not one: "
            f"use `gensim run --device GPU -- {shlex.join(command)}`"
        )
    raise must_be("the program", "a Python file that exists, or -m and a module", " ".join(command))


def _is_python(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            start = file.readline(200)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return path.endswith(".py") or (b"python" in start if start.startswith(b"#!") else b"\0" not in start)
