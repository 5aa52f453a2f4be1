"""gensim decode"""

import sys
from argparse import ArgumentParser, Namespace

from device_tables import InputError
from gensim.hardware import decode
from gensim.output.blocks import Report
from gensim.readers.files import open_text, read_document
from gensim.tools.dispatch.decode_report import decode_report


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "words",
        nargs="*",
        metavar="WORD",
        help="the dwords in hexadecimal, or a C array; or give them on stdin",
    )


def run(args: Namespace) -> Report:
    """Decodes the walker of the arguments, or of standard input."""
    text = " ".join(args.words)
    if text == "-" or not (text or (sys.stdin and sys.stdin.isatty())):
        with open_text("-") as file:
            text = read_document(file)
    if not text.strip():
        raise InputError("the words must be a walker's dwords in hexadecimal, not empty")
    return decode_report(decode(text))
