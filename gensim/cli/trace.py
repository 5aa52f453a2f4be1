"""gensim trace"""

import os
import re
import shlex
import shutil
from argparse import ArgumentParser, Namespace
from functools import partial

from device_tables import InputError
from device_tables.errors import must_be
from gensim.children import require_pyopencl
from gensim.programs.pyopencl.entrance import through_hooks
from gensim.programs.running import run_on
from gensim.report.blocks import Report

from . import programs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--once", action="store_true", help="run the program once, and vouch only for the GPUs that this serves"
    )
    programs.add_arguments(parser, "-- app.py ARGS", "or: -- -m module ARGS", device_is_required=False)


def run(args: Namespace) -> Report:
    command = _command(args.program)
    require_pyopencl()
    return programs.report_of(
        args, command, partial(run_on, partial(through_hooks, command), shares_runs=True, once=args.once)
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
