"""The answer of `gensim check`, which `run` and `explain` give too."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from device_tables import Target
from gensim.advice.where import scope
from gensim.output.blocks import (
    Block,
    Code,
    Outline,
    Report,
    Table,
    csv_columns,
    log_blocks,
    marked,
)
from gensim.output.wording import counted, listed, show

from .judgement import BuildFinding, Finding, Judgement

_COLUMNS = """kernel global local offset simd uses_slm slm_bytes curbe_bytes scratch_bytes
required_local local_args static_slm_bytes simd_is_assumed count verdict reason hazards warnings
cautions fails_on depends_on works sites drivers devices"""


def check_report(
    judgements: list[Judgement],
    targets: Sequence[Target],
    *,
    strict: bool = False,
    list_all: bool = False,
    allowed: Sequence[str] = (),
) -> Report:
    """Reports on the launches. `allowed` names the kernels whose refusals are excused."""
    summary = _summary(judgements, strict, allowed)
    blocks: list[Block] = [f"{summary}. {scope(targets)}.", *finding_blocks(judgements, allowed)]
    if list_all and (quiet := [j for j in judgements if j.clean and not j.cautions]):
        blocks.append(_passing_table(quiet))
    return Report(
        lambda: [judgement.to_dict() for judgement in judgements],
        blocks,
        csv_columns(_COLUMNS, judgements[0].to_dict()),
        status=int(any(judgement.fails(strict, allowed) for judgement in judgements)),
    )


def _launches(judgements: Iterable[Judgement]) -> int:
    return sum(judgement.record.count for judgement in judgements)


def _summary(judgements: list[Judgement], strict: bool, allowed: Sequence[str]) -> str:
    """Counts the launches that fail, are excused and pass, in one sentence."""
    failing = [j for j in judgements if j.fails(strict, allowed)]
    passing = [j for j in judgements if j.passes(strict)]
    failed, passed = _launches(failing), _launches(passing)
    excused = _launches(j for j in judgements if j.is_excused(allowed))
    total = counted(_launches(judgements), "launch")
    if _launches(judgements) > len(judgements):
        total += f" ({len(judgements):,} distinct)"
    if failing:
        verb = "fails" if failed == 1 else "fail"
        if any(finding.fate.verdict == "runs" for j in failing for finding in j.findings):
            verb = "may fail"
        clauses = [f"Of {total}, {failed:,} {verb}"]
        if excused:
            clauses.append(f"{excused:,} that --allow excuses")
        if passed:
            clauses.append(f"{passed:,} {'passes' if passed == 1 else 'pass'}")
    elif excused:
        clauses = [f"Of {total}, none fails, apart from {excused:,} that --allow excuses"]
    else:
        clauses = [f"Of {total}, none fails"]
    if hazardous := _launches(j for j in passing if not j.clean):
        clauses.append(f"{hazardous:,} with a hazard, which --strict counts")
    if cautioned := _launches(j for j in passing if j.clean and j.cautions):
        clauses.append(f"{cautioned:,} with a caution")
    return "; ".join(clauses)


def finding_blocks(judgements: list[Judgement], allowed: Sequence[str] = ()) -> list[Block]:
    """Launches that differ only in their global size, and meet the same fate for the same cause,
    are told once.
    """
    alike, cautioned = defaultdict(list), defaultdict(list)
    for judgement in judgements:
        if judgement.clean:
            for caution in judgement.cautions:
                cautioned[caution.code].append((judgement, caution.reason))
        else:
            record = judgement.record
            fates = [(f.fate.label, f.cause, f.where) for f in judgement.findings]
            cautions = [caution.code for caution in judgement.cautions]
            key = record.name, record.launch.local_size, record.kernel, *fates, *cautions
            alike[key].append(judgement)
    outlines = [
        marked(_outline(first, others), first.is_excused(allowed))
        for first, *others in alike.values()
    ]
    return [*outlines, *map(_caution, cautioned.values())]


def _caution(given: list[tuple[Judgement, str]]) -> Outline:
    """Tells a caution once, in the words for the first launch that has it."""
    (first, reason), others = given[0], [judgement.record for judgement, _ in given[1:]]
    sites = [site for judgement, _ in given for site in judgement.sites]
    launches = counted(sum(record.count for record in others), "more launch")
    names = listed(record.name or f"global {show(record.launch.global_size)}" for record in others)
    points = [f"from {listed(sites)}"] if sites else []
    points += [f"runs on {first.findings[0].where}", reason]
    if others:
        points.append(f"This caution also holds for {launches}: {names}.")
    return Outline(first.heading, points)


def _outline(judgement: Judgement, others: list[Judgement]) -> Outline:
    sites = [site for each in (judgement, *others) for site in each.sites]
    points: list[str | Table | Code] = [f"from {listed(sites)}"] if sites else []
    for finding in judgement.findings:
        points += _finding(finding, is_only=len(judgement.findings) == 1)
    points += judgement.advice
    if others:
        sizes = listed(show(other.record.launch.global_size) for other in others)
        launches = counted(sum(other.record.count for other in others), "more launch")
        points.append(f"The same holds for {launches}, with global {sizes}.")
    return Outline(judgement.heading, points)


def _finding(finding: Finding | BuildFinding, is_only: bool) -> list[str | Table | Code]:
    if finding.fate.clean:
        return [
            f"runs on {finding.where}"
            if is_only or len(finding.where) < 60
            else "runs everywhere else"
        ]
    if isinstance(finding, BuildFinding):
        return [
            f"{finding.fate.label} on {finding.where}: {finding.reason}",
            *log_blocks(finding.excerpt),
        ]
    if not finding.limits:
        return [f"{finding.fate.label} on {finding.where}: {finding.reason}"]
    limits = finding.limits | ({max(finding.limits): "everywhere else"} if is_only else {})
    table = Table(["limit", "where"], [[f"{limit:,}", where] for limit, where in limits.items()])
    return [f"{finding.fate.label}: {finding.reason}", table]


def _passing_table(judgements: list[Judgement]) -> Table:
    records = [judgement.record for judgement in judgements]
    return Table.of_columns(
        {
            "verdict": [judgement.verdict for judgement in judgements],
            "kernel": [record.name for record in records],
            "global": [show(record.launch.global_size) for record in records],
            "local": [show(record.launch.local_size) for record in records],
            "offset": [
                show(record.launch.offset) if record.launch.offset else None for record in records
            ],
            "SLM bytes": [record.kernel.slm_bytes or None for record in records],
            "count": [record.count for record in records],
            "from": [listed(judgement.sites) for judgement in judgements],
        }
    )
