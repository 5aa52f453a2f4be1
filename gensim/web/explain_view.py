"""The Explain view, which explains a pasted text and links to each launch that it mentions."""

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
    kernel_fields,
    parse_revision,
    query_string,
    reading_fields,
    size_fields,
    target_fields,
)
from .rendering import Link, render

_MAX_LINKS = 50


def render_explanation(form: Form, text: str) -> str:
    """Returns the HTML of the Explain view."""
    driver = parse_revision(form, "explain-driver") if form.get("explain-driver") else None
    if device := form.get("explain-device", "").strip() or None:
        with reading_fields("explain-device", label=LABELS["device"]):
            select_devices(device, revisions())
    if not text.strip():
        return ""
    with reading_fields("text", label="The text"):
        explanation = explain(read_document(io.StringIO(text)), device, driver=driver)
    return render(
        "explain.html",
        report=explain_report(explanation).blocks,
        links=[
            _link(judgement, *explanation.likeliest_case(judgement))
            for judgement in explanation.judgements[:_MAX_LINKS]
        ],
    )


def _link(judgement: Judgement, finding: Finding, case: Case) -> Link:
    """Returns a link that opens a launch in the Launch view, with the GPU and driver of `case`."""
    launch, kernel = judgement.record.launch, judgement.record.kernel
    # The Launch view shows the worst finding first. To show another finding instead, the link must
    # specify the SIMD width and SLM use that lead to that finding.
    if finding is not next(other for other in judgement.findings if case.target in other.targets):
        kernel = evolve(kernel, simd=case.kernel.simd, uses_slm=case.kernel.uses_slm)
    fields = target_fields(case.target) | kernel_fields(kernel) | size_fields(launch)
    return Link(f"{judgement.heading} under {case.target}", query_string(fields), finding.fate)
