"""The `gensim crosscheck` command, which compares gensim's predictions with a real device."""

from argparse import ArgumentParser, Namespace

from device_tables import InputError
from device_tables.errors import whole_number
from device_tables.models import MAX_SUBSLICES
from gensim.output.blocks import Report
from gensim.tools.crosscheck.clinfo import read_clinfo
from gensim.tools.crosscheck.comparison import compare
from gensim.tools.crosscheck.identify import DeviceOverrides
from gensim.tools.crosscheck.observations import (
    Observations,
    check_observations_path,
    load_observations,
    save_observations,
)
from gensim.tools.crosscheck.observe import observe
from gensim.tools.crosscheck.report import crosscheck_report

from . import choices, options
from .output_files import write_output_file


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--platform",
        metavar="TEXT",
        help="test the OpenCL platform whose name contains TEXT instead of Beignet",
    )
    source.add_argument(
        "--clinfo",
        metavar="FILE",
        help="compare with saved clinfo output instead of a live device; use - for standard input",
    )
    source.add_argument(
        "--replay",
        metavar="FILE",
        help="compare with a file written by --save instead of a live device",
    )
    parser.add_argument(
        "--save", metavar="FILE", help="save the device's limits and test results to this JSON file"
    )
    parser.add_argument(
        "--hazards", action="store_true", help="also run launches that could hang the GPU"
    )
    parser.add_argument(
        "--time",
        action="store_true",
        help="also time several local sizes and compare their speed with the predicted lane use",
    )
    parser.add_argument(
        "--timeout",
        type=int,
        metavar="SECONDS",
        help="the time limit for each launch (default: 60)",
    )
    options.add_driver(parser, "the revisions that match the device's driver version")
    parser.add_argument(
        "--device", help="the GPU, if the reported device name does not identify it"
    )
    parser.add_argument(
        "--subslices",
        type=int,
        metavar="N",
        help="the GPU's number of subslices (clusters of EUs), which OpenCL does not report",
    )


def run(args: Namespace) -> Report:
    """Probes a device or reads saved results, and compares them with gensim's predictions."""
    if args.subslices is not None:
        whole_number("--subslices", args.subslices, 1, MAX_SUBSLICES)
    hints = DeviceOverrides(
        choices.revisions_of(args) if args.driver or args.tables else (),
        args.device,
        args.subslices,
    )
    all_observations = _observations(args, hints)
    checks = [compare(observations, hints) for observations in all_observations]
    targets = [target for check in checks for target in check.targets]
    for flag in ("driver", "tables", "device", "subslices"):
        has_no_effect = getattr(args, flag) and not targets
        choices.warn_if_no_effect(f"--{flag}", has_no_effect, "the device does not use Beignet")
    uses_table_only = targets and not any(target.rules.asks_linux_for_eus for target in targets)
    reason = "this Beignet revision takes the count from its built-in device table"
    choices.warn_if_no_effect("--subslices", args.subslices and uses_table_only, reason)
    report = crosscheck_report(checks)
    return write_output_file(
        report, args.save, lambda path: save_observations(all_observations[0], path)
    )


def _observations(args: Namespace, hints: DeviceOverrides) -> list[Observations]:
    if args.clinfo is not None or args.replay is not None:
        flags = ("save", "hazards", "time", "timeout")
        if live_only_flags := [flag for flag in flags if getattr(args, flag) not in (None, False)]:
            raise InputError(
                f"--{live_only_flags[0]} needs a live device, so it cannot be used with --clinfo "
                "or --replay"
            )
        if args.replay is not None:
            return [load_observations(args.replay)]
        return [Observations(device) for device in read_clinfo(args.clinfo)]
    if args.save is not None:
        check_observations_path(args.save)
    seconds = whole_number("--timeout", 60 if args.timeout is None else args.timeout, 1, 86400)
    return [
        observe(
            args.platform,
            hints,
            hazards=args.hazards,
            time=args.time,
            seconds=seconds,
            progress=True,
        )
    ]
