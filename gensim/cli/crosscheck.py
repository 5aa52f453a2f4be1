"""gensim crosscheck"""

from argparse import ArgumentParser, Namespace

from device_tables import InputError
from device_tables.errors import whole_number
from device_tables.models import MAX_SUBSLICES
from gensim.output.blocks import Report
from gensim.tools.crosscheck.clinfo import read_clinfo
from gensim.tools.crosscheck.comparison import compare
from gensim.tools.crosscheck.identify import Hints
from gensim.tools.crosscheck.observations import (
    Observations,
    check_observations_path,
    load_observations,
    save_observations,
)
from gensim.tools.crosscheck.observe import observe
from gensim.tools.crosscheck.report import crosscheck_report

from . import choices, options
from .writing import after_writing


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's arguments."""
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--platform", metavar="TEXT", help="try another OpenCL platform, named by part of its name"
    )
    source.add_argument(
        "--clinfo", metavar="FILE", help="judge clinfo's output instead; - is standard input"
    )
    source.add_argument("--replay", metavar="FILE", help="judge a file that --save wrote instead")
    parser.add_argument("--save", metavar="FILE", help="write the observations as JSON")
    parser.add_argument(
        "--hazards", action="store_true", help="also run launches that could hang the GPU"
    )
    parser.add_argument(
        "--time", action="store_true", help="hold predicted lane use against measured speed"
    )
    parser.add_argument(
        "--timeout", type=int, metavar="SECONDS", help="for one launch (default: 60)"
    )
    options.add_driver(parser, "those that report the machine's version")
    parser.add_argument("--device", help="the GPU, where the reported name does not tell")
    parser.add_argument(
        "--subslices", type=int, metavar="N", help="the subslice count, which OpenCL does not show"
    )


def run(args: Namespace) -> Report:
    """Probes a device or reads a file, and holds the model against it."""
    if args.subslices is not None:
        whole_number("--subslices", args.subslices, 1, MAX_SUBSLICES)
    hints = Hints(
        choices.revisions_of(args) if args.driver or args.tables else (),
        args.device,
        args.subslices,
    )
    seen = _observations(args, hints)
    checks = [compare(observations, hints) for observations in seen]
    targets = [target for check in checks for target in check.targets]
    for flag in ("driver", "tables", "device", "subslices"):
        is_idle = getattr(args, flag) and not targets
        choices.point_out_idle(f"--{flag}", is_idle, "the device is not Beignet's")
    never_asks = targets and not any(target.rules.asks_linux_for_eus for target in targets)
    reason = "this Beignet uses its own table"
    choices.point_out_idle("--subslices", args.subslices and never_asks, reason)
    report = crosscheck_report(checks)
    return after_writing(report, args.save, lambda path: save_observations(seen[0], path))


def _observations(args: Namespace, hints: Hints) -> list[Observations]:
    if args.clinfo is not None or args.replay is not None:
        flags = ("save", "hazards", "time", "timeout")
        if live := [flag for flag in flags if getattr(args, flag) not in (None, False)]:
            raise InputError(
                f"--{live[0]} must be used on a live device, not with --clinfo or --replay"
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
