"""The flags that commands share, and the values that they stand for."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Sequence

from device_tables import InputError, Revision, find_device, load_tables
from device_tables.errors import must_be
from gensim.analysis.phrases import device_list, driver_runs
from gensim.driver import LAST_RELEASE, Target, select_targets
from gensim.driver.target import select_revisions, target_for
from gensim.launch import KernelSpec, Launch
from gensim.sizes import doubt_dimensions, parse_bytes, parse_size

_BYTES_HELP = {
    "slm_bytes": "__local variables plus __local arguments, as in 4096 or 32K",
    "curbe_bytes": "one thread's payload (default: 16 x SIMD)",
    "scratch_bytes": "one thread's spill space",
}


def add_driver(parser: ArgumentParser, default: str, many: bool = True) -> None:
    several = "; repeat it, use commas, or give all" if many else ""
    parser.add_argument("--driver", action="append", help=f"a revision (default: {default}){several}")
    parser.set_defaults(default_driver=default)


def add_device(parser: ArgumentParser, many: bool = True) -> None:
    several = "; repeat it, use commas, or give a family (hsw, gen7) or all, the default" if many else ""
    parser.add_argument(
        "--device",
        action="append",
        required=not many,
        help=f"a key, product, PCI id or reported name{several}",
    )
    parser.add_argument("--eus", type=int, metavar="N", help="the EU count that Linux reports")
    parser.add_argument("--subslices", type=int, metavar="N", help="the subslice count that Linux reports")


def add_kernel(
    parser: ArgumentParser, sized: Sequence[str] = (*_BYTES_HELP, "required_local"), both: bool = True
) -> None:
    simd, slm = ("both", "both ways") if both else ("16", "no")
    parser.add_argument("--simd", type=int, metavar="8|16", help=f"the kernel's SIMD width (default: {simd})")
    parser.add_argument(
        "--slm", action=BooleanOptionalAction, help=f"it uses SLM or a barrier (unless told: {slm})"
    )
    for name in sized:
        about = _BYTES_HELP.get(name, "the kernel's reqd_work_group_size")
        parser.add_argument(
            f"--{name.replace('_', '-')}", metavar="N" if name in _BYTES_HELP else "SIZE", help=about
        )


def add_sizes(parser: ArgumentParser, required: bool = True, local: bool = True) -> None:
    parser.add_argument(
        "--global", dest="extent", metavar="SIZE", required=required, help="as in 1024 or 1920x1080"
    )
    if local:
        parser.add_argument("--local", metavar="SIZE", help="left out, the driver picks one")
    parser.add_argument("--offset", metavar="SIZE", help="the global offset")


def _split(values: Sequence[str] | None) -> list[str]:
    names = [name.strip() for value in values or () for name in value.split(",")]
    return [name for name in names if name] or names


def forks_of(args: Namespace) -> list[Revision]:
    forks = [load_tables(path) for path in args.tables]
    names = [fork.name.lower() for fork in forks]
    for fork in forks:
        if names.count(fork.name.lower()) > 1:
            raise must_be(f"{fork.file}: name", "different in each --tables file", fork.name)
    return forks


def revisions_of(args: Namespace) -> list[Revision]:
    """Those of --driver; without it, the forks of --tables, or else the command's default."""
    forks = forks_of(args)
    return select_revisions(_split(args.driver) or forks or args.default_driver, forks)


def devices_of(args: Namespace) -> list[str]:
    return _split(args.device) or ["all"]


def targets_of(args: Namespace, real_parts: bool = False) -> list[Target]:
    return select_targets(
        devices_of(args), revisions_of(args), real_parts=real_parts, eus=args.eus, subslices=args.subslices
    )


def only_target(args: Namespace) -> Target:
    revisions, names = revisions_of(args), devices_of(args)
    if len(revisions) > 1:
        raise must_be("--driver", "one revision here", [revision.name for revision in revisions])
    if len(names) > 1:
        raise must_be("--device", "one device here", names)
    return target_for(find_device(names[0], args.eus, args.subslices, driver=revisions[0]), revisions[0])


def kernel_of(args: Namespace) -> KernelSpec:
    texts = {name: text for name in _BYTES_HELP if (text := getattr(args, name, None)) is not None}
    sized = {name: parse_bytes(f"--{name.replace('_', '-')}", text) for name, text in texts.items()}
    required = parse_size("--required-local", getattr(args, "required_local", None) or "")
    return KernelSpec(args.simd, args.slm, required_local=required, **sized)


def launch_of(args: Namespace) -> Launch:
    extent = parse_size("--global", args.extent)
    if extent is None:
        raise InputError("--global must be a size such as 1024 or 1920x1080, not empty")
    local = parse_size("--local", getattr(args, "local", None) or "")
    doubt_dimensions(args.extent, local is not None)
    return Launch(extent, local, parse_size("--offset", args.offset or ""))


def release_beside(args: Namespace, target: Target) -> Target | None:
    """The same device under the last release, if the user has not chosen a driver."""
    return None if args.driver or args.tables else select_targets(target.device, LAST_RELEASE)[0]


def release_note(difference: str) -> str:
    return f"Beignet {LAST_RELEASE}, the last release, {difference}: add --driver {LAST_RELEASE}."


def scope(targets: Sequence[Target]) -> str:
    """The drivers and devices that an answer holds for."""
    devices = [target.device for target in targets]
    return f"Beignet {driver_runs([target.driver for target in targets])} on {device_list(devices, devices)}"


def count_notes(args: Namespace, targets: Sequence[Target], real_parts: bool = False) -> list[str]:
    """Where the EU count that was used may not be the one that the user has in mind."""
    notes = []
    if deaf := [t.driver for t in targets if (args.eus or args.subslices) and not t.rules.asks_linux_for_eus]:
        notes.append(
            f"Beignet {', '.join(dict.fromkeys(deaf))} sizes groups by its own row, not --eus or --subslices."
        )
    if (args.eus or args.subslices) and len({target.device.key for target in targets}) > 1:
        notes.append("--eus and --subslices were applied to every one of these devices.")
    for target in targets if real_parts else ():
        real = [part.eus for part in target.gpu.parts]
        if target.rules.asks_linux_for_eus and not target.device.eus and target.row.eus not in real:
            flags = " or ".join(f"--eus {eus}" for eus in real)
            notes.append(
                f"The row {target.device.key} is a fallback that matches no product; for one, add {flags}."
            )
    return list(dict.fromkeys(notes))
