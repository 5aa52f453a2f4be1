"""The answer of `gensim run` and `check`: the launches' verdicts, with what else became of the program."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from gensim.advice.where import on_targets, scope
from gensim.output.blocks import Block, Code, Outline, Report, marked
from gensim.output.wording import counted, joined, listed

from .findings import FailedBuild, RefusedCall
from .outcome import ProgramOutcome

_MOST_CALLS = 20


def program_report(outcome: ProgramOutcome, strict: bool, list_all: bool, allowed: Sequence[str] = ()) -> Report:
    if outcome.judgements:
        from gensim.tools.check.report import check_report

        report = check_report(outcome.judgements, outcome.targets, strict, list_all, allowed)
    else:
        report = Report(list, [f"No kernel was launched. {scope(outcome.targets)}."], records=list)
    builds, calls = _alike_builds(outcome.failed_builds), _alike_calls(outcome.refused_calls)
    build_entries = [
        _entry(same, same[0].error.verdict, same[0].error.reason, outcome) | _of_build(same[0]) for same in builds
    ]
    call_entries = [_entry(same, same[0].verdict, same[0].reason, outcome) | _of_call(same[0]) for same in calls]

    of_launches, *findings = report.blocks
    besides = [*_counts(builds, "failed build", allowed), *_counts(calls, "refused call", allowed)]
    summary = joined(
        besides and f"{listed(besides)}.",
        of_launches,
        outcome.gaps and outcome.judgements and "Not everything was seen.",
        strict and outcome.untested and "Not everything was tested, which --strict counts.",
    )
    blocks: list[Block] = [
        summary,
        *map(marked, map(_build_outline, builds, build_entries), [same[0].is_excused(allowed) for same in builds]),
        *map(marked, map(_call_outline, call_entries[:_MOST_CALLS]), [same[0].is_excused(allowed) for same in calls]),
    ]
    if call_entries[_MOST_CALLS:]:
        blocks.append(f"{counted(len(call_entries) - _MOST_CALLS, 'more refused call')} are in --format json.")
    unknown = {"Not seen:": outcome.gaps, "Not tested:": outcome.untested}
    blocks += [*findings, *(Outline(heading, sentences) for heading, sentences in unknown.items() if sentences)]
    return Report(
        lambda: build_entries + report.data() + call_entries,
        blocks,
        outcome.exit_status(strict, allowed),
        outcome.notes,
        lambda: build_entries + report.records() + call_entries,
        [f"{heading} {sentence}" for heading, sentences in unknown.items() for sentence in sentences],
        ("kernels", "options", "source_file", "command", "call", "status"),
    )


def _alike_builds(builds: list[FailedBuild]) -> list[list[FailedBuild]]:
    alike = defaultdict(list)
    for build in builds:
        alike[build.error.reason, build.error.excerpt, build.kernels, build.options, build.source_file].append(build)
    return list(alike.values())


def _alike_calls(calls: list[RefusedCall]) -> list[list[RefusedCall]]:
    alike = defaultdict(list)
    for call in calls:
        alike[call.function, call.kernel, call.reason].append(call)
    return list(alike.values())


def _counts(groups: Sequence[Sequence[FailedBuild | RefusedCall]], noun: str, allowed: Collection[str]) -> list[str]:
    excused = sum(same[0].is_excused(allowed) for same in groups)
    counts = {"": len(groups) - excused, "that --allow excuses": excused}
    return [joined(counted(count, noun), which) for which, count in counts.items() if count]


def _entry(
    same: Sequence[FailedBuild | RefusedCall], verdict: str, reason: str, outcome: ProgramOutcome
) -> dict[str, Any]:
    targets = list(dict.fromkeys(failure.target for failure in same))
    return {
        "kernel": None,
        "verdict": verdict,
        "reason": reason,
        "log": "",
        "where": on_targets(targets, dict.fromkeys([*outcome.targets, *targets])),
        "fails_on": [str(target.device) for target in targets],
        "sites": list(dict.fromkeys(failure.site for failure in same if failure.site)),
    }


def _of_build(build: FailedBuild) -> dict[str, Any]:
    told = {"log": build.error.log, "kernels": list(build.kernels), "options": build.options}
    return told | {"source_file": build.source_file, "command": build.command}


def _of_call(call: RefusedCall) -> dict[str, Any]:
    return {"kernel": call.kernel or None, "call": call.function, "status": call.status}


def _outline(what: str, entry: dict[str, Any], *points: str | Code) -> Outline:
    sites = [f"from {listed(entry['sites'])}"] if entry["sites"] else []
    fate = "is refused" if entry["verdict"] == "refused" else "crashes"
    return Outline(f"{what} {fate} on {entry['where']}", [*sites, entry["reason"], *points])


def _build_outline(same: list[FailedBuild], entry: dict[str, Any]) -> Outline:
    build = same[0]
    points: list[str | Code] = [Code(build.error.excerpt)] if build.error.excerpt else []
    points.append(f"Its options are: {build.options}" if build.options else "It has no options.")
    points += (
        ["Its source is kept, and this command fails in the same way:", Code([build.command])] if build.command else []
    )
    return _outline(f"The build of {listed(build.kernels)}" if build.kernels else "A build", entry, *points)


def _call_outline(entry: dict[str, Any]) -> Outline:
    return _outline(joined(entry["call"], entry["kernel"] and f"for {entry['kernel']}"), entry)
