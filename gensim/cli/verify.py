"""gensim verify"""

import os
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from math import prod

from device_tables import Device, revisions
from device_tables.errors import whole_number
from gensim.analysis.phrases import device_list, dispatch_command, driver_runs, kernel_condition
from gensim.analysis.verify import PROPERTIES, REQUIRED, Proof, prove
from gensim.driver import REFERENCE
from gensim.launch import Kernel
from gensim.simulation import Case, cases_of, simulate
from gensim.sizes import counted

from . import options
from .output import Block, Code, Outline, Report


def add_arguments(parser: ArgumentParser) -> None:
    options.add_driver(parser, REFERENCE)
    options.add_device(parser)
    options.add_kernel(parser, sized=("curbe_bytes",))
    parser.add_argument(
        "--jobs", type=int, default=os.cpu_count() or 1, metavar="N", help="processes (default: one a core)"
    )


def run(args: Namespace) -> Report:
    targets, kernels = options.targets_of(args), options.kernel_of(args).variants()
    cases = cases_of(targets, kernels)
    proofs = prove(cases, whole_number("--jobs", args.jobs, 1, 1024), progress=True)

    shapes = sum(proof.shapes for proof in proofs)
    blocks: list[Block] = [
        f"{options.scope(targets)}: {counted(shapes, 'shape')} in {counted(len(proofs), 'case')}"
    ]
    for name, meaning in PROPERTIES.items():
        if failing := [proof for proof in proofs if name in proof.failures]:
            smallest = min(failing, key=lambda proof: _items(proof, name))
            heading = f"{name} {'FAILS' if name in REQUIRED else 'has cautions'} ({meaning})"
            blocks += [
                Outline(heading, _merged_rows(name, failing, cases)),
                Code([dispatch_command(smallest.case, smallest.failures[name])]),
            ]
        else:
            blocks.append(f"{name} holds ({meaning})")
    status = int(not all(proof.holds for proof in proofs))
    return Report([proof.to_dict() for proof in proofs], blocks, status, options.count_notes(args, targets))


def _items(proof: Proof, name: str) -> int:
    return prod(proof.failures[name].local_size or ())


def _symptom(proof: Proof, name: str) -> str:
    run = simulate(*proof.case, proof.failures[name])
    if name == "no-hazard":
        return " and ".join(hazard.code for hazard in run.hazards)
    asserts = run.outcome.stop and run.outcome.stop.check == "assertion"
    return "crashes (assertion thread_n <= 64)" if asserts and name in REQUIRED else run.verdict


def _merged_rows(name: str, failing: list[Proof], cases: list[Case]) -> list[str]:
    """One row for each set of drivers, kernels and devices that fail alike."""
    kernels = list(dict.fromkeys(case.kernel for case in cases))
    drivers = list(dict.fromkeys(case.target.driver for case in cases))
    history = [revision.name for revision in revisions()]
    by_device: dict[tuple[Device, Kernel], list[Proof]] = defaultdict(list)
    for proof in failing:
        by_device[proof.case.target.device, proof.case.kernel].append(proof)

    by_kernels: dict[tuple[Device, str], list[Proof]] = defaultdict(list)
    for (device, _), proofs in by_device.items():
        under = [proof.case.target.driver for proof in proofs]
        knowing = list(dict.fromkeys(case.target.driver for case in cases if case.target.device == device))
        when = driver_runs(under)
        if drivers == history and under == knowing[: len(under)] and knowing[0] != drivers[0]:
            when = "each driver that has it" if under == knowing else f"up to {under[-1]}"
        by_kernels[device, when] += proofs

    rows: dict[tuple[str, str], list[Proof]] = defaultdict(list)
    for (_, when), proofs in by_kernels.items():
        rows[when, kernel_condition({proof.case.kernel for proof in proofs}, kernels)] += proofs

    everyone, lines = [case.target.device for case in cases], []
    for (when, condition), proofs in rows.items():
        devices = device_list((proof.case.target.device for proof in proofs), everyone)
        symptoms = " or ".join(dict.fromkeys(_symptom(proof, name) for proof in proofs))
        sizes = "/".join(map(str, sorted({_items(proof, name) for proof in proofs})))
        lines.append(f"{when}: {devices} {condition}".strip() + f": {symptoms} at {sizes} items")
    return lines
