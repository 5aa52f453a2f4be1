"""The answers of the two other views: a pasted text explained, and the table of limits."""

import io

from device_tables.errors import must_be
from gensim.cli import choices
from gensim.output.blocks import Table
from gensim.readers.files import read_document
from gensim.tools.explain.explanation import explain
from gensim.tools.explain.report import explain_report
from gensim.tools.tables.limits import limits_report

from .form import Form, address, arguments_of, size_fields, target_fields
from .rendering import Link, render

_MOST_LINKS = 50


def explanation(text: str) -> str:
    if not text.strip():
        return ""
    found = explain(read_document(io.StringIO(text)))
    known = [target for machine in found.machines for target in machine.likeliest]
    links = []
    for judgement in found.judgements[:_MOST_LINKS]:
        # With no GPU in the text, the link is for one on which the launch fares worst.
        target = known[0] if known else judgement.findings[0].targets[-1]
        fields = target_fields(target) | size_fields(judgement.record.launch)
        links.append(Link(f"{judgement.heading} on {target.device}", address(fields)))
    return render("explain.html", links=links, report=explain_report(found).blocks)


def limits(form: Form) -> str:
    args = arguments_of({"driver": form.get("driver", "").strip()})
    targets, kernels = choices.selection_of(args).targets, choices.kernel_of(args).variants()
    if len({target.driver for target in targets}) > 1:
        raise must_be("the driver", "one revision here", form["driver"])
    title, table, legend = limits_report(targets, kernels).blocks
    assert isinstance(table, Table)
    # The last column holds for every kernel.
    columns = [
        *(
            {"simd": str(kernel.simd), "slm": "yes" if kernel.uses_slm else "no"}
            for kernel in kernels
        ),
        {},
    ]
    rows = []
    for target, (device, *cells) in zip(targets, table.rows, strict=True):
        links = [
            Link(
                limit,
                address(
                    target_fields(target) | fields | {"global": str(limit), "local": str(limit)}
                ),
            )
            for fields, limit in zip(columns, cells, strict=True)
        ]
        rows.append([device, *links])
    return render("limits.html", title=title, legend=legend, limits=table._replace(rows=rows))
