"""gensim diff"""

from argparse import ArgumentParser, Namespace

from device_tables import find_device, find_revision
from device_tables.selection import select_devices
from gensim.output.blocks import Report
from gensim.tools.tables.diff import diff
from gensim.tools.tables.diff_report import diff_report

from . import choices, options


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("before", metavar="A", help="a revision of Beignet")
    parser.add_argument("after", metavar="B", help="another, or the name of a fork in --tables")
    options.add_tables(parser)
    options.add_device(parser)
    options.add_kernel(parser, sized=())


def run(args: Namespace) -> Report:
    """Compares the two revisions."""
    forks = choices.forks_of(args)
    ends = before, after = [find_revision(name, forks) for name in (args.before, args.after)]
    choices.point_out_unused(forks, ends)
    devices = [
        find_device(d, args.eus, args.subslices)
        for d in select_devices(choices.device_names(args), ends)
    ]
    return diff_report(
        before, after, devices, diff(before, after, devices, choices.kernel_of(args))
    )
