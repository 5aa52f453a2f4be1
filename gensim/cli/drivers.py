"""The `gensim drivers` command, which lists Beignet's revisions."""

from argparse import ArgumentParser, Namespace

from device_tables.selection import select_revisions
from gensim.output.blocks import Report
from gensim.tools.tables.drivers import drivers_report

from . import choices, options


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_driver(parser, "all")


def run(args: Namespace) -> Report:
    """Lists the chosen Beignet revisions and the changes in each revision."""
    forks = choices.forks_of(args)
    chosen = select_revisions(choices.split_names(args.driver) or "all", forks)
    choices.warn_about_unused_forks(forks, chosen)
    return drivers_report(chosen)
