"""gensim verify"""

import os
from argparse import ArgumentParser, Namespace

from device_tables.revision_names import REFERENCE
from gensim.output.blocks import Report
from gensim.tools.verify.proving import verify
from gensim.tools.verify.report import verify_report

from . import choices, options


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_driver(parser, REFERENCE)
    options.add_device(parser)
    options.add_kernel(parser, sized=("curbe_bytes",))
    parser.add_argument(
        "--full",
        action="store_true",
        help="try every shape under every driver, not only under patch",
    )
    parser.add_argument(
        "--allow-inherited",
        action="store_true",
        help="exit 0 if a fork fails only as its base does",
    )
    parser.add_argument(
        "--jobs",
        type=int,
        default=os.cpu_count() or 1,
        metavar="N",
        help="processes (default: one a core)",
    )


def run(args: Namespace) -> Report:
    """Tries to prove each property for the chosen drivers and devices."""
    devices, drivers, _ = choices.selection_of(args)
    proofs = verify(
        devices,
        choices.kernel_of(args),
        driver=drivers,
        jobs=args.jobs,
        progress=True,
        full=args.full,
    )
    return verify_report(proofs, args.allow_inherited)
