"""The answer of `gensim check`, which `run` and `explain` give too."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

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
)
from gensim.output.wording import counted, from_sites, listed, show

from .judgement import BuildFinding, Finding, Judgement
from .policy import Policy, Standing

_COLUMNS = """kernel global local offset simd uses_slm slm_bytes curbe_bytes scratch_bytes
required_local local_args static_slm_bytes simd_is_assumed count verdict reason hazards warnings
cautions fails_on depends_on works sites drivers devices"""
EXCUSES: dict[Standing, str] = {
    "allowed": "that --allow excuses",
    "known": "known from the baseline",
}


def worst_first(judgements: list[Judgement]) -> list[Judgement]:
    """Sorts judgements by their worst fate."""
    return sorted(judgements, key=lambda judgement: judgement.findings[0].fate.badness)


def check_report(
    judgements: list[Judgement], targets: Sequence[Target], policy: Policy, list_all: bool = False
) -> Report:
    """Reports on the launches. Those that pass or are known are only counted, unless `list_all`."""
    judgements = worst_first(judgements)
    standings = [policy.standing(judgement) for judgement in judgements]
    by_standing = defaultdict(list)
    for judgement, standing in zip(judgements, standings, strict=True):
        by_standing[standing].append(judgement)
    blocks: list[Block] = [f"{_summary(by_standing, policy.strict, list_all)}. {scope(targets)}."]
    for standing in ("fails", "allowed", "known", "passes"):
        if list_all or standing != "known":
            told = [each for each in by_standing[standing] if list_all or not _is_quiet(each)]
            blocks += [with_excuse(each, standing) for each in finding_blocks(told)]
    if list_all and (quiet := [j for j in judgements if j.clean and not j.cautions]):
        blocks.append(_passing_table(quiet))

    def data() -> list[dict[str, Any]]:
        pairs = zip(judgements, standings, strict=True)
        return [
            judgement.to_dict() | excuse_keys(policy, standing) for judgement, standing in pairs
        ]

    return Report(data, blocks, csv_columns(_COLUMNS, judgements[0].to_dict()))


def _is_quiet(judgement: Judgement) -> bool:
    """Whether a program's launch passes. A library may have chosen it, so its cautions can wait."""
    return bool(judgement.record.made_for) and judgement.passes()


def with_excuse(finding: Outline, standing: Standing) -> Outline:
    """Adds to a finding's heading what excuses it, if anything does."""
    excuse = {"allowed": " (excused by --allow)", "known": " (known from the baseline)"}
    return finding._replace(heading=finding.heading + excuse.get(standing, ""))


def excuse_keys(policy: Policy, standing: Standing) -> dict[str, bool]:
    """Gives the key that a JSON entry has where there is a baseline."""
    return {} if policy.known is None else {"known": standing == "known"}


def _launches(judgements: Iterable[Judgement]) -> int:
    return sum(judgement.record.count for judgement in judgements)


def _summary(by_standing: Mapping[Standing, list[Judgement]], strict: bool, list_all: bool) -> str:
    """Counts the launches that fail, are excused and pass, in one sentence."""
    judgements = [judgement for same in by_standing.values() for judgement in same]
    failing, passing = by_standing["fails"], by_standing["passes"]
    total = counted(_launches(judgements), "launch")
    if _launches(judgements) > len(judgements):
        total += f" ({len(judgements):,} distinct)"
    excuses = [
        f"{count:,} {excuse}"
        for standing, excuse in EXCUSES.items()
        if (count := _launches(by_standing[standing]))
    ]
    if failing:
        verb = "fails" if _launches(failing) == 1 else "fail"
        if any(finding.fate.verdict == "runs" for j in failing for finding in j.findings):
            verb = "may fail"
        clauses = [f"Of {total}, {_launches(failing):,} {verb}", *excuses]
        if passed := _launches(j for j in passing if j.passes(strict)):
            clauses.append(f"{passed:,} {'passes' if passed == 1 else 'pass'}")
    elif excuses:
        clauses = [f"Of {total}, none fails, apart from {listed(excuses)}"]
    else:
        clauses = [f"Of {total}, none fails"]
    remarks = Counter[str]()
    for judgement in passing:
        if not judgement.clean:
            remarks["with a hazard, which --no-strict lets pass"] += judgement.record.count
        elif not judgement.passes(strict):
            remarks["not settled"] += judgement.record.count
        elif judgement.cautions:
            where = " that --all shows" if _is_quiet(judgement) and not list_all else ""
            remarks[f"with a caution{where}"] += judgement.record.count
    return "; ".join([*clauses, *(f"{count:,} {remark}" for remark, count in remarks.items())])


def finding_blocks(judgements: list[Judgement]) -> list[Outline]:
    """Tells what fails, and then the cautions. Launches that fail alike are told once."""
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
    outlines = [_outline(first, others) for first, *others in alike.values()]
    return [*outlines, *map(_caution, cautioned.values())]


def _caution(given: list[tuple[Judgement, str]]) -> Outline:
    """Tells a caution once, in the words for the first launch that has it."""
    (first, reason), others = given[0], [judgement.record for judgement, _ in given[1:]]
    sites = [site for judgement, _ in given for site in judgement.sites]
    launches = counted(sum(record.count for record in others), "more launch")
    names = listed(record.name or f"global {show(record.launch.global_size)}" for record in others)
    points = from_sites(sites)
    points += [f"runs on {first.findings[0].where}", reason]
    if others:
        points.append(f"This caution also holds for {launches}: {names}.")
    return Outline(first.heading, points)


def _outline(judgement: Judgement, others: list[Judgement]) -> Outline:
    sites = [site for each in (judgement, *others) for site in each.sites]
    points: list[str | Table | Code] = [*from_sites(sites)]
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
            *log_blocks(finding.excerpt, finding.log),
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
            "from": [listed(judgement.sites, 4) for judgement in judgements],
        }
    )
