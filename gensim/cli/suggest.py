"""gensim suggest"""

from argparse import ArgumentParser, Namespace

from device_tables.names.revisions import LAST_RELEASE
from gensim.output.blocks import Report
from gensim.output.pictures.files import check_picture_name, save_picture
from gensim.tools.suggest.picture import sizes_sheet
from gensim.tools.suggest.ranking import suggest
from gensim.tools.suggest.report import suggest_report

from . import choices, options
from .writing import after_writing


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_sizes(parser, local=False)
    options.add_driver(parser, LAST_RELEASE)
    options.add_device(parser)
    options.add_kernel(parser)
    options.add_source(parser)
    parser.add_argument(
        "--pad", action="store_true", help="also offer global sizes that are rounded up"
    )
    parser.add_argument(
        "--count", type=int, default=10, metavar="N", help="how many to list (default: 10)"
    )
    parser.add_argument(
        "--plot",
        metavar="FILE",
        help="draw the figures against the group size (.png, .svg or .pdf)",
    )


def run(args: Namespace) -> Report:
    """Ranks the local sizes, and draws them if asked to."""
    devices, drivers, _ = choices.selection_of(args, real_parts=True)
    launch, kernel = choices.launch_of(args), choices.kernel_of(args)
    if args.plot is not None:
        check_picture_name(args.plot)
    how = {"driver": drivers, "offset": launch.offset, "pad": args.pad, "count": args.count}
    found = suggest(launch.global_size, devices, kernel, **how, **choices.source_keywords(args))
    return after_writing(
        suggest_report(found, args.pad),
        args.plot,
        lambda path: save_picture(sizes_sheet(found), path),
    )
