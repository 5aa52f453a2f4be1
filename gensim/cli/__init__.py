"""The command line.

Each command is a module with `add_arguments` and `run`, loaded only when chosen.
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
from device_tables.errors import InputWarning, LikelyCause, NotJudged
from gensim.compiler.errors import BuildError
from gensim.output.blocks import Report
from gensim.output.formats import FORMATS, emit, warn
from gensim.system.signals import exiting_on_signals

_GROUPS = {
    "to ship an application": {
        "run": "run any OpenCL program as if on a GPU under Beignet",
        "check": "tell whether launches will run, from flags, a table, JSON or a call log",
        "suggest": "choose a local size for a global size",
        "kernels": "show the SIMD width, SLM and largest group of each kernel in a source file",
        "compiler": "show or install Beignet's compiler",
    },
    "to study or fork the driver": {
        "table": "show the largest work-group by GPU, SIMD width and SLM",
        "devices": "list the GPUs, with their figures and names",
        "drivers": "list Beignet's revisions, and what each changed",
        "dispatch": "show what becomes of one launch, down to threads and lanes",
        "decode": "show a GPGPU_WALKER's fields, and what it would run",
        "verify": "prove that no accepted local size loses a work-item",
        "diff": "show what changed between two revisions",
    },
    "to understand a machine": {
        "explain": "say what a pasted bug report, error message or lspci line means",
        "crosscheck": "hold the model against a real machine, or against its clinfo output",
    },
}
COMMANDS = {name: summary for group in _GROUPS.values() for name, summary in group.items()}


class _Once(argparse.Action):
    """Stores a flag's value. Of two different ones, argparse would silently drop the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        args: argparse.Namespace,
        value: Any,
        flag: Any = None,
    ) -> None:
        given = vars(args).setdefault("values_given", {})
        if flag and given.setdefault(self.dest, value) != value:
            parser.error(f"{flag} must be given once, not twice")
        setattr(args, self.dest, value)


class Parser(argparse.ArgumentParser):
    """An argument parser whose errors are gensim's own."""

    def error(self, message: str) -> NoReturn:
        """Raises InputError, where argparse would print its usage and exit."""
        raise InputError(f"{message} (see `{self.prog} --help`)")


def _overview() -> str:
    sections = [
        "Simulates how Beignet sizes OpenCL work-groups and dispatches them with GPGPU_WALKER."
    ]
    for purpose, group in _GROUPS.items():
        lines = [f"  {name:<12}{summary}" for name, summary in group.items()]
        sections.append("\n".join([f"{purpose}:", *lines]))
    return "\n\n".join(sections)


def _parser_for(chosen: str | None) -> argparse.ArgumentParser:
    """Makes the parser, with the flags of the chosen command alone."""
    parser = Parser(
        prog="gensim",
        description=_overview(),
        epilog=(
            "The exit status is 0 if all was seen and is well, 1 for a finding, and 2 for bad "
            "input\nor for something that could not be judged."
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--version", action="version", version=f"gensim {version('beignet-gensim')}"
    )
    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", help="one of those above; --help shows its flags"
    )
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, description=summary, allow_abbrev=False)
        if name == chosen:
            command.register("action", None, _Once)
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.add_argument(
                "--format",
                choices=FORMATS,
                default="table",
                type=str.lower,
                help="(default: table)",
            )
            command.set_defaults(run=module.run)
    return parser


def _answer(args: argparse.Namespace) -> Report:
    """The command's report, with what was pointed out on the way as its first notes."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", InputWarning)
        try:
            report: Report = args.run(args)
        except GensimError as error:
            if not isinstance(error, BuildError):
                hints = [
                    str(warning.message)
                    for warning in caught
                    if issubclass(warning.category, LikelyCause)
                ]
                error.args = (". ".join([str(error), *hints[:1]]),)
                raise
            report = error.report()
    is_partial = any(warning.category is NotJudged for warning in caught)
    if is_partial and report.status == 0 and getattr(args, "strict", None) is not False:
        report = report._replace(status=2)
    return report._replace(notes=_notes(caught)).with_notes(*report.notes)


def _notes(caught: list[warnings.WarningMessage]) -> list[str]:
    """Turns warnings into notes, at most three of a kind, as every line of a file may have one."""
    by_kind: dict[str, list[str]] = {}
    for note in dict.fromkeys(
        str(warning.message) for warning in caught if issubclass(warning.category, InputWarning)
    ):
        by_kind.setdefault(re.sub(r"\d[\dx,.E+]*", "", note), []).append(note)
    return [
        note
        for same in by_kind.values()
        for note in (
            same
            if len(same) <= 3
            else [*same[:2], f"{same[2]} There are {len(same) - 3:,} more like it."]
        )
    ]


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command line, prints its answer or its error, and gives the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if sys.stdout is None:
            raise InputError("standard output is closed, so there is nowhere to print the answer")
        args = _parser_for(words[0] if words else None).parse_args(words or ["--help"])
        if args.command is None:
            raise InputError("a command must be given (see `gensim --help`)")
        with exiting_on_signals(), ExitStack() as args.until_printed:
            report = _answer(args)
            emit(report, args.format)
    except SystemExit as finished:
        return int(finished.code or 0)
    except GensimError as error:
        warn(f"error: {error}", error.commands)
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
