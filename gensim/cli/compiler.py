"""The `gensim compiler` command, which installs or locates Beignet's kernel compiler."""

from argparse import ArgumentParser, Namespace

from gensim.compiler import INSTALL_ADVICE, find_compiler
from gensim.compiler.building import check_compiler
from gensim.compiler.package import FILE, install
from gensim.output.blocks import Report, csv_columns


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "action",
        nargs="?",
        choices=["install"],
        help="unpack the compiler from Debian's Beignet package into your user data folder",
    )
    parser.add_argument(
        "deb",
        nargs="?",
        metavar="FILE.deb|URL",
        help=(
            f"where to get the package: the path or URL of {FILE}, or the URL of a Debian mirror "
            "or archive (default: this machine's Debian mirror)"
        ),
    )


def run(args: Namespace) -> Report:
    """Installs the compiler if requested, and reports which compiler is in use."""
    blocks = []
    if args.action:
        blocks.append(f"The compiler is installed in {install(args.deb).folder}.")
    columns = csv_columns("folder origin debian")
    if (compiler := find_compiler()) is None:
        if args.action:
            return Report(dict.fromkeys(columns), blocks, columns)
        advice = f"Beignet's compiler is not in use. To get it, {INSTALL_ADVICE}."
        return Report(dict.fromkeys(columns), [advice], columns, status=1)
    check_compiler(compiler)
    blocks.append(
        f"The compiler in use is {compiler.library}, {compiler.origin}. "
        f"{compiler.provenance_note()}"
    )
    data = {
        "folder": str(compiler.folder),
        "origin": compiler.origin,
        "debian": compiler.is_debian_build,
    }
    return Report(data, blocks, columns)
