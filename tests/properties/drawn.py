"""Strategies and helpers that the property tests share, built on gensim.testing."""

from hypothesis import strategies as st

from device_tables import revisions
from gensim import KernelSpec, dispatch
from gensim.testing import cases, global_sizes, local_sizes

ALL_REVISIONS = [revision.name for revision in revisions()]
# The two excluded revisions accept work-groups of more than 64 threads, which cannot run.
CORRECT_REVISIONS = [name for name in ALL_REVISIONS if name not in ("0.9", "4a60269c")]


def dispatch_case(case, extent, local, offset=None):
    return dispatch(case.device, case.kernel, extent, local, offset=offset, driver=case.driver)


def runs(driver, simd=None, dimensions=None, dividing=True):
    """Returns a strategy for simulated launches whose local size is within the kernel's limit."""
    any_case = cases(kernel=KernelSpec(simd), driver=driver)

    @st.composite
    def run(draw):
        case = draw(any_case)
        local = draw(local_sizes(case, dimensions))
        offset = [draw(st.integers(0, 1000)) for _ in local]
        return dispatch_case(case, draw(global_sizes(local, dividing=dividing)), local, offset)

    return run()


def loses_work_items(run):
    """Returns whether a launch aborts, or succeeds but drops or repeats work-items."""
    items = run.work_items
    return run.ending == "abort" or (
        run.status == 0 and (items.executed, items.duplicated) != (items.requested, 0)
    )
