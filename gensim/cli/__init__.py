"""The `gensim` command line.

Each command is a module with `add_arguments` and `run` functions. Only the module of the chosen
command is imported.
"""

import argparse
import importlib
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.metadata import version
from typing import Any, NoReturn

from device_tables import GensimError, InputError
from device_tables.errors import InputWarning, LikelyCauseWarning, NotCheckedWarning
from gensim.compiler.errors import BuildError
from gensim.output.blocks import Report
from gensim.output.formats import FORMATS, emit, warn
from gensim.system.signals import exiting_on_signals

_COMMANDS_BY_PURPOSE = {
    "to ship an application": {
        "run": "run any OpenCL program as if on an Intel GPU under Beignet",
        "check": "check whether kernel launches will run, from flags or a file",
        "suggest": "choose a local size for a global size",
        "kernels": "show each kernel's SIMD width, local memory and work-group limit",
        "compiler": "install Beignet's kernel compiler, or show which copy is in use",
    },
    "to study or fork the driver": {
        "table": "show the maximum work-group size by GPU, SIMD width and SLM use",
        "devices": "list the GPUs that Beignet supports, with their limits and names",
        "drivers": "list Beignet's revisions and the changes in each revision",
        "dispatch": "simulate one launch in detail, down to GPU threads and SIMD lanes",
        "decode": "decode a GPGPU_WALKER command and show the threads it would start",
        "verify": "prove that no local size that Beignet accepts loses work-items",
        "diff": "show what changed between two Beignet revisions",
    },
    "to understand a machine": {
        "explain": "explain a pasted bug report, error message or lspci line",
        "crosscheck": "compare gensim's predictions with a real GPU or its clinfo output",
    },
}
COMMANDS = {
    name: summary for group in _COMMANDS_BY_PURPOSE.values() for name, summary in group.items()
}


class _StoreOnce(argparse.Action):
    """An argparse action that rejects a flag that is repeated with a different value.

    By default, argparse would silently drop the first value.
    """

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        args: argparse.Namespace,
        value: Any,
        flag: Any = None,
    ) -> None:
        first_values = vars(args).setdefault("first_values", {})
        if flag and first_values.setdefault(self.dest, value) != value:
            parser.error(f"{flag} was given twice with different values, but takes only one")
        setattr(args, self.dest, value)


class Parser(argparse.ArgumentParser):
    """An argument parser that raises InputError for a bad command line."""

    def error(self, message: str) -> NoReturn:
        """Raises InputError instead of printing the usage and exiting, as argparse does."""
        raise InputError(f"{message} (see `{self.prog} --help`)")


def _overview() -> str:
    sections = [
        "Simulates how Beignet, Intel's open-source OpenCL driver, sizes work-groups and\n"
        "dispatches them with the GPU's GPGPU_WALKER command."
    ]
    for purpose, group in _COMMANDS_BY_PURPOSE.items():
        lines = [f"  {name:<12}{summary}" for name, summary in group.items()]
        sections.append("\n".join([f"{purpose}:", *lines]))
    return "\n\n".join(sections)


def _parser_for(chosen: str | None) -> argparse.ArgumentParser:
    """Builds a parser that lists every command but has only the chosen command's flags."""
    parser = Parser(
        prog="gensim",
        description=_overview(),
        epilog=(
            "SLM is shared local memory (OpenCL's __local).\n\n"
            "The exit status is 0 if everything was checked and passed, 1 if a problem was\n"
            "found, and 2 if the input is invalid or something could not be checked."
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--version", action="version", version=f"gensim {version('beignet-gensim')}"
    )
    commands = parser.add_subparsers(
        dest="command",
        metavar="COMMAND",
        help="a command from the list above; `gensim COMMAND --help` shows its flags",
    )
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, description=summary, allow_abbrev=False)
        if name == chosen:
            command.register("action", None, _StoreOnce)
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.add_argument(
                "--format",
                choices=FORMATS,
                default="table",
                type=str.lower,
                help="the output format (default: table)",
            )
            command.set_defaults(run=module.run)
    return parser


def _run_command(args: argparse.Namespace) -> Report:
    """Runs the chosen command and returns its report, with any input warnings as notes."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", InputWarning)
        try:
            report: Report = args.run(args)
        except GensimError as error:
            if not isinstance(error, BuildError):
                hints = [
                    str(warning.message)
                    for warning in caught
                    if issubclass(warning.category, LikelyCauseWarning)
                ]
                error.args = (". ".join([str(error), *hints[:1]]),)
                raise
            report = error.report()
    is_partial = any(warning.category is NotCheckedWarning for warning in caught)
    if is_partial and report.status == 0 and getattr(args, "strict", None) is not False:
        report = report._replace(status=2)
    notes = _notes_from_warnings(caught, getattr(args, "all", False))
    return report._replace(notes=notes).with_notes(*report.notes)


def _notes_from_warnings(caught: list[warnings.WarningMessage], shows_all: bool) -> list[str]:
    """Converts input warnings to notes, keeping at most three notes of each kind without --all.

    The limit is needed because every line of a file may cause a similar warning.
    """
    by_kind: dict[str, list[str]] = {}
    for note in dict.fromkeys(
        str(warning.message) for warning in caught if issubclass(warning.category, InputWarning)
    ):
        by_kind.setdefault(re.sub(r"\d[\dx,.E+]*", "", note), []).append(note)
    return [
        note
        for similar in by_kind.values()
        for note in (
            similar
            if shows_all or len(similar) <= 3
            else [*similar[:2], f"{similar[2]} Similar notes omitted: {len(similar) - 3:,}."]
        )
    ]


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a gensim command, prints its report or error message, and returns the exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if sys.stdout is None:
            raise InputError("standard output is closed, so there is nowhere to print the report")
        args = _parser_for(arguments[0] if arguments else None).parse_args(arguments or ["--help"])
        if args.command is None:
            raise InputError("no command was given (see `gensim --help`)")
        with exiting_on_signals(), ExitStack() as args.cleanup_after_report:
            report = _run_command(args)
            emit(report, args.format)
    except SystemExit as exit_request:
        return int(exit_request.code or 0)
    except GensimError as error:
        warn(f"error: {error}", error.commands)
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python flushes stdout again at exit. Point stdout at /dev/null so that the flush succeeds.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141
        warn(f"error: {error}")
        return 2
    return int(report.status)
