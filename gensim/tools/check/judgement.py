"""What `check` found for one launch, in words and as JSON."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from attrs import frozen

from device_tables import Target
from device_tables.front_end import labels
from gensim.advice.cautions import Caution
from gensim.advice.remedy import Remedy, remedy_for
from gensim.advice.where import on_targets, where
from gensim.compiler.errors import symptoms_in
from gensim.launch import Launch
from gensim.output.wording import counted, from_sites, joined, show
from gensim.readers import LaunchRecord
from gensim.simulation import Case, Fate, Verdict

from .policy import Fault

Classes = list[tuple[Case, ...]]
"""Cases, in the groups in which they were simulated."""


class Finding(NamedTuple):
    """One fate, and where the launch meets it."""

    fate: Fate
    cause: str
    """A short name that is equal for launches which fail in the same way."""
    what_happens: str
    by_limit: dict[int, Classes]
    """Under the limit that the launch is over, or under 0."""
    judged: tuple[Case, ...]

    def __repr__(self) -> str:
        return f"<{self.fate.label} on {self.where}>"

    def __str__(self) -> str:
        return self.reason

    @property
    def cases(self) -> list[Case]:
        """The cases that meet this fate, in the order in which they were judged."""
        own = {
            id(case) for classes in self.by_limit.values() for alike in classes for case in alike
        }
        return [case for case in self.judged if id(case) in own]

    @property
    def targets(self) -> list[Target]:
        """The target of each of its cases."""
        return [case.target for case in self.cases]

    @property
    def where(self) -> str:
        """Its GPUs, drivers and kernels, in words."""
        return where(tuple(self.cases), self.judged)

    @property
    def limits(self) -> dict[int, str]:
        """Where each limit applies, in words, if the launch is over several."""
        several = sorted(self.by_limit.items()) if len(self.by_limit) > 1 else []
        return {limit: where(sum(classes, ()), self.judged) for limit, classes in several}

    @property
    def reason(self) -> str:
        """What happens, with the reasons for any hazards."""
        hazards = [hazard.reason for hazard in self.fate.hazards]
        has_only_hazards = self.fate.verdict == "runs" and hazards
        return " ".join(hazards if has_only_hazards else [self.what_happens, *hazards])

    def to_dict(self) -> dict[str, Any]:
        """Gives it as JSON has it."""
        return {
            "verdict": self.fate.verdict,
            "hazards": [hazard.code for hazard in self.fate.hazards],
            "reason": joined(
                self.reason, *(f"The limit is {n:,} on {on}." for n, on in self.limits.items())
            ),
            "where": self.where,
            "limits": [limit for limit in sorted(self.by_limit) if limit],
            "cases": [case.to_dict() for case in self.cases],
        }


class BuildFinding(NamedTuple):
    """The kernel does not build, so it has no launch to judge."""

    fate: Fate
    reason: str
    log: str
    excerpt: tuple[str, ...]
    targets: list[Target]
    judged: tuple[Target, ...]
    cause: str = "build"

    @property
    def where(self) -> str:
        """Its GPUs and drivers, in words."""
        return on_targets(self.targets, self.judged)

    def to_dict(self) -> dict[str, Any]:
        """Gives it as JSON has it."""
        about: dict[str, Any] = {
            "verdict": self.fate.verdict,
            "hazards": [],
            "reason": self.reason,
            "where": self.where,
        }
        return about | {"log": self.log, "cases": [target.to_dict() for target in self.targets]}


@frozen(repr=False)
class Judgement:
    """What `check` found for one distinct launch, on all the targets."""

    record: LaunchRecord
    sites: list[str]
    findings: list[Finding | BuildFinding]
    """Worst first."""
    cases: tuple[Case, ...]
    warnings: tuple[str, ...]
    cautions: tuple[Caution, ...]

    def __repr__(self) -> str:
        return f"<{self.findings[0].fate.label}: {self.heading}>"

    def __str__(self) -> str:
        return "\n".join(self.explain())

    @property
    def verdict(self) -> Verdict:
        """The worst verdict on any target."""
        return self.findings[0].fate.verdict

    @property
    def clean(self) -> bool:
        """Whether it runs everywhere, with no hazard."""
        return self.findings[0].fate.clean

    @property
    def is_unsettled(self) -> bool:
        """Whether its verdict rests on a guess about the kernel."""
        return any(caution.rests_on_a_guess for caution in self.cautions)

    def passes(self, strict: bool = True) -> bool:
        """Whether it runs everywhere; with `strict`, also with no hazard and no open guess."""
        return self.clean and not self.is_unsettled if strict else self.verdict == "runs"

    def faults(self, strict: bool) -> Iterator[Fault]:
        """Gives a fault for each finding on each GPU. Hazards count only if `strict`."""
        record, launch = self.record, self.record.launch
        sizes = {
            "global": launch.global_size,
            "local": launch.local_size,
            "offset": launch.offset if any(launch.origin) else None,
            "local_args": record.local_args,
        }
        chosen = tuple((name, show(size)) for name, size in sizes.items() if size)
        for finding in self.findings:
            verdict, hazards = finding.fate
            if verdict == "runs" and not (strict and hazards):
                continue
            if isinstance(finding, BuildFinding):
                call, step, values = "clBuildProgram", "build", symptoms_in(finding.log)
            else:
                call = step = "clEnqueueNDRangeKernel"
                values = chosen
            cause = joined(finding.cause, *(hazard.code for hazard in hazards))
            names = (record.name, step) if verdict == "refused" else ()
            for device in dict.fromkeys(target.device for target in finding.targets):
                yield Fault(call, record.name, str(device), verdict, cause, values, names=names)

    @property
    def fails_on(self) -> list[Target]:
        """The targets on which it does not run."""
        return list(
            dict.fromkeys(t for f in self.findings if f.fate.verdict != "runs" for t in f.targets)
        )

    @cached_property
    def _remedy(self) -> Remedy:
        if all(finding.fate.clean for finding in self.findings if isinstance(finding, Finding)):
            return Remedy([], "", [])
        return remedy_for(self.cases, self.record.launch)

    @property
    def working(self) -> list[Launch]:
        """Launches like it that run everywhere, if it does not."""
        return self._remedy.launches

    @property
    def advised(self) -> list[Launch]:
        """The launches that the remedy names, also if the kernel must change for them."""
        return self._remedy.advised

    @property
    def remedy(self) -> str:
        """What to change, in words; empty if it runs cleanly."""
        return self._remedy.advice

    @property
    def depends_on(self) -> list[str]:
        """Which of `simd` and `slm` change the verdict or the hazards on some target."""
        launched = [finding for finding in self.findings if isinstance(finding, Finding)]

        def changes_while_holding(held: str) -> bool:
            fates = defaultdict(set)
            for finding in launched:
                for target, kernel in finding.cases:
                    fates[target, getattr(kernel, held)].add(finding.fate.label)
            return any(len(labels) > 1 for labels in fates.values())

        others = {"simd": "uses_slm", "slm": "simd"} if len(launched) > 1 else {}
        return [name for name, held in others.items() if changes_while_holding(held)]

    @property
    def heading(self) -> str:
        """The kernel and the sizes, as the first line about it."""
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
        """What follows the findings: what they depend on, the cautions, and the remedy."""
        unknown = {
            "simd": "the kernel's SIMD width",
            "slm": "whether the kernel uses SLM or a barrier",
        }
        lines = [caution.reason for caution in self.cautions]
        if depends := " and on ".join(unknown[name] for name in self.depends_on):
            way = labels().to_describe_kernel
            lines.insert(0, f"This depends on {depends}, which {way} would settle.")
        return [*lines, self.remedy] if self.remedy else lines

    def explain(self) -> list[str]:
        """A heading, then a line for each fact."""
        lines = [self.heading, *from_sites(self.sites)]
        for finding in self.findings:
            reason = "" if finding.fate.clean else f": {finding.to_dict()['reason']}"
            lines.append(f"{finding.fate.label} on {finding.where}{reason}")
        return lines + self.advice

    def to_dict(self) -> dict[str, Any]:
        """Gives its entry in the JSON of `check`."""
        judged = [target for finding in self.findings for target in finding.targets]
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
            "drivers": list(dict.fromkeys(target.driver for target in judged)),
            "devices": list(dict.fromkeys(str(target.device) for target in judged)),
            "findings": findings,
        }
