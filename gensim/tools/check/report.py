"""Builds the report of `gensim check`. `gensim run` and `gensim explain` reuse parts of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from device_tables import Target
from gensim.advice.case_descriptions import describe_targets
from gensim.output.blocks import (
    Block,
    Code,
    Outline,
    Report,
    Table,
    csv_columns,
    log_blocks,
)
from gensim.output.wording import call_site_lines, counted, format_size, listed

from .codes import with_codes
from .judgement import BuildFinding, Finding, Judgement
from .policy import Classification, Policy

_COLUMNS = """kernel global local offset simd uses_slm slm_bytes curbe_bytes scratch_bytes
required_local local_args static_slm_bytes simd_is_assumed count verdict reason hazards warnings
cautions fails_on depends_on works sites drivers devices"""
EXEMPTION_LABELS: dict[Classification, str] = {
    "allowed": "allowed by --allow",
    "known": "known from the baseline",
}


def worst_first(judgements: list[Judgement]) -> list[Judgement]:
    """Returns the check results sorted by their worst outcome, most severe first."""
    return sorted(judgements, key=lambda judgement: judgement.findings[0].fate.worst_first_key)


def check_report(
    judgements: list[Judgement], targets: Sequence[Target], policy: Policy, list_all: bool = False
) -> Report:
    """Returns the report for the checked launches.

    Launches that pass without a caution, or are known from the baseline, are only counted unless
    `list_all` is true.
    """
    judgements = worst_first(judgements)
    classifications = [policy.classification(judgement) for judgement in judgements]
    by_classification = defaultdict(list)
    for judgement, classification in zip(judgements, classifications, strict=True):
        by_classification[classification].append(judgement)
    blocks: list[Block] = [
        f"{_summary(by_classification, policy.strict, list_all)}. {describe_targets(targets)}."
    ]
    for classification in ("fails", "allowed", "known", "passes"):
        if list_all or classification != "known":
            shown = [
                j for j in by_classification[classification] if list_all or not _hides_cautions(j)
            ]
            blocks += [
                with_exemption_label(block, classification) for block in finding_blocks(shown)
            ]
    if list_all and (without_cautions := [j for j in judgements if j.clean and not j.cautions]):
        blocks.append(_passing_table(without_cautions))

    def data() -> list[dict[str, Any]]:
        pairs = zip(judgements, classifications, strict=True)
        return [
            judgement.to_dict() | baseline_keys(policy, classification)
            for judgement, classification in pairs
        ]

    return Report(data, blocks, csv_columns(_COLUMNS, judgements[0].to_dict()))


def _hides_cautions(judgement: Judgement) -> bool:
    """Returns whether this is a passing launch that `gensim run` recorded from a program.

    The cautions for such a launch are shown only with --all, because a library may have chosen its
    sizes.
    """
    return bool(judgement.record.made_for) and judgement.passes()


def with_exemption_label(finding: Outline, classification: Classification) -> Outline:
    """Appends a label to the finding's heading if it is allowed or known from the baseline."""
    suffixes = {"allowed": " (allowed by --allow)", "known": " (known from the baseline)"}
    return finding._replace(heading=finding.heading + suffixes.get(classification, ""))


def baseline_keys(policy: Policy, classification: Classification) -> dict[str, bool]:
    """Returns the "known" key for a JSON entry, or no keys if there is no baseline."""
    return {} if policy.known is None else {"known": classification == "known"}


def _launch_count(judgements: Iterable[Judgement]) -> int:
    return sum(judgement.record.count for judgement in judgements)


def _summary(
    by_classification: Mapping[Classification, list[Judgement]], strict: bool, list_all: bool
) -> str:
    """Returns one sentence that counts the failed, allowed, known and passed launches."""
    judgements = [judgement for group in by_classification.values() for judgement in group]
    failing, passing = by_classification["fails"], by_classification["passes"]
    total = f"{_launch_count(judgements):,} launches"
    if _launch_count(judgements) > len(judgements):
        total += f" ({len(judgements):,} distinct)"
    exemptions = [
        f"{count:,} {label}"
        for classification, label in EXEMPTION_LABELS.items()
        if (count := _launch_count(by_classification[classification]))
    ]
    if failing:
        verb = "failed"
        if any(finding.fate.verdict == "runs" for j in failing for finding in j.findings):
            verb = "may fail"
        clauses = [f"{_launch_count(failing):,} of {total} {verb}", *exemptions]
        if passed := _launch_count(j for j in passing if j.passes(strict)):
            clauses.append(f"{passed:,} passed")
    elif exemptions:
        clauses = [f"0 of {total} failed, not counting {listed(exemptions)}"]
    else:
        clauses = [f"0 of {total} failed"]
    remarks = Counter[str]()
    for judgement in passing:
        if not judgement.clean:
            remarks["with a hazard, which --no-strict ignores"] += judgement.record.count
        elif not judgement.passes(strict):
            remarks["undetermined"] += judgement.record.count
        elif judgement.cautions:
            hint = " (shown by --all)" if _hides_cautions(judgement) and not list_all else ""
            remarks[f"with a caution{hint}"] += judgement.record.count
    return "; ".join([*clauses, *(f"{count:,} {remark}" for remark, count in remarks.items())])


def finding_blocks(judgements: list[Judgement]) -> list[Outline]:
    """Returns a section for each failure and then each caution, merging similar launches."""
    by_failure, by_caution = defaultdict(list), defaultdict(list)
    for judgement in judgements:
        if judgement.clean:
            for caution in judgement.cautions:
                by_caution[caution.code].append((judgement, caution.reason))
        else:
            record = judgement.record
            outcomes = [(f.fate.label, f.cause, f.where) for f in judgement.findings]
            cautions = [caution.code for caution in judgement.cautions]
            key = record.name, record.launch.local_size, record.kernel, *outcomes, *cautions
            by_failure[key].append(judgement)
    outlines = [_failure_outline(first, others) for first, *others in by_failure.values()]
    return [*outlines, *map(_caution_outline, by_caution.values())]


def _caution_outline(occurrences: list[tuple[Judgement, str]]) -> Outline:
    """Returns one section for launches that share a caution, using the first launch's text."""
    (first, reason), others = occurrences[0], [judgement.record for judgement, _ in occurrences[1:]]
    sites = [site for judgement, _ in occurrences for site in judgement.sites]
    launches = counted(sum(record.count for record in others), "more launch")
    names = listed(
        record.name or f"global {format_size(record.launch.global_size)}" for record in others
    )
    points = call_site_lines(sites)
    points += [f"runs on {first.findings[0].where}", reason]
    if others:
        points.append(f"This caution also applies to {launches}: {names}.")
    return Outline(first.heading, points)


def _failure_outline(judgement: Judgement, others: list[Judgement]) -> Outline:
    """Returns the section for a failing launch, and lists the `others` that fail the same way."""
    sites = [site for member in (judgement, *others) for site in member.sites]
    points: list[str | Table | Code] = [*call_site_lines(sites)]
    for finding in judgement.findings:
        points += _finding_points(finding, is_only_finding=len(judgement.findings) == 1)
    points += judgement.advice
    if others:
        sizes = listed(format_size(other.record.launch.global_size) for other in others)
        launches = counted(sum(other.record.count for other in others), "more launch")
        points.append(f"The same applies to {launches}, with global size {sizes}.")
    return Outline(with_codes(judgement.heading, judgement.codes), points)


def _finding_points(
    finding: Finding | BuildFinding, is_only_finding: bool
) -> list[str | Table | Code]:
    """Returns the lines for one finding, with a table if the limit differs between targets."""
    if finding.fate.clean:
        return [
            f"runs on {finding.where}"
            if is_only_finding or len(finding.where) < 60
            else "runs everywhere else"
        ]
    if isinstance(finding, BuildFinding):
        return [
            f"{finding.fate.label} on {finding.where}: {finding.reason}",
            *log_blocks(finding.excerpt, finding.log),
        ]
    if not finding.limits:
        return [f"{finding.fate.label} on {finding.where}: {finding.reason}"]
    limits = finding.limits | ({max(finding.limits): "everywhere else"} if is_only_finding else {})
    table = Table(["limit", "where"], [[f"{limit:,}", where] for limit, where in limits.items()])
    return [f"{finding.fate.label}: {finding.reason}", table]


def _passing_table(judgements: list[Judgement]) -> Table:
    records = [judgement.record for judgement in judgements]
    return Table.from_columns(
        {
            "verdict": [judgement.verdict for judgement in judgements],
            "kernel": [record.name for record in records],
            "global": [format_size(record.launch.global_size) for record in records],
            "local": [format_size(record.launch.local_size) for record in records],
            "offset": [
                format_size(record.launch.offset) if record.launch.offset else None
                for record in records
            ],
            "SLM bytes": [record.kernel.slm_bytes or None for record in records],
            "count": [record.count for record in records],
            "called from": [listed(judgement.sites, 4) for judgement in judgements],
        }
    )
