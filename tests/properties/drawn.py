"""What the properties share, built on gensim.testing."""

from hypothesis import strategies as st

from device_tables import revisions
from gensim import KernelSpec, dispatch
from gensim.testing import cases, global_sizes, local_sizes

ALL = [revision.name for revision in revisions()]
SOUND = [name for name in ALL if name not in ("0.9", "4a60269c")]


def dispatched(case, extent, local, offset=None):
    return dispatch(case.device, case.kernel, extent, local, offset=offset, driver=case.driver)


def runs(driver, simd=None, dimensions=None, dividing=True):
    """Draws a launch within its limit, and gives what becomes of it."""
    any_case = cases(kernel=KernelSpec(simd), driver=driver)

    @st.composite
    def run(draw):
        case = draw(any_case)
        local = draw(local_sizes(case, dimensions))
        offset = [draw(st.integers(0, 1000)) for _ in local]
        return dispatched(case, draw(global_sizes(local, dividing=dividing)), local, offset)

    return run()


def loses_work(run):
    items = run.work_items
    return run.ending == "abort" or (
        run.status == 0 and (items.executed, items.duplicated) != (items.requested, 0)
    )
