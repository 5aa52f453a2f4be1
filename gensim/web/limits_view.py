"""The table of limits, with a link to the launch of each."""

from collections import defaultdict

from device_tables import Target
from device_tables.selection import select_targets
from gensim.launch import Kernel, KernelSpec, Launch
from gensim.output.blocks import Table
from gensim.simulation import simulate
from gensim.tools.tables.limits import limits_report

from .form import Form, address, kernel_fields, revision_in, size_fields, target_fields
from .rendering import Link, render


def limits(form: Form) -> str:
    """Gives the HTML of the Limits view."""
    targets = select_targets("all", revision_in(form, "limits-driver"))
    kernels = KernelSpec().variants()
    title, table, legend = limits_report(targets, kernels).blocks
    assert isinstance(table, Table)
    families = defaultdict(list)
    for target, (device, *cells) in zip(targets, table.rows, strict=True):
        # The last column holds for every kernel.
        links = [
            _link(target, kernel, int(str(limit)))
            for kernel, limit in zip([*kernels, None], cells, strict=True)
        ]
        families[target.gpu.codename].append((device, links))
    has_marks = any(link.fate for rows in families.values() for _, links in rows for link in links)
    return render(
        "limits.html",
        title=title,
        legend=legend,
        headers=table.headers,
        families=families,
        has_marks=has_marks,
    )


def _link(target: Target, kernel: Kernel | None, limit: int) -> Link:
    """Leads to one group of that size, and has its fate unless it runs cleanly."""
    launch = Launch(limit, limit)
    fields = target_fields(target) | size_fields(launch)
    if kernel is None:
        return Link(limit, address(fields))
    fields |= kernel_fields(KernelSpec(kernel.simd, kernel.uses_slm))
    fate = simulate(target, kernel, launch).fate
    return Link(limit, address(fields), None if fate.clean else fate)
