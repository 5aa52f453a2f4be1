"""Checks kernel launches on every selected GPU and driver, and groups the results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from attrs import evolve

from device_tables import InputError, Target
from device_tables.errors import must_be, warn_about_input
from device_tables.names.revisions import DEBIAN
from device_tables.selection import Devices, Drivers, select_targets
from gensim.advice.cautions import Caution, cautions_of
from gensim.advice.reasons import causes_of_wrong_result, describe_result, explain_cause
from gensim.launch import Kernel, KernelSpec, Launch
from gensim.readers import LaunchRecord
from gensim.readers.record import merge_records
from gensim.simulation import Case, CaseSet, Simulation, VerdictWithHazards
from gensim.system.progress import with_progress

from .judgement import BuildFinding, CaseGroups, Finding, Judgement
from .kernel_properties import KernelProperties, ResolvedKernel, SourceLike

_RecordWithSites = tuple[LaunchRecord, list[str]]


def check(
    launches: Iterable[LaunchRecord | Launch],
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = DEBIAN,
    source: SourceLike | None = None,
    options: str = "",
    name: str | None = None,
    local_args: Sequence[int] | None = None,
    progress: bool = False,
) -> list[Judgement]:
    """Checks whether kernel launches run correctly on many GPUs.

    If a kernel's SIMD width or use of shared local memory (SLM) is unknown, every possibility is
    checked. A launch that Beignet refuses or crashes on is a result, not an exception.

    Args:
        launches: `Launch` objects, or the records that `read_launches` returns.
        devices: One or more GPUs or families, such as "HD 4600", "hsw" or "all".
        kernel: The kernel properties to use where a launch's record does not specify them. Pass a
            `KernelSpec` unless you know the SIMD width, because `Kernel` defaults to SIMD16.
        driver: One or more revisions of Beignet, or forks from `load_tables`. The default is
            Debian's build.
        source: OpenCL C text, or the `Path` of a file. Beignet's compiler builds it to determine
            the kernel properties, and each launch is matched to its kernel by name.
        options: The build options for `source`, such as "-DTILE=16".
        name: The kernel name for launches that do not have one.
        local_args: The size in bytes of each `__local` argument, for launches whose records do
            not specify the sizes.
        progress: Whether to show a progress bar.

    Returns:
        One `Judgement` for each distinct launch, in the order of `launches`.

    Raises:
        InputError: If there are no launches, an argument is invalid, a GPU or driver is unknown,
            or the kernel for an unnamed launch cannot be identified in `source`.
        GensimError: If `source` is given and Beignet's compiler is not available.

    Examples:
        >>> launches = [Launch(4096, 256), Launch(4096, 1024)]
        >>> [result.verdict for result in check(launches, "HD 4600")]
        ['runs', 'refused']

        A result can depend on kernel properties that were not specified:

        >>> (result,) = check([Launch(4096, 512)], "HD 520")
        >>> result.passes(), result.depends_on
        (False, ['simd', 'slm'])
    """
    if isinstance(launches, str) or not isinstance(launches, Iterable):
        raise must_be("launches", "a list of Launch objects, or read_launches(path)", launches)
    targets = tuple(select_targets(devices, driver, per_product=True))
    properties = KernelProperties.of(targets, kernel, source, options, local_args)
    sites = _merged_with_sites(merge_records(map(_as_record, launches)))
    targets_for = _targets_by_made_for((record for record, _ in sites), targets)

    # Launches that differ only in their kernel's name are simulated once.
    check_launch = lru_cache(maxsize=4096)(_check_launch)
    merge_cases = lru_cache(maxsize=1024)(_merge_cases)
    judgements = []
    for launch_records in with_progress(_group_across_gpus(sites), "check", progress):
        parts = [
            _resolve_record(properties, record, record_sites, record_targets, name)
            for record, record_sites in launch_records
            if (record_targets := targets_for[record.made_for])
        ]
        if parts:
            record, cases = (
                _merge_records(parts),
                merge_cases(*(part.resolved.cases for part in parts)),
            )
            findings, warnings, cautions = check_launch(
                cases, record.launch, record.simd_is_assumed
            )
            build_findings = [
                finding
                for part in parts
                for finding in _build_findings(part.resolved, part.targets)
            ]
            cautions += tuple(
                dict.fromkeys(caution for part in parts for caution in part.resolved.cautions)
            )
            judgements.append(
                Judgement(
                    record=record,
                    sites=list(dict.fromkeys(site for part in parts for site in part.sites)),
                    findings=sorted(
                        [*build_findings, *findings], key=lambda f: f.fate.worst_first_key
                    ),
                    cases=cases.cases,
                    warnings=warnings,
                    cautions=cautions,
                )
            )
    if any(judgement.record.from_log and not judgement.clean for judgement in judgements):
        warn_about_input(
            "The program in this log chose its sizes for the device that it ran on, and may choose "
            "different sizes under Beignet. To see the launches that it would make under Beignet, "
            "use `gensim run --device NAME -- PROGRAM`."
        )
    return judgements


def _as_record(item: object) -> LaunchRecord:
    if not isinstance(item, Launch | LaunchRecord):
        raise must_be("each item of launches", "a Launch(global_size, local_size)", item)
    return LaunchRecord("", item) if isinstance(item, Launch) else item


def _merged_with_sites(records: list[LaunchRecord]) -> list[_RecordWithSites]:
    """Merges records that differ only in their call site, and returns (record, sites) pairs.

    A merged record keeps the first call site in its `site` field.
    """
    if not records:
        raise InputError("there are no launches to check")
    by_launch = defaultdict(list)
    for record in records:
        without_site = (
            evolve(record, site=None, count=1) if record.site or record.count > 1 else record
        )
        by_launch[without_site, record.origin].append(record)
    return [
        (
            evolve(duplicates[0], count=sum(r.count for r in duplicates))
            if duplicates[1:]
            else duplicates[0],
            [r.site for r in duplicates if r.site],
        )
        for duplicates in by_launch.values()
    ]


def _group_across_gpus(records: list[_RecordWithSites]) -> list[list[_RecordWithSites]]:
    """Groups the records of identical launches that a program made in runs for different GPUs."""
    groups: list[list[_RecordWithSites]] = []
    by_launch: dict[object, list[list[_RecordWithSites]]] = defaultdict(list)
    for record, sites in records:
        key = record.name, record.launch, record.local_args, record.kernel.required_local
        matching_groups = by_launch[key] if record.made_for else []
        for group in matching_groups:
            if all(set(other.made_for).isdisjoint(record.made_for) for other, _ in group):
                group.append((record, sites))
                break
        else:
            groups.append([(record, sites)])
            matching_groups.append(groups[-1])
    return groups


class _ResolvedRecord(NamedTuple):
    """One record of a launch, with the targets that it applies to and the kernel on each target."""

    record: LaunchRecord
    sites: list[str]
    targets: tuple[Target, ...]
    resolved: ResolvedKernel


def _resolve_record(
    properties: KernelProperties,
    record: LaunchRecord,
    sites: list[str],
    targets: tuple[Target, ...],
    name: str | None,
) -> _ResolvedRecord:
    """Determines the kernel properties of one launch record on the given targets."""
    if not record.name and (name or properties.source):
        record = evolve(record, name=properties.name_in_source(name))
    resolved = properties.resolve_kernel(record, targets)
    reported_record = (
        evolve(record, compiled=resolved.compiled)
        if resolved.compiled
        else properties.with_flags_applied(record)
    )
    return _ResolvedRecord(reported_record, sites, targets, resolved)


def _merge_cases(*sets: CaseSet) -> CaseSet:
    return (
        CaseSet(dict.fromkeys(case for case_set in sets for case in case_set.cases))
        if sets[1:]
        else sets[0]
    )


def _merge_records(parts: list[_ResolvedRecord]) -> LaunchRecord:
    """Merges a launch's records for several GPUs, keeping the kernel properties that they share."""
    first, *others = records = [part.record for part in parts]
    if not others:
        return first
    shared_properties = set.intersection(
        *(set(record.kernel.known().items()) for record in records)
    )
    return evolve(
        first,
        kernel=KernelSpec(**dict(shared_properties)),
        count=max(record.count for record in records),
        compiled=tuple(pair for record in records for pair in record.compiled),
        made_for=tuple(pair for record in records for pair in record.made_for),
    )


def _targets_by_made_for(
    records: Iterable[LaunchRecord], targets: tuple[Target, ...]
) -> dict[tuple[tuple[str, str], ...], tuple[Target, ...]]:
    """Maps each distinct `made_for` value of the records to the targets to check those records on.

    If the program was run for a target, that target is not checked against the sizes that the
    program chose for other targets.
    """
    every_made_for = {record.made_for for record in records}
    target_names = {target: (str(target.device), target.driver) for target in targets}
    targets_without_run = [
        target
        for target in targets
        if not any(target_names[target] in made_for for made_for in every_made_for)
    ]
    if targets_without_run and any(every_made_for):
        warn_about_input(
            "These launches were sized for another GPU or driver. The program may choose different "
            "sizes on the GPUs checked here; use `gensim run` to see which."
        )
    return {
        made_for: tuple(
            t for t in targets if t in targets_without_run or target_names[t] in made_for
        )
        if made_for
        else targets
        for made_for in every_made_for
    }


def _build_findings(
    resolved: ResolvedKernel, all_targets: tuple[Target, ...]
) -> Iterator[BuildFinding]:
    """Yields one finding for each distinct way in which the kernel fails to build correctly."""
    targets_by_error = defaultdict(list)
    for target, error in resolved.build_errors.items():
        targets_by_error[error.verdict, error.reason].append(target)
    for (verdict, reason), targets in targets_by_error.items():
        error = resolved.build_errors[targets[0]]
        yield BuildFinding(
            fate=VerdictWithHazards(verdict),
            reason=reason,
            log=error.log,
            excerpt=error.excerpt,
            targets=targets,
            judged=all_targets,
        )


class _LaunchResult(NamedTuple):
    findings: list[Finding | BuildFinding]
    warnings: tuple[str, ...]
    cautions: tuple[Caution, ...]


def _check_launch(cases: CaseSet, launch: Launch, simd_is_assumed: bool) -> _LaunchResult:
    """Simulates a launch in every case, and returns one finding for each distinct outcome."""
    by_outcome: dict[tuple[VerdictWithHazards, str, str], dict[int, CaseGroups]] = defaultdict(
        lambda: defaultdict(list)
    )
    examples = {}
    warnings: dict[str, None] = {}
    cautions: dict[str, Caution] = {}
    for run, members in cases.simulate(launch):
        # Leave the limit out: it differs between GPUs, and would split otherwise equal outcomes.
        description = describe_result(run, with_limit=False) + (
            f" {explain_cause(run)}" if run.verdict == "wrong" else ""
        )
        key = run.fate, _cause(run), description
        by_outcome[key][run.outcome.stop.limit if run.outcome.stop else 0].append(members)
        examples[key] = run
        warnings |= dict.fromkeys(run.warnings)
        cautions |= {caution.code: caution for caution in cautions_of(run)}

    findings: list[Finding | BuildFinding] = []
    for key, by_limit in by_outcome.items():
        (fate, cause, description), run = key, examples[key]
        has_one_limit = run.outcome.stop and len(by_limit) == 1
        findings.append(
            Finding(
                fate,
                cause,
                describe_result(run) if has_one_limit else description,
                by_limit,
                cases.cases,
            )
        )
    findings.sort(key=lambda finding: finding.fate.worst_first_key)
    at_simd8 = _simd8_caution(cases, launch, findings[0].fate) if simd_is_assumed else ()
    return _LaunchResult(findings, tuple(warnings), (*cautions.values(), *at_simd8))


def _cause(run: Simulation) -> str:
    """Returns a short code for why a launch fails, or an empty string if it runs."""
    if run.outcome.stop:
        return run.outcome.stop.check
    return " ".join(causes_of_wrong_result(run)) if run.verdict == "wrong" else ""


def _simd8_caution(cases: CaseSet, launch: Launch, fate: VerdictWithHazards) -> tuple[Caution, ...]:
    """Returns a caution if the launch's outcome would be worse at SIMD8 than it is at SIMD16."""
    simd8_cases = CaseSet(
        Case(target, evolve(kernel, simd=8, curbe_bytes=None)) for target, kernel in cases.cases
    )
    worst = min(
        (run for run, _ in simd8_cases.simulate(launch)), key=lambda run: run.fate.worst_first_key
    )
    if worst.fate.worst_first_key >= fate.worst_first_key:
        return ()
    return (
        Caution(
            "simd8",
            f"SIMD16 is assumed. At SIMD8 the verdict would be '{worst.fate.label}': "
            f"{describe_result(worst)}",
        ),
    )
