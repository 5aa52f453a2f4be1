"""The answer to a pasted text, with a link to each launch in it."""

import io
from collections.abc import Collection

from attrs import evolve

from device_tables import revisions
from device_tables.revision_names import LAST_RELEASE
from device_tables.selection import select_devices
from gensim.readers.files import read_document
from gensim.simulation import Case, simulate
from gensim.tools.check.judgement import Finding, Judgement
from gensim.tools.explain.explanation import explain
from gensim.tools.explain.report import explain_report

from .form import (
    LABELS,
    Form,
    address,
    kernel_fields,
    reading,
    revision_in,
    size_fields,
    target_fields,
)
from .rendering import Link, render
from .wording import without_flags

_MOST_LINKS = 50
_USUAL_GPUS = ("hsw-gt2", "skl-gt2", "ivb-gt2")


def explanation(form: Form, text: str) -> str:
    """Gives the HTML of the Explain view."""
    driver = revision_in(form, "explain-driver") if form.get("explain-driver") else None
    if device := form.get("explain-device", "").strip() or None:
        with reading("explain-device", label=LABELS["device"]):
            select_devices(device, revisions())
    if not text.strip():
        return ""
    with reading("text", label="The text"):
        found = explain(read_document(io.StringIO(text)), device, driver=driver)
    statuses = {message.status for message in found.pasted.messages if message.status}
    return render(
        "explain.html",
        report=without_flags(explain_report(found).blocks),
        links=[_link(judgement, statuses) for judgement in found.judgements[:_MOST_LINKS]],
    )


def _link(judgement: Judgement, statuses: Collection[int]) -> Link:
    """Leads to a case that returns one of the text's statuses, or else to one that fails."""
    launch, kernel = judgement.record.launch, judgement.record.kernel
    findings = [finding for finding in judgement.findings if isinstance(finding, Finding)]
    history = {revision.name: n for n, revision in enumerate(revisions())}

    def likelihood(case: Case) -> tuple[object, ...]:
        target = case.target
        return (
            target.driver == LAST_RELEASE,
            history.get(target.driver, len(history)),
            [target.device.key == key for key in _USUAL_GPUS],
            case.kernel.simd,
        )

    def merit(finding: Finding, case: Case) -> tuple[object, ...]:
        return simulate(*case, launch).status in statuses, not finding.fate.clean, likelihood(case)

    finding, case = max(
        ((each, max(each.cases, key=likelihood)) for each in findings), key=lambda x: merit(*x)
    )
    # The Launch view leads with the kernel that fares worst, which may be another.
    if finding is not next(each for each in findings if case.target in each.targets):
        kernel = evolve(kernel, simd=case.kernel.simd, uses_slm=case.kernel.uses_slm)
    fields = target_fields(case.target) | kernel_fields(kernel) | size_fields(launch)
    return Link(f"{judgement.heading} under {case.target}", address(fields), finding.fate)
