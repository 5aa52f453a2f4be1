"""gensim suggest"""

from argparse import ArgumentParser, Namespace

from gensim.analysis.suggest import Candidate, Suggestions, Use, rank_sizes
from gensim.driver import LAST_RELEASE
from gensim.sizes import show

from . import options
from .output import Block, Code, Report, Table, percent


def add_arguments(parser: ArgumentParser) -> None:
    options.add_sizes(parser, local=False)
    options.add_driver(parser, LAST_RELEASE)
    options.add_device(parser)
    options.add_kernel(parser)
    parser.add_argument("--pad", action="store_true", help="also offer global sizes that are rounded up")
    parser.add_argument("--count", type=int, default=10, metavar="N", help="how many to list (default: 10)")
    parser.add_argument(
        "--plot", metavar="FILE", help="draw lane and thread use against group size (.png, .svg, .pdf)"
    )


def run(args: Namespace) -> Report:
    targets, spec, launch = (
        options.targets_of(args, real_parts=True),
        options.kernel_of(args),
        options.launch_of(args),
    )
    found = rank_sizes(launch.global_size, targets, spec, launch.offset, args.pad, args.count)
    title = f"Global {show(found.global_size)}, {options.scope(targets)}"
    blocks: list[Block] = [title, _table(found)]
    blocks.append(
        "Ranked by lane use x thread use on the worst target"
        + (", with padding as waste." if args.pad else ".")
    )
    if any(candidate.global_size != found.global_size for candidate in found.candidates):
        blocks += [
            "A rounded-up size needs this guard in the kernel. With a barrier, guard each access instead.",
            _guard(found, launch.offset),
        ]

    notes = options.count_notes(args, targets, real_parts=True)
    if spec.uses_slm is None and not spec.slm_bytes and found.candidates:
        notes.append("These run with or without SLM or a barrier. For the figures with one, add --slm.")
    if not (run := found.driver_choice_run).clean:
        notes.append(f"With no local size, {run.target} at {run.kernel}: {run.verdict}. {run.reason}")
    if not found.candidates:
        notes.append("No local size runs without a hazard on every target.")
    elif not args.pad and found.candidates[0].worst.lane_use < 0.9:
        notes.append("No divisor of this global size fills its threads; --pad may do better.")
    if args.plot:
        from .plot import draw

        draw(found, title, args.plot)
    data = found.to_dict()
    entries = [
        {"choice": "driver"} | data["driver_choice"],
        *({"choice": "gensim"} | c for c in data["candidates"]),
    ]
    return Report(data, blocks, int(not found.candidates), notes, entries)


def _table(found: Suggestions) -> Table:
    entries = [found.driver_choice, *found.candidates]
    several_targets = len({case.target for case in found.cases}) > 1
    several_drivers = len({case.target.driver for case in found.cases}) > 1
    widths = list(found.driver_choice.worst_by_simd)

    def uses(use: Use) -> list[str]:
        return [percent(use.lane_use), percent(use.thread_use)]

    def row(label: object, candidate: Candidate) -> list[object]:
        target, kernel = candidate.worst.case
        by_simd = [cell for use in candidate.worst_by_simd.values() for cell in uses(use)]
        worst = [str(target.device)] * several_targets + [target.driver] * several_drivers
        worst += [f"SIMD{kernel.simd}"] * (len(widths) > 1)
        sizes = [show(candidate.local_size), show(candidate.global_size)]
        return [label, *sizes, *by_simd, percent(candidate.worst.rank[0]), *[" ".join(worst)] * bool(worst)]

    headers = [
        "rank",
        "local",
        "global",
        *(f"SIMD{simd}\n{what} use" for simd in widths for what in ("lane", "thread")),
    ]
    headers += ["worst\nproduct", *["on"] * (several_targets or len(widths) > 1)]
    return Table(headers, [row(n or "driver's pick", entry) for n, entry in enumerate(entries)])


def _guard(found: Suggestions, offset: tuple[int, ...] | None) -> Code:
    tests = [
        f"get_global_id({n}) >= {extent + (offset[n] if offset else 0)}"
        for n, extent in enumerate(found.global_size)
        if any(candidate.global_size[n] != extent for candidate in found.candidates)
    ]
    return Code([f"if ({' || '.join(tests)}) return;"])
