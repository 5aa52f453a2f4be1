"""The `gensim suggest` command, which ranks the local sizes for a global size."""

from argparse import ArgumentParser, Namespace

from device_tables.names.revisions import DEBIAN
from gensim.output.blocks import Report
from gensim.output.pictures.files import check_picture_name, save_picture
from gensim.tools.suggest.picture import sizes_picture
from gensim.tools.suggest.ranking import suggest
from gensim.tools.suggest.report import suggest_report

from . import choices, options
from .output_files import write_output_file


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_sizes(parser, local=False)
    options.add_driver(parser, DEBIAN)
    options.add_device(parser)
    options.add_kernel(parser)
    options.add_source(parser)
    parser.add_argument(
        "--pad",
        action="store_true",
        help="also suggest local sizes that need the global size to be rounded up",
    )
    parser.add_argument(
        "--count",
        type=int,
        default=10,
        metavar="N",
        help="the number of sizes to list (default: 10)",
    )
    parser.add_argument(
        "--plot",
        metavar="FILE",
        help="plot lane and thread use against work-group size in this file (.png, .svg or .pdf)",
    )


def run(args: Namespace) -> Report:
    """Ranks the local sizes, and plots them if --plot was given."""
    devices, drivers, _ = choices.selection_of(args, per_product=True)
    launch, kernel = choices.launch_of(args), choices.kernel_of(args)
    if args.plot is not None:
        check_picture_name(args.plot)
    keywords = {"driver": drivers, "offset": launch.offset, "pad": args.pad, "count": args.count}
    suggestions = suggest(
        launch.global_size, devices, kernel, **keywords, **choices.source_keywords(args)
    )
    return write_output_file(
        suggest_report(suggestions, args.pad),
        args.plot,
        lambda path: save_picture(sizes_picture(suggestions), path),
    )
