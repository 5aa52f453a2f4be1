"""The command line. Each command is a module with `add_arguments` and `run`, loaded only when chosen."""

import argparse
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from device_tables import GensimError, InputError
from device_tables.errors import InputWarning

from .output import FORMATS, emit, warn

COMMANDS = {
    "table": "the maximum work-group size by device, SIMD width and SLM",
    "devices": "the GPUs: rows, names and work-items in flight",
    "drivers": "Beignet's revisions, and what each changed",
    "dispatch": "what becomes of one launch, down to threads and lanes",
    "decode": "a GPGPU_WALKER's fields, and what it would run",
    "verify": "prove that no legal local size loses a work-item",
    "diff": "what changed between two revisions",
    "check": "will these launches run? From flags, CSV, JSON Lines or an Intercept Layer log",
    "suggest": "the best local sizes for a global size",
    "trace": "run a pyopencl program, and check its launches",
    "crosscheck": "hold the model against a real machine, or its clinfo output",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"gensim {version('beignet-gensim')}")
        parser.exit()


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="gensim",
        description="Simulates how Beignet sizes OpenCL work-groups and dispatches them with GPGPU_WALKER.",
        epilog="Exit status: 0 all is well, 1 a finding, 2 bad input.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name in [chosen] if chosen in COMMANDS else COMMANDS:
        summary = COMMANDS[name]
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == chosen:
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.add_argument(
                "--tables", action="append", default=[], metavar="FILE.toml", help="a fork's own revision"
            )
            command.add_argument("--format", choices=FORMATS, default="table", type=str.lower)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = _parser(words[0] if words else None).parse_args(words or ["--help"])
        if args.command is None:
            raise InputError("a command must be given (see `gensim --help`)")
        with warnings.catch_warnings(record=True) as doubts:
            warnings.simplefilter("default", InputWarning)
            report = args.run(args)
        doubted = [str(doubt.message) for doubt in doubts if doubt.category is InputWarning]
        emit(report._replace(notes=[*dict.fromkeys(doubted), *report.notes]), args.format)
    except SystemExit as finished:
        return int(finished.code or 0)
    except GensimError as error:
        warn(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python flushes stdout once more on its way out, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141
        warn(f"error: {error}")
        return 2
    return int(report.status)
