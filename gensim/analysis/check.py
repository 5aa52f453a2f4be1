"""Judges an application's launches on every chosen target, for each kernel that they may be."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from attrs import frozen

from device_tables import InputError
from device_tables.errors import must_be
from gensim.driver import LAST_RELEASE, Target, select_targets
from gensim.driver.target import Devices, Drivers
from gensim.hardware import Hazard
from gensim.launch import Kernel, KernelSpec, Launch, as_spec
from gensim.readers import LaunchRecord
from gensim.simulation import VERDICTS, Case, Verdict, cases_of, simulate
from gensim.simulation.explain import rule_behind, what_happens
from gensim.simulation.remedy import remedy, working_launches
from gensim.sizes import counted

from .phrases import device_list, driver_runs, kernel_condition


class Fate(NamedTuple):
    verdict: Verdict
    reason: str
    hazards: tuple[Hazard, ...]

    @property
    def clean(self) -> bool:
        return self.verdict == "runs" and not self.hazards

    @property
    def badness(self) -> tuple[int, bool]:
        """Smaller is worse."""
        return VERDICTS.index(self.verdict), self.clean

    @property
    def label(self) -> str:
        codes = ", ".join(hazard.code for hazard in self.hazards)
        return f"{self.verdict} with hazard {codes}" if codes else self.verdict


class Finding(NamedTuple):
    """One fate, and where the launch meets it."""

    fate: Fate
    cases: list[Case]
    where: str

    @property
    def reason(self) -> str:
        told = [] if self.fate.verdict == "runs" and self.fate.hazards else [self.fate.reason]
        return " ".join(told + [hazard.reason for hazard in self.fate.hazards])

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.fate.verdict,
            "hazards": [hazard.code for hazard in self.fate.hazards],
            "reason": self.reason,
            "where": self.where,
            "cases": [case.to_dict() for case in self.cases],
        }


@frozen
class Judgement:
    """A distinct launch, over all that was judged."""

    record: LaunchRecord
    sites: list[str]
    findings: list[Finding]
    """Worst first."""
    depends_on: list[str]
    """Which of `simd` and `slm` change the verdict or the hazards on some target."""
    working: list[Launch]
    remedy: str

    @property
    def verdict(self) -> Verdict:
        return self.findings[0].fate.verdict

    @property
    def clean(self) -> bool:
        return self.findings[0].fate.clean

    def passes(self, strict: bool = False) -> bool:
        return self.clean if strict else self.verdict == "runs"

    def explain(self) -> list[str]:
        """A heading, then a line for each fact."""
        record = self.record
        name = f"{record.name}: " if record.name else ""
        memory = f", {record.kernel.slm_bytes:,} bytes of SLM" if record.kernel.slm_bytes else ""
        times = f" ({counted(record.count, 'launch')})" if record.count > 1 else ""
        lines = [f"{name}{record.launch}{memory}{times}"]
        lines += [f"from {site}" for site in self.sites]
        for finding in self.findings:
            lines.append(f"{finding.fate.label} on {finding.where}")
            if not finding.fate.clean:
                lines[-1] += f": {finding.reason}"
        if "slm" in self.depends_on:
            lines.append("This depends on whether the kernel uses SLM or a barrier, which was not given.")
        return [*lines, self.remedy] if self.remedy else lines

    def to_dict(self) -> dict[str, Any]:
        judged = [target for finding in self.findings for target, _ in finding.cases]
        failing = [target for f in self.findings if f.fate.verdict != "runs" for target, _ in f.cases]
        return self.record.to_dict() | {
            "verdict": self.verdict,
            "reason": f"{self.findings[0].reason} {self.remedy}".strip(),
            "hazards": list(dict.fromkeys(h.code for finding in self.findings for h in finding.fate.hazards)),
            "fails_on": list(dict.fromkeys(str(target.device) for target in failing)),
            "depends_on": self.depends_on,
            "works": [launch.to_dict() for launch in self.working],
            "sites": self.sites,
            "drivers": list(dict.fromkeys(target.driver for target in judged)),
            "devices": list(dict.fromkeys(str(target.device) for target in judged)),
            "findings": [finding.to_dict() for finding in self.findings if not finding.fate.clean],
        }


def check(
    launches: Iterable[LaunchRecord | Launch],
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = LAST_RELEASE,
) -> list[Judgement]:
    """Each distinct launch, worst first. `kernel` supplies what a record does not say."""
    if isinstance(launches, str) or not isinstance(launches, Iterable):
        raise must_be("launches", "a list of Launch, or read_launches(path)", launches)
    return judge(map(_as_record, launches), select_targets(devices, driver, real_parts=True), as_spec(kernel))


def _as_record(item: object) -> LaunchRecord:
    if not isinstance(item, Launch | LaunchRecord):
        raise must_be("a launch", "a Launch(global_size, local_size)", item)
    return LaunchRecord("", item) if isinstance(item, Launch) else item


def judge(
    records: Iterable[LaunchRecord], targets: Sequence[Target], defaults: KernelSpec
) -> list[Judgement]:
    counts: Counter[tuple[str, Launch, KernelSpec]] = Counter()
    sites: dict[tuple[str, Launch, KernelSpec], dict[str, None]] = defaultdict(dict)
    for record in records:
        key = record.name, record.launch, record.kernel.filled_from(defaults)
        counts[key] += record.count
        if record.site:
            sites[key][record.site] = None
    if not counts:
        raise InputError("there must be at least one launch to judge, not none")
    judged = [_judge(LaunchRecord(*key, count), list(sites[key]), targets) for key, count in counts.items()]
    return sorted(judged, key=lambda judgement: judgement.findings[0].fate.badness)


def _judge(record: LaunchRecord, sites: list[str], targets: Sequence[Target]) -> Judgement:
    kernels = record.kernel.variants()
    cases = cases_of(targets, kernels)
    fates = {case: _fate(case, record.launch) for case in cases}
    alike = defaultdict(list)
    for case, fate in fates.items():
        alike[fate].append(case)
    findings = [Finding(fate, some, _where(some, targets, kernels)) for fate, some in alike.items()]
    findings.sort(key=lambda finding: finding.fate.badness)
    if findings[0].fate.clean:
        return Judgement(record, sites, findings, [], [], "")

    def varies_with_same(attribute: str) -> bool:
        held = [(target, getattr(kernel, attribute)) for target, kernel in fates]
        return len(set(zip(held, (fate.label for fate in fates.values()), strict=True))) > len(set(held))

    depends_on = [name for name, other in (("simd", "uses_slm"), ("slm", "simd")) if varies_with_same(other)]
    working = working_launches(cases, record.launch)
    return Judgement(record, sites, findings, depends_on, working, remedy(cases, record.launch, working))


def _fate(case: Case, launch: Launch) -> Fate:
    run = simulate(*case, launch)
    # A limit's derivation differs from device to device, and would keep equal fates apart.
    rule = rule_behind(run) if run.verdict == "wrong" else ""
    return Fate(run.verdict, f"{what_happens(run)} {rule}".strip(), run.hazards)


def _where(cases: list[Case], targets: Sequence[Target], kernels: list[Kernel]) -> str:
    kernels_on = defaultdict(list)
    for target, kernel in cases:
        kernels_on[target].append(kernel)
    drivers_of = defaultdict(list)
    for target, some in kernels_on.items():
        drivers_of[target.device, kernel_condition(some, kernels)].append(target.driver)
    devices_of = defaultdict(list)
    for (device, condition), drivers in drivers_of.items():
        knowing = [target.driver for target in targets if target.device == device]
        under = "" if drivers == knowing else f"under {driver_runs(drivers)}"
        devices_of[condition, under].append(device)

    everyone = [target.device for target in targets]
    always = "for any kernel" if any(condition for condition, _ in devices_of) else ""
    return "; ".join(
        " ".join(filter(None, (device_list(devices, everyone), condition or always, under)))
        for (condition, under), devices in devices_of.items()
    )
