"""The Limits view: a table of maximum work-group sizes, each linked to a launch of that size."""

from collections import defaultdict

from device_tables import Target
from device_tables.errors import either
from device_tables.selection import select_targets
from gensim.launch import Kernel, KernelSpec, Launch
from gensim.output.blocks import Table
from gensim.simulation import simulate
from gensim.tools.tables.limits import limits_report

from .form import Form, kernel_fields, parse_revision, query_string, size_fields, target_fields
from .rendering import Link, render


def render_limits(form: Form) -> str:
    """Returns the HTML of the Limits view."""
    targets = select_targets("all", parse_revision(form, "limits-driver"))
    kernels = KernelSpec().variants()
    report = limits_report(targets, kernels)
    title, table, legend = report.blocks
    assert isinstance(table, Table)
    families = defaultdict(list)
    for target, (device, *cells) in zip(targets, table.rows, strict=True):
        # The last column, "safe for all", applies to every kernel, so its kernel is None.
        links = [
            _link(target, kernel, int(str(limit)))
            for kernel, limit in zip([*kernels, None], cells, strict=True)
        ]
        name = f"{device}*" if target.eus_of_products else device
        families[target.gpu.codename].append((name, links))
    has_marks = any(
        link.outcome for rows in families.values() for _, links in rows for link in links
    )
    return render(
        "limits.html",
        title=title,
        legend=legend,
        notes=[
            *report.notes,
            *map(_fallback_note, (each for each in targets if each.eus_of_products)),
        ],
        headers=table.headers,
        families=families,
        has_marks=has_marks,
    )


def _fallback_note(target: Target) -> str:
    return (
        f"* The row for {target.device} uses Beignet's fallback EU count, which matches no "
        "product. For a real GPU, open one of its limits and enter "
        f"{either(target.eus_of_products)} in the EUs field."
    )


def _link(target: Target, kernel: Kernel | None, limit: int) -> Link:
    """Returns a link to a launch of one work-group with `limit` work-items.

    If that launch fails or has a hazard, the link includes the outcome so the table can mark it.
    """
    launch = Launch(limit, limit)
    fields = target_fields(target) | size_fields(launch)
    if kernel is None:
        return Link(limit, query_string(fields))
    fields |= kernel_fields(KernelSpec(kernel.simd, kernel.uses_slm))
    outcome = simulate(target, kernel, launch).fate
    return Link(limit, query_string(fields), None if outcome.clean else outcome)
