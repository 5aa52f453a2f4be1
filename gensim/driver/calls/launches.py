"""Beignet's checks in clEnqueueNDRangeKernel that do not concern sizes (src/cl_api_kernel.c)."""

from collections.abc import Sequence

from device_tables import Target
from device_tables.opencl import Status
from gensim.driver.enqueue import Outcome

from .arguments import cl_kernel_check_args
from .queues import WaitList, cl_event_check_waitlist, cl_event_is_ready
from .refusal import Refusal, Refusals


def check_dimensions(work_dim: int, has_global_size: bool) -> Refusals:
    """Checks that `work_dim` is 1 to 3 and the global size is not NULL. These checks come first."""
    if not 1 <= work_dim <= 3:
        yield Refusal("dimensions", work_dim)
    if not has_global_size:
        yield Refusal("no-global-size")


def check_wait_list_and_arguments(
    target: Target, outcome: Outcome, wait_list: WaitList, unset: Sequence[int]
) -> Refusals:
    """Checks a launch's wait list and kernel arguments.

    Beignet interleaves these checks with its size checks, so any that come after a failed size
    check in `outcome` are skipped.
    """
    stop = outcome.stop
    if stop and stop.status == Status.INVALID_WORK_GROUP_SIZE:
        return
    if target.rules.checks_wait_list_early:
        yield from cl_event_check_waitlist(wait_list)
    if stop and stop.check == "zero-local":
        return
    yield from cl_kernel_check_args(unset)
    if not stop:
        yield from cl_event_check_waitlist(wait_list)
        yield from cl_event_is_ready(wait_list)
