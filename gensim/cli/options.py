"""Declares the flags that several commands share. The `choices` module interprets them."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Sequence

from device_tables.names.revisions import DEBIAN, REFERENCE

BYTES_HELP = {
    "slm_bytes": (
        "the total bytes of the kernel's __local variables and __local arguments, such as 4096 "
        "or 32K"
    ),
    "curbe_bytes": (
        "the bytes of each GPU thread's payload (CURBE), which holds the local ids and the "
        "kernel's arguments (default: 16 x the SIMD width)"
    ),
    "scratch_bytes": "the bytes of scratch memory into which each GPU thread spills registers",
}


def add_driver(parser: ArgumentParser, default: str, many: bool = True) -> None:
    """Adds --driver and --tables."""
    several_help = "; for several, repeat the flag, use commas, or give 'all'" if many else ""
    default_help = {
        REFERENCE: f"'{REFERENCE}', which is commit a1ebbf7d",
        DEBIAN: f"'debian', which is Debian's {DEBIAN}",
    }.get(default, default)
    parser.add_argument(
        "--driver",
        action="append",
        help=f"a Beignet revision, as listed by `gensim drivers`{several_help} "
        f"(default: {default_help})",
    )
    parser.set_defaults(default_driver=default)
    add_tables(parser)


def add_tables(parser: ArgumentParser) -> None:
    """Adds --tables."""
    parser.add_argument(
        "--tables",
        action="append",
        default=[],
        metavar="FILE.toml",
        help="a TOML file that describes a fork of Beignet and its device tables",
    )


def add_device(parser: ArgumentParser, many: bool = True, required: bool = False) -> None:
    """Adds --device, --eus and --subslices."""
    default_help = "" if required else " (default: all)"
    several_help = (
        "; for several, repeat the flag, use commas, or give a family (hsw, gen7) or "
        f"'all'{default_help}"
        if many
        else ""
    )
    parser.add_argument(
        "--device",
        action="append",
        required=required or not many,
        help="a GPU, such as hsw-gt2, 'HD 4600', the PCI id 0x0412 or the device name that Beignet "
        f"reports{several_help}",
    )
    parser.add_argument(
        "--eus",
        type=int,
        metavar="N",
        help="the GPU's number of execution units (EUs), as reported by Linux",
    )
    parser.add_argument(
        "--subslices",
        type=int,
        metavar="N",
        help="the GPU's number of subslices (clusters of EUs), as reported by Linux",
    )


def add_kernel(
    parser: ArgumentParser,
    size_properties: Sequence[str] = (*BYTES_HELP, "required_local"),
    tries_both: bool = True,
) -> None:
    """Adds --simd, --slm and a flag for each kernel property named in `size_properties`.

    `tries_both` only changes the help text. It means that the command tries both values of an
    omitted --simd or --slm.
    """
    default_simd, default_slm = ("try both", "try both") if tries_both else ("16", "no")
    parser.add_argument(
        "--simd",
        type=int,
        metavar="8|16",
        help=f"the kernel's SIMD width: lanes per GPU thread (default: {default_simd})",
    )
    parser.add_argument(
        "--slm",
        action=BooleanOptionalAction,
        help="whether the kernel uses shared local memory (SLM, OpenCL's __local) or a barrier "
        f"(default: {default_slm})",
    )
    for name in size_properties:
        help_text = BYTES_HELP.get(name, "the kernel's reqd_work_group_size, such as 16x16")
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            metavar="N" if name in BYTES_HELP else "SIZE",
            help=help_text,
        )


def add_sizes(parser: ArgumentParser, required: bool = True, local: bool = True) -> None:
    """Adds --global, --local and --offset."""
    parser.add_argument(
        "--global",
        dest="global_size",
        metavar="SIZE",
        required=required,
        help="the global work size, such as 1024 or 1920x1080",
    )
    if local:
        parser.add_argument(
            "--local",
            metavar="SIZE",
            help="the local work size, such as 64 or 16x16 (default: the driver chooses)",
        )
    parser.add_argument("--offset", metavar="SIZE", help="the global work offset")


def add_source(parser: ArgumentParser, with_source_flag: bool = True) -> None:
    """Adds --kernel, --options and --local-args, and also --source if `with_source_flag`."""
    if with_source_flag:
        parser.add_argument(
            "--source",
            metavar="FILE.cl",
            help="compile this file with Beignet's compiler to determine the kernel's properties",
        )
    parser.add_argument(
        "--kernel", metavar="NAME", help="the kernel to use, if the source file has several"
    )
    parser.add_argument(
        "--options",
        default="",
        metavar="TEXT",
        help="OpenCL build options, such as --options=-DTILE=16",
    )
    parser.add_argument(
        "--local-args",
        metavar="N,N",
        help="the size in bytes of each __local argument of the kernel, separated by commas",
    )


def add_strict(
    parser: ArgumentParser,
    help_text: str = (
        "fail if anything was not tested, or if a launch has a hazard, meaning that Intel's "
        "manuals do not define its result"
    ),
) -> None:
    """Adds --strict and --no-strict."""
    parser.add_argument(
        "--strict",
        action=BooleanOptionalAction,
        help=f"{help_text} (default: --strict)",
    )


def add_checking(parser: ArgumentParser, device_is_required: bool = False) -> None:
    """Adds the flags that `check` and `run` share."""
    add_driver(parser, DEBIAN)
    add_device(parser, required=device_is_required)
    add_kernel(parser)
    add_strict(parser)
    parser.add_argument(
        "--baseline",
        metavar="FILE",
        help="fail only for problems that are not already in this baseline file or saved run",
    )
    parser.add_argument(
        "--save-baseline",
        metavar="FILE",
        help="write the problems found to this file, for later use with --baseline",
    )
    parser.add_argument(
        "--allow",
        action="append",
        metavar="CODE",
        help=(
            "accept every finding with this code, which the report prints in square brackets; the "
            "name of an OpenCL function or a kernel accepts the error codes that it returns"
        ),
    )
    parser.add_argument(
        "--all",
        action="store_true",
        help="print everything, including launches that pass and complete build logs",
    )
