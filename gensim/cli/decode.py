"""The `gensim decode` command, which decodes a GPGPU_WALKER command."""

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
        "dwords",
        nargs="*",
        metavar="DWORD",
        help="the command's dwords, in hexadecimal or as a C array (default: read standard input)",
    )


def run(args: Namespace) -> Report:
    """Decodes the GPGPU_WALKER command given as arguments or on standard input."""
    text = " ".join(args.dwords)
    if text == "-" or not (text or (sys.stdin and sys.stdin.isatty())):
        with open_text("-") as file:
            text = read_document(file)
    if not text.strip():
        raise InputError("the input is empty. Give the dwords of a GPGPU_WALKER in hexadecimal")
    return decode_report(decode(text))
