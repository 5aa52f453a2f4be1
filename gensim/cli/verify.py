"""gensim verify"""

import os
from argparse import ArgumentParser, Namespace

from device_tables.names.revisions import REFERENCE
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
    options.add_strict(parser, "whether a hazard that a fork adds fails")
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
    has_fork = any(revision.file for revision in drivers)
    for flag, is_given in {
        "--allow-inherited": args.allow_inherited,
        "--no-strict": args.strict is False,
    }.items():
        choices.point_out_idle(flag, is_given and not has_fork, "no fork is being proved")
    proofs = verify(
        devices,
        choices.kernel_of(args),
        driver=drivers,
        jobs=args.jobs,
        progress=True,
        full=args.full,
        strict=args.strict is not False,
    )
    return verify_report(proofs, args.allow_inherited)
