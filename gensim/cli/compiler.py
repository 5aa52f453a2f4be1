"""gensim compiler"""

import signal
import sys
from argparse import ArgumentParser, Namespace

from gensim.compiler import HOW_TO_GET, compile_kernels, find_compiler
from gensim.compiler.package import FILE, install
from gensim.report.blocks import Report

TABLES_HELP = "has no effect here"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["install"], help="unpack Debian's package into your data folder")
    parser.add_argument("deb", nargs="?", metavar="FILE.deb", help=f"{FILE}; without it, apt fetches it")


def run(args: Namespace) -> Report:
    blocks = []
    if args.action:
        # Ending by an exception lets the install remove its draft.
        before = {n: signal.signal(n, lambda n, _: sys.exit(128 + n)) for n in (signal.SIGTERM, signal.SIGHUP)}
        try:
            blocks.append(f"The compiler is installed in {install(args.deb).folder}.")
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
    if (compiler := find_compiler()) is None:
        data = {"folder": None, "origin": None, "debian": None}
        return Report(data, blocks or [f"Beignet's compiler is not in use. To get it, {HOW_TO_GET}."], int(not blocks))
    compile_kernels("kernel void works(global int *out) { out[0] = 1; }", "hsw-gt2")
    blocks.append(f"In use is {compiler.library}, {compiler.origin}. {compiler.whose_facts}")
    return Report({"folder": str(compiler.folder), "origin": compiler.origin, "debian": compiler.is_debians}, blocks)
