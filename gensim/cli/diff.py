"""The `gensim diff` command, which compares two Beignet revisions."""

from argparse import ArgumentParser, Namespace

from device_tables import find_device, find_revision
from device_tables.selection import select_devices
from gensim.output.blocks import Report
from gensim.tools.tables.diff import diff
from gensim.tools.tables.diff_report import diff_report

from . import choices, options


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "before",
        metavar="A",
        help="the Beignet revision to compare from, as listed by `gensim drivers`",
    )
    parser.add_argument(
        "after", metavar="B", help="the revision to compare to, or the name of a fork from --tables"
    )
    options.add_tables(parser)
    options.add_device(parser)
    options.add_kernel(parser, size_properties=())


def run(args: Namespace) -> Report:
    """Compares the two revisions."""
    forks = choices.forks_of(args)
    compared = before, after = [find_revision(name, forks) for name in (args.before, args.after)]
    choices.warn_about_unused_forks(forks, compared)
    devices = [
        find_device(device, args.eus, args.subslices)
        for device in select_devices(choices.device_names(args), compared)
    ]
    return diff_report(
        before, after, devices, diff(before, after, devices, choices.kernel_of(args))
    )
