"""The `gensim devices` command, which lists the GPUs that Beignet supports."""

from argparse import ArgumentParser, Namespace

from device_tables import find_revision, revisions
from device_tables.names.revisions import DEBIAN, REFERENCE
from device_tables.selection import select_targets
from gensim.output.blocks import Report
from gensim.output.wording import counted
from gensim.tools.tables.devices import devices_report

from . import choices, options


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "name",
        nargs="*",
        metavar="NAME",
        help="a GPU to show in detail, with its PCI ids and product names",
    )
    options.add_driver(parser, REFERENCE)
    options.add_device(parser)


def run(args: Namespace) -> Report:
    """Lists the GPUs, or shows the named GPUs in detail."""
    if args.name:
        args.device = [*(args.device or ()), " ".join(args.name)]
    notes = []
    if args.device and not (args.driver or args.tables):
        # Show the requested GPU even if the default revision is too old to support it.
        devices = [target.device for target in select_targets(choices.device_names(args), "all")]
        if not any(map(find_revision(REFERENCE).supports, devices)):
            args.driver = [
                next(
                    revision.name
                    for revision in revisions()
                    if all(map(revision.supports, devices))
                )
            ]
            notes.append(
                f"Beignet {REFERENCE} does not support this GPU. The first revision that does is "
                f"{args.driver[0]}."
            )
    targets = choices.selection_of(args).targets
    if not args.device and (
        unlisted := find_revision(DEBIAN).rows.keys() - {target.device.key for target in targets}
    ):
        notes.append(
            f"Debian's build supports {counted(len(unlisted), 'more GPU')}, which --driver debian "
            "also lists."
        )
    return devices_report(targets, in_full=bool(args.device)).with_notes(*notes)
