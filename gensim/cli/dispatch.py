"""gensim dispatch"""

from argparse import ArgumentParser, Namespace

from device_tables import Target
from device_tables.names.revisions import REFERENCE
from gensim.launch import Kernel
from gensim.output.blocks import Report
from gensim.output.pictures.files import check_picture_name, save_picture
from gensim.tools.check.kernel_properties import KernelProperties
from gensim.tools.dispatch.dispatching import Dispatch, dispatch
from gensim.tools.dispatch.picture import launch_sheet
from gensim.tools.dispatch.report import dispatch_report, short_verdict

from . import choices, options
from .writing import after_writing


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_driver(parser, REFERENCE, many=False)
    options.add_device(parser, many=False)
    options.add_sizes(parser)
    options.add_kernel(parser, both=False)
    options.add_source(parser)
    options.add_strict(parser)
    parser.add_argument(
        "--lanes",
        action="store_true",
        help="show the threads and lanes of each walker's first group",
    )
    parser.add_argument("--words", action="store_true", help="show each walker's dwords and fields")
    parser.add_argument(
        "--plot", metavar="FILE", help="draw the launch as a picture (.png, .svg or .pdf)"
    )


def run(args: Namespace) -> Report:
    """Follows the launch, and draws it if asked to."""
    target, launch = choices.only_target(args), choices.launch_of(args)
    is_data = args.format in ("csv", "json")
    choices.point_out_idle("--lanes", args.lanes and is_data, "only text shows the lanes")
    if args.plot is not None:
        check_picture_name(args.plot)

    def on(target: Target) -> Dispatch:
        sizes = launch.global_size, launch.local_size
        return dispatch(
            target.device,
            _kernel(args, target),
            *sizes,
            offset=launch.offset,
            driver=target.revision,
        )

    def draw(path: str) -> None:
        save_picture(launch_sheet(result), path)

    result = on(target)
    report = dispatch_report(
        result, lanes=args.lanes, words=args.words, strict=args.strict is not False
    )
    if (release := choices.under_last_release(args, target)) and (
        other := short_verdict(on(release))
    ) != short_verdict(result):
        report = report.with_notes(choices.release_note(f"answers differently ({other})"))
    return after_writing(report, args.plot, draw)


def _kernel(args: Namespace, target: Target) -> Kernel:
    flags, given = choices.kernel_of(args), choices.source_keywords(args)
    if given["source"] is None and given["local_args"] is None:
        return Kernel(**flags.known())
    name = given.pop("name")
    return KernelProperties.of([target], flags, **given).cases_for(name)[-1].kernel
