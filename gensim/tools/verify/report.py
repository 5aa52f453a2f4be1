"""The answer of `gensim verify`."""

from collections import defaultdict
from math import prod

from gensim.advice.where import dispatch_command, scope, where
from gensim.launch import Launch
from gensim.output.blocks import Block, Code, Outline, Report, csv_columns
from gensim.output.wording import counted, joined

from .properties import PROPERTIES
from .proving import Proof

_COLUMNS = """driver device eus subslices simd uses_slm sizes shapes launches complete holds
failures"""


def verify_report(proofs: list[Proof], allow_inherited: bool) -> Report:
    """Reports on each property, with the smallest launch that breaks it."""
    holds, adds_none = (
        all(proof.holds for proof in proofs),
        all(proof.adds_no_failure for proof in proofs),
    )
    outcome = "The proof holds" if holds else "The proof fails"
    if adds_none and not holds:
        outcome = "The fork adds no failure, but inherits one from its base"
    blocks: list[Block] = [
        f"{outcome}. {scope([proof.case.target for proof in proofs])}.",
        _extent(proofs),
    ]

    held = []
    for name, meaning in PROPERTIES.items():
        if not (failing := [proof for proof in proofs if name in proof.failures]):
            held.append(f"{name} holds: {meaning.holds}.")
            continue
        own_first = min(failing, key=lambda p: (p.adds_no_failure, _items(p.failures[name])))
        fails = any(name == breached for proof in failing for breached, _ in proof.breaches)
        heading = (
            f"{name} {'FAILS' if fails else 'does not hold, which is only a caution'}: "
            f"{meaning.fails}."
        )
        command = Code([dispatch_command(own_first.case, own_first.failures[name])])
        blocks.append(Outline(heading, [*_symptoms(name, proofs), command]))
    if all(proof.shapes == 0 for proof in proofs):
        held.clear()
    if held:
        blocks.append(Outline("For the launches that were tried:", held))
    data, passes = [proof.to_dict() for proof in proofs], adds_none if allow_inherited else holds
    return Report(data, blocks, csv_columns(_COLUMNS, data[0]), status=0 if passes else 1)


def _extent(proofs: list[Proof]) -> str:
    def work(complete: bool, which: str) -> str:
        some = [proof for proof in proofs if proof.complete is complete]
        shapes, launches = (
            sum(proof.shapes for proof in some),
            sum(proof.launches for proof in some),
        )
        counts = f"{counted(shapes, 'shape')} in {counted(launches, 'launch')}"
        return (
            f"In {counted(len(some), 'case')}, {which} of each accepted group size: {counts}."
            if some
            else ""
        )

    sampled = work(False, "it tried up to three shapes")
    return joined(
        work(True, "it tried every shape"), sampled, "--full tries every shape." if sampled else ""
    )


def _items(launch: Launch) -> int:
    return prod(launch.local_size or ())


def _symptoms(name: str, proofs: list[Proof]) -> list[str]:
    alike = defaultdict(list)
    for proof in proofs:
        for key, launch in proof.symptoms.items():
            if key[0] == name:
                origin = "inherited from its base" if key in proof.inherited else "new in the fork"
                alike[
                    origin if proof.case.target.tables_file else "", key[1], _items(launch)
                ].append(proof.case)
    judged = tuple(proof.case for proof in proofs)
    return [
        joined(
            origin,
            f"{symptom} at {counted(items, 'work-item')}, on {where(tuple(cases), judged)}",
            by=": ",
        )
        for (origin, symptom, items), cases in alike.items()
    ]
