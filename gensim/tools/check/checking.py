"""Judges an application's launches on every chosen target, for each kernel that they may be."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from attrs import evolve

from device_tables import InputError, Target
from device_tables.errors import must_be, point_out
from device_tables.names.revisions import LAST_RELEASE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.advice.cautions import Caution, cautions_of
from gensim.advice.reasons import causes_of_loss, rule_behind, what_happens
from gensim.launch import Kernel, KernelSpec, Launch
from gensim.readers import LaunchRecord
from gensim.readers.record import merged
from gensim.simulation import Case, CaseSet, Fate, Simulation
from gensim.system.progress import with_progress

from .judgement import BuildFinding, Classes, Finding, Judgement
from .kernel_properties import KernelProperties, Settled, SourceLike

_Sited = tuple[LaunchRecord, list[str]]


def check(
    launches: Iterable[LaunchRecord | Launch],
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = LAST_RELEASE,
    source: SourceLike | None = None,
    options: str = "",
    name: str | None = None,
    local_args: Sequence[int] | None = None,
    progress: bool = False,
) -> list[Judgement]:
    """Judges each distinct launch, in their order. `kernel` supplies what a record does not say.

    With a `source`, each launch is matched to its kernel by name, and `name` is for those that have
    none.
    """
    if isinstance(launches, str) or not isinstance(launches, Iterable):
        raise must_be("launches", "a list of Launch, or read_launches(path)", launches)
    targets = tuple(select_targets(devices, driver, real_parts=True))
    facts = KernelProperties.of(targets, kernel, source, options, local_args)
    sites = _merged_with_sites(merged(map(_as_record, launches)))
    targets_for = _targets_by_made_for((record for record, _ in sites), targets)

    judge = lru_cache(maxsize=4096)(_judge)  # Launches that differ only in name are judged once.
    joint_cases = lru_cache(maxsize=1024)(_joint_cases)
    judgements = []
    for same in with_progress(_across_gpus(sites), "check", progress):
        parts = [
            _settle(facts, record, own_sites, own_targets, name)
            for record, own_sites in same
            if (own_targets := targets_for[record.made_for])
        ]
        if parts:
            record, cases = (
                _joint_record(parts),
                joint_cases(*(part.settled.cases for part in parts)),
            )
            findings, warnings, cautions = judge(cases, record.launch, record.simd_is_assumed)
            unbuilt = [
                finding for part in parts for finding in _unbuilt(part.settled, part.targets)
            ]
            cautions += tuple(
                dict.fromkeys(each for part in parts for each in part.settled.cautions)
            )
            judgements.append(
                Judgement(
                    record=record,
                    sites=list(dict.fromkeys(site for part in parts for site in part.sites)),
                    findings=sorted([*unbuilt, *findings], key=lambda f: f.fate.badness),
                    cases=cases.cases,
                    warnings=warnings,
                    cautions=cautions,
                )
            )
    if any(judgement.record.from_log and not judgement.clean for judgement in judgements):
        point_out(
            "The program in this log sized its launches for the device that it ran on, and may "
            "choose others under Beignet. `gensim run --device NAME -- PROGRAM` shows the ones "
            "that it would make there."
        )
    return judgements


def _as_record(item: object) -> LaunchRecord:
    if not isinstance(item, Launch | LaunchRecord):
        raise must_be("a launch", "a Launch(global_size, local_size)", item)
    return LaunchRecord("", item) if isinstance(item, Launch) else item


def _merged_with_sites(records: list[LaunchRecord]) -> list[_Sited]:
    """Records that differ only in their site as one, which keeps the first site."""
    if not records:
        raise InputError("there must be at least one launch to judge, not none")
    alike = defaultdict(list)
    for record in records:
        bare = evolve(record, site=None, count=1) if record.site or record.count > 1 else record
        alike[bare, record.origin].append(record)
    return [
        (
            evolve(same[0], count=sum(r.count for r in same)) if same[1:] else same[0],
            [r.site for r in same if r.site],
        )
        for same in alike.values()
    ]


def _across_gpus(records: list[_Sited]) -> list[list[_Sited]]:
    """Groups the records of each launch that a program made alike in its runs for several GPUs."""
    groups: list[list[_Sited]] = []
    by_launch: dict[object, list[list[_Sited]]] = defaultdict(list)
    for record, sites in records:
        key = record.name, record.launch, record.local_args, record.kernel.required_local
        namesakes = by_launch[key] if record.made_for else []
        for group in namesakes:
            if all(set(other.made_for).isdisjoint(record.made_for) for other, _ in group):
                group.append((record, sites))
                break
        else:
            groups.append([(record, sites)])
            namesakes.append(groups[-1])
    return groups


class _Part(NamedTuple):
    """A launch on the targets that one of its records is for."""

    record: LaunchRecord
    sites: list[str]
    targets: tuple[Target, ...]
    settled: Settled


def _settle(
    facts: KernelProperties,
    record: LaunchRecord,
    sites: list[str],
    targets: tuple[Target, ...],
    name: str | None,
) -> _Part:
    if not record.name and (name or facts.source):
        record = evolve(record, name=facts.name_in_source(name))
    settled = facts.settle(record, targets)
    shown = (
        evolve(record, compiled=settled.compiled) if settled.compiled else facts.completed(record)
    )
    return _Part(shown, sites, targets, settled)


def _joint_cases(*sets: CaseSet) -> CaseSet:
    return (
        CaseSet(dict.fromkeys(case for each in sets for case in each.cases))
        if sets[1:]
        else sets[0]
    )


def _joint_record(parts: list[_Part]) -> LaunchRecord:
    """Gives one record for all the GPUs, with those facts of the kernel that they agree on."""
    first, *others = records = [part.record for part in parts]
    if not others:
        return first
    agreed = set.intersection(*(set(record.kernel.known().items()) for record in records))
    return evolve(
        first,
        kernel=KernelSpec(**dict(agreed)),
        count=max(record.count for record in records),
        compiled=tuple(pair for record in records for pair in record.compiled),
        made_for=tuple(pair for record in records for pair in record.made_for),
    )


def _targets_by_made_for(
    records: Iterable[LaunchRecord], targets: tuple[Target, ...]
) -> dict[tuple[tuple[str, str], ...], tuple[Target, ...]]:
    """A target for which the program chose its own sizes is not held to those that it chose for
    others.
    """
    every_made_for = {record.made_for for record in records}
    named = {target: (str(target.device), target.driver) for target in targets}
    not_run_for = [
        target
        for target in targets
        if not any(named[target] in made_for for made_for in every_made_for)
    ]
    if not_run_for and any(every_made_for):
        point_out(
            "These launches were sized for another GPU or driver, and the program may choose "
            "others on these. `gensim run` shows the ones that it would make."
        )
    return {
        made_for: tuple(t for t in targets if t in not_run_for or named[t] in made_for)
        if made_for
        else targets
        for made_for in every_made_for
    }


def _unbuilt(settled: Settled, judged: tuple[Target, ...]) -> Iterator[BuildFinding]:
    alike = defaultdict(list)
    for target, error in settled.unbuilt.items():
        alike[error.verdict, error.reason].append(target)
    for (verdict, reason), targets in alike.items():
        error = settled.unbuilt[targets[0]]
        yield BuildFinding(
            fate=Fate(verdict),
            reason=reason,
            log=error.log,
            excerpt=error.excerpt,
            targets=targets,
            judged=judged,
        )


class _Judged(NamedTuple):
    findings: list[Finding | BuildFinding]
    warnings: tuple[str, ...]
    cautions: tuple[Caution, ...]


def _judge(cases: CaseSet, launch: Launch, simd_is_assumed: bool) -> _Judged:
    alike: dict[tuple[Fate, str, str], dict[int, Classes]] = defaultdict(lambda: defaultdict(list))
    examples = {}
    warnings: dict[str, None] = {}
    cautions: dict[str, Caution] = {}
    for run, members in cases.simulate(launch):
        # A limit differs from device to device, and would keep equal fates apart.
        words = what_happens(run, with_limit=False) + (
            f" {rule_behind(run)}" if run.verdict == "wrong" else ""
        )
        key = run.fate, _cause(run), words
        alike[key][run.outcome.stop.limit if run.outcome.stop else 0].append(members)
        examples[key] = run
        warnings |= dict.fromkeys(run.warnings)
        cautions |= {caution.code: caution for caution in cautions_of(run)}

    findings: list[Finding | BuildFinding] = []
    for key, by_limit in alike.items():
        (fate, cause, words), run = key, examples[key]
        has_one_limit = run.outcome.stop and len(by_limit) == 1
        findings.append(
            Finding(
                fate, cause, what_happens(run) if has_one_limit else words, by_limit, cases.cases
            )
        )
    findings.sort(key=lambda finding: finding.fate.badness)
    at_simd8 = _if_simd8(cases, launch, findings[0].fate) if simd_is_assumed else ()
    return _Judged(findings, tuple(warnings), (*cautions.values(), *at_simd8))


def _cause(run: Simulation) -> str:
    if run.outcome.stop:
        return run.outcome.stop.check
    return " ".join(causes_of_loss(run)) if run.verdict == "wrong" else ""


def _if_simd8(cases: CaseSet, launch: Launch, fate: Fate) -> tuple[Caution, ...]:
    narrow = CaseSet(
        Case(target, evolve(kernel, simd=8, curbe_bytes=None)) for target, kernel in cases.cases
    )
    worst = min((run for run, _ in narrow.simulate(launch)), key=lambda run: run.fate.badness)
    if worst.fate.badness >= fate.badness:
        return ()
    return (
        Caution(
            "simd8",
            f"SIMD16 is assumed. At SIMD8 it would be {worst.fate.label}: {what_happens(worst)}",
        ),
    )
