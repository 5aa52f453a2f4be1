"""assert_runs(), which needs no Hypothesis."""

from device_tables.errors import must_be
from device_tables.names.revisions import LAST_RELEASE
from device_tables.selection import Devices, Drivers
from gensim.advice.where import dispatch_command
from gensim.launch import MAX_GLOBAL, Kernel, KernelSpec, Launch, SizeLike, as_size
from gensim.output.wording import show
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Finding

from .strategies import GpuCase

__unittest = True  # unittest leaves this module's frames out of a traceback.


def assert_runs(
    global_size: SizeLike,
    local_size: SizeLike | None,
    on: GpuCase | Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers | None = None,
    offset: SizeLike | None = None,
    covers: SizeLike | None = None,
) -> None:
    """Raises AssertionError unless each work-item runs once, with no hazard.

    `on` is a drawn case, or devices as `check` takes them, under 1.3.2 unless told. `covers` is the
    size of the problem: every id below it must be among those work-items.
    """
    __tracebackhide__ = True  # So does pytest.
    if isinstance(on, GpuCase):
        if kernel or driver:
            raise must_be(
                "kernel and driver", "left out, as the case has its own", kernel or driver
            )
        kernel, driver = on.kernel, on.driver
        on = on.device
    launch = Launch(global_size, local_size, offset)
    if covers is not None and (missed := _missed_ids(launch, covers)):
        raise AssertionError(missed)
    (judgement,) = check([launch], on, kernel, driver=driver or LAST_RELEASE)
    if not judgement.passes():
        worst = judgement.findings[0]
        assert isinstance(worst, Finding)  # With no source there is no build.
        raise AssertionError(f"{judgement}\nTo see it: {dispatch_command(worst.cases[0], launch)}")


def _missed_ids(launch: Launch, covers: SizeLike) -> str:
    """Words which ids below `covers` the launch does not ask for; empty if it asks for all."""
    problem, extent = as_size("covers", covers, MAX_GLOBAL), launch.global_size
    if len(problem) != len(extent):
        expected = f"{len(extent)}-dimensional like the global size {show(extent)}"
        raise must_be("covers", expected, show(problem))
    gaps = [
        f"{axis} {first}..{end - 1}"
        for axis, size, start, count in zip("xyz", problem, launch.origin, extent, strict=False)
        for first, end in ((0, min(start, size)), (start + count, size))
        if first < end
    ]
    if not gaps or 0 in problem:
        return ""
    return (
        f"The launch, {launch}, does not cover {show(problem)}: the ids with {' or '.join(gaps)} "
        "never run. Start at 0, round the global size up, and check the bounds in the kernel."
    )
