"""The result of `check` for one launch, with its text and JSON forms."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from attrs import frozen

from device_tables import Target
from device_tables.labels import labels
from gensim.advice.case_descriptions import describe_cases, describe_target_subset
from gensim.advice.cautions import Caution
from gensim.advice.workarounds import Workaround, find_workaround
from gensim.compiler.errors import symptoms_in
from gensim.launch import Launch
from gensim.output.wording import call_site_lines, counted, format_size, joined
from gensim.readers import LaunchRecord
from gensim.simulation import Case, Verdict, VerdictWithHazards

from .codes import codes_of, with_codes
from .policy import Fault

CaseGroups = list[tuple[Case, ...]]
"""Cases (kernels on targets), in groups that behave identically and so were simulated once."""


class Finding(NamedTuple):
    """One outcome of a launch, with the GPUs, drivers and kernels on which it occurs."""

    fate: VerdictWithHazards
    cause: str
    """A short code for the cause, shared by all launches that fail in the same way."""
    what_happens: str
    by_limit: dict[int, CaseGroups]
    """The affected cases, keyed by the limit that the launch exceeds, or by 0 if there is none."""
    judged: tuple[Case, ...]
    """Every case that was checked, including the cases with other outcomes."""

    def __repr__(self) -> str:
        return f"<{self.fate.label} on {self.where}>"

    def __str__(self) -> str:
        return self.reason

    @property
    def cases(self) -> list[Case]:
        """The cases that have this outcome, in the order in which they were checked."""
        affected_ids = {
            id(case) for groups in self.by_limit.values() for group in groups for case in group
        }
        return [case for case in self.judged if id(case) in affected_ids]

    @property
    def targets(self) -> list[Target]:
        """The target (GPU and driver) of each case that has this outcome."""
        return [case.target for case in self.cases]

    @property
    def where(self) -> str:
        """A description of the GPUs, drivers and kernels that have this outcome."""
        return describe_cases(tuple(self.cases), self.judged)

    @property
    def limits(self) -> dict[int, str]:
        """Each exceeded limit and where it applies, or nothing if there is only one limit."""
        entries = sorted(self.by_limit.items()) if len(self.by_limit) > 1 else []
        return {limit: describe_cases(sum(groups, ()), self.judged) for limit, groups in entries}

    @property
    def codes(self) -> list[str]:
        """The codes of the cause and of each hazard, as --allow accepts them."""
        return [*self.cause.split(), *(hazard.code for hazard in self.fate.hazards)]

    @property
    def reason(self) -> str:
        """A description of what happens to the launch, followed by the reason for each hazard."""
        hazards = [hazard.reason for hazard in self.fate.hazards]
        has_only_hazards = self.fate.verdict == "runs" and hazards
        return " ".join(hazards if has_only_hazards else [self.what_happens, *hazards])

    def to_dict(self) -> dict[str, Any]:
        """Returns this finding as a dictionary for JSON."""
        return {
            "verdict": self.fate.verdict,
            "hazards": [hazard.code for hazard in self.fate.hazards],
            "reason": joined(
                self.reason, *(f"The limit is {n:,} on {on}." for n, on in self.limits.items())
            ),
            "where": self.where,
            "limits": [limit for limit in sorted(self.by_limit) if limit],
            "cases": [case.to_dict() for case in self.cases],
            "codes": self.codes,
        }


class BuildFinding(NamedTuple):
    """A kernel that fails to build correctly on some targets, where its launch is not checked."""

    fate: VerdictWithHazards
    reason: str
    log: str
    excerpt: tuple[str, ...]
    targets: list[Target]
    judged: tuple[Target, ...]
    cause: str = "build"

    @property
    def codes(self) -> list[str]:
        """The code of this kind of build failure, as --allow accepts it."""
        return codes_of(self.fate.verdict, self.cause)

    @property
    def where(self) -> str:
        """A description of the GPUs and drivers on which the build fails."""
        return describe_target_subset(self.targets, self.judged)

    def to_dict(self) -> dict[str, Any]:
        """Returns this finding as a dictionary for JSON."""
        summary: dict[str, Any] = {
            "verdict": self.fate.verdict,
            "hazards": [],
            "reason": self.reason,
            "where": self.where,
            "codes": self.codes,
        }
        return summary | {"log": self.log, "cases": [target.to_dict() for target in self.targets]}


@frozen(repr=False)
class Judgement:
    """The result of `check` for one distinct launch on all the selected GPUs and drivers.

    Attributes:
        record: The launch, with its kernel's name and properties and the number of times that it
            was made.
        sites: The source lines or tests that made the launch, if they are known.
        findings: Each distinct outcome with the targets on which it occurs, worst first. Running
            correctly counts as an outcome.
        cases: Every combination of target (GPU and driver) and kernel that was simulated.
        warnings: The codes of the warnings that Beignet prints for the launch.
        cautions: Advice that does not change the verdict. Each has a `code` and a `reason`.
    """

    record: LaunchRecord
    sites: list[str]
    findings: list[Finding | BuildFinding]
    cases: tuple[Case, ...]
    warnings: tuple[str, ...]
    cautions: tuple[Caution, ...]

    def __repr__(self) -> str:
        return f"<{self.findings[0].fate.label}: {self.heading}>"

    def __str__(self) -> str:
        return "\n".join(self.explain())

    @property
    def verdict(self) -> Verdict:
        """The worst verdict on any target: "wrong", "crashes", "refused" or "runs"."""
        return self.findings[0].fate.verdict

    @property
    def clean(self) -> bool:
        """Whether the launch runs correctly on every target, with no hazard."""
        return self.findings[0].fate.clean

    @property
    def codes(self) -> list[str]:
        """The codes of the launch's failures and hazards, as --allow accepts them."""
        return list(dict.fromkeys(code for finding in self.findings for code in finding.codes))

    @property
    def is_unsettled(self) -> bool:
        """Whether the verdict is undetermined, because it depends on a guess about the kernel."""
        return any(caution.is_about_an_assumption for caution in self.cautions)

    def passes(self, strict: bool = True) -> bool:
        """Returns whether the launch runs correctly on every target.

        Args:
            strict: Whether a hazard or an undetermined verdict also counts as a failure.

        Returns:
            True if the launch passes.
        """
        return self.clean and not self.is_unsettled if strict else self.verdict == "runs"

    def faults(self, strict: bool) -> Iterator[Fault]:
        """Yields the launch's failures in the form that baselines and --allow use.

        Args:
            strict: Whether a launch that runs with a hazard counts as a failure.

        Returns:
            An iterator with one `Fault` for each failing finding on each GPU.
        """
        record, launch = self.record, self.record.launch
        sizes = {
            "global": launch.global_size,
            "local": launch.local_size,
            "offset": launch.offset if any(launch.origin) else None,
            "local_args": record.local_args,
        }
        size_values = tuple((name, format_size(size)) for name, size in sizes.items() if size)
        for finding in self.findings:
            verdict, hazards = finding.fate
            if verdict == "runs" and not (strict and hazards):
                continue
            if isinstance(finding, BuildFinding):
                call, step, values = "clBuildProgram", "build", symptoms_in(finding.log)
            else:
                call = step = "clEnqueueNDRangeKernel"
                values = size_values
            cause = joined(finding.cause, *(hazard.code for hazard in hazards))
            names = (record.name, step) if verdict == "refused" else ()
            for device in dict.fromkeys(target.device for target in finding.targets):
                yield Fault(call, record.name, str(device), verdict, cause, values, names=names)

    @property
    def fails_on(self) -> list[Target]:
        """The targets on which the launch is refused, crashes or gives wrong results."""
        return list(
            dict.fromkeys(t for f in self.findings if f.fate.verdict != "runs" for t in f.targets)
        )

    @cached_property
    def _remedy(self) -> Workaround:
        if all(finding.fate.clean for finding in self.findings if isinstance(finding, Finding)):
            return Workaround([], "", [])
        return find_workaround(self.cases, self.record.launch)

    @property
    def working(self) -> list[Launch]:
        """Similar launches that run correctly on every target; empty if this one needs no fix."""
        return self._remedy.launches

    @property
    def advised(self) -> list[Launch]:
        """The launches that `remedy` recommends, including any that need a change to the kernel."""
        return self._remedy.advised

    @property
    def remedy(self) -> str:
        """Advice on how to fix the launch; empty if it runs correctly with no hazard."""
        return self._remedy.advice

    @property
    def depends_on(self) -> list[str]:
        """The unknown kernel properties ("simd", "slm") that change the outcome on some target."""
        launch_findings = [finding for finding in self.findings if isinstance(finding, Finding)]

        def varies_with_fixed(fixed_property: str) -> bool:
            outcomes = defaultdict(set)
            for finding in launch_findings:
                for target, kernel in finding.cases:
                    outcomes[target, getattr(kernel, fixed_property)].add(finding.fate.label)
            return any(len(outcome_labels) > 1 for outcome_labels in outcomes.values())

        other_property = {"simd": "uses_slm", "slm": "simd"} if len(launch_findings) > 1 else {}
        return [
            name
            for name, fixed_property in other_property.items()
            if varies_with_fixed(fixed_property)
        ]

    @property
    def heading(self) -> str:
        """The first line of the launch's report, with the kernel's name and the sizes."""
        record = self.record
        slm_bytes = max(
            (kernel.slm_bytes for _, kernel in record.compiled), default=record.kernel.slm_bytes
        )
        heading = f"{record.name}: {record.launch}" if record.name else str(record.launch)
        if slm_bytes:
            heading += f", {slm_bytes:,} bytes of SLM"
        if record.count > 1:
            heading += f" ({counted(record.count, 'launch')})"
        return heading

    @property
    def advice(self) -> list[str]:
        """The lines printed after the findings: unknown kernel properties, cautions and the fix."""
        unknown = {
            "simd": "the kernel's SIMD width",
            "slm": "whether the kernel uses SLM or a barrier",
        }
        lines = [caution.reason for caution in self.cautions]
        if depends := " and on ".join(unknown[name] for name in self.depends_on):
            option = labels().to_describe_kernel
            lines.insert(
                0, f"The result depends on {depends}. For a definite result, use {option}."
            )
        return [*lines, self.remedy] if self.remedy else lines

    def explain(self) -> list[str]:
        """Returns the report as lines: the heading, call sites, findings and advice."""
        lines = [with_codes(self.heading, self.codes), *call_site_lines(self.sites)]
        for finding in self.findings:
            reason = "" if finding.fate.clean else f": {finding.to_dict()['reason']}"
            lines.append(f"{finding.fate.label} on {finding.where}{reason}")
        return lines + self.advice

    def to_dict(self) -> dict[str, Any]:
        """Returns this launch's entry in the JSON output of `gensim check`."""
        targets = [target for finding in self.findings for target in finding.targets]
        findings = [finding.to_dict() for finding in self.findings if not finding.fate.clean]
        return self.record.to_dict() | {
            "verdict": self.verdict,
            "reason": joined(
                findings[0]["reason"] if findings else self.findings[0].reason, self.remedy
            ),
            "hazards": list(
                dict.fromkeys(h.code for finding in self.findings for h in finding.fate.hazards)
            ),
            "warnings": list(self.warnings),
            "cautions": [caution._asdict() for caution in self.cautions],
            "fails_on": list(dict.fromkeys(str(target.device) for target in self.fails_on)),
            "depends_on": self.depends_on,
            "works": [launch.to_dict() for launch in self.working],
            "sites": self.sites,
            "drivers": list(dict.fromkeys(target.driver for target in targets)),
            "devices": list(dict.fromkeys(str(target.device) for target in targets)),
            "findings": findings,
            "codes": self.codes,
        }
