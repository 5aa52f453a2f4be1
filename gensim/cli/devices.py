"""gensim devices"""

from argparse import ArgumentParser, Namespace

from device_tables import find_revision, revisions
from device_tables.names.revisions import DEBIAN, REFERENCE
from device_tables.selection import select_targets
from gensim.output.blocks import Report
from gensim.tools.tables.devices import devices_report

from . import choices, options


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "name", nargs="*", metavar="NAME", help="a GPU to show in full, with its names"
    )
    options.add_driver(parser, REFERENCE)
    options.add_device(parser)


def run(args: Namespace) -> Report:
    """Lists the GPUs, or shows one in full."""
    if args.name:
        args.device = [*(args.device or ()), " ".join(args.name)]
    notes = []
    if args.device and not (args.driver or args.tables):
        # Someone who looks a GPU up wants to see it, even if the default revision is too old for
        # it.
        devices = [target.device for target in select_targets(choices.device_names(args), "all")]
        if not any(map(find_revision(REFERENCE).knows, devices)):
            args.driver = [
                next(known.name for known in revisions() if all(map(known.knows, devices)))
            ]
            notes.append(
                f"Beignet {REFERENCE} does not know it; {args.driver[0]} is the first that does."
            )
    targets = choices.selection_of(args).targets
    if not args.device and (
        later := find_revision(DEBIAN).rows.keys() - {t.device.key for t in targets}
    ):
        notes.append(f"Debian's build knows {len(later)} more GPUs: add --driver debian.")
    return devices_report(targets, in_full=bool(args.device)).with_notes(*notes)
