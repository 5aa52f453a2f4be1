"""The checks of clEnqueueNDRangeKernel that are not about sizes, from src/cl_api_kernel.c."""

from collections.abc import Sequence

from device_tables import Target
from device_tables.capabilities import capabilities_of
from device_tables.opencl import Status
from gensim.driver.enqueue import Outcome

from .arguments import cl_kernel_check_args
from .queues import WaitList, cl_event_check_waitlist, cl_event_is_ready
from .refusal import Refusal


def check_request(work_dim: int, has_global_size: bool) -> Refusal | None:
    """The first checks, of a call that is no launch at all."""
    if not 1 <= work_dim <= 3:
        return Refusal("dimensions", work_dim)
    return None if has_global_size else Refusal("no-global-size")


def check_besides_sizes(
    target: Target, outcome: Outcome, wait_list: WaitList, unset: Sequence[int]
) -> Refusal | None:
    """The checks of the wait list and the arguments, unless the one that stopped the sizes comes
    before them.
    """
    stop = outcome.stop
    if stop and stop.status == Status.INVALID_WORK_GROUP_SIZE:
        return None
    malformed = cl_event_check_waitlist(target, wait_list)
    if malformed and "reworked-calls" in capabilities_of(target).traits:
        return malformed
    if stop and stop.check == "zero-local":
        return None
    return cl_kernel_check_args(unset) or (
        None if stop else malformed or cl_event_is_ready(wait_list)
    )
