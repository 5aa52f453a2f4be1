"""The `gensim kernels` command, which shows the properties of the kernels in source files."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from device_tables.names.revisions import DEBIAN
from gensim.output.blocks import Report
from gensim.system.progress import with_progress
from gensim.tools.kernels.report import kernels_report
from gensim.tools.kernels.survey import survey_kernels

from . import choices, options


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE.cl",
        help="an OpenCL C source file; use - for standard input",
    )
    options.add_source(parser, with_source_flag=False)
    options.add_driver(parser, DEBIAN)
    options.add_device(parser)
    options.add_kernel(parser, size_properties=())


def run(args: Namespace) -> Report:
    """Compiles each source file and reports the properties of its kernels."""
    devices, drivers, _ = choices.selection_of(args, per_product=True)
    flags, build_keywords = choices.kernel_of(args), choices.build_keywords(args)
    files = with_progress(args.files, "kernels", True)
    return kernels_report(
        {
            file: survey_kernels(Path(file), devices, flags, driver=drivers, **build_keywords)
            for file in files
        }
    )
