"""gensim compiler"""

from argparse import ArgumentParser, Namespace

from gensim.compiler import HOW_TO_GET, find_compiler
from gensim.compiler.building import check_compiler
from gensim.compiler.package import FILE, install
from gensim.output.blocks import Report, csv_columns


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "action",
        nargs="?",
        choices=["install"],
        help="unpack Debian's package into your data folder",
    )
    parser.add_argument(
        "deb",
        nargs="?",
        metavar="FILE.deb|ADDRESS",
        help=(
            f"{FILE}, or the address of that file or of a Debian mirror or archive (default: this "
            "machine's mirror)"
        ),
    )


def run(args: Namespace) -> Report:
    """Installs the compiler if asked to, and says which one is in use."""
    blocks = []
    if args.action:
        blocks.append(f"The compiler is installed in {install(args.deb).folder}.")
    columns = csv_columns("folder origin debian")
    if (compiler := find_compiler()) is None:
        if args.action:
            return Report(dict.fromkeys(columns), blocks, columns)
        advice = f"Beignet's compiler is not in use. To get it, {HOW_TO_GET}."
        return Report(dict.fromkeys(columns), [advice], columns, status=1)
    check_compiler(compiler)
    blocks.append(
        f"In use is {compiler.library}, {compiler.origin}. {compiler.note_on_its_facts()}"
    )
    data = {
        "folder": str(compiler.folder),
        "origin": compiler.origin,
        "debian": compiler.is_debians,
    }
    return Report(data, blocks, columns)
