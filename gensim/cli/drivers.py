"""gensim drivers"""

from argparse import ArgumentParser, Namespace

from device_tables.selection import select_revisions
from gensim.output.blocks import Report
from gensim.tools.tables.drivers import drivers_report

from . import choices, options


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_driver(parser, "all")


def run(args: Namespace) -> Report:
    """Lists the revisions."""
    forks = choices.forks_of(args)
    chosen = select_revisions(choices.split(args.driver) or "all", forks)
    choices.point_out_unused(forks, chosen)
    return drivers_report(chosen)
