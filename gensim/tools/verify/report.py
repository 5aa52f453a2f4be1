"""Builds the report of `gensim verify`."""

from collections import defaultdict
from math import prod

from gensim.advice.case_descriptions import describe_cases, describe_targets, dispatch_command
from gensim.launch import Launch
from gensim.output.blocks import Block, Code, Outline, Report, csv_columns
from gensim.output.wording import counted, joined

from .properties import PROPERTIES
from .proving import Proof

_COLUMNS = """driver device eus subslices simd uses_slm sizes shapes launches complete holds
failures"""


def verify_report(proofs: list[Proof], allow_inherited: bool) -> Report:
    """Returns a report on each property, with the smallest launch that violates it."""
    holds, adds_no_failure = (
        all(proof.holds for proof in proofs),
        all(proof.adds_no_failure for proof in proofs),
    )
    outcome = "The proof holds" if holds else "The proof fails"
    if adds_no_failure and not holds:
        outcome = "The fork adds no new failure, but inherits a failure from its base revision"
    blocks: list[Block] = [
        f"{outcome}. {describe_targets([proof.case.target for proof in proofs])}.",
        _coverage_summary(proofs),
    ]

    holding_lines = []
    for name, messages in PROPERTIES.items():
        if not (failing := [proof for proof in proofs if name in proof.failures]):
            holding_lines.append(f"{name} holds: {messages.holds}.")
            continue
        example = min(failing, key=lambda p: (p.adds_no_failure, _group_size(p.failures[name])))
        fails = any(name == breached for proof in failing for breached, _ in proof.breaches)
        heading = (
            f"{name} {'FAILS' if fails else 'does not hold (caution only)'}: {messages.fails}."
        )
        command = Code([dispatch_command(example.case, example.failures[name])])
        blocks.append(Outline(heading, [*_symptom_lines(name, proofs), command]))
    if all(proof.shapes == 0 for proof in proofs):
        holding_lines.clear()
    if holding_lines:
        blocks.append(Outline("For the launches that were tried:", holding_lines))
    data, passes = (
        [proof.to_dict() for proof in proofs],
        adds_no_failure if allow_inherited else holds,
    )
    return Report(data, blocks, csv_columns(_COLUMNS, data[0]), status=0 if passes else 1)


def _coverage_summary(proofs: list[Proof]) -> str:
    """Returns the sentences that say how many shapes and launches were tried."""

    def describe(complete: bool, shapes_tried: str) -> str:
        matching = [proof for proof in proofs if proof.complete is complete]
        shapes, launches = (
            sum(proof.shapes for proof in matching),
            sum(proof.launches for proof in matching),
        )
        counts = f"{counted(shapes, 'shape')} in {counted(launches, 'launch')}"
        return (
            f"Tried {shapes_tried} of each accepted work-group size for "
            f"{counted(len(matching), 'combination')} of driver, GPU and kernel: {counts}."
            if matching
            else ""
        )

    sampled = describe(False, "up to three shapes")
    return joined(
        describe(True, "every shape"), sampled, "Add --full to try every shape." if sampled else ""
    )


def _group_size(launch: Launch) -> int:
    return prod(launch.local_size or ())


def _symptom_lines(name: str, proofs: list[Proof]) -> list[str]:
    """Returns a line for each way in which the named property fails, and where it fails."""
    cases_by_symptom = defaultdict(list)
    for proof in proofs:
        for key, launch in proof.symptoms.items():
            if key[0] == name:
                origin = (
                    "inherited from the base revision"
                    if key in proof.inherited
                    else "new in the fork"
                )
                cases_by_symptom[
                    origin if proof.case.target.tables_file else "", key[1], _group_size(launch)
                ].append(proof.case)
    all_cases = tuple(proof.case for proof in proofs)
    return [
        joined(
            origin,
            f"{symptom} (work-group size {items:,}), on {describe_cases(tuple(cases), all_cases)}",
            by=": ",
        )
        for (origin, symptom, items), cases in cases_by_symptom.items()
    ]
