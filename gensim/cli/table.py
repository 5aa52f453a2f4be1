"""gensim table"""

from argparse import ArgumentParser, Namespace

from device_tables.names.revisions import REFERENCE
from gensim.output.blocks import Report
from gensim.tools.tables.limits import limits_of, limits_report

from . import choices, options


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_driver(parser, REFERENCE)
    options.add_device(parser)
    options.add_kernel(parser, sized=())


def run(args: Namespace) -> Report:
    """Shows the limits, and notes if the last release has others."""
    targets, kernels = choices.selection_of(args).targets, choices.kernel_of(args).variants()
    report = limits_report(targets, kernels)
    released = [(target, choices.under_last_release(args, target)) for target in targets]
    if any(
        other and limits_of(other, kernels) != limits_of(target, kernels)
        for target, other in released
    ):
        return report.with_notes(choices.release_note("has other limits"))
    return report
