"""The `gensim explain` command, which explains a bug report or an error message."""

import os
import re
import sys
from argparse import ArgumentParser, Namespace

from device_tables import InputError
from gensim.output.blocks import Report
from gensim.readers.files import open_text, read_document
from gensim.tools.explain.explanation import explain
from gensim.tools.explain.report import explain_report

from . import choices, options


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "text",
        nargs="*",
        metavar="FILE|TEXT",
        help="the text to explain, a file that contains the text, or - for standard input",
    )
    options.add_driver(parser, "the version named in the text")
    parser.add_argument("--device", action="append", help="the GPU, if the text does not name one")


def run(args: Namespace) -> Report:
    """Explains the named files, or the arguments themselves if they are not file names."""
    if not args.text and sys.stdin and sys.stdin.isatty():
        raise InputError(
            "give a file or some text to explain, or give - to paste text and end with Ctrl-D"
        )
    arguments = args.text or ["-"]
    if all(
        argument == "-"
        or os.path.exists(argument)
        or re.fullmatch(r"[\w./~-]*\.(?:txt|log|json|md|gz)", argument)
        for argument in arguments
    ):
        text = "\n".join(map(_read, arguments))
    else:
        text = " ".join(arguments)
    drivers = choices.revisions_of(args) if args.driver or args.tables else None
    return explain_report(explain(text, choices.split_names(args.device) or None, driver=drivers))


def _read(path: str) -> str:
    with open_text(path) as file:
        return read_document(file)
