"""The answer of `gensim run` and `check`: the launches' verdicts, with what else became of the
program.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from gensim.advice.where import on_targets, scope
from gensim.output.blocks import Block, Outline, Report, csv_columns, marked
from gensim.output.wording import counted, listed
from gensim.tools.check.report import check_report

from .findings import Failure
from .outcome import ProgramOutcome

_MOST_CALLS = 20
_FAILURE_COLUMNS = csv_columns("kernel verdict reason log where fails_on sites")
_DETAIL_COLUMNS = csv_columns("kernels options source_file command call status")


def program_report(
    outcome: ProgramOutcome, *, strict: bool, list_all: bool, allowed: Sequence[str] = ()
) -> Report:
    if outcome.judgements:
        launches = check_report(
            outcome.judgements, outcome.targets, strict=strict, list_all=list_all, allowed=allowed
        )
    else:
        launches = Report(list, [f"No kernel was launched. {scope(outcome.targets)}."], columns=())
    of_launches, *launch_blocks = launches.blocks
    builds, calls = _alike(outcome.failed_builds), _alike(outcome.refused_calls)

    sentences = [str(of_launches)]
    if counts := [
        *_counts(builds, "failed build", allowed),
        *_counts(calls, "refused call", allowed),
    ]:
        sentences.insert(0, f"{listed(counts)}.")
    if outcome.gaps and outcome.judgements:
        sentences.append("Not everything was seen.")
    if strict and outcome.untested:
        sentences.append("Not everything was tested, which --strict counts.")

    blocks: list[Block] = [" ".join(sentences)]
    blocks += [_outline(same, outcome, allowed) for same in (*builds, *calls[:_MOST_CALLS])]
    if len(calls) > _MOST_CALLS:
        blocks.append(
            f"{counted(len(calls) - _MOST_CALLS, 'more refused call')} are in --format json."
        )
    unknown = {"Not seen:": outcome.gaps, "Not tested:": outcome.untested}
    blocks += [
        *launch_blocks,
        *(Outline(heading, told) for heading, told in unknown.items() if told),
    ]

    def data() -> list[dict[str, Any]]:
        first, last = ([_entry(same, outcome) for same in groups] for groups in (builds, calls))
        return [*first, *launches.data(), *last]

    leading = _FAILURE_COLUMNS if builds else ()
    return Report(
        data,
        blocks,
        [*leading, *launches.columns, *_FAILURE_COLUMNS, *_DETAIL_COLUMNS],
        status=outcome.exit_status(strict, allowed),
        notes=outcome.notes,
        asides=[f"{heading} {sentence}" for heading, told in unknown.items() for sentence in told],
    )


def _alike(failures: Sequence[Failure]) -> list[list[Failure]]:
    """Groups the failures that differ only in their GPU and their site."""
    groups = defaultdict(list)
    for failure in failures:
        groups[failure.identity].append(failure)
    return list(groups.values())


def _counts(groups: list[list[Failure]], noun: str, allowed: Collection[str]) -> Iterator[str]:
    excused = sum(same[0].is_excused(allowed) for same in groups)
    if len(groups) > excused:
        yield counted(len(groups) - excused, noun)
    if excused:
        yield f"{counted(excused, noun)} that --allow excuses"


def _entry(same: list[Failure], outcome: ProgramOutcome) -> dict[str, Any]:
    targets = list(dict.fromkeys(failure.target for failure in same))
    shared = {
        "kernel": None,
        "verdict": same[0].verdict,
        "reason": same[0].reason,
        "log": "",
        "where": on_targets(targets, dict.fromkeys([*outcome.targets, *targets])),
        "fails_on": [str(target.device) for target in targets],
        "sites": list(dict.fromkeys(failure.site for failure in same if failure.site)),
    }
    return shared | same[0].details()


def _outline(same: list[Failure], outcome: ProgramOutcome, allowed: Collection[str]) -> Outline:
    first, entry = same[0], _entry(same, outcome)
    sites = [f"from {listed(entry['sites'])}"] if entry["sites"] else []
    fate = "is refused" if first.verdict == "refused" else "crashes"
    outline = Outline(
        f"{first.subject} {fate} on {entry['where']}", [*sites, first.reason, *first.evidence()]
    )
    return marked(outline, first.is_excused(allowed))
