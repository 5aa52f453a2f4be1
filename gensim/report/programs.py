"""The answer of `gensim run` and `gensim trace`: that of `check`, with what else became of the program."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from gensim.analysis.where import on_targets, scope
from gensim.programs.outcome import FailedBuild, ProgramOutcome
from gensim.wording import counted, listed

from .blocks import Block, Outline, Report
from .check import check_report, log_blocks


def program_report(outcome: ProgramOutcome, strict: bool, list_all: bool, allowed: Sequence[str] = ()) -> Report:
    """Its status is the program's own if that failed; else 1 for a finding, and 2 if nothing was launched."""
    if outcome.judgements:
        report = check_report(outcome.judgements, outcome.targets, strict, list_all, allowed)
    else:
        report = Report(list, [f"No kernel was launched. {scope(outcome.targets)}."], records=list)

    alike = defaultdict(list)
    for failed in outcome.failed_builds:
        alike[failed.error.reason, failed.error.log if failed.error.signal is None else ""].append(failed)
    builds = [_build_entry(same, outcome) for same in alike.values()]
    outlines = [
        Outline(
            f"A build is {entry['verdict']} on {entry['where']}"
            if entry["verdict"] == "refused"
            else f"A build crashes on {entry['where']}",
            [
                *([f"from {listed(entry['sites'])}"] if entry["sites"] else []),
                entry["reason"],
                *log_blocks(entry["log"]),
            ],
        )
        for entry in builds
    ]
    summary, *findings = report.blocks
    excused = [entry for entry in builds if entry["verdict"] == "refused" and "build" in allowed]
    besides = [
        len(builds) > len(excused) and counted(len(builds) - len(excused), "failed build"),
        excused and f"{counted(len(excused), 'failed build')} that --allow excuses",
        outcome.problems and counted(len(outcome.problems), "other failure"),
    ]
    if any(besides):
        summary = f"{listed(filter(None, besides)).capitalize()}. {summary}"
    if outcome.gaps and outcome.judgements:
        summary = f"{summary} Not everything was seen; the notes below say why."
    blocks: list[Block] = [summary, *outlines, *findings]

    has_finding = report.status or outcome.problems or len(builds) > len(excused)
    launched_on = {pair for record in outcome.launches for pair in record.made_for}
    is_missing = not outcome.launches or (launched_on and len(launched_on) < len(outcome.targets))
    status = outcome.program_status or (1 if has_finding else 2 if is_missing else 0)
    notes = [*outcome.problems, *outcome.gaps, *outcome.notes]
    return Report(lambda: builds + report.data(), blocks, status, notes, lambda: builds + report.records())


def _build_entry(same: list[FailedBuild], outcome: ProgramOutcome) -> dict[str, Any]:
    error, targets = same[0].error, list(dict.fromkeys(failed.target for failed in same))
    return {
        "kernel": None,
        "verdict": error.verdict,
        "reason": error.reason,
        "log": error.log,
        "where": on_targets(targets, outcome.targets),
        "fails_on": [str(target.device) for target in targets],
        "sites": list(dict.fromkeys(failed.site for failed in same if failed.site)),
    }
