"""The answer to a pasted text, with a link to each launch in it."""

import io

from attrs import evolve

from device_tables import revisions
from device_tables.selection import select_devices
from gensim.readers.files import read_document
from gensim.simulation import Case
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

_MAX_LINKS = 50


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
    return render(
        "explain.html",
        report=explain_report(found).blocks,
        unsupported=sum(not machine.targets for machine in found.machines),  # These lead it.
        links=[_link(each, *found.likeliest_case(each)) for each in found.judgements[:_MAX_LINKS]],
    )


def _link(judgement: Judgement, finding: Finding, case: Case) -> Link:
    """Leads to one case of a launch."""
    launch, kernel = judgement.record.launch, judgement.record.kernel
    # The Launch view leads with the kernel that fares worst, which may be another.
    if finding is not next(each for each in judgement.findings if case.target in each.targets):
        kernel = evolve(kernel, simd=case.kernel.simd, uses_slm=case.kernel.uses_slm)
    fields = target_fields(case.target) | kernel_fields(kernel) | size_fields(launch)
    return Link(f"{judgement.heading} under {case.target}", address(fields), finding.fate)
