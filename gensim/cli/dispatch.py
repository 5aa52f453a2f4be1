"""The `gensim dispatch` command, which simulates one launch in detail."""

from argparse import ArgumentParser, Namespace

from device_tables import Target
from device_tables.names.revisions import REFERENCE
from gensim.launch import Kernel
from gensim.output.blocks import Report
from gensim.output.pictures.files import check_picture_name, save_picture
from gensim.tools.check.kernel_properties import KernelProperties
from gensim.tools.dispatch.dispatching import Dispatch, dispatch
from gensim.tools.dispatch.picture import launch_picture
from gensim.tools.dispatch.report import dispatch_report, short_verdict

from . import choices, options
from .output_files import write_output_file


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_driver(parser, REFERENCE, many=False)
    options.add_device(parser, many=False)
    options.add_sizes(parser)
    options.add_kernel(parser, tries_both=False)
    options.add_source(parser)
    options.add_strict(parser)
    parser.add_argument(
        "--lanes",
        action="store_true",
        help="show the threads and SIMD lanes of the first work-group of each GPGPU_WALKER command",
    )
    parser.add_argument(
        "--words",
        action="store_true",
        help="show the dwords and fields of each GPGPU_WALKER command",
    )
    parser.add_argument(
        "--plot",
        metavar="FILE",
        help="draw the launch and save the picture to this file (.png, .svg or .pdf)",
    )


def run(args: Namespace) -> Report:
    """Simulates the launch, and draws it if --plot was given."""
    target, launch = choices.only_target(args), choices.launch_of(args)
    is_csv_or_json = args.format in ("csv", "json")
    choices.warn_if_no_effect(
        "--lanes", args.lanes and is_csv_or_json, "CSV and JSON output do not show lanes"
    )
    if args.plot is not None:
        check_picture_name(args.plot)

    def dispatch_on(target: Target) -> Dispatch:
        sizes = launch.global_size, launch.local_size
        return dispatch(
            target.device,
            _kernel(args, target),
            *sizes,
            offset=launch.offset,
            driver=target.revision,
        )

    def draw(path: str) -> None:
        save_picture(launch_picture(result), path)

    result = dispatch_on(target)
    report = dispatch_report(
        result, lanes=args.lanes, words=args.words, strict=args.strict is not False
    )
    if (release := choices.under_last_release(args, target)) and (
        release_verdict := short_verdict(dispatch_on(release))
    ) != short_verdict(result):
        report = report.with_notes(
            choices.release_note(f"has a different result ({release_verdict})")
        )
    return write_output_file(report, args.plot, draw)


def _kernel(args: Namespace, target: Target) -> Kernel:
    """Returns the kernel described by the kernel flags, --source and --local-args."""
    flags, keywords = choices.kernel_of(args), choices.source_keywords(args)
    if keywords["source"] is None and keywords["local_args"] is None:
        return Kernel(**flags.known())
    name = keywords.pop("name")
    return KernelProperties.of([target], flags, **keywords).cases_for(name)[-1].kernel
