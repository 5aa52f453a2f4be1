"""The `gensim table` command, which shows the maximum work-group sizes."""

from argparse import ArgumentParser, Namespace

from device_tables.names.revisions import REFERENCE
from gensim.output.blocks import Report
from gensim.tools.tables.limits import limits_report, max_wg_sizes_of

from . import choices, options


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_driver(parser, REFERENCE)
    options.add_device(parser)
    options.add_kernel(parser, size_properties=())


def run(args: Namespace) -> Report:
    """Reports the maximum work-group sizes, with a note if the last release's sizes differ."""
    targets, kernels = choices.selection_of(args).targets, choices.kernel_of(args).variants()
    report = limits_report(targets, kernels)
    target_pairs = [(target, choices.under_last_release(args, target)) for target in targets]
    if any(
        release_target
        and max_wg_sizes_of(release_target, kernels) != max_wg_sizes_of(target, kernels)
        for target, release_target in target_pairs
    ):
        return report.with_notes(choices.release_note("has different limits"))
    return report
