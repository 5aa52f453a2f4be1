"""Builds the report of `gensim run` and `gensim check`: launch verdicts and other failures."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from device_tables.checks import checks
from gensim.advice.case_descriptions import describe_target_subset, describe_targets
from gensim.output.blocks import Block, Outline, Report, csv_columns
from gensim.output.wording import (
    call_site_lines,
    counted,
    joined,
    listed,
    number_to_show,
    showing_all,
)
from gensim.tools.check.codes import with_codes
from gensim.tools.check.policy import Checkable, Policy
from gensim.tools.check.report import (
    EXEMPTION_LABELS,
    baseline_keys,
    check_report,
    with_exemption_label,
)

from .findings import Failure, Race
from .outcome import ProgramOutcome

_MAX_FAILURES, _MAX_PLACES = 40, 3
_SIGNAL_STATUS_BASE = 128  # A higher exit status means that a signal terminated the program.
_FAILURE_COLUMNS = csv_columns("kernel verdict reason log where fails_on sites")
_DETAIL_COLUMNS = csv_columns(
    "kernels options source_file command call status known race places codes"
)


def program_report(outcome: ProgramOutcome, policy: Policy, list_all: bool = False) -> Report:
    """Returns a program's report: a summary, the failures, and what was not checked or tested.

    With `list_all`, nothing is omitted or shortened.
    """
    with showing_all(list_all):
        return _program_report(outcome, policy, list_all)


def _program_report(outcome: ProgramOutcome, policy: Policy, list_all: bool) -> Report:
    if outcome.judgements:
        launches = check_report(outcome.judgements, outcome.targets, policy, list_all)
    else:
        where = f" {describe_targets(outcome.targets)}." if outcome.targets else ""
        launches = Report(list, [f"No kernel was launched.{where}"], columns=())
    launch_summary, *launch_blocks = launches.blocks
    builds, calls = (
        _group_failures(outcome.failed_builds, policy),
        _group_failures(outcome.refused_calls, policy),
    )

    races = _group_failures(outcome.races, policy)
    accepted = _group_failures(
        [race for race in outcome.undecided_races if policy.classification(race) != "fails"], policy
    )
    untested = outcome.untested_under(policy)
    sentences = [str(launch_summary)]
    if counts := [
        *_count_phrases(builds, "failed build", policy),
        *_count_phrases(
            [group for group in calls if group[0].verdict != "wrong-data"], "refused call", policy
        ),
        *_count_phrases(
            [group for group in calls if group[0].verdict == "wrong-data"],
            "unsafe call",
            policy,
        ),
        *_count_phrases(races, "race", policy),
        *_count_phrases(accepted, "undecided race", policy),
    ]:
        sentences.insert(0, f"{listed(counts)}.")
    if outcome.program_status and all(
        policy.classification(result) != "fails" for result in outcome.judged
    ):
        sentences.append("The program failed.")
    if outcome.gaps and outcome.judgements:
        sentences.append("Not everything was checked.")
    if policy.strict and untested:
        sentences.append("Not everything was tested.")

    blocks: list[Block] = [" ".join(sentences)]
    shown = [
        group
        for group in (*builds, *calls, *races, *(accepted if list_all else ()))
        if list_all or policy.classification(*group) != "known"
    ]
    shown.sort(key=lambda group: policy.classification(*group) != "fails")
    count = number_to_show(len(shown), _MAX_FAILURES)
    blocks += [_outline(group, outcome, policy) for group in shown[:count]]
    if shown[count:]:
        blocks.append(f"Add --all to see the other {len(shown) - count:,}.")
    incomplete = {"Not checked:": outcome.gaps, "Not tested:": untested}
    blocks += launch_blocks
    blocks += [Outline(heading, messages) for heading, messages in incomplete.items() if messages]

    def entries(groups: list[list[Failure]]) -> list[dict[str, Any]]:
        return [
            _json_entry(group, outcome) | baseline_keys(policy, policy.classification(*group))
            for group in groups
        ]

    leading = _FAILURE_COLUMNS if builds else ()
    return Report(
        lambda: [*entries(builds), *launches.data(), *entries(calls + races)],
        blocks,
        [*leading, *launches.columns, *_FAILURE_COLUMNS, *_DETAIL_COLUMNS],
        status=outcome.status_under(policy),
        notes=[
            *policy.notes(outcome.acceptable, outcome.fully_checked_gpus),
            *outcome.notes,
            *_hints(outcome, policy),
        ],
        stderr_notes=[
            f"{heading} {message}"
            for heading, messages in incomplete.items()
            for message in messages
        ],
    )


def _hints(outcome: ProgramOutcome, policy: Policy) -> Iterator[str]:
    """Yields advice, such as a flag, that would let the program run further or pass."""
    if outcome.program_status > _SIGNAL_STATUS_BASE:
        if any(build.verdict == "crashes" for build in outcome.failed_builds):
            yield (
                "A compiler crash terminates the program, even if a baseline lists the crash as "
                "known. With --keep-going the build returns an error instead, so the rest of the "
                "program can be tested."
            )
        elif any(_is_accepted_crash(result, policy) for result in outcome.judged):
            yield (
                "A crash terminates the program, even if --allow or the baseline accepts it. "
                "Skip the part of the program that crashes."
            )
    elif not outcome.program_status and outcome.is_of_a_program:
        failing = [result for result in outcome.judged if policy.classification(result) == "fails"]
        faults = [fault for result in failing for fault in result.faults(policy.strict)]
        if codes := dict.fromkeys(code for fault in faults for code in fault.codes):
            yield (
                "To accept an error that the program provokes on purpose, or a finding in a "
                f"library that you cannot change, add --allow {','.join(codes)}. To accept only "
                "these calls, and still catch new ones of the same kind, use --save-baseline FILE "
                "and then --baseline FILE."
            )


def _is_accepted_crash(result: Checkable, policy: Policy) -> bool:
    crashes = any(fault.verdict == "crashes" for fault in result.faults(policy.strict))
    return crashes and policy.classification(result) != "fails"


def _group_failures(failures: Sequence[Failure], policy: Policy) -> list[list[Failure]]:
    """Groups failures with the same description, keeping allowed and known failures apart."""
    groups = defaultdict(list)
    for failure in failures:
        groups[failure.grouping_key, policy.classification(failure)].append(failure)
    return list(groups.values())


def _count_phrases(groups: list[list[Failure]], noun: str, policy: Policy) -> Iterator[str]:
    for classification, count in Counter(policy.classification(*group) for group in groups).items():
        yield joined(counted(count, noun), EXEMPTION_LABELS.get(classification, ""))


def _json_entry(group: list[Failure], outcome: ProgramOutcome) -> dict[str, Any]:
    targets = list(dict.fromkeys(failure.target for failure in group))
    shared = {
        "kernel": None,
        "verdict": group[0].verdict,
        "reason": group[0].reason,
        "log": "",
        "where": describe_target_subset(targets, dict.fromkeys([*outcome.targets, *targets])),
        "fails_on": [str(target.device) for target in targets],
        "sites": list(dict.fromkeys(failure.site for failure in group if failure.site)),
        "codes": list(dict.fromkeys(code for failure in group for code in _codes_of(failure))),
    }
    places = [
        {
            "earlier": str(race.earlier),
            "later": str(race.later),
            "hazard": race.hazard or None,
            "memory": race.memory or None,
        }
        for race in _distinct_races(group)
    ]
    return shared | group[0].details() | ({"places": places} if places else {})


def _codes_of(result: Checkable) -> list[str]:
    return [code for fault in result.faults(strict=True) for code in fault.codes]


def _distinct_races(group: list[Failure]) -> list[Race]:
    """Returns one race for each distinct pair of calls and hazard, ignoring the GPU."""
    return list(
        {
            (race.earlier, race.later, race.hazard): race
            for race in group
            if isinstance(race, Race)
        }.values()
    )


def _outline(group: list[Failure], outcome: ProgramOutcome, policy: Policy) -> Outline:
    first, entry = group[0], _json_entry(group, outcome)
    if races := _distinct_races(group):
        verb = {"wrong-data": "may corrupt data", "hangs": "may hang"}.get(first.verdict)
        count = number_to_show(len(races), _MAX_PLACES)
        check = checks()[races[0].check]
        points = [f"{check.cause}.", *(line for race in races[:count] for line in race.evidence())]
        if races[count:]:
            points.append(f"and {len(races) - count:,} more, which --all lists")
        points.append(f"In your own code: {check.remedy}")
        if check.library_workaround:
            points.append(f"In a library that you cannot change: {check.library_workaround}")
        pairs = counted(len(races), "pair")
        heading = f"{first.subject} {verb or 'may crash'} on {entry['where']}: {pairs} of calls"
    else:
        verb = {
            "refused": "is refused",
            "wrong-data": "may corrupt data",
            "wrong": "produces wrong code",
        }.get(first.verdict)
        points = [*call_site_lines(entry["sites"]), first.reason, *first.evidence()]
        heading = f"{first.subject} {verb or 'crashes'} on {entry['where']}"
    heading = with_codes(heading, entry["codes"])
    return with_exemption_label(Outline(heading, points), policy.classification(*group))
