"""The `gensim verify` command, which proves that no accepted local size loses work-items."""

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
    options.add_kernel(parser, size_properties=("curbe_bytes",))
    parser.add_argument(
        "--full",
        action="store_true",
        help="try every x*y*z shape of each work-group size under every revision (default: only "
        "under the revision named 'patch' and its forks)",
    )
    parser.add_argument(
        "--allow-inherited",
        action="store_true",
        help="exit with status 0 if a fork's only failures also occur in its base revision",
    )
    options.add_strict(
        parser, "fail if a fork adds a hazard: a launch whose result Intel's manuals do not define"
    )
    parser.add_argument(
        "--jobs",
        type=int,
        default=os.cpu_count() or 1,
        metavar="N",
        help="the number of worker processes (default: one per CPU core)",
    )


def run(args: Namespace) -> Report:
    """Runs the proof for each chosen driver and device, and reports which properties hold."""
    devices, drivers, _ = choices.selection_of(args)
    has_fork = any(revision.file for revision in drivers)
    for flag, is_given in {
        "--allow-inherited": args.allow_inherited,
        "--no-strict": args.strict is False,
    }.items():
        choices.warn_if_no_effect(flag, is_given and not has_fork, "no fork is being verified")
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
