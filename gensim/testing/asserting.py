"""assert_runs(), which needs no Hypothesis."""

from device_tables.errors import must_be
from device_tables.revision_names import LAST_RELEASE
from device_tables.selection import Devices, Drivers
from gensim.advice.where import dispatch_command
from gensim.launch import Kernel, KernelSpec, Launch, SizeLike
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
) -> None:
    """Raises AssertionError unless each work-item runs once, with no hazard.

    `on` is a drawn case, or devices as `check` takes them, under 1.3.2 unless told.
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
    (judgement,) = check([launch], on, kernel, driver=driver or LAST_RELEASE)
    if not judgement.passes():
        worst = judgement.findings[0]
        assert isinstance(worst, Finding)  # With no source there is no build.
        raise AssertionError(f"{judgement}\nTo see it: {dispatch_command(worst.cases[0], launch)}")
