"""gensim explain"""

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
        help="a file, the text itself, or - for standard input",
    )
    options.add_driver(parser, "what the text says")
    parser.add_argument(
        "--device", action="append", help="the GPU, where the text does not name it"
    )


def run(args: Namespace) -> Report:
    """Explains the files, or the arguments themselves if they name no file."""
    if not args.text and sys.stdin and sys.stdin.isatty():
        raise InputError("give a file or some text, or - to paste it and end with Ctrl-D")
    words = args.text or ["-"]
    if all(
        word == "-"
        or os.path.exists(word)
        or re.fullmatch(r"[\w./~-]*\.(?:txt|log|json|md|gz)", word)
        for word in words
    ):
        text = "\n".join(map(_read, words))
    else:
        text = " ".join(words)
    drivers = choices.revisions_of(args) if args.driver or args.tables else None
    return explain_report(explain(text, choices.split(args.device) or None, driver=drivers))


def _read(path: str) -> str:
    with open_text(path) as file:
        return read_document(file)
