"""The flags that commands share. What they stand for is in `choices`."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Sequence

from device_tables.names.revisions import LAST_RELEASE

BYTES_HELP = {
    "slm_bytes": "the kernel's __local variables plus its __local arguments, as in 4096 or 32K",
    "curbe_bytes": (
        "the payload of one thread: its local ids and the kernel's arguments (default: 16 x SIMD)"
    ),
    "scratch_bytes": "the memory into which one thread spills registers",
}


def add_driver(parser: ArgumentParser, default: str, many: bool = True) -> None:
    """Adds --driver and --tables."""
    several = "; repeat it, use commas, or give all" if many else ""
    parser.add_argument(
        "--driver", action="append", help=f"a revision of Beignet (default: {default}){several}"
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
        help="a file that describes a fork of Beignet",
    )


def add_device(parser: ArgumentParser, many: bool = True, required: bool = False) -> None:
    """Adds --device, --eus and --subslices."""
    default = "" if required else ", the default"
    several = (
        f"; repeat it, use commas, or give a family (hsw, gen7) or all{default}" if many else ""
    )
    parser.add_argument(
        "--device",
        action="append",
        required=required or not many,
        help=f"a GPU, as in hsw-gt2, 'HD 4600', 0x0412 or the name that Beignet reports{several}",
    )
    parser.add_argument("--eus", type=int, metavar="N", help="the EU count that Linux reports")
    parser.add_argument(
        "--subslices", type=int, metavar="N", help="the subslice count that Linux reports"
    )


def add_kernel(
    parser: ArgumentParser,
    sized: Sequence[str] = (*BYTES_HELP, "required_local"),
    both: bool = True,
) -> None:
    """Adds --simd, --slm and the flags of `sized`. With `both`, an unknown is tried both ways."""
    simd, slm = ("both", "both ways") if both else ("16", "no")
    parser.add_argument(
        "--simd", type=int, metavar="8|16", help=f"the kernel's SIMD width (default: {simd})"
    )
    parser.add_argument(
        "--slm",
        action=BooleanOptionalAction,
        help=f"whether the kernel has __local memory or a barrier (if not told: {slm})",
    )
    for name in sized:
        about = BYTES_HELP.get(name, "the kernel's reqd_work_group_size")
        parser.add_argument(
            f"--{name.replace('_', '-')}", metavar="N" if name in BYTES_HELP else "SIZE", help=about
        )


def add_sizes(parser: ArgumentParser, required: bool = True, local: bool = True) -> None:
    """Adds --global, --local and --offset."""
    parser.add_argument(
        "--global",
        dest="extent",
        metavar="SIZE",
        required=required,
        help="the global size, as in 1024 or 1920x1080",
    )
    if local:
        parser.add_argument(
            "--local", metavar="SIZE", help="the local size; without it, the driver picks one"
        )
    parser.add_argument("--offset", metavar="SIZE", help="the global offset")


def add_source(parser: ArgumentParser, as_flag: bool = True) -> None:
    """Adds --source, with the flags that say how to build it and which kernel is meant."""
    if as_flag:
        parser.add_argument(
            "--source", metavar="FILE.cl", help="take the kernel's facts from Beignet's compiler"
        )
    parser.add_argument(
        "--kernel", metavar="NAME", help="which kernel of the source, if it has several"
    )
    parser.add_argument(
        "--options", default="", metavar="TEXT", help="build options, as in --options=-DTILE=16"
    )
    parser.add_argument(
        "--local-args", metavar="N,N", help="the bytes of each of the kernel's __local arguments"
    )


def add_strict(
    parser: ArgumentParser,
    meaning: str = "whether a hazard, or anything that was not tested, fails",
) -> None:
    """Adds --strict and --no-strict."""
    parser.add_argument(
        "--strict",
        action=BooleanOptionalAction,
        help=f"{meaning} (default: it does)",
    )


def add_judging(
    parser: ArgumentParser, default_driver: str = LAST_RELEASE, device_is_required: bool = False
) -> None:
    """Adds the flags that `check` and `run` share."""
    add_driver(parser, default_driver)
    add_device(parser, required=device_is_required)
    add_kernel(parser)
    add_strict(parser)
    parser.add_argument(
        "--baseline",
        metavar="FILE",
        help="fail only for the findings that are not in this baseline or saved run",
    )
    parser.add_argument(
        "--save-baseline", metavar="FILE", help="write the findings alone, for --baseline"
    )
    parser.add_argument(
        "--allow",
        action="append",
        metavar="NAME",
        help=(
            "excuse the refusals of this kernel or OpenCL function, which the program provokes "
            "on purpose; a kernel also excuses its build, and `build` every refused build"
        ),
    )
    parser.add_argument(
        "--all",
        action="store_true",
        help="print everything, including passing launches and whole build logs",
    )
