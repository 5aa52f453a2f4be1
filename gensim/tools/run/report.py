"""The answer of `gensim run` and `check`: the launches' verdicts and the program's other faults."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from gensim.advice.where import on_targets, scope
from gensim.output.blocks import Block, Outline, Report, csv_columns
from gensim.output.wording import counted, from_sites, joined, listed, number_to_show, showing_all
from gensim.tools.check.policy import Judged, Policy
from gensim.tools.check.report import EXCUSES, check_report, excuse_keys, with_excuse

from .findings import Failure, Race
from .outcome import ProgramOutcome

_MAX_FAILURES, _MAX_PLACES = 40, 4
_SIGNALLED = 128  # A status above it tells of a signal.
_FAILURE_COLUMNS = csv_columns("kernel verdict reason log where fails_on sites")
_DETAIL_COLUMNS = csv_columns("kernels options source_file command call status known race places")


def program_report(outcome: ProgramOutcome, policy: Policy, list_all: bool = False) -> Report:
    """Reports on a program: a summary, the failures, and then what was not seen or tested.

    With `list_all`, nothing is omitted or shortened.
    """
    with showing_all(list_all):
        return _program_report(outcome, policy, list_all)


def _program_report(outcome: ProgramOutcome, policy: Policy, list_all: bool) -> Report:
    if outcome.judgements:
        launches = check_report(outcome.judgements, outcome.targets, policy, list_all)
    else:
        where = f" {scope(outcome.targets)}." if outcome.targets else ""
        launches = Report(list, [f"No kernel was launched.{where}"], columns=())
    of_launches, *launch_blocks = launches.blocks
    builds, calls = _alike(outcome.failed_builds, policy), _alike(outcome.refused_calls, policy)

    races = _alike(outcome.races, policy)
    sentences = [str(of_launches)]
    if counts := [
        *_counts(builds, "failed build", policy),
        *_counts(
            [same for same in calls if same[0].verdict != "wrong-data"], "refused call", policy
        ),
        *_counts(
            [same for same in calls if same[0].verdict == "wrong-data"], "miscarried call", policy
        ),
        *_counts(races, "race", policy),
    ]:
        sentences.insert(0, f"{listed(counts)}.")
    if outcome.program_status and all(policy.standing(each) != "fails" for each in outcome.judged):
        sentences.append("The program failed.")
    if outcome.gaps and outcome.judgements:
        sentences.append("Not everything was seen.")
    if policy.strict and outcome.untested:
        sentences.append("Not everything was tested.")

    blocks: list[Block] = [" ".join(sentences)]
    shown = [
        same for same in (*builds, *calls, *races) if list_all or policy.standing(*same) != "known"
    ]
    shown.sort(key=lambda same: policy.standing(*same) != "fails")
    count = number_to_show(len(shown), _MAX_FAILURES)
    blocks += [_outline(same, outcome, policy) for same in shown[:count]]
    if shown[count:]:
        blocks.append(f"Add --all to see the other {len(shown) - count:,}.")
    unknown = {"Not seen:": outcome.gaps, "Not tested:": outcome.untested}
    blocks += launch_blocks
    blocks += [Outline(heading, told) for heading, told in unknown.items() if told]

    def entries(groups: list[list[Failure]]) -> list[dict[str, Any]]:
        return [
            _entry(same, outcome) | excuse_keys(policy, policy.standing(*same)) for same in groups
        ]

    leading = _FAILURE_COLUMNS if builds else ()
    return Report(
        lambda: [*entries(builds), *launches.data(), *entries(calls + races)],
        blocks,
        [*leading, *launches.columns, *_FAILURE_COLUMNS, *_DETAIL_COLUMNS],
        status=outcome.status_under(policy),
        notes=[
            *policy.notes(outcome.judged, outcome.fully_checked_gpus),
            *outcome.notes,
            *_hints(outcome, policy),
        ],
        asides=[f"{heading} {sentence}" for heading, told in unknown.items() for sentence in told],
    )


def _hints(outcome: ProgramOutcome, policy: Policy) -> Iterator[str]:
    """Names the flag that would let a program's run go on, or pass."""
    if outcome.program_status > _SIGNALLED:
        if any(build.verdict == "crashes" for build in outcome.failed_builds):
            yield (
                "A build that kills the compiler ends the program, even if a baseline has it. "
                "With --keep-going it only fails, and the rest is tested."
            )
        elif any(_is_known_crash(each, policy) for each in outcome.judged):
            yield "A crash ends the program even if the baseline has it. Skip that part of it."
    elif not outcome.program_status and outcome.is_of_a_program:
        failing = [each for each in outcome.judged if policy.standing(each) == "fails"]
        refusals = [
            fault for each in failing for fault in each.faults(policy.strict) if fault.names
        ]
        if names := dict.fromkeys(next(filter(None, fault.names)) for fault in refusals):
            shown = ",".join(list(names)[:3])
            yield f"If the program expects a refusal, excuse it, as with --allow {shown}."


def _is_known_crash(judged: Judged, policy: Policy) -> bool:
    crashes = any(fault.verdict == "crashes" for fault in judged.faults(policy.strict))
    return crashes and policy.standing(judged) == "known"


def _alike(failures: Sequence[Failure], policy: Policy) -> list[list[Failure]]:
    """Groups the failures that are told in the same words, and count in the same way."""
    groups = defaultdict(list)
    for failure in failures:
        groups[failure.grouping_key, policy.standing(failure)].append(failure)
    return list(groups.values())


def _counts(groups: list[list[Failure]], noun: str, policy: Policy) -> Iterator[str]:
    for standing, count in Counter(policy.standing(*same) for same in groups).items():
        yield joined(counted(count, noun), EXCUSES.get(standing, ""))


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
    places = [{"earlier": str(r.earlier), "later": str(r.later)} for r in _distinct_races(same)]
    return shared | same[0].details() | ({"places": places} if places else {})


def _distinct_races(same: list[Failure]) -> list[Race]:
    """Gives one race for each pair of calls, whatever its GPU."""
    return list({(r.earlier, r.later): r for r in same if isinstance(r, Race)}.values())


def _outline(same: list[Failure], outcome: ProgramOutcome, policy: Policy) -> Outline:
    first, entry = same[0], _entry(same, outcome)
    if races := _distinct_races(same):
        fate = {"wrong-data": "may give wrong data", "hangs": "may hang"}.get(first.verdict)
        count = number_to_show(len(races), _MAX_PLACES)
        points = [first.reason, *(line for race in races[:count] for line in race.evidence())]
        if races[count:]:
            points.append(f"and {len(races) - count:,} more, which --all lists")
        heading = f"{first.subject} {fate or 'may crash'} on {entry['where']}"
    else:
        fate = {"refused": "is refused", "wrong-data": "gives wrong data", "wrong": "is wrong"}.get(
            first.verdict
        )
        points = [*from_sites(entry["sites"]), first.reason, *first.evidence()]
        heading = f"{first.subject} {fate or 'crashes'} on {entry['where']}"
    return with_excuse(Outline(heading, points), policy.standing(*same))
